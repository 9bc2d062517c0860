"""The one method that gives a paired difference both its p-value and its interval."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from nightproof.errors import InputError
from nightproof.stats import mcnemar
from nightproof.stats.jackknife import ROUNDING, Bounds, Floats, Pooled, Spread, Sums, jackknife, unseen_share

MAX_DISCORDANT = 1_000_000


@dataclass(frozen=True)
class ExactTest:
    """The sign test on n units, of which those that differ all do so by `amount`. For 0/1 scores it is McNemar's."""

    n: int
    losses: int
    wins: int
    amount: float
    span: float

    @property
    def p_value(self) -> float:
        return mcnemar.exact_p(self.losses, self.wins)

    def interval(self, alpha: float) -> Bounds:
        low, high = (self.amount * limit for limit in mcnemar.interval(self.n, self.losses, self.wins, alpha))
        if self.amount < self.span * (1 - ROUNDING):  # A few small differences do not rule out large ones.
            return _guarded((low, high), self.n, self.losses + self.wins, self.span, alpha)
        return low, high


@dataclass(frozen=True)
class StudentTest:
    """Student's t on n units, of which `differing` differ at all."""

    n: int
    differing: int
    delta: float
    spread: Spread
    span: float

    @property
    def p_value(self) -> float:
        t = abs(self.delta) / self.spread.standard_error
        return max(2 * float(special.stdtr(self.spread.degrees, -t)), sign_floor(self.differing))

    def interval(self, alpha: float) -> Bounds:
        half = self.spread.half_width(alpha)
        return _guarded((self.delta - half, self.delta + half), self.n, self.differing, self.span, alpha)


@dataclass(frozen=True)
class NoTest:
    """Evidence too thin for any test: every difference within `span` remains possible."""

    reason: str
    span: float
    p_value: ClassVar[float] = 1.0

    def interval(self, alpha: float) -> Bounds:
        return -self.span, self.span


Test = ExactTest | StudentTest | NoTest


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


def for_tasks(each: Floats, span: float) -> Test:
    """Test independent tasks. `span` is the largest difference that the scale allows."""
    n, amounts = len(each), np.abs(each[each != 0])
    if not len(amounts) or np.ptp(amounts) <= 1000 * ROUNDING * amounts.max():
        return _exact(each, float(amounts.max()) if len(amounts) else span, span)
    return for_groups(each, float(each.mean()), (each.sum() - each) / (n - 1), np.ones(n), span)


def for_groups(each: Floats, delta: float, left_out: Floats, sizes: Floats, span: float) -> Test:
    """Test a pooled difference, given which way each group moves it, and its value without each group."""
    spread, each = jackknife(left_out, sizes), each[sizes > 0]
    if spread.degrees < 1:
        effective = f"{spread.degrees + 1:.2f}".removesuffix(".00")
        return NoTest(f"the groups are so few or so uneven that they count as {effective}, and a test needs 2", span)
    if not spread.usable:
        return NoTest("the metric is undefined without one of the groups", span)
    if spread.standard_error == 0:  # The groups can speak for the pooled difference only if most side with it.
        return _exact(each * (np.sign(each * delta).sum() > 0), abs(delta) or span, span)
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


def _exact(each: Floats, amount: float, span: float) -> ExactTest:
    losses, wins = int((each < 0).sum()), int((each > 0).sum())
    if losses + wins > MAX_DISCORDANT:
        raise InputError(f"{losses + wins:,} tasks differ; the limit is {MAX_DISCORDANT:,}. Compare a sample of them.")
    return ExactTest(len(each), losses, wins, amount, span)


def _guarded(limits: Bounds, n: int, differing: int, span: float, alpha: float) -> Bounds:
    low, high = limits
    if sign_floor(differing) >= alpha:
        unseen = unseen_share(n, alpha) * span
        low, high = min(low, -unseen), max(high, unseen)
    return max(low, -span), min(high, span)
