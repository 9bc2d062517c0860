"""The intervals of rest and of sleep that a device's own export holds."""

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.series import DEVICE_INTERVAL, Series
from nightproof.sleep.spans import Spans, across_gaps, as_spans, mask_of, runs_of

LONGEST_GAP_HOURS = 6


def intervals_of(series: Series, at_least: int) -> Spans:
    """Those of one kind, or of a deeper one. Epochs that are missing, off the wrist or excluded do not end them."""
    if DEVICE_INTERVAL not in series.channels:
        return as_spans(())
    kinds = series.channels[DEVICE_INTERVAL]
    is_within = kinds >= at_least
    is_unseen: NDArray[np.bool_] = np.isnan(kinds) | mask_of(as_spans(series.marked_nonwear), len(series))
    return across_gaps(runs_of, is_within, is_unseen & ~is_within, LONGEST_GAP_HOURS * series.clock.hour)
