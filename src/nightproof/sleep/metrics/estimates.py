"""A metric with its 95% interval over groups."""

import math

from nightproof.files.evidence import Record
from nightproof.stats.jackknife import Bounds, Pooled, defined, interval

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
