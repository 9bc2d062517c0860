"""Holm's step-down adjustment for many comparisons (Holm 1979, Scand J Stat 6:65)."""

import numpy as np

from nightproof.stats.jackknife import Floats


def holm(p_values: Floats, alpha: float) -> tuple[Floats, Floats]:
    """The adjusted p-values, and the level at which each was tested.

    Every p-value after the first that fails is held to that one's level, so p < level exactly when adjusted < alpha.

    >>> holm(np.array([0.04, 0.01, 0.03]), 0.05)[0].tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values, kind="stable")
    remaining = np.arange(len(order), 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(remaining * p_values[order]), 1)
    levels = alpha / np.maximum(remaining, np.count_nonzero(adjusted >= alpha))
    return adjusted[order.argsort()], levels[order.argsort()]
