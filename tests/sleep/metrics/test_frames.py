import numpy as np
import pytest
from builders import labelled_of
from scipy import stats
from sklearn import metrics

from nightproof.sleep.metrics.frames import frame_metrics, tally_frames

SKLEARN = {
    "accuracy": lambda truth, p: metrics.accuracy_score(truth, p >= 0.5),
    "macro_f1": lambda truth, p: metrics.f1_score(truth, p >= 0.5, average="macro"),
    "kappa": lambda truth, p: metrics.cohen_kappa_score(truth, p >= 0.5),
    "sensitivity": lambda truth, p: metrics.recall_score(truth, p >= 0.5),
    "specificity": lambda truth, p: metrics.recall_score(truth, p >= 0.5, pos_label=0),
    "log_loss": metrics.log_loss,
}


def tally(truth, probability, transitions=()):
    labelled = labelled_of(np.concatenate([np.zeros(6), np.repeat(truth, 6)]))
    return tally_frames(labelled, np.asarray(probability, float), np.array(transitions, int))


@pytest.mark.parametrize("name", SKLEARN)
def test_metrics_are_scikit_learns_and_intervals_leave_out_whole_groups(name):
    rng, sizes, score = np.random.default_rng(0), np.array([40, 90, 200, 60, 130, 80]), SKLEARN[name]
    truths = [rng.integers(2, size=size) for size in sizes]
    groups = [(truth, (0.3 + 0.4 * truth + rng.normal(0, 0.25, len(truth))).clip(0, 1).round(1)) for truth in truths]
    found = frame_metrics([[tally(t[:20], p[:20]), tally(t[20:], p[20:])] for t, p in groups])

    def pooled(some):
        return score(*map(np.concatenate, zip(*some, strict=True)))

    without = np.array([pooled(groups[:g] + groups[g + 1 :]) for g in range(6)])
    half = np.sqrt(5 * without.var()) * stats.t.ppf(0.975, sizes.sum() ** 2 / (sizes**2).sum() - 1)
    estimate = getattr(found, name)
    assert (estimate.value, estimate.high) == pytest.approx((pooled(groups), pooled(groups) + half))
    assert getattr(found.group_mean, name).value == pytest.approx(np.mean([score(*group) for group in groups]))


def test_rows_of_the_confusion_matrix_are_the_reference_and_a_half_is_class_one():
    found = frame_metrics([[tally([0, 0, 0, 1, -1], [0.5, 0.5, 0.49, 0.5, 0.9])]])
    assert (found.n, found.confusion) == (4, ((1, 2), (0, 1)))
    assert found.accuracy.low is None


def test_what_is_undefined_is_none():
    found = frame_metrics([[tally([0, 0], [0, 0])], [tally([0], [0])]])
    assert (found.log_loss, found.sensitivity.value, found.kappa.value, found.specificity.value) == (
        None,
        None,
        None,
        1,
    )


def test_errors_are_banded_by_distance_to_the_nearest_transition():
    truth = np.arange(200) >= 10
    found = frame_metrics([[tally(truth, np.arange(200) >= 13, [11 + 6 * 10])]])
    bands = [(band.from_minutes, band.n, band.error.value) for band in found.error_by_distance]
    assert bands[:3] == [(0, 3, pytest.approx(2 / 3)), (1, 4, 0.25), (2, 12, 0)]
    assert bands[-1] == (60, 70, 0)


def test_kappas_interval_reaches_below_zero():
    found = frame_metrics([[tally([0, 1], [1, 0])]] * 10)
    assert (found.kappa.value, found.kappa.low) == (-1, -1)


def test_a_group_where_a_metric_is_undefined_is_left_out_of_its_mean():
    found = frame_metrics([[tally([1, 1], [1, 0])], [tally([1], [1])], [tally([0], [0])]])
    assert found.group_mean.sensitivity.value == 0.75
