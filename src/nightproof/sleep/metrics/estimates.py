"""A metric with its 95% interval over groups."""

import math

import numpy as np

from nightproof.files.evidence import Record
from nightproof.stats.jackknife import Bounds, Pooled, Sums, defined, interval, mean_of

SHARE = (0.0, 1.0)


class Estimate(Record, frozen=True):
    """None is undefined. An interval is undefined where the groups are too few or too uneven."""

    value: float | None
    low: float | None
    high: float | None


def estimate(metric: Pooled, bounds: Bounds = (-math.inf, math.inf)) -> Estimate:
    """The value of a pooled metric, and its jackknife interval."""
    if math.isnan(metric.value):
        return Estimate(None, None, None)
    return Estimate(metric.value, *map(defined, interval(metric, bounds)))


def mean_over_groups(metric: Pooled) -> Sums:
    """The mean of a metric's values in each group alone, where it is defined."""
    return mean_of(np.nan_to_num(metric.alone), 1.0 - np.isnan(metric.alone))


def sd_over_groups(metric: Pooled) -> float | None:
    """The sample standard deviation of those values."""
    values = metric.alone[~np.isnan(metric.alone)]
    return float(values.std(ddof=1)) if len(values) > 1 else None
