"""Epoch by epoch agreement on stages: the matrix, what follows from it, and each stage against all the others."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import msgspec
import numpy as np

from nightproof.files.evidence import Record
from nightproof.sleep.metrics.estimates import Estimate, estimate, mean_over_groups, sd_over_groups
from nightproof.sleep.stages import NAMES, Codes, Level, finest_level
from nightproof.stats.confusion import accuracy, kappa, macro_f1, two_classes
from nightproof.stats.jackknife import Floats, Sums, defined, mean_of
from nightproof.stats.metric import Metric


class StageTally(msgspec.Struct, frozen=True):
    """One series' eligible frames, counted by the reference's code and the observed one. Each lasts `minutes`."""

    cells: tuple[tuple[int, int, int], ...]
    minutes: float

    def matrix(self, level: Level) -> Floats:
        """The frames by class, with the reference in rows."""
        matrix = [[0] * len(level.classes) for _ in level.classes]
        for reference, observed, frames in self.cells:
            matrix[level.places[reference]][level.places[observed]] += frames
        return np.array(matrix, float)


class Figure(Record, frozen=True):
    """A metric `pooled` over all frames, and its `mean` and `sd` over the groups in which it is defined."""

    pooled: Estimate
    mean: float | None
    sd: float | None


class StageRates(Record, frozen=True, kw_only=True):
    """Over all the classes."""

    accuracy: Estimate
    kappa: Estimate
    macro_f1: Estimate


class StageMetrics(StageRates, frozen=True, kw_only=True):
    """Rows of `confusion` are the reference, and `shares` has each cell as a share of its row."""

    classes: tuple[str, ...]
    confusion: list[list[int]]
    shares: list[list[Figure]]
    group_mean: StageRates
    group_sd: dict[str, float | None]
    by_stage: dict[str, dict[str, Figure]]


OVERALL: dict[str, tuple[Metric, Callable[[Floats], Floats]]] = {
    "accuracy": (Metric("stage accuracy"), accuracy),
    "kappa": (Metric("stage kappa", bounds=(-1.0, 1.0)), kappa),
    "macro_f1": (Metric("stage macro-F1"), macro_f1),
}
"""Each formula takes matrices shaped [classes, classes, any number]."""

OF_ONE_STAGE: dict[str, Callable[[Floats, Floats, Floats, Floats], Floats]] = {
    "sensitivity": lambda _tn, _fp, fn, tp: tp / (tp + fn),
    "specificity": lambda tn, fp, _fn, _tp: tn / (tn + fp),
    "precision": lambda _tn, fp, _fn, tp: tp / (tp + fp),
    "negative_predictive_value": lambda tn, _fp, fn, _tp: tn / (tn + fn),
    "f1": lambda _tn, fp, fn, tp: 2 * tp / (2 * tp + fp + fn),
    "accuracy": lambda tn, fp, fn, tp: (tn + tp) / (tn + fp + fn + tp),
    "kappa": lambda tn, fp, fn, tp: kappa(two_classes(tn, fp, fn, tp)),
    "pabak": lambda tn, fp, fn, tp: 2 * (tn + tp) / (tn + fp + fn + tp) - 1,
    "prevalence_index": lambda tn, fp, fn, tp: (tp - tn) / (tn + fp + fn + tp),
}
"""PABAK is kappa adjusted for prevalence and bias (Byrt et al. 1993)."""


def tally_stages(reference: Codes, observed: Codes, minutes: float) -> StageTally:
    """Count the eligible frames of one series."""
    pairs, frames = np.unique(reference.astype(int) * len(NAMES) + observed, return_counts=True)
    cells = zip(*(column.tolist() for column in (*np.divmod(pairs, len(NAMES)), frames)), strict=True)
    return StageTally(tuple(cells), minutes)


def level_of(tallies: Iterable[StageTally]) -> Level:
    """The finest level that the reference and the answers have in all of these."""
    return finest_level(code for tally in tallies for cell in tally.cells for code in cell[:2])


class Matrices:
    """The stage matrix of each group, at one level."""

    def __init__(self, groups: Sequence[Sequence[StageTally]], level: Level) -> None:
        self.classes = tuple(level.classes)
        self._of_groups = np.array([sum(tally.matrix(level) for tally in tallies) for tallies in groups])
        self._sizes = self._of_groups.sum(axis=(1, 2))

    def overall(self, name: str) -> Sums:
        """A metric over all the classes."""
        counts, formula = self._of_groups.reshape(len(self._sizes), -1), OVERALL[name][1]
        return Sums(counts, self._sizes, partial(_of_flat, formula, len(self.classes)))

    def of_stage(self, stage: str, name: str) -> Sums:
        """A metric of one stage against all the others."""
        at, matrices = self.classes.index(stage), self._of_groups
        tp = matrices[:, at, at]
        fn, fp = matrices[:, at].sum(axis=1) - tp, matrices[:, :, at].sum(axis=1) - tp
        counts = np.column_stack([self._sizes - tp - fn - fp, fp, fn, tp])
        return Sums(counts, self._sizes, lambda totals: OF_ONE_STAGE[name](*totals))

    def metrics(self) -> StageMetrics:
        """All that follows from them."""
        overall, places = {name: self.overall(name) for name in OVERALL}, range(len(self.classes))
        bounds = {name: metric.bounds for name, (metric, _) in OVERALL.items()}
        return StageMetrics(
            **{name: estimate(metric, bounds[name]) for name, metric in overall.items()},
            classes=self.classes,
            confusion=self._of_groups.sum(axis=0).astype(int).tolist(),
            shares=[[_figure(self._share(row, column), 0) for column in places] for row in places],
            group_mean=StageRates(
                **{name: estimate(mean_over_groups(metric), bounds[name]) for name, metric in overall.items()}
            ),
            group_sd={name: sd_over_groups(metric) for name, metric in overall.items()},
            by_stage={
                stage: {
                    name: _figure(
                        self.of_stage(stage, name), -1 if name in ("kappa", "pabak", "prevalence_index") else 0
                    )
                    for name in OF_ONE_STAGE
                }
                for stage in self.classes
            },
        )

    def _share(self, row: int, column: int) -> Sums:
        return mean_of(self._of_groups[:, row, column], self._of_groups[:, row].sum(axis=1))


def _of_flat(formula: Callable[[Floats], Floats], classes: int, totals: Floats) -> Floats:
    return formula(totals.reshape(classes, classes, -1))


def _figure(metric: Sums, lowest: float) -> Figure:
    return Figure(estimate(metric, (lowest, 1)), defined(mean_over_groups(metric).value), sd_over_groups(metric))
