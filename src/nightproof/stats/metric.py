"""What must be known of a metric in order to compare by it."""

import math
from dataclasses import dataclass

from nightproof.stats.jackknife import Bounds


@dataclass(frozen=True)
class Metric:
    """`label` is its name as people write it. One without an upper bound still has a `largest` possible value."""

    label: str
    bounds: Bounds = (0.0, 1.0)
    lower_is_better: bool = False
    largest: float = math.inf

    @property
    def span(self) -> float:
        """The most by which two of its values can differ."""
        return min(self.bounds[1], self.largest) - self.bounds[0]
