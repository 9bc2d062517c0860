"""Whether a measure's bias, or the spread around it, changes with its size (Menghini et al. 2021)."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nightproof.files.evidence import Record
from nightproof.sleep.metrics.estimates import Estimate, estimate
from nightproof.stats.jackknife import Floats, Spread, Sums, jackknife

_FEWEST_GROUPS = 5
_LIMIT_IN_SD = 1.96
_LIMIT_IN_MEAN_RESIDUALS = _LIMIT_IN_SD * math.sqrt(math.pi / 2)


class Line(Record, frozen=True):
    """A function of the reference value."""

    intercept: float
    slope: float

    def at(self, reference: Floats) -> Floats:
        """Its values."""
        return self.intercept + self.slope * reference


class Trend(Record, frozen=True):
    """The slopes of the differences and of their absolute residuals, each with its interval over groups.

    Where either interval excludes 0, the limits of agreement are the lines `bias` minus and plus `half_width`.
    """

    bias_slope: Estimate
    spread_slope: Estimate
    bias: Line | None = None
    half_width: Line | None = None


def trend_of(groups: Sequence[Floats]) -> Trend | None:
    """Test the pairs of each group, which are shaped [k, 2] with the reference first."""
    groups = [pairs for pairs in groups if len(pairs)]
    if len(groups) < _FEWEST_GROUPS:
        return None
    owners = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    reference, observed = np.concatenate(groups).T
    differences = observed - reference
    bias_slope, bias = _fit(reference, differences, owners)
    residuals = differences - bias.at(reference)
    spread_slope, spread = _fit(reference, np.abs(residuals), owners)
    if spread.slope:
        half_width = Line(_LIMIT_IN_MEAN_RESIDUALS * spread.intercept, _LIMIT_IN_MEAN_RESIDUALS * spread.slope)
    elif bias.slope:
        half_width = Line(_LIMIT_IN_SD * float(residuals.std(ddof=1)), 0.0)
    else:
        return Trend(bias_slope, spread_slope)
    return Trend(bias_slope, spread_slope, bias, half_width)


def _fit(x: Floats, y: Floats, owners: NDArray[np.int64]) -> tuple[Estimate, Line]:
    """The least-squares slope, and a line that has it only if its interval excludes 0."""
    centred = x - x.mean()
    terms = (np.ones(len(x)), centred, y, centred**2, centred * y)
    counts = np.column_stack([np.bincount(owners, term) for term in terms]).astype(float)
    slope = estimate(Sums(counts, counts[:, 0], _slope))
    is_found = slope.low is not None and slope.high is not None and slope.low * slope.high > 0
    kept = (slope.value or 0.0) if is_found else 0.0
    return slope, Line(float(y.mean() - kept * x.mean()), kept)


def _slope(totals: Floats) -> Floats:
    n, x, y, xx, xy = totals
    return np.asarray((n * xy - x * y) / np.where(n * xx - x**2 > 1e-9, n * xx - x**2, np.nan))


def intervals_of_lines(groups: Sequence[Floats], trend: Trend, at: Floats) -> Floats:
    """The jackknife intervals of the bias, the lower limit and the upper one, shaped [3, len(at), 2].

    Leaving out a group refits the lines that have a slope, but keeps the residuals of the others' points.
    """
    groups = [pairs for pairs in groups if len(pairs)]
    owners, (x, observed) = np.repeat(np.arange(len(groups)), list(map(len, groups))), np.concatenate(groups).T
    bias, half_width, y = trend.bias or Line(0, 0), trend.half_width or Line(0, 0), observed - x
    residuals = np.abs(y - bias.at(x))
    terms = (np.ones(len(x)), x, x**2, y, x * y, residuals, x * residuals, residuals**2)
    counts = np.column_stack([np.bincount(owners, term) for term in terms]).astype(float)

    def lines(totals: Floats) -> Floats:
        n, x, xx, y, xy, r, xr, rr = totals[:, :, None]
        offsets = at - x / n
        centre = y / n + offsets * (_slope(np.array([n, x, y, xx, xy])) if bias.slope else 0)
        if half_width.slope:
            spread = _LIMIT_IN_MEAN_RESIDUALS * (r / n + offsets * _slope(np.array([n, x, r, xx, xr])))
        else:
            spread = _LIMIT_IN_SD * np.sqrt(rr / (n - 1))
        return np.array([centre, centre - np.maximum(spread, 0), centre + np.maximum(spread, 0)])

    totals = counts.sum(axis=0, keepdims=True)
    values, left_out = lines(totals.T)[:, 0], lines((totals - counts).T)
    errors = np.sqrt((len(groups) - 1) * left_out.var(axis=1))
    halves = errors * Spread(1, jackknife(left_out[0, :, 0], counts[:, 0]).degrees).half_width(0.05)
    return np.stack([values - halves, values + halves], axis=-1)
