"""Sustained inactivity bouts (van Hees et al. 2015, PLoS ONE 10:e0142533), as GGIR finds them."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.periods import events_at_ends, nightly_periods
from nightproof.sleep.detectors.protocol import Detection
from nightproof.sleep.series import MINUTE, Series
from nightproof.sleep.spans import Spans, bridged, covered

_DEGREES, _SAMPLES = 5, 5 * MINUTE
_MISSING_STEP = 1000.0


class Inactivity:
    """Class 1 is any bout without a change of posture."""

    definition: ClassVar[dict[str, object]] = {
        "kind": "nightproof.inactivity/v1",
        "degrees": _DEGREES,
        "samples": _SAMPLES,
    }

    def detect(self, series: Series) -> Detection:
        still = covered(bouts(series), series.frame_steps)
        periods = nightly_periods(still, series.clock)
        return Detection(still, events_at_ends(periods), periods)


def bouts(series: Series) -> Spans:
    """The spans between two posture changes more than 60 samples apart, ends included.

    There is a change at i when anglez moves over 5° from sample i to i+1, or either sample is missing.
    """
    changes = np.flatnonzero(angle_steps(series) > _DEGREES)
    apart = np.diff(changes) > _SAMPLES
    starts = changes[:-1][apart]
    return bridged(np.column_stack([starts + ~series.present[starts], changes[1:][apart] + 1]), 0)


def angle_steps(series: Series) -> NDArray[np.float64]:
    """The degrees by which anglez moves from each sample to the next. A step to or from a missing sample is huge."""
    with np.errstate(invalid="ignore"):
        steps: NDArray[np.float64] = np.abs(np.diff(series.anglez.astype(float)))
    steps[~(series.present[:-1] & series.present[1:])] = _MISSING_STEP
    return steps
