import numpy as np
import pytest
from builders import labelled_of
from scipy import stats

from nightproof.sleep.metrics.agreement import AgreementTally, agreement, tally_nights, tally_sleep
from nightproof.sleep.metrics.trends import intervals_of_lines, trend_of
from nightproof.sleep.spans import as_spans

HOUR = 720


def limits(people):
    return agreement([[AgreementTally({"onset": [(100, 100 + error) for error in errors]})] for errors in people]).onset


def test_with_one_night_each_the_limits_are_bland_and_altmans():
    errors = np.random.default_rng(0).normal(5, 20, 15)
    found = limits(errors[:, None])
    assert (found.bias.low, found.bias.high) == pytest.approx(tuple(stats.ttest_1samp(errors, 0).confidence_interval()))
    assert (found.loa_low.value, found.loa_high.value) == pytest.approx(
        errors.mean() + np.array([-1.96, 1.96]) * errors.std(ddof=1)
    )


def test_with_several_nights_the_limits_add_the_variance_components_of_an_anova():
    rng, sizes = np.random.default_rng(1), np.array([2, 5, 9, 1, 4])
    people = [rng.normal(rng.normal(0, 30), 10, size) for size in sizes]
    within = sum(((errors - errors.mean()) ** 2).sum() for errors in people) / (21 - 5)
    between = (stats.f_oneway(*people).statistic - 1) * within / ((21**2 - (sizes**2).sum()) / (4 * 21))
    found = limits([*people, []])
    assert found.n == 21
    assert found.loa_high.value == pytest.approx(np.concatenate(people).mean() + 1.96 * np.sqrt(between + within))


def test_nights_pair_by_greatest_overlap_and_the_rest_are_missed():
    reference = HOUR * as_spans([(10, 18), (34, 42)])
    tally = tally_nights(
        labelled_of(np.zeros(48 * HOUR)), reference, HOUR * as_spans([(1, 11), (12, 19), (42, 44)]), None
    )
    assert tally == AgreementTally(
        {"onset": [(600, 720)], "wakeup": [(1080, 1140)], "period_length": [(480, 420)]}, 2, 1, 0
    )


def test_the_edge_of_a_table_of_probabilities_does_not_pass_for_an_onset():
    labelled, reference = labelled_of(np.zeros(48 * HOUR)), HOUR * as_spans([(10, 18), (34, 42)])
    tally = tally_nights(
        labelled, reference, HOUR * as_spans([(12, 18), (34, 42)]), labelled.series.frame_steps >= 12 * HOUR
    )
    assert (tally.pairs["onset"], tally.missed, tally.unanswered) == ([(600, 600)], 0, 1)


def test_recorded_labels_give_sleep_time_wake_after_onset_and_efficiency():
    labelled = labelled_of(np.repeat([0, 0, 1, 1, 0, -1, 1, 0, 0, 0], 6))
    tally = tally_sleep(labelled, np.array([0.5, 0, 0, 0, 1, 0, 0, 1, 0]))
    assert tally.pairs == {
        "total_sleep_time": [(1.5, 1)],
        "sleep_onset_latency": [(0.5, 0)],
        "wake_after_sleep_onset": [(2, 3)],
        "wake_within_sleep": [(0.5, 2.5)],
        "sleep_efficiency": [(37.5, 25)],
    }
    assert tally_sleep(labelled, np.zeros(9)).pairs["wake_within_sleep"] == []


@pytest.mark.parametrize(("before", "after", "unanswered"), [(360, 360, 0), (354, 360, 1), (360, 354, 1)])
def test_answers_must_reach_thirty_minutes_beyond_both_ends_of_a_night(before, after, unanswered):
    labelled, night = labelled_of(np.zeros(24 * HOUR)), HOUR * as_spans([(10, 18)])
    steps = labelled.series.frame_steps
    answered = (steps >= 10 * HOUR - before) & (steps < 18 * HOUR + after)
    assert tally_nights(labelled, night, night, answered).unanswered == unanswered


def test_a_negative_variance_between_people_offsets_that_within_them():
    within, between = 200, -100  # By one-way analysis of variance.
    assert limits([[-10, 10]] * 3).loa_high.value == pytest.approx(1.96 * np.sqrt(within + between))


def test_the_limits_of_two_people_have_no_interval():
    for people in np.random.default_rng(0).normal(0, 20, (30, 2, 3)):
        assert limits(people).loa_high.low is None


def test_a_series_of_several_recorded_nights_has_no_latency_and_no_wake_after_onset():
    labelled = labelled_of(np.repeat([0, 1, -1, 0, 1], [HOUR, HOUR, 20 * HOUR, HOUR, HOUR]))
    pairs = tally_sleep(labelled, 1.0 * (labelled.targets == 1)).pairs
    assert (pairs["sleep_onset_latency"], pairs["wake_after_sleep_onset"]) == ([], [])
    assert pairs["total_sleep_time"] == [(120, 120)]


def test_the_interval_of_a_fitted_bias_is_the_jackknife_of_least_squares():
    random = np.random.default_rng(0)
    reference = random.uniform(200, 500, 20)
    differences = 100 - 0.3 * reference + random.normal(0, 10, 20)
    people = list(np.column_stack([reference, reference + differences])[:, None])
    found = intervals_of_lines(people, trend_of(people), np.array([250.0]))[:, 0]
    fits = [np.polyval(np.polyfit(np.delete(reference, n), np.delete(differences, n), 1), 250) for n in range(20)]
    centre, half = np.polyval(np.polyfit(reference, differences, 1), 250), 2.093024 * np.sqrt(19 * np.var(fits))
    assert found[0] == pytest.approx([centre - half, centre + half])
    assert found[1].mean() + found[2].mean() == pytest.approx(2 * centre)
