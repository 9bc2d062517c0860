"""The mean of several slices, in which each counts alike however many tasks or people it has."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from statistics import fmean
from typing import Self

import numpy as np

from nightproof.comparison.results import UnitKind
from nightproof.comparison.units import Units
from nightproof.errors import quoted
from nightproof.stats import paired
from nightproof.stats.jackknife import Floats, Pooled, Spread


@dataclass(frozen=True, eq=False, kw_only=True)
class Macro(Units):
    """The same units as the `whole`, weighed by its `parts`."""

    whole: Units
    parts: Mapping[str, Units]

    @classmethod
    def of(cls, whole: Units, parts: Mapping[str, Units]) -> Self:
        """With all that is known of the whole."""
        return cls(whole=whole, parts=parts, **{field.name: getattr(whole, field.name) for field in fields(Units)})

    @property
    def kind(self) -> UnitKind:
        return self.whole.kind

    @property
    def group_names(self) -> Sequence[str] | None:
        return self.whole.group_names

    @property
    def id_sizes(self) -> Floats:
        return self.whole.id_sizes

    def pooled(self, condition: int) -> Pooled:
        return self.whole.pooled(condition)

    def each(self, condition: int) -> Floats:
        return self.whole.each(condition)

    def directions(self, a: int, b: int) -> Floats:
        return self.whole.directions(a, b)

    def rate(self, condition: int) -> float:
        return fmean(part.rate(condition) for part in self.parts.values())

    def resampling(self, a: int, b: int) -> None:
        return None

    def test(self, a: int, b: int) -> paired.Test:
        if self.group_names is None and (of_tasks := self.test_of_tasks(a, b)):
            return of_tasks
        tests = {name: part.test(a, b) for name, part in self.parts.items()}
        for name, test in tests.items():
            if test.obstacle:
                return paired.NoTest(f"in the slice {quoted(name)}, {test.obstacle}", self.span)
        units = len(self.group_names or self.ids)
        differing = min(sum(test.differing for test in tests.values()), units)
        spread = self._spread(a, b, [test.standard_error for test in tests.values()])
        if not spread.standard_error:
            return self.whole.test(a, b) if not differing else paired.NoTest("no slice's units vary", self.span)
        return paired.StudentTest(units, differing, self.delta(a, b), spread, self.span)

    def test_of_tasks(self, a: int, b: int) -> paired.GaffkeTest | None:
        """Each task's difference is scaled so that their mean is that of the slices, and the span with the largest."""
        if self.scale.metric is not None:
            return None
        sizes = Counter(self.slices)
        factors = len(self.ids) / len(sizes) / np.array([sizes[name] for name in self.slices or ()])
        return paired.for_tasks(factors * paired.differences(self.each(a), self.each(b)), self.span * factors.max())

    def _spread(self, a: int, b: int, spreads: Sequence[Spread | None]) -> Spread:
        """The slices' variances add, with Satterthwaite's degrees of freedom. A shared group moves them together."""
        influence: dict[str, float] = defaultdict(float)
        for part, spread in zip(self.parts.values(), spreads, strict=True):
            if spread is not None:
                left_out = part.left_out(a, b)
                deviations = (left_out - left_out.mean()) * math.sqrt(1 - 1 / len(left_out)) / len(self.parts)
                for name, deviation in zip(part.group_names or part.ids, deviations.tolist(), strict=True):
                    influence[name] += deviation
        if not (varying := [spread for spread in spreads if spread is not None]):
            return Spread(0.0, 0.0)
        variances = np.array([spread.standard_error**2 for spread in varying])
        degrees = variances.sum() ** 2 / (variances**2 / [spread.degrees for spread in varying]).sum()
        return Spread(math.hypot(*influence.values()), min(float(degrees), len(influence) - 1))
