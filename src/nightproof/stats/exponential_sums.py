"""The chance that a weighted sum of independent exponentials is at most 0.

Each of the `terms` is a weight, of which there are so many `counts`. Some are gains above 0, and some losses below it.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from nightproof.stats.jackknife import Floats

_MOST_PAIRS_IN_A_QUICK_RACE = 2_000
_STEP, _NODES_AT_A_TIME, _MOST_NODES, _NEGLIGIBLE = 0.2, 48, 480, 1e-11


def exact_tail(terms: Floats, counts: Floats) -> float:
    """By a race, which takes a step for each pair of a gain and a loss, or by an integral where that is quicker."""
    is_gain, is_loss = terms > 0, terms < 0
    is_long = counts[is_gain].sum() * counts[is_loss].sum() > _MOST_PAIRS_IN_A_QUICK_RACE
    if is_long and (found := _by_inversion(terms / np.abs(terms).max(), counts)) is not None:
        return found
    gains = np.repeat(terms[is_gain], counts[is_gain].astype(int))
    losses = np.repeat(-terms[is_loss], counts[is_loss].astype(int))
    if len(gains) <= len(losses):
        return _race(gains, losses).first_is_smaller
    return _race(losses, gains).second_is_smaller


def approximate_tail(terms: Floats, counts: Floats) -> float:
    """By Barndorff-Nielsen's r* formula, which also takes counts that are not whole."""
    terms = terms / np.abs(terms).max()
    t = _saddlepoint(terms, counts)
    w = math.copysign(math.sqrt(2 * max(float(counts @ np.log1p(t * terms)), 0)), t)
    if abs(w) < 1e-3:  # The formula's limit, where it would divide zero by zero.
        correction = -float(counts @ terms**3) / (3 * float(counts @ terms**2) ** 1.5)
    else:
        u = t * math.sqrt(counts @ (terms / (1 + t * terms)) ** 2)
        correction = math.log(u / w) / w
    return float(special.ndtr(-w - correction))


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


def _by_inversion(terms: Floats, counts: Floats) -> float | None:
    """Invert the Laplace transform M(z) = Π (1 + z × term)⁻¹, as the integral of M(z) / z up the line Re z = t.

    Near the saddlepoint the integrand is a smooth bump, on which the trapezoidal rule is exact to about ten digits.
    It is None where a few terms outweigh the rest, so that it dies slowly.
    """
    if counts @ terms < 0:
        other = _by_inversion(-terms, counts)
        return None if other is None else 1 - other
    clear_of_zero = min(1 / math.sqrt(counts @ terms**2), -0.5 / terms.min())
    t = max(_saddlepoint(terms, counts), clear_of_zero)
    tilted, powers = np.append(terms / (1 + t * terms), 1 / t), np.append(counts, 1)
    step, total = _STEP / math.sqrt(powers @ tilted**2), 0.5
    for first in range(1, _MOST_NODES, _NODES_AT_A_TIME):
        heights = np.outer(step * np.arange(first, first + _NODES_AT_A_TIME), tilted)
        sizes = np.exp(-0.5 * np.einsum("ij,j", np.log1p(heights**2), powers))
        total += float((sizes * np.cos(np.einsum("ij,j", np.arctan(heights), powers))).sum())
        if sizes[-1] < _NEGLIGIBLE:
            return math.exp(-float(counts @ np.log1p(t * terms))) / t * total * step / math.pi
    return None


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
