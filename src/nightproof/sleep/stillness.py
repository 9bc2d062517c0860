"""Sustained inactivity bouts (van Hees et al. 2015, PLoS ONE 10:e0142533), as GGIR finds them."""

import numpy as np

from nightproof.sleep.series import Series
from nightproof.sleep.spans import Spans, bridged, lengths, runs_of

POSTURE_DEGREES, BOUT_MINUTES = 5, 5


def bouts(series: Series) -> Spans:
    """The spans between two posture changes more than 5 minutes apart, ends included.

    There is a change at i when anglez moves over 5° from sample i to i+1, or either sample is missing.
    Counts tell no posture, so there they are the spans of over 5 minutes in which no count is lively.
    """
    if not series.layout.has_angles:
        quiet = runs_of(series.present & ~series.is_lively)
        return quiet[lengths(quiet) > series.clock.samples(BOUT_MINUTES)]
    changes = np.flatnonzero(series.turns > POSTURE_DEGREES)
    apart = np.diff(changes) > series.clock.samples(BOUT_MINUTES)
    starts = changes[:-1][apart]
    return bridged(np.column_stack([starts + ~series.present[starts], changes[1:][apart] + 1]), 0)
