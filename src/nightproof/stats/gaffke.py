"""Gaffke's test of the mean of bounded differences (Gaffke 2005; Learned-Miller and Thomas 2019).

It weighs the differences at random, together with one unseen task that loses as much as the `reach` allows.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from nightproof.stats.jackknife import Floats

# The exact tail takes a step for each pair of a gain and a loss, so these admit any 1,000 tasks and any 360, and many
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
        return _saddlepoint_tail(terms / np.abs(terms).max(), counts)
    gains = np.repeat(terms[is_gain], counts[is_gain].astype(int))
    losses = np.repeat(-terms[is_loss], counts[is_loss].astype(int))
    if len(gains) <= len(losses):
        return _race(gains, losses).first_is_smaller
    return _race(losses, gains).second_is_smaller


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


class _Race(NamedTuple):
    first_is_smaller: float
    second_is_smaller: float


def _race(first: Floats, second: Floats) -> _Race:
    """The chance that each of two sums of exponentials, with these means, is the smaller.

    Run both sums as chains of clocks. As an exponential has no memory, the only state is which clock of the second
    chain is running when a clock of the first stops. Chances are kept as logarithms, so that tiny ones stay exact.
    """
    ratios = second / first[:, None]
    log_reaches = np.zeros((len(first), len(second) + 1))  # The last state is that the second chain has ended.
    log_stays = np.zeros_like(log_reaches)
    np.cumsum(-np.log1p(ratios), axis=1, out=log_reaches[:, 1:])
    log_stays[:, :-1] = -np.log1p(1 / ratios)
    log_states = np.full(len(second) + 1, -np.inf)
    log_states[0] = 0
    for reaches, reaches_and_stays in zip(log_reaches, log_reaches + log_stays, strict=True):
        log_states = np.logaddexp.accumulate(log_states - reaches) + reaches_and_stays
    states = np.exp(log_states)
    return _Race(min(float(states[:-1].sum()), 1.0), min(float(states[-1]), 1.0))


def _saddlepoint_tail(terms: Floats, counts: Floats) -> float:
    """P(Σ term × E ≤ 0), by Barndorff-Nielsen's r* formula."""
    t = _saddlepoint(terms, counts)
    w = math.copysign(math.sqrt(2 * max(float(counts @ np.log1p(t * terms)), 0)), t)
    if abs(w) < 1e-3:  # The formula's limit, where it would divide zero by zero.
        correction = -float(counts @ terms**3) / (3 * float(counts @ terms**2) ** 1.5)
    else:
        u = t * math.sqrt(counts @ (terms / (1 + t * terms)) ** 2)
        correction = math.log(u / w) / w
    return float(special.ndtr(-w - correction))


def _saddlepoint(terms: Floats, counts: Floats) -> float:
    """The t at which Σ term / (1 + t × term) is 0, by Newton's method between the two nearest poles."""
    low, high, t = -1 / terms.max(), -1 / terms.min(), 0.0
    for _ in range(200):
        tilted = terms / (1 + t * terms)
        total, slope = float(counts @ tilted), float(counts @ (tilted * tilted))
        if total * total < 1e-16 * slope:
            return t + total / slope
        low, high = (t, high) if total > 0 else (low, t)
        t = t + total / slope if low < t + total / slope < high else (low + high) / 2
    return t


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
        if is_usable and abs(y) < 1e-6:
            return _Root(following if low < following < high else x, slope)
        if not low < following < high:
            following = (low + high) / 2
        if not low < following < high or (high - low) * guess.slope < 1e-12:
            break
        previous_x, previous_y = x, y
        x, y = following, rising(following)
        slope = (y - previous_y) / (x - previous_x)
    return _Root(x, guess.slope)
