"""The one method that gives a paired difference both its p-value and its interval."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import special

from nightproof.errors import InputError
from nightproof.stats import gaffke, mcnemar, power
from nightproof.stats.gaffke import Differences
from nightproof.stats.jackknife import ROUNDING, Bounds, Floats, Pooled, Spread, Sums, jackknife, unseen_share

MAX_DISCORDANT = 1_000_000
Method = Literal["exact_mcnemar", "gaffke", "group_jackknife"]


class Test(Protocol):
    """A two-sided test of a paired difference, on `n` independent units of which `differing` differ at all."""

    method: ClassVar[Method]

    @property
    def n(self) -> int: ...
    @property
    def differing(self) -> int: ...
    @property
    def p_value(self) -> float: ...

    @property
    def obstacle(self) -> str | None:
        """Why nothing can be tested, if that is so."""
        return None

    @property
    def standard_error(self) -> Spread | None:
        """With its degrees of freedom, where the test has one."""
        return None

    def interval(self, alpha: float) -> Bounds:
        """The interval, which leaves out 0 exactly where the p-value is below alpha."""

    def is_widened(self, alpha: float) -> bool:
        """Whether its interval was not estimated, and only says how little so few units can rule out."""
        return False

    def worst_case_interval(self, alpha: float) -> Bounds:
        """The widest interval that this test can give, with the fewest assumptions."""
        return self.interval(alpha)

    def power(self, growth: float, delta: float, alpha: float) -> float:
        """The chance of the right winner at a true difference, on `growth` times as many units like these."""

    def passing(self, growth: float, margin: float, alpha: float) -> float:
        """The chance that unchanged code is shown no worse within a margin, on so many units."""


@dataclass(frozen=True)
class ExactTest(Test):
    """McNemar's test, on n tasks with one 0/1 score each."""

    method: ClassVar[Method] = "exact_mcnemar"
    losses: int
    wins: int
    ties: int

    def __post_init__(self) -> None:
        if self.differing > MAX_DISCORDANT:
            raise InputError(
                f"{self.differing:,} tasks differ; the limit is {MAX_DISCORDANT:,}. Compare a sample of them."
            )

    @property
    def n(self) -> int:
        return self.differing + self.ties

    @property
    def differing(self) -> int:
        return self.losses + self.wins

    @property
    def p_value(self) -> float:
        return mcnemar.exact_p(self.losses, self.wins)

    def interval(self, alpha: float) -> Bounds:
        return mcnemar.interval(self.n, self.losses, self.wins, alpha)

    def power(self, growth: float, delta: float, alpha: float) -> float:
        return _sign_power(self, growth, delta, alpha)

    def passing(self, growth: float, margin: float, alpha: float) -> float:
        return power.passing_by_disagreement(_grown(self, growth), self.differing / self.n, margin, alpha)


@dataclass(frozen=True, eq=False)
class GaffkeTest(Test):
    """Gaffke's test, on independent differences of which none can be larger than `span`."""

    method: ClassVar[Method] = "gaffke"
    differences: Differences
    span: float

    @property
    def n(self) -> int:
        return round(self.differences.n)

    @property
    def differing(self) -> int:
        return int(self.differences.counts[self.differences.values != 0].sum())

    @cached_property
    def common_amount(self) -> float | None:
        """The size of every difference that is not 0, if they all have one size."""
        sizes = np.abs(self.differences.values[self.differences.values != 0])
        if not len(sizes):
            return self.span
        return float(sizes.max()) if np.ptp(sizes) <= 1000 * ROUNDING * sizes.max() else None

    @cached_property
    def p_value(self) -> float:
        if self.common_amount:  # Then it is the sign test, whose p-value is free of rounding.
            values, counts = self.differences
            return mcnemar.exact_p(round(counts[values < 0].sum()), round(counts[values > 0].sum()))
        likelier = self.differences if self.differences.mean > 0 else self.differences.mirrored()
        tail = gaffke.tail(likelier, 0, likelier.largest)
        if tail > 0.5:  # The two tails add up to at least 1, so only then can the other be the smaller.
            tail = gaffke.tail(likelier.mirrored(), 0, likelier.largest)
        return min(1.0, max(2 * tail, sign_floor(self.differing)))

    def interval(self, alpha: float) -> Bounds:
        """It allows for an unseen difference as large as any seen, or for any at all where too few were seen."""
        if sign_floor(self.differing) >= alpha:
            low, high = self.worst_case_interval(alpha)
        else:
            low, high = self._interval(alpha, self.differences.largest)
        return (low, high) if self.p_value < alpha else (min(low, 0.0), max(high, 0.0))

    def worst_case_interval(self, alpha: float) -> Bounds:
        """The interval that holds for any scores on the scale."""
        return self._interval(alpha, self.span)

    def power(self, growth: float, delta: float, alpha: float) -> float:
        if amount := self.common_amount:
            return _sign_power(self, growth, min(delta / amount, 1), alpha)
        n = _grown(self, growth)
        return power.gaffke_power(self._coarse, n, delta, alpha) if sign_floor(n) < alpha else 0.0

    def passing(self, growth: float, margin: float, alpha: float) -> float:
        return power.passing_by_pilot(self._coarse, _grown(self, growth), margin, alpha, self.span)

    @cached_property
    def _coarse(self) -> Differences:
        return power.coarse(self.differences)

    def _interval(self, alpha: float, reach: float) -> Bounds:
        low = gaffke.lower_limit(self.differences, alpha / 2, reach)
        return low, 0.0 - gaffke.lower_limit(self.differences.mirrored(), alpha / 2, reach)


class WorstCaseTest(GaffkeTest):
    """The same, where an unseen task may differ by the whole span."""

    @cached_property
    def p_value(self) -> float:
        tails = (gaffke.tail(each, 0, self.span) for each in (self.differences, self.differences.mirrored()))
        return min(1.0, 2 * min(tails))

    def interval(self, alpha: float) -> Bounds:
        return self.worst_case_interval(alpha)


@dataclass(frozen=True)
class StudentTest(Test):
    """Student's t on the jackknife of some groups, of which so many differ."""

    method: ClassVar[Method] = "group_jackknife"
    groups: int
    groups_differing: int
    delta: float
    spread: Spread
    span: float

    @property
    def n(self) -> int:
        return self.groups

    @property
    def differing(self) -> int:
        return self.groups_differing

    @property
    def standard_error(self) -> Spread:
        return self.spread

    @property
    def p_value(self) -> float:
        t = abs(self.delta) / self.spread.standard_error
        return max(2 * float(special.stdtr(self.spread.degrees, -t)), sign_floor(self.differing))

    def is_widened(self, alpha: float) -> bool:
        return sign_floor(self.differing) >= alpha

    def interval(self, alpha: float) -> Bounds:
        half = self.spread.half_width(alpha)
        return _guarded((self.delta - half, self.delta + half), self.n, self.differing, self.span, alpha)

    def power(self, growth: float, delta: float, alpha: float) -> float:
        return self.passing(growth, delta, alpha) if sign_floor(_grown(self, growth)) < alpha else 0.0

    def passing(self, growth: float, margin: float, alpha: float) -> float:
        return power.student_power(self.spread.grown(growth), margin, alpha)


@dataclass(frozen=True)
class NoTest(Test):
    """Evidence too thin for any test: every difference within `span` remains possible."""

    method: ClassVar[Method] = "group_jackknife"
    n: ClassVar[int] = 0
    differing: ClassVar[int] = 0
    p_value: ClassVar[float] = 1.0
    reason: str
    span: float

    @property
    def obstacle(self) -> str:
        return self.reason

    def is_widened(self, alpha: float) -> bool:
        return True

    def interval(self, alpha: float) -> Bounds:
        return -self.span, self.span

    def power(self, growth: float, delta: float, alpha: float) -> float:
        return 0.0

    def passing(self, growth: float, margin: float, alpha: float) -> float:
        return 0.0


def differences(a: Floats, b: Floats) -> Floats:
    """B minus A for each unit. It is 0 where that is undefined or mere rounding."""
    return np.where(np.abs(b - a) > ROUNDING * np.maximum(np.abs(a), np.abs(b)), b - a, 0.0)


def contributions(a: Pooled, b: Pooled) -> Floats:
    """Which way each group moves a pooled metric, from A to B. It is 0 for a group that does not differ.

    A group's own kappa or F1 will not do: with one class it is undefined or constant, however much the group differs.
    """
    if isinstance(a, Sums) and isinstance(b, Sums):
        return differences(np.array(a.value), a.swapped(b)) + differences(b.swapped(a), np.array(b.value))
    return differences(a.alone, b.alone)


def for_passes(a: NDArray[np.bool_], b: NDArray[np.bool_]) -> ExactTest:
    """Test independent tasks, given which each side passed."""
    losses, wins = int(np.count_nonzero(a > b)), int(np.count_nonzero(b > a))
    return ExactTest(losses=losses, wins=wins, ties=len(a) - losses - wins)


def for_tasks(each: Floats, span: float) -> GaffkeTest:
    """Test independent tasks. `span` is the largest difference that the scale allows."""
    return GaffkeTest(Differences.of(each), span)


def for_groups(each: Floats, delta: float, left_out: Floats, sizes: Floats, span: float) -> Test:
    """Test a pooled difference, given which way each group moves it, and its value without each group."""
    spread, each = jackknife(left_out, sizes), each[sizes > 0]
    if spread.degrees < 1:
        effective = f"{spread.degrees + 1:.2f}".removesuffix(".00")
        return NoTest(f"the groups are so few or so uneven that they count as {effective}, and a test needs 2", span)
    if not spread.usable:
        return NoTest("the metric is undefined without one of the groups", span)
    if spread.standard_error == 0:  # The groups can speak for the pooled difference only if most side with it.
        most_side_with_it = np.sign(each * delta).sum() > 0
        return for_tasks(np.sign(each) * abs(delta) if most_side_with_it else np.zeros(len(each)), span)
    return StudentTest(len(each), int(np.count_nonzero(each)), delta, spread, span)


def sign_floor(differing: int) -> float:
    """The smallest p-value that so many differing units can give.

    >>> sign_floor(3)
    0.25
    """
    return min(1.0, math.ldexp(1, 1 - differing))


def units_needed(alpha: float) -> int:
    """The fewest differing units whose floor is below alpha.

    >>> units_needed(0.05), units_needed(0.25)
    (6, 4)
    """
    return math.floor(2 - math.log2(alpha))


def _grown(test: Test, growth: float) -> int:
    return max(1, round(test.n * growth))


def _sign_power(test: Test, growth: float, share: float, alpha: float) -> float:
    """Where differences have one size, their mean is a `share` of that. The disagreement is at least as large."""
    n = _grown(test, growth)
    return power.exact_power(n, max(test.differing / test.n, share), share, alpha) if sign_floor(n) < alpha else 0.0


def _guarded(limits: Bounds, n: int, differing: int, span: float, alpha: float) -> Bounds:
    low, high = limits
    if sign_floor(differing) >= alpha:
        unseen = unseen_share(n, alpha) * span
        low, high = min(low, -unseen), max(high, unseen)
    return max(low, -span), min(high, span)
