"""The leave-one-group-out jackknife, with Student's t on Kish's effective number of groups."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import special

Floats = NDArray[np.float64]
Bounds = tuple[float, float]
ROUNDING = 1e-12
"""Relative to the numbers involved, a smaller difference is floating-point noise."""


class Pooled(Protocol):
    """A metric that pools independent groups. It is NaN wherever it is undefined."""

    @property
    def sizes(self) -> Floats:
        """Each group's share of the evidence, such as its tasks or frames."""

    @property
    def value(self) -> float:
        """The metric over all groups."""

    @property
    def alone(self) -> Floats:
        """The metric within each group."""

    @property
    def left_out(self) -> Floats:
        """The metric without each group in turn."""

    def weighted(self, weights: Floats) -> Floats:
        """The metric for each row of weights, which say how often each group counts."""


@dataclass(frozen=True, eq=False)
class Sums:
    """A pooled metric that is a `formula` of summed `counts`, which have a row for each group."""

    counts: Floats
    sizes: Floats
    formula: Callable[[Floats], Floats]

    @cached_property
    def value(self) -> float:
        return float(self._of(self.counts.sum(axis=0, keepdims=True))[0])

    @cached_property
    def alone(self) -> Floats:
        return self._of(self.counts)

    @cached_property
    def left_out(self) -> Floats:
        return self._of(self.counts.sum(axis=0) - self.counts)

    def weighted(self, weights: Floats) -> Floats:
        return self._of(np.einsum("rg,gc->rc", weights, self.counts))  # Unlike BLAS, the same on any number of cores.

    def swapped(self, other: "Sums") -> Floats:
        """The metric with each group's counts in turn taken from another condition."""
        return self._of(self.counts.sum(axis=0) - self.counts + other.counts)

    def _of(self, totals: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.formula(totals.T)
        return np.where(np.isfinite(values), values, np.nan)


def mean_of(totals: Floats, sizes: Floats) -> Sums:
    """The mean over all items, from each group's total and number of items."""
    return Sums(np.array([totals, sizes], float).T, sizes, lambda summed: summed[0] / summed[1])


class Spread(NamedTuple):
    """A standard error and its degrees of freedom."""

    standard_error: float
    degrees: float

    @property
    def usable(self) -> bool:
        """Whether there is enough evidence for Student's t."""
        return self.degrees >= 1 and not math.isnan(self.standard_error)

    def grown(self, growth: float) -> "Spread":
        """What to expect of `growth` times as many groups."""
        return Spread(self.standard_error / math.sqrt(growth), (self.degrees + 1) * growth - 1)

    def half_width(self, alpha: float) -> float:
        """Half the length of the 1 - alpha interval."""
        return -self.standard_error * float(special.stdtrit(self.degrees, alpha / 2))


def jackknife(left_out: Floats, sizes: Floats) -> Spread:
    """The spread of an estimate, from its values without each group. For groups of one item this is the t test's."""
    left_out, sizes = left_out[sizes > 0], sizes[sizes > 0]
    if len(sizes) < 2:
        return Spread(math.nan, 0.0)
    level = np.ptp(left_out) <= 100 * ROUNDING * np.abs(left_out).max()
    error = 0.0 if level else math.sqrt((len(sizes) - 1) * left_out.var())
    return Spread(error, float(sizes.sum() ** 2 / (sizes**2).sum() - 1))


def defined(value: float) -> float | None:
    """A number, or None for NaN."""
    return None if math.isnan(value) else float(value)


def unseen_share(n: int, alpha: float) -> float:
    """The largest share of units that may differ, at confidence 1 - alpha, when none of n did."""
    return -math.expm1(math.log(alpha / 2) / n)


def interval(metric: Pooled, bounds: Bounds = (-math.inf, math.inf), alpha: float = 0.05) -> Bounds:
    """The interval of one pooled metric, within its bounds. It is NaN where the groups are too few or too uneven."""
    spread = jackknife(metric.left_out, metric.sizes)
    if not spread.usable:
        return math.nan, math.nan
    # Groups that all agree do not show that every group would.
    half = spread.half_width(alpha) or unseen_share(int((metric.sizes > 0).sum()), alpha) * (bounds[1] - bounds[0])
    if math.isinf(half):
        return math.nan, math.nan
    return max(metric.value - half, bounds[0]), min(metric.value + half, bounds[1])
