"""Frame metrics: the confusion matrix, what follows from it, and the error near transitions."""

import math
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from nightproof.files.evidence import Record
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.metrics.estimates import SHARE, Estimate, estimate, mean_over_groups, sd_over_groups
from nightproof.stats.confusion import accuracy, kappa, macro_f1, two_classes
from nightproof.stats.jackknife import Floats, Sums, mean_of
from nightproof.stats.metric import Metric

DISTANCES = (0, 1, 2, 5, 10, 20, 30, 60)
"""The minutes from the nearest transition at which each band begins."""


class FrameTally(msgspec.Struct, frozen=True):
    """One series' eligible frames. `soft` counts probabilities other than 0 and 1; `near` and `wrong` are by band."""

    confusion: tuple[tuple[int, int], tuple[int, int]]
    log_loss_sum: float
    soft: int
    near: tuple[int, ...]
    wrong: tuple[int, ...]


class Rates(Record, frozen=True, kw_only=True):
    """Class 1 is the positive class. A metric that a run may lack, or that an older bundle lacks, has a default."""

    accuracy: Estimate
    macro_f1: Estimate
    kappa: Estimate
    sensitivity: Estimate
    specificity: Estimate
    log_loss: Estimate | None = None


class Band(Record, frozen=True):
    """The error among frames at least `from_minutes`, and less than `to_minutes`, from a transition."""

    from_minutes: int
    to_minutes: int | None
    n: int
    error: Estimate


class FrameMetrics(Rates, frozen=True, kw_only=True):
    """Pooled over all eligible frames. Rows of `confusion` are the reference. `group_mean` weighs groups equally."""

    n: int
    confusion: tuple[tuple[int, int], tuple[int, int]]
    group_mean: Rates
    error_by_distance: tuple[Band, ...]
    group_sd: dict[str, float | None] | None = None


class Formula(NamedTuple):
    """A metric from true negatives, false positives, false negatives, true positives and the summed log loss."""

    metric: Metric
    of: Callable[[Floats, Floats, Floats, Floats, Floats], Floats]


def _of_matrix(formula: Callable[[Floats], Floats]) -> Callable[[Floats, Floats, Floats, Floats, Floats], Floats]:
    return lambda tn, fp, fn, tp, _: formula(two_classes(tn, fp, fn, tp))


_EPSILON = float(np.finfo(float).eps)
# A new metric needs its formula here, and a field in `Rates`.
FORMULAS = {
    "accuracy": Formula(Metric("accuracy"), _of_matrix(accuracy)),
    "macro_f1": Formula(Metric("macro-F1"), _of_matrix(macro_f1)),
    "kappa": Formula(Metric("kappa", bounds=(-1.0, 1.0)), _of_matrix(kappa)),
    "sensitivity": Formula(Metric("sensitivity"), lambda tn, fp, fn, tp, _: tp / (tp + fn)),
    "specificity": Formula(Metric("specificity"), lambda tn, fp, fn, tp, _: tn / (tn + fp)),
    "log_loss": Formula(
        Metric("log loss", bounds=(0.0, math.inf), lower_is_better=True, largest=-math.log(_EPSILON)),
        lambda tn, fp, fn, tp, loss: loss / (tn + fp + fn + tp),
    ),
}


def tally_frames(labelled: LabelledSeries, probability: Floats, transitions: NDArray[np.int64]) -> FrameTally:
    """Count one series. Class 1 is a probability of 0.5 or more, and the log loss clips as scikit-learn's does."""
    eligible = labelled.eligible
    truth, chance, steps = labelled.targets[eligible] == 1, probability[eligible], labelled.series.frame_steps[eligible]
    predicted = chance >= 0.5
    tn, fp, fn, tp = np.bincount(2 * truth + predicted, minlength=4).tolist()
    loss = -np.log(np.where(truth, chance, 1 - chance).clip(_EPSILON, 1 - _EPSILON)).sum()
    edges = np.concatenate([[-np.inf], transitions, [np.inf]])
    following = np.searchsorted(edges, steps)
    distance = np.minimum(edges[following] - steps, steps - edges[following - 1])
    band = np.searchsorted(DISTANCES[1:], labelled.series.clock.minutes(distance), side="right")
    near, wrong = (np.bincount(bands, minlength=len(DISTANCES)).tolist() for bands in (band, band[truth != predicted]))
    soft = int(((chance > 0) & (chance < 1)).sum())
    return FrameTally(((tn, fp), (fn, tp)), round(float(loss), 9), soft, tuple(near), tuple(wrong))


def pooled_frames(groups: Sequence[Sequence[FrameTally]], name: str) -> Sums | None:
    """One frame metric over groups. The log loss of 0/1 output is None."""
    if name == "log_loss" and not any(tally.soft for tallies in groups for tally in tallies):
        return None
    counts = _summed(groups, lambda tally: (*tally.confusion[0], *tally.confusion[1], tally.log_loss_sum))
    return Sums(counts, counts[:, :4].sum(axis=1), lambda totals: FORMULAS[name].of(*totals))


def frame_metrics(groups: Sequence[Sequence[FrameTally]]) -> FrameMetrics:
    """All the frame metrics, from the tallies of each group's series."""
    pooled = {name: metric for name in FORMULAS if (metric := pooled_frames(groups, name))}
    overall = {name: estimate(metric, FORMULAS[name].metric.bounds) for name, metric in pooled.items()}
    means = {name: estimate(mean_over_groups(metric), FORMULAS[name].metric.bounds) for name, metric in pooled.items()}
    tn, fp, fn, tp = pooled["accuracy"].counts[:, :4].sum(axis=0).astype(int).tolist()
    near, wrong = _summed(groups, lambda tally: tally.near).T, _summed(groups, lambda tally: tally.wrong).T
    bands = enumerate(zip_longest(DISTANCES, DISTANCES[1:]))
    return FrameMetrics(
        **overall,
        n=tn + fp + fn + tp,
        confusion=((tn, fp), (fn, tp)),
        group_mean=Rates(**means),
        group_sd={name: sd_over_groups(metric) for name, metric in pooled.items()},
        error_by_distance=tuple(
            Band(a, b, int(near[i].sum()), estimate(mean_of(wrong[i], near[i]), SHARE)) for i, (a, b) in bands
        ),
    )


def _summed(groups: Sequence[Sequence[FrameTally]], counts: Callable[[FrameTally], Sequence[float]]) -> Floats:
    return np.array([np.sum(list(map(counts, tallies)), axis=0) for tallies in groups], float)
