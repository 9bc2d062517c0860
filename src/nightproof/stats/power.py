"""The chance that a test finds a true difference, and the sizes and differences that reach a given chance."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy import special

from nightproof.stats import gaffke
from nightproof.stats.gaffke import Differences
from nightproof.stats.jackknife import ROUNDING, Floats, Spread
from nightproof.stats.mcnemar import binomial_cdf, exact_p

MAX_TASKS = 10_000_000
_MOST_SUMMED = 100
"""With more differing tasks than this expected, the normal approximation takes over from the sum."""
Power = Callable[[int, float], float]
"""The chance of the right winner, given a number of tasks and a true difference."""


def exact_power(n: int, disagreement: float, delta: float, alpha: float) -> float:
    """The power of McNemar's exact test, summed over the number of tasks that differ."""
    m, chance = _numbers_differing(n, disagreement)
    losing = (1 - delta / disagreement) / 2
    return min(1.0, float(chance @ binomial_cdf(_most_losses(int(m[0]), int(m[-1]), alpha), m, losing)))


def student_power(spread: Spread, delta: float, alpha: float) -> float:
    """The power of Student's t, from the noncentral t distribution."""
    if not spread.usable:
        return 0.0
    critical = special.stdtrit(spread.degrees, alpha / 2)
    # Far in its tail SciPy's noncentral t is NaN; the power is then 1.
    return float(np.nan_to_num(special.nctdtr(spread.degrees, -delta / spread.standard_error, critical), nan=1))


def gaffke_power(pilot: Differences, n: int, delta: float, alpha: float) -> float:
    """The power of Gaffke's test on n tasks that vary as the pilot's do, about a mean of `delta`."""
    oriented = pilot if pilot.mean >= 0 else pilot.mirrored()
    typical = Differences(oriented.values - oriented.mean + delta, oriented.counts * n / pilot.n)
    return _chance_above(typical, 0, alpha, _typical_largest(typical))


def passing_by_disagreement(n: int, disagreement: float, margin: float, alpha: float) -> float:
    """The chance that unchanged code is shown no worse on n passes and fails, of which this share flips by chance."""
    if n * disagreement > _MOST_SUMMED:
        shares = np.array([disagreement / 2, 1 - disagreement, disagreement / 2])
        return _chance_above(Differences.of_passes(*n * shares), -margin, alpha, 1)

    def fails(differing: int, losses: int) -> bool:
        return gaffke.tail(Differences.of_passes(losses, n - differing, differing - losses), -margin, 1) >= alpha / 2

    total, too_many = 0.0, None
    for differing, chance in zip(*(column.tolist() for column in _numbers_differing(n, disagreement)), strict=True):
        if too_many is None:
            too_many = bisect_left(range(differing + 1), True, key=partial(fails, differing))
        elif not fails(differing, too_many):  # With a further win in place of a tie, at most one more loss passes.
            too_many += 1
        elif too_many and fails(differing, too_many - 1):
            too_many -= 1
        total += chance * (1.0 if too_many > differing else float(binomial_cdf(too_many - 1, differing, 0.5)))
    return min(1.0, total)


def passing_by_pilot(pilot: Differences, n: int, margin: float, alpha: float, span: float) -> float:
    """The chance that unchanged code is shown no worse on n tasks that vary as the pilot's do, either way alike."""
    values, counts = pilot
    noise = values - pilot.mean
    typical = Differences(np.append(noise, -noise), np.append(counts, counts) * n / (2 * pilot.n))
    return _chance_above(typical, -margin, alpha, span)


def tasks_needed(chance: Callable[[int], float], target: float) -> int | None:
    """The number of tasks at which a chance reaches the target, or None past the limit."""
    enough = 1
    while chance(enough) < target:
        if enough == MAX_TASKS:
            return None
        enough = min(2 * enough, MAX_TASKS)
    return bisect_left(range(enough), True, enough // 2 + 1, key=lambda n: chance(n) >= target)


def detectable(power: Callable[[float], float], span: float, target: float) -> float | None:
    """The smallest difference whose power reaches the target, to one part in 2,000; None if there is none."""
    if power(span) < target:
        return None
    low, high = span * 1e-12, span
    while high > low * 1.0005:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if power(middle) >= target else (middle, high)
    return high


def _numbers_differing(n: int, disagreement: float) -> tuple[NDArray[np.int64], Floats]:
    """Each number of differing tasks that is at all likely, and its binomial chance."""
    middle, reach = n * disagreement, 6 * math.sqrt(n * disagreement * (1 - disagreement)) + 8
    m = np.arange(max(0, int(middle - reach)), min(n, int(middle + reach)) + 1)
    ways = special.gammaln(n + 1) - special.gammaln(m + 1) - special.gammaln(n - m + 1)
    return m, np.exp(ways + special.xlogy(m, disagreement) + special.xlog1py(n - m, -disagreement))


def _chance_above(typical: Differences, bar: float, alpha: float, reach: float) -> float:
    """The chance that Gaffke's lower limit is above a bar. From sample to sample, the limit moves with the mean."""
    error = typical.deviation / math.sqrt(typical.n)
    if error <= ROUNDING * reach:
        return float(
            gaffke.tail(Differences(np.array([typical.mean]), np.array([round(typical.n)])), bar, reach) < alpha / 2
        )
    return float(special.ndtr((gaffke.approximate_lower_limit(typical, alpha / 2, reach) - bar) / error))


def _typical_largest(typical: Differences) -> float:
    """The median size of the largest difference in a sample, where the counts are those expected."""
    order = np.argsort(-np.abs(typical.values))
    is_likely_seen = typical.counts[order].cumsum() >= math.log(2)
    return float(np.abs(typical.values[order][is_likely_seen.argmax()]))


def coarse(differences: Differences) -> Differences:
    """The differences on a grid that is fine beside their spread, so that a large pilot plans as quickly as a small."""
    step = differences.deviation / 50
    if not step:
        return differences
    values, positions = np.unique((differences.values / step).round() * step, return_inverse=True)
    return Differences(values, np.bincount(positions, differences.counts).astype(float))


@lru_cache(maxsize=8)
def _most_losses(first: int, last: int, alpha: float) -> NDArray[np.int64]:
    """For each number of differing tasks, the most that B may lose and still be called better; -1 if it never is."""
    losses = bisect_left(range(first // 2 + 1), True, key=lambda k: exact_p(k, first - k) >= alpha) - 1
    most = []
    for m in range(first, last + 1):  # With each further task, the answer grows by at most one.
        losses += 2 * (losses + 1) < m and exact_p(losses + 1, m - losses - 1) < alpha
        most.append(losses)
    return np.array(most)
