"""Non-wear in raw readings, by GGIR's rule (van Hees et al. 2013, PLoS ONE 8:e61691, with GGIR's windows of 2023)."""

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.devices.calibration import Calibration
from nightproof.sleep.devices.raw import Raw
from nightproof.sleep.spans import as_spans, bridged

_BLOCK_SECONDS, _BLOCKS_AN_HOUR = 900, 4
_MOST_DEVIATION_G, _MOST_RANGE_G, _LEAST_AXES = 0.013, 0.05, 2
_THINNED_RATE, _LEAST_SHARE = 5, 0.8


def nonwear_seconds(raw: Raw, calibration: Calibration) -> NDArray[np.int64]:
    """The hours, a quarter of an hour apart, in which two axes hardly vary. They are half-open, on the wall clock."""
    grid = raw.grid(_BLOCK_SECONDS)
    edges, every = raw.edges(grid), int(np.ceil(raw.rate / _THINNED_RATE))
    firsts, ends = edges[:-_BLOCKS_AN_HOUR], edges[_BLOCKS_AN_HOUR:]
    hours = []
    for block in np.flatnonzero(ends - firsts >= _LEAST_SHARE * 3600 * raw.rate).tolist():
        xyz = calibration.apply(raw.in_g(slice(firsts[block], ends[block], every)))
        is_narrow = np.ptp(xyz, axis=1) < _MOST_RANGE_G
        if (xyz[is_narrow].std(axis=1, ddof=1, dtype=float) < _MOST_DEVIATION_G).sum() >= _LEAST_AXES:
            hours.append((grid[block], grid[block + _BLOCKS_AN_HOUR]))
    return bridged(as_spans(hours), 0)
