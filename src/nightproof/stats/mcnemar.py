"""McNemar's exact test, and the interval that agrees with it (Fay and Lumbard 2021, Stat Med 40:1147)."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(40)


def exact_p(a_only: int, b_only: int) -> float:
    """The two-sided p-value: twice the smaller binomial tail.

    >>> exact_p(2, 12)
    0.012939453125
    """
    m, fewer = a_only + b_only, min(a_only, b_only)
    if m <= 64:  # Whole numbers, so that a p-value equal to alpha is not rounded under it.
        return min(1.0, sum(math.comb(m, k) for k in range(fewer + 1)) / (1 << m) * 2)
    return 1.0 if m - 2 * fewer <= 1 else min(1.0, 2 * float(binomial_cdf(fewer, m, 0.5)))


def chi_square(a_only: int, b_only: int) -> tuple[float, float]:
    """The statistic without continuity correction, and its p-value."""
    chi2 = (b_only - a_only) ** 2 / max(a_only + b_only, 1)
    return chi2, math.erfc(math.sqrt(chi2 / 2))


def interval(n: int, a_only: int, b_only: int, alpha: float) -> tuple[float, float]:
    """The 1 - alpha interval for the difference in rates, B minus A. It excludes 0 exactly when `exact_p < alpha`."""
    return _lower_limit(n, a_only, b_only, alpha), 0.0 - _lower_limit(n, b_only, a_only, alpha)


def binomial_cdf(k: ArrayLike, n: ArrayLike, rate: float) -> NDArray[np.float64]:
    """P(X <= k) for X ~ Binomial(n, rate), where k < n."""
    k = np.asarray(k)
    return np.asarray(np.where(k < 0, 0.0, special.betainc(np.asarray(n) - k, np.maximum(k, 0) + 1, 1 - rate)))


def _lower_limit(n: int, losses: int, wins: int, alpha: float) -> float:
    """The alpha/2 quantile of T(2W - 1), for the share T of tasks that differ and the share W of those that B wins."""
    m = wins + losses
    if wins > losses and exact_p(losses, wins) < alpha:
        return _product_quantile((m, n - m + 1), (wins, losses + 1), 1 - alpha / 2)
    # A negative limit is the mirror image of a positive one, with 1 - W in place of W.
    return 0.0 - _product_quantile((m + 1, n - m), (losses + 1, wins), alpha / 2)


def _product_quantile(t: tuple[int, int], w: tuple[int, int], tail: float) -> float:
    """The r >= 0 at which P(T(2W - 1) > r) = tail, for T ~ Beta(*t) and W ~ Beta(*w). Beta(k, 0) is the constant 1."""
    if w[1] == 0:
        return 1.0 if t[1] == 0 else float(special.betainccinv(*t, tail))
    if t[1] == 0:
        return max(0.0, 2 * float(special.betainccinv(*w, tail)) - 1)
    if special.betainc(w[1], w[0], 0.5) <= tail:
        return 0.0
    negligible = 1e-9 * min(tail, 1 - tail)
    t_low, t_high = special.betaincinv(*t, negligible), special.betainccinv(*t, negligible)
    s_low, s_high = 2 * special.betaincinv(*w, negligible) - 1, 2 * special.betainccinv(*w, negligible) - 1

    def tail_and_density(r: float) -> tuple[float, float]:
        # Integrate over T only where neither factor is negligible or certain: there the integrand is smooth.
        start, stop = (min(max(share, t_low), t_high) for share in (r / s_high, r / s_low if s_low > 0 else 1))
        shares = start + (stop - start) * (_NODES + 1) / 2
        mass = _beta_pdf(*t, shares) * _WEIGHTS * (stop - start) / 2
        needed = np.minimum((1 + r / shares) / 2, 1)
        above = mass @ special.betainc(w[1], w[0], 1 - needed) + special.betainc(t[1], t[0], 1 - stop)
        return float(above), float(mass @ (_beta_pdf(*w, needed) / (2 * shares)))

    # Newton's method, kept within a bracket. Importing scipy.optimize would take longer than a whole comparison.
    low, high = 0.0, t_high * s_high
    r = min(max(t[0] / sum(t) * (2 * special.betainccinv(*w, tail) - 1), high / 1e6), high / 1.001)
    for _ in range(100):
        above, density = tail_and_density(r)
        low, high = (r, high) if above > tail else (low, r)
        step = (above - tail) / density if density > 1e-200 else math.inf
        if abs(step) * density < 1e-5 * tail:  # What is left after so small a step is of the order of its square.
            return float(r + step)
        r = r + step if low < r + step < high else (low + high) / 2
    return float(r)


def _beta_pdf(a: int, b: int, x: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.exp(special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)))
