"""Sustained inactivity bouts (van Hees et al. 2015, PLoS ONE 10:e0142533), as GGIR finds them."""

import numpy as np

from nightproof.sleep.series import MINUTE, Series
from nightproof.sleep.spans import Spans, bridged

POSTURE_DEGREES, BOUT_SAMPLES = 5, 5 * MINUTE


def bouts(series: Series) -> Spans:
    """The spans between two posture changes more than 60 samples apart, ends included.

    There is a change at i when anglez moves over 5° from sample i to i+1, or either sample is missing.
    """
    changes = np.flatnonzero(series.turns > POSTURE_DEGREES)
    apart = np.diff(changes) > BOUT_SAMPLES
    starts = changes[:-1][apart]
    return bridged(np.column_stack([starts + ~series.present[starts], changes[1:][apart] + 1]), 0)
