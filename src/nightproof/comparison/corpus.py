"""Tasks under a metric that is no mean of theirs, such as macro-F1 or BLEU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nightproof.comparison.units import Positions, Resampling, TaskUnits
from nightproof.stats import paired
from nightproof.stats.jackknife import Floats, Pooled, Sums


class Counted(NamedTuple):
    """One condition. `pool` gives its metric over some tasks, from their positions and the number of each one's group.

    Each task has a score of its own to be listed by, and a weight in the degrees of freedom. It has `width` counts.
    """

    pool: Callable[[Positions, Positions], Pooled]
    scores: Floats
    weights: Floats
    width: int = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class Corpus(TaskUnits):
    """The `ids` are those of the tasks at these `positions` among all that were `counted`."""

    counted: Sequence[Counted]
    positions: Positions

    def within(self, tasks: Positions) -> Self:
        return replace(super().within(tasks), positions=self.positions[tasks])

    def pooled(self, condition: int) -> Pooled:
        return self._pooled[condition]

    def each(self, condition: int) -> Floats:
        return self.counted[condition].scores[self.positions]

    def test(self, a: int, b: int) -> paired.Test:
        first, second = self.pooled(a), self.pooled(b)
        if isinstance(first, Sums):
            moved = paired.contributions(first, second)
        else:
            moved = np.bincount(self.codes, paired.differences(self.each(a), self.each(b))).astype(float)
        weights = np.bincount(self.codes, self.counted[a].weights[self.positions]).astype(float)
        span = max(self.span, first.value, second.value)  # A word error rate may pass 1.
        return paired.for_groups(moved, self.delta(a, b), self.left_out(a, b), weights, span)

    def resampling(self, a: int, b: int) -> Resampling:
        return Resampling.of_pooled(self.pooled(a), self.pooled(b), len(self.ids) * self.counted[a].width)

    @cached_property
    def _pooled(self) -> list[Pooled]:
        return [each.pool(self.positions, self.codes) for each in self.counted]
