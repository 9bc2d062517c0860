"""Gaffke's test of the mean of bounded differences (Gaffke 2005; Learned-Miller and Thomas 2019).

It weighs the differences at random, together with one unseen task that loses as much as the `reach` allows.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from nightproof.stats.exponential_sums import approximate_tail, exact_tail
from nightproof.stats.jackknife import Floats

# The exact tail may take a step for each pair of a gain and a loss, so these admit any 1,000 tasks and any 360, and
# more where few differ. A limit takes several tails, and the approximation moves it far less than it moves a p-value.
_MOST_PAIRS = 1 << 18
_MOST_PAIRS_FOR_A_LIMIT = 1 << 15


class Differences(NamedTuple):
    """The distinct `values` of B minus A, and the number of tasks that have each."""

    values: Floats
    counts: Floats

    @classmethod
    def of(cls, each: Floats) -> Self:
        """Count the differences of single tasks."""
        values, counts = np.unique(each, return_counts=True)
        return cls(values, counts.astype(float))

    @classmethod
    def of_passes(cls, losses: float, ties: float, wins: float) -> Self:
        """Of tasks that each either pass or fail."""
        counts = np.array([losses, ties, wins], float)
        return cls(np.array([-1.0, 0.0, 1.0])[counts > 0], counts[counts > 0])

    @property
    def n(self) -> float:
        """The number of tasks."""
        return float(self.counts.sum())

    @property
    def mean(self) -> float:
        """The mean difference."""
        return float(self.counts @ self.values) / self.n

    @property
    def deviation(self) -> float:
        """The standard deviation of the differences."""
        unit = self.largest or 1.0  # So that no square overflows or vanishes.
        return unit * math.sqrt(self.counts @ ((self.values - self.mean) / unit) ** 2 / self.n)

    @property
    def largest(self) -> float:
        """The size of the largest difference."""
        return float(np.abs(self.values).max())

    def mirrored(self) -> "Differences":
        """A minus B."""
        return Differences(-self.values[::-1], self.counts[::-1])


def tail(differences: Differences, mean: float, reach: float, *, most_pairs: int = _MOST_PAIRS) -> float:
    """The one-sided p-value of "the true mean is at most `mean`", where no task can lose more than `reach`.

    It is P(Σ (dᵢ − mean) Eᵢ ≤ (reach + mean) E₀), for independent exponential weights E. Beyond `most_pairs` of a
    gain and a loss, it is approximated.

    >>> round(tail(Differences.of(np.array([1.0, 1.0, 1.0])), mean=0, reach=1), 12)
    0.125
    """
    terms = np.append(differences.values, -reach) - mean
    counts = np.append(differences.counts, 1)
    is_gain, is_loss = terms > 0, terms < 0
    if not is_gain.any():
        return 1.0
    if not is_loss.any():
        return 0.0
    if counts[is_gain].sum() * counts[is_loss].sum() > most_pairs:
        return approximate_tail(terms, counts)
    return exact_tail(terms, counts)


def lower_limit(differences: Differences, level: float, reach: float) -> float:
    """The mean whose `tail` is `level`. It is above 0 exactly when the tail at 0 is under the level."""
    low, high = -reach, float(differences.values.max())
    if high <= low:
        return low
    rough = _approximate_root(differences, level, reach)
    excess = partial(_excess, differences, level, reach)
    if abs(rough.x * rough.slope) > 0.2:
        return _root(partial(excess, _MOST_PAIRS_FOR_A_LIMIT), low, high, rough).x
    # This near to 0, the p-value itself must say on which side the limit lies.
    low, high = (0.0, high) if tail(differences, 0, reach) < level else (low, min(high, 0.0))
    return _root(partial(excess, _MOST_PAIRS), low, high, rough).x


def approximate_lower_limit(differences: Differences, level: float, reach: float) -> float:
    """`lower_limit` by the approximation alone, which also takes counts that are not whole."""
    return _approximate_root(differences, level, reach).x


class _Root(NamedTuple):
    x: float
    slope: float


def _excess(differences: Differences, level: float, reach: float, most_pairs: int, mean: float) -> float:
    """How far the tail is above the level, in normal scores, which are nearly linear in the mean."""
    return float(special.ndtri(tail(differences, mean, reach, most_pairs=most_pairs))) - float(special.ndtri(level))


def _approximate_root(differences: Differences, level: float, reach: float) -> _Root:
    """The search starts where the limit would be if the weighted mean were normal."""
    with_unseen = Differences(np.append(differences.values, -reach), np.append(differences.counts, 1))
    error = with_unseen.deviation / math.sqrt(with_unseen.n)
    start = _Root(with_unseen.mean + float(special.ndtri(level)) * error, 1 / error)
    return _root(partial(_excess, differences, level, reach, 0), -reach, float(differences.values.max()), start)


def _root(rising: Callable[[float], float], low: float, high: float, guess: _Root) -> _Root:
    """Where a rising function is 0, by secants that stay between low and high.

    Importing scipy.optimize would take longer than a whole comparison.
    """
    x, slope = guess.x if low < guess.x < high else (low + high) / 2, guess.slope
    y = rising(x)
    for _ in range(100):
        low, high = (x, high) if y < 0 else (low, x)
        is_usable = 0 < slope < math.inf and low <= x - y / slope <= high
        following = x - y / slope if is_usable else (low + high) / 2
        if is_usable and abs(y) < 1e-5:
            return _Root(following if low < following < high else x, slope)
        if not low < following < high:
            following = (low + high) / 2
        if not low < following < high or (high - low) * guess.slope < 1e-12:
            break
        previous_x, previous_y = x, y
        x, y = following, rising(following)
        slope = (y - previous_y) / (x - previous_x)
    return _Root(x, guess.slope)
