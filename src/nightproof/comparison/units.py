"""Several conditions' scores on the same units, and how two of them are tested."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from nightproof.comparison.results import Condition, Scale, UnitKind, Unscored
from nightproof.errors import counted
from nightproof.stats import paired
from nightproof.stats.jackknife import Bounds, Floats, Pooled, interval, mean_of

Positions = NDArray[np.intp]


class Resampling(NamedTuple):
    """How many units there are of each kind, the difference as a function of those counts, and a resample's cost."""

    counts: NDArray[np.int64]
    statistic: Callable[[Floats], Floats]
    draws: int

    @classmethod
    def of_pooled(cls, a: Pooled, b: Pooled, draws: int) -> Self:
        """Where each unit is of its own kind."""
        return cls(np.ones(len(a.sizes), np.int64), lambda weights: b.weighted(weights) - a.weighted(weights), draws)


@dataclass(frozen=True, eq=False, kw_only=True)
class Units(ABC):
    """Conditions are referred to by position. `pooled` has each one's metric over the independent units.

    `span` is the largest difference that the scale allows. On an open scale, it is the largest score seen.
    """

    conditions: Sequence[Condition]
    scale: Scale
    span: float
    ids: Sequence[str]
    hashes: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    unscored: Unscored | None = None
    simulated: bool = False
    meaning: str | None = None
    slices: Sequence[str] | None = None
    """The slice of each of `ids`."""

    @property
    @abstractmethod
    def kind(self) -> UnitKind:
        """Whether `ids` are tasks or people."""

    @property
    @abstractmethod
    def group_names(self) -> Sequence[str] | None:
        """The names of the independent units, unless those are single tasks."""

    @abstractmethod
    def pooled(self, condition: int) -> Pooled:
        """A condition's metric over the independent units."""

    @abstractmethod
    def each(self, condition: int) -> Floats:
        """A condition's score for each of `ids`."""

    @abstractmethod
    def test(self, a: int, b: int) -> paired.Test:
        """The test of B minus A."""

    @abstractmethod
    def resampling(self, a: int, b: int) -> Resampling | None:
        """What the bootstrap of B minus A draws from, if there is one."""

    @property
    def binary(self) -> bool:
        """Whether these are independent tasks with a single 0/1 score each."""
        return False

    @property
    def id_sizes(self) -> Floats:
        """The tasks or frames in each of `ids`."""
        return np.ones(len(self.ids))

    def count(self, n: int) -> str:
        """So many of the independent units, in words."""
        if self.kind == "people":
            return counted(n, "person", "people")
        return counted(n, "task" if self.group_names is None else "group")

    def test_of_tasks(self, a: int, b: int) -> paired.GaffkeTest | None:
        """Gaffke's test of the single tasks, whatever their groups. A pooled metric has none."""
        return None

    def directions(self, a: int, b: int) -> Floats:
        """Whether each of `ids` goes up (1) or down (-1) from A to B."""
        return np.sign(paired.differences(self.each(a), self.each(b)))

    def rate(self, condition: int) -> float:
        """A condition's score."""
        return self.pooled(condition).value

    def delta(self, a: int, b: int) -> float:
        """The pooled difference, B minus A."""
        return float(paired.differences(np.array(self.rate(a)), np.array(self.rate(b))))

    def left_out(self, a: int, b: int) -> Floats:
        """That difference without each of the independent units."""
        first, second = self.pooled(a).left_out, self.pooled(b).left_out
        return np.where(np.isnan(first + second), np.nan, paired.differences(first, second))

    def b_leads(self, a: int, b: int) -> bool:
        """Whether the estimate has B better than A."""
        return (self.delta(a, b) > 0) != self.scale.lower_is_better

    def own_interval(self, condition: int, alpha: float) -> Bounds:
        """The interval of one condition's score: Clopper and Pearson's for 0/1 scores, else the jackknife's."""
        if not self.binary:
            high = math.inf if self.scale.high is None else self.scale.high
            return interval(self.pooled(condition), (self.scale.low, high), alpha)
        n, passed = len(self.ids), int(self.each(condition).sum())
        low, high = (float(special.betaincinv(k, n - k + 1, alpha / 2)) if k else 0.0 for k in (passed, n - passed))
        return low, 1 - high


@dataclass(frozen=True, eq=False, kw_only=True)
class TaskUnits(Units):
    """Tasks under any metric. `groups` has each one's group."""

    kind: ClassVar[UnitKind] = "tasks"
    groups: Sequence[str] | None = None

    @cached_property
    def group_names(self) -> Sequence[str] | None:
        return None if self.groups is None else sorted(set(self.groups))

    @cached_property
    def codes(self) -> Positions:
        """The number of each task's independent unit."""
        if self.groups is None:
            return np.arange(len(self.ids))
        position = {name: number for number, name in enumerate(self.group_names or ())}
        return np.fromiter(map(position.__getitem__, self.groups), np.intp)

    def within(self, tasks: Positions) -> Self:
        """The tasks at these positions."""
        kept = tasks.tolist()
        groups = self.groups and [self.groups[at] for at in kept]
        return replace(self, ids=[self.ids[at] for at in kept], groups=groups, slices=None)

    def by_slice(self) -> dict[str, Units]:
        """The tasks of each slice."""
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.slices or ()):
            positions.setdefault(name, []).append(position)
        return {name: self.within(np.array(positions[name])) for name in sorted(positions)}


@dataclass(frozen=True, eq=False, kw_only=True)
class Tasks(TaskUnits):
    """Mean scores, with a row for each condition and a column for each task."""

    scores: Floats
    repeated: bool = False

    def within(self, tasks: Positions) -> Self:
        return replace(super().within(tasks), scores=self.scores[:, tasks])

    def left_out(self, a: int, b: int) -> Floats:
        return mean_of(self._differences(a, b), self._sizes).left_out

    @cached_property
    def binary(self) -> bool:
        zero_one = (self.scale.low, self.scale.high) == (0, 1) and ((self.scores == 0) | (self.scores == 1)).all()
        return bool(zero_one) and self.scale.unit is None and self.groups is None and not self.repeated

    def pooled(self, condition: int) -> Pooled:
        return self._pooled[condition]

    def each(self, condition: int) -> Floats:
        return np.asarray(self.scores[condition])

    def delta(self, a: int, b: int) -> float:
        if self.binary:
            return float(self._passed[b] - self._passed[a]) / len(self.ids)
        totals = self._differences(a, b)
        lost, gained = -np.minimum(totals, 0).sum(), np.maximum(totals, 0).sum()
        return float(paired.differences(np.array(lost), np.array(gained))) / len(self.ids)

    def test(self, a: int, b: int) -> paired.Test:
        if self.binary:
            return paired.for_passes(self._passes[a], self._passes[b])
        totals = self._differences(a, b)
        if self.groups is None:
            return paired.for_tasks(totals, self.span)
        return paired.for_groups(totals, self.delta(a, b), self.left_out(a, b), self._sizes, self.span)

    def test_of_tasks(self, a: int, b: int) -> paired.GaffkeTest:
        return paired.for_tasks(paired.differences(self.each(a), self.each(b)), self.span)

    def resampling(self, a: int, b: int) -> Resampling | None:
        mantissas, exponents = np.frexp(self._differences(a, b))
        totals = np.ldexp(mantissas.round(11), exponents)  # 0.3 - 0.2 and 0.1 are one difference.
        if self.groups is None:
            kinds, counts = np.unique(totals, return_counts=True)
            sizes = np.ones(len(kinds))
        else:
            pairs, counts = np.unique(np.column_stack([totals, self._sizes]), axis=0, return_counts=True)
            kinds, sizes = pairs.T
        return Resampling(counts, mean_of(kinds, sizes).weighted, len(kinds))

    def _differences(self, a: int, b: int) -> Floats:
        return paired.differences(self._totals[a], self._totals[b])

    @cached_property
    def _passes(self) -> NDArray[np.bool_]:
        return np.asarray(self.scores == 1)

    @cached_property
    def _passed(self) -> Floats:
        return np.asarray(self.scores.sum(axis=1))

    @cached_property
    def _sizes(self) -> Floats:
        return np.ones(len(self.ids)) if self.groups is None else np.bincount(self.codes).astype(float)

    @cached_property
    def _totals(self) -> Floats:
        return self.scores if self.groups is None else np.array([np.bincount(self.codes, row) for row in self.scores])

    @cached_property
    def _pooled(self) -> list[Pooled]:
        return [mean_of(self._totals[condition], self._sizes) for condition in range(len(self.conditions))]


@dataclass(frozen=True, eq=False, kw_only=True)
class People(Units):
    """A metric for each condition that is pooled over the people in `ids`. One resample costs `draws`.

    `out_of_fold` are the conditions whose models were fitted on the other people.
    """

    kind: ClassVar[UnitKind] = "people"
    metrics: Sequence[Pooled]
    draws: int
    out_of_fold: frozenset[int] = frozenset()

    @property
    def group_names(self) -> Sequence[str]:
        return self.ids

    @property
    def id_sizes(self) -> Floats:
        return self.metrics[0].sizes

    def directions(self, a: int, b: int) -> Floats:
        own = super().directions(a, b)
        return np.where(own, own, np.sign(paired.contributions(self.metrics[a], self.metrics[b])))

    def pooled(self, condition: int) -> Pooled:
        return self.metrics[condition]

    def each(self, condition: int) -> Floats:
        return self.metrics[condition].alone

    def left_out(self, a: int, b: int) -> Floats:
        # Two learners' folds share their training data, which the jackknife does not see. This widens its error.
        return super().left_out(a, b) * (math.sqrt(2) if {a, b} <= self.out_of_fold else 1)

    def test(self, a: int, b: int) -> paired.Test:
        moved = paired.contributions(self.metrics[a], self.metrics[b])
        return paired.for_groups(moved, self.delta(a, b), self.left_out(a, b), self.metrics[a].sizes, self.span)

    def resampling(self, a: int, b: int) -> Resampling:
        return Resampling.of_pooled(self.metrics[a], self.metrics[b], self.draws)
