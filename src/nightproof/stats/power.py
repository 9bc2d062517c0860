"""The chance that a test finds a true difference, and the sizes and differences that reach a given chance."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from nightproof.stats.jackknife import Spread
from nightproof.stats.mcnemar import binomial_cdf, exact_p
from nightproof.stats.paired import ExactTest, StudentTest, sign_floor

MAX_TASKS = 10_000_000
Power = Callable[[int, float], float]
"""The chance of the right winner, given a number of tasks and a true difference."""


def exact_power(n: int, disagreement: float, delta: float, alpha: float) -> float:
    """The power of McNemar's exact test, summed over the number of tasks that differ."""
    middle, reach = n * disagreement, 6 * math.sqrt(n * disagreement * (1 - disagreement)) + 8
    first, last = max(0, int(middle - reach)), min(n, int(middle + reach))
    m = np.arange(first, last + 1)
    ways = special.gammaln(n + 1) - special.gammaln(m + 1) - special.gammaln(n - m + 1)
    chance = np.exp(ways + special.xlogy(m, disagreement) + special.xlog1py(n - m, -disagreement))
    losing = (1 - delta / disagreement) / 2
    return min(1.0, float(chance @ binomial_cdf(_most_losses(first, last, alpha), m, losing)))


def student_power(spread: Spread, delta: float, alpha: float) -> float:
    """The power of Student's t, from the noncentral t distribution."""
    if not spread.usable:
        return 0.0
    critical = special.stdtrit(spread.degrees, alpha / 2)
    # Far in its tail SciPy's noncentral t is NaN; the power is then 1.
    return float(np.nan_to_num(special.nctdtr(spread.degrees, -delta / spread.standard_error, critical), nan=1))


def power_like(pilot: ExactTest | StudentTest, tasks: int, alpha: float) -> Power:
    """The power function of a test on more or fewer tasks like the pilot's, in groups of the same sizes."""

    def power(n: int, delta: float) -> float:
        units = round(pilot.n * n / tasks)
        if sign_floor(units) >= alpha:
            return 0.0
        if isinstance(pilot, ExactTest):
            # A difference cannot exceed the disagreement, so that rises with it where it must.
            amount, disagreement = max(pilot.amount, delta), (pilot.wins + pilot.losses) / pilot.n
            return exact_power(units, max(disagreement, delta / amount), delta / amount, alpha)
        error, degrees = pilot.spread
        return student_power(Spread(error * math.sqrt(tasks / n), (degrees + 1) * n / tasks - 1), delta, alpha)

    return power


def tasks_needed(power: Power, delta: float, target: float) -> int | None:
    """The number of tasks at which power reaches the target, or None past the limit."""
    enough = 1
    while power(enough, delta) < target:
        if enough == MAX_TASKS:
            return None
        enough = min(2 * enough, MAX_TASKS)
    return bisect_left(range(enough), True, enough // 2 + 1, key=lambda n: power(n, delta) >= target)


def detectable(power: Power, n: int, span: float, target: float) -> float | None:
    """The smallest difference whose power reaches the target, to one part in 2,000; None if there is none."""
    if power(n, span) < target:
        return None
    low, high = span * 1e-12, span
    while high > low * 1.0005:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if power(n, middle) >= target else (middle, high)
    return high


@lru_cache(maxsize=8)
def _most_losses(first: int, last: int, alpha: float) -> NDArray[np.int64]:
    """For each number of differing tasks, the most that B may lose and still be called better; -1 if it never is."""
    losses = bisect_left(range(first // 2 + 1), True, key=lambda k: exact_p(k, first - k) >= alpha) - 1
    most = []
    for m in range(first, last + 1):  # With each further task, the answer grows by at most one.
        losses += 2 * (losses + 1) < m and exact_p(losses + 1, m - losses - 1) < alpha
        most.append(losses)
    return np.array(most)
