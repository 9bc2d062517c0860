"""The engine, through `compare`."""

import math
import statistics

import numpy as np
import pytest
from builders import scores_of, table_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nightproof import InputError, compare


def test_the_textbook_table():
    result = compare(*table_of(40, 2, 12, 46)).to_dict()
    assert result["mcnemar"] == {
        "n": 100,
        "both_success": 40,
        "a_only": 2,
        "b_only": 12,
        "both_fail": 46,
        "chi2": pytest.approx(7.142857),
        "p_chi2": pytest.approx(0.00752632, rel=1e-6),
        "p_exact": 0.012939453125,
        "significant": True,
    }
    assert [result[key] for key in ("n_tasks", "rate_a", "rate_b", "delta", "verdict")] == [
        100,
        0.42,
        0.52,
        0.1,
        "b_better",
    ]
    assert [result[key] for key in ("refused", "refuse_reason", "per_seed", "seed_sd_delta")] == [False, "", [], None]
    assert list(result["bootstrap"]) == ["n_boot", "seed", "alpha", "low", "high", "mean"]


def test_ten_tasks_that_all_pass_leave_a_wide_interval():
    result = compare(*table_of(both=10))
    assert (result.delta, result.p_value) == (0, 1)
    assert (result.interval.low, result.interval.high) == pytest.approx((-0.3085, 0.3085), abs=1e-4)


@pytest.mark.parametrize("repeats", [1, 5])
def test_three_wins_of_three_are_inconclusive(repeats):
    result = compare(scores_of([[0] * repeats] * 3), scores_of([[1] * repeats] * 3))
    assert (result.verdict, result.p_value) == ("inconclusive", 0.25)
    assert result.reason == "only 3 tasks differ, and a verdict needs at least 6 that do"


def test_p_must_be_below_alpha_not_equal_to_it():
    verdicts = [compare(*table_of(b_only=6, both=4), alpha=alpha).verdict for alpha in (0.03125, 0.03126)]
    assert verdicts == ["inconclusive", "b_better"]


def test_writing_each_score_twice_makes_no_winner():
    single = table_of(50, 9, 20, 221)
    once, twice = compare(*single), compare(*({id_: [score] * 2 for id_, score in side.items()} for side in single))
    assert (twice.p_value, twice.verdict) == (once.p_value, "inconclusive")
    assert twice.interval.to_dict() == pytest.approx(once.interval.to_dict())
    assert twice.mcnemar is None


def test_differences_of_one_amount_get_the_sign_test():
    single = table_of(0, 3, 13, 84)
    whole = compare(*single)
    scaled = compare(*({id_: 0.2 + score / 10 for id_, score in side.items()} for side in single), allow_graded=True)
    assert scaled.p_value == whole.p_value == pytest.approx(0.0212708, abs=1e-7)
    assert scaled.interval.high == pytest.approx(whole.interval.high / 10)


def test_repeats_are_averaged_and_their_positions_described():
    a, b = np.random.default_rng(0).binomial(1, [[[0.4]], [[0.55]]], (2, 60, 4))
    result, deltas = compare(scores_of(a), scores_of(b)), (b - a).mean(axis=0)
    assert (result.n_tasks, result.method, result.mcnemar) == (60, "gaffke", None)
    assert result.p_value == compare(scores_of(a.mean(axis=1)), scores_of(b.mean(axis=1)), allow_graded=True).p_value
    assert [position.delta for position in result.per_seed] == pytest.approx(deltas)
    assert (result.seed_mean_delta, result.seed_sd_delta) == pytest.approx((deltas.mean(), statistics.stdev(deltas)))
    assert "not a verified random seed" in str(result)


def test_the_stored_searchqa_replay_gives_the_published_difference(fixtures):
    """SkillOpt published only the rates. The stored pairs are evalkit's replay, in which no task is broken."""
    result = compare(fixtures / "searchqa/before.json", fixtures / "searchqa/after.json")
    assert [round(value, 3) for value in (result.rate_a, result.rate_b, result.delta)] == [0.560, 0.679, 0.119]
    assert (result.mcnemar.chi2, result.p_value) == pytest.approx((167, 2 * 0.5**167))


def test_a_against_itself_is_a_smoke_check():
    result = compare(table_of(7, 3, 0, 10)[0], aa=True)
    assert (result.delta, result.mcnemar.p_exact, result.verdict) == (0, 1, "inconclusive")
    assert result.interval.low < 0 < result.interval.high
    assert "smoke check" in str(result)
    assert "no calibration" in str(result)


tenths = st.integers(0, 10).map(lambda score: score / 10)


@given(st.lists(st.tuples(tenths, tenths), min_size=1, max_size=30), st.booleans(), st.booleans(), st.randoms())
def test_swapping_mirrors_every_result_and_order_changes_nothing(pairs, binary, grouped, random):
    a, b = (scores_of(np.round(side, 0 if binary else 1)) for side in np.array(pairs).T)
    options = {"allow_graded": True, "boot": 50, "groups": {id_: id_[-1] for id_ in a} if grouped else None}
    forward, back = compare(a, b, **options), compare(b, a, **options)
    assert (back.delta, back.interval.low, back.interval.high) == pytest.approx(
        (-forward.delta, -forward.interval.high, -forward.interval.low)
    )
    assert (back.p_value, back.method, back.n_fixed) == (
        pytest.approx(forward.p_value),
        forward.method,
        forward.n_broken,
    )
    assert back.verdict == {"a_better": "b_better", "b_better": "a_better"}.get(forward.verdict, forward.verdict)
    assert compare(dict(random.sample(list(a.items()), len(a))), b, **options) == forward


def test_the_bootstrap_is_seeded_and_resamples_groups_where_there_are_some():
    a, b = scores_of([0] * 200), scores_of([1] * 100 + [0] * 100)
    by_task, by_group = (compare(a, b, groups=groups).bootstrap for groups in (None, {id_: id_[:-1] for id_ in a}))
    assert (by_task.low, by_task.high) == pytest.approx(stats.binom.ppf([0.025, 0.975], 200, 0.5) / 200, abs=0.005)
    assert (by_group.low, by_group.high) == pytest.approx(stats.binom.ppf([0.025, 0.975], 20, 0.5) / 20, abs=0.05)
    assert compare(a, b, seed=1).bootstrap.mean != by_task.mean


def test_a_bootstrap_that_does_not_fit_is_left_out_and_says_so():
    a, b = (scores_of(np.random.default_rng(seed).random(50_100)) for seed in (1, 2))
    result = compare(a, b, allow_graded=True)
    assert result.bootstrap is None
    assert "The bootstrap is left out" in str(result)


@pytest.mark.parametrize("lower", [False, True])
def test_gates_hold_the_interval_against_the_margin(lower):
    a, b = table_of(300, 10, 14, 176)[:: -1 if lower else 1]
    limits = compare(a, b).interval
    loss, gain = (limits.high, -limits.low) if lower else (-limits.low, limits.high)

    def decision(margin):
        found = compare(a, b, require="no-worse", margin=margin, lower_is_better=lower)
        return found.passed, found.decision.equivalent

    assert [decision(margin) for margin in (loss, loss + 1e-9, gain, gain + 1e-9)] == [
        (False, False),
        (True, False),
        (True, False),
        (True, True),
    ]
    assert not compare(a, b, require="better", lower_is_better=lower).passed
    assert compare(a, b, lower_is_better=lower).passed


def test_lower_is_better_on_another_scale():
    costs = np.random.default_rng(0).uniform(3, 9, 30)
    result = compare(scores_of(costs), scores_of(costs * 0.8), range=(1, 10), lower_is_better=True, require="better")
    assert (result.verdict, result.passed, result.n_fixed) == ("b_better", True, 30)
    assert result.delta == pytest.approx(-0.2 * costs.mean())
    assert compare(scores_of([5] * 10), scores_of([5] * 10), range=(1, 10)).interval.high == pytest.approx(
        9 * 0.3085, abs=1e-3
    )


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 0},
        {"alpha": 1},
        {"alpha": math.nan},
        {"boot": 0},
        {"boot": 1_000_001},
        {"seed": -1},
        {"aa": True},
        {"require": "no-worse"},
        {"margin": 0},
        {"margin": 1},
        {"margin": 2},
        {"range": (1, 1)},
        {"range": (0, math.inf)},
        {"partition": "test"},
    ],
    ids=str,
)
def test_options_out_of_range_are_refused_by_their_keyword(options):
    with pytest.raises(InputError, match=f"{next(iter(options))}="):
        compare(*table_of(1, 1, 1, 1), **options)


def test_at_p_equal_to_alpha_no_part_of_the_result_claims_a_difference():
    result = compare(*table_of(b_only=6, both=4), alpha=0.03125)
    assert not result.mcnemar.significant
    assert result.interval.low <= 0
    assert result.reason == "only 6 tasks differ, and a verdict needs at least 7 that do"


def test_grouped_passes_and_fails_get_no_mcnemar_table():
    a, b = table_of(40, 2, 12, 46)
    assert compare(a, b, groups={id_: id_[-1] for id_ in a}).mcnemar is None


def test_zeros_and_ones_on_a_wider_scale_are_not_passes_and_fails():
    result = compare(*table_of(40, 2, 12, 46), range=(0, 10))
    assert (result.method, result.mcnemar) == ("gaffke", None)


def test_groups_of_one_task_that_never_differ_can_detect_what_the_tasks_can():
    a, b = table_of(both=40)
    assert compare(a, b, groups={id_: id_ for id_ in a}).detectable == compare(a, b).detectable > 0


def test_the_bootstrap_interval_is_at_the_level_of_alpha():
    found = compare(*table_of(b_only=100, neither=100), alpha=0.5).bootstrap
    assert (found.low, found.high) == pytest.approx(stats.binom.ppf([0.25, 0.75], 200, 0.5) / 200, abs=0.006)


def test_the_bootstrap_divides_by_the_tasks_of_the_groups_that_it_drew():
    a, b = scores_of([0] * 60), scores_of([1, 0, 0, 0] * 15)
    found = compare(a, b, groups=dict(zip(a, np.repeat(list("vwxyz"), [4, 8, 12, 16, 20]).tolist(), strict=True)))
    assert (found.bootstrap.low, found.bootstrap.high) == (0.25, 0.25)
