"""Macro-F1 and the area under the ROC curve, pooled over groups of items, with every leave-one-out value at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.stats.jackknife import Floats

Codes = NDArray[np.intp]


class _Cells(NamedTuple):
    """For each pair of a group and a class that it involves: twice its hits, and its labels and predictions."""

    groups: Codes
    classes: Codes
    hits: Floats
    involved: Floats


@dataclass(frozen=True, eq=False)
class MacroF1:
    """Classes and groups are numbered from 0, and a missing prediction is -1.

    As in scikit-learn, a class that is neither present nor predicted takes no part in the mean. Only the classes that
    a group involves are counted for it, so that a thousand classes cost no more than two.
    """

    labels: Codes
    predictions: Codes
    groups: Codes

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.groups).astype(float)

    @cached_property
    def value(self) -> float:
        return float(self.weighted(np.ones((1, len(self.sizes))))[0])

    @cached_property
    def alone(self) -> Floats:
        cells = self._cells
        return np.asarray(np.bincount(cells.groups, cells.hits / cells.involved) / np.bincount(cells.groups))

    @cached_property
    def left_out(self) -> Floats:
        cells = self._cells
        hits, involved = np.bincount(cells.classes, cells.hits), np.bincount(cells.classes, cells.involved)
        scores, remaining = hits / np.maximum(involved, 1), involved[cells.classes] - cells.involved
        changes = (hits[cells.classes] - cells.hits) / np.maximum(remaining, 1) - scores[cells.classes]
        classes = np.count_nonzero(involved) - np.bincount(cells.groups, remaining == 0)
        return _ratio(scores.sum() + np.bincount(cells.groups, changes), classes)

    def weighted(self, weights: Floats) -> Floats:
        cells = self._cells
        starts = np.flatnonzero(np.diff(cells.classes, prepend=-1))
        drawn = weights[:, cells.groups]
        hits, involved = (np.add.reduceat(drawn * counts, starts, axis=1) for counts in (cells.hits, cells.involved))
        return _ratio((hits / np.maximum(involved, 1)).sum(axis=1), (involved > 0).sum(axis=1))

    @cached_property
    def _cells(self) -> _Cells:
        """They are in the order of their classes."""
        classes, groups = np.append(self.labels, self.predictions), np.tile(self.groups, 2)
        are_hits, is_given = np.tile(self.labels == self.predictions, 2), classes >= 0
        keys, cell = np.unique((classes * len(self.sizes) + groups)[is_given], return_inverse=True)
        hits, involved = np.bincount(cell, are_hits[is_given]), np.bincount(cell)
        return _Cells(keys % len(self.sizes), keys // len(self.sizes), hits.astype(float), involved.astype(float))


@dataclass(frozen=True, eq=False)
class AreaUnderCurve:
    """The share of the pairs of a positive and a negative item that the scores put in order. A tie counts a half."""

    is_positive: NDArray[np.bool_]
    scores: Floats
    groups: Codes

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.groups).astype(float)

    @cached_property
    def value(self) -> float:
        return float(_ratio(self._wins[self.is_positive].sum(), self._positives.sum() * self._negatives.sum()))

    @cached_property
    def placements(self) -> Floats:
        """For each item, the share of the other class from which it is on the right side (DeLong et al. 1988)."""
        return _ratio(self._wins, np.where(self.is_positive, self._negatives.sum(), self._positives.sum()))

    @cached_property
    def alone(self) -> Floats:
        return _ratio(self._wins_within, self._positives * self._negatives)

    @cached_property
    def left_out(self) -> Floats:
        # The pairs within a group are among the wins of both their items, and so are taken away twice.
        wins = self._wins[self.is_positive].sum() - np.bincount(self.groups, self._wins) + self._wins_within
        return _ratio(wins, (self._positives.sum() - self._positives) * (self._negatives.sum() - self._negatives))

    def weighted(self, weights: Floats) -> Floats:
        order = self._ranks.argsort()
        starts, drawn = np.flatnonzero(np.diff(self._ranks[order], prepend=-1)), weights[:, self.groups[order]]
        positives = np.add.reduceat(drawn * self.is_positive[order], starts, axis=1)
        negatives = np.add.reduceat(drawn, starts, axis=1) - positives
        wins = (positives * (negatives.cumsum(axis=1) - negatives / 2)).sum(axis=1)
        return _ratio(wins, positives.sum(axis=1) * negatives.sum(axis=1))

    @cached_property
    def _ranks(self) -> Codes:
        return np.unique(self.scores, return_inverse=True)[1]

    @cached_property
    def _positives(self) -> Floats:
        return np.bincount(self.groups, self.is_positive).astype(float)

    @cached_property
    def _negatives(self) -> Floats:
        return self.sizes - self._positives

    @cached_property
    def _wins(self) -> Floats:
        """For each item, how many of the other class it is in order with."""
        negatives_below = _below(self._ranks, self._ranks[~self.is_positive])
        positives_above = self.is_positive.sum() - _below(self._ranks, self._ranks[self.is_positive])
        return np.where(self.is_positive, negatives_below, positives_above)

    @cached_property
    def _wins_within(self) -> Floats:
        keys = self.groups * len(self._ranks) + self._ranks
        in_earlier_groups = (self._negatives.cumsum() - self._negatives)[self.groups]
        wins = _below(keys, keys[~self.is_positive]) - in_earlier_groups
        return np.bincount(self.groups, wins * self.is_positive).astype(float)


def _below(values: Codes, others: Codes) -> Floats:
    """How many of the others lie below each value, with an equal one as a half."""
    others = np.sort(others)
    return (np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")) / 2


def _ratio(part: Floats, whole: NDArray[np.number]) -> Floats:
    return np.where(whole > 0, part / np.maximum(whole, 1), np.nan)
