"""The sleep period from the distribution of change in z-angle (van Hees et al. 2018, Sci Rep 8:12975), as in GGIR."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.inactivity import angle_steps, bouts
from nightproof.sleep.detectors.periods import events_at_ends
from nightproof.sleep.detectors.protocol import Detection
from nightproof.sleep.series import HOUR, MINUTE, Series
from nightproof.sleep.spans import Spans, as_spans, bridged, covered, lengths, runs_of

_WINDOW = 5 * MINUTE


@dataclass(frozen=True)
class Hdcza:
    """Class 1 is each night's period. Unless the target is `nightly`, it is the inactivity bouts that overlap it."""

    nightly: bool = True
    definition: ClassVar[dict[str, object]] = {"kind": "nightproof.hdcza/v1"}

    def detect(self, series: Series) -> Detection:
        periods = positive = sleep_periods(series)
        if not self.nightly:
            still = bouts(series)
            begun, ended = (
                np.searchsorted(periods[:, 0], still[:, 1]),
                np.searchsorted(periods[:, 1], still[:, 0], "right"),
            )
            positive = still[begun > ended]
        return Detection(covered(positive, series.frame_steps), events_at_ends(periods), periods)


def sleep_periods(series: Series) -> Spans:
    """The period of each noon-to-noon window. One that runs up to noon is sought again from 18:00 to 18:00."""
    change, clock = angle_change(series), series.clock
    evenings = {int(clock.day_of(start, 18)): (start, end) for start, end in clock.days(len(series), 18).tolist()}
    periods = []
    for start, noon in clock.days(len(series)).tolist():
        period = period_within(change, start, noon)
        if period and period[1] > noon - HOUR and (evening := evenings.get(int(clock.day_of(start)))):
            later = period_within(change, *evening)
            period = later if later and later[1] > noon else period
        periods += [period] if period else []
    return bridged(as_spans(sorted(periods)), -1)


def angle_change(series: Series) -> NDArray[np.float64]:
    """The median of the 59 absolute steps of anglez around each sample; NaN for a missing sample."""
    from scipy.ndimage import median_filter

    change = np.zeros(len(series))
    if len(series) > _WINDOW:
        change[:-1] = median_filter(angle_steps(series), _WINDOW - 1)
    change[~series.present] = np.nan
    return change


def period_within(change: NDArray[np.float64], start: int, end: int) -> tuple[int, int] | None:
    """The longest run of still blocks over 30 minutes, with gaps under 60 minutes, in one window."""
    window = change[start:end].copy()
    if np.isnan(window).all():
        return None
    window[: _WINDOW // 2 - 1] *= 0  # GGIR has no full window at the edges, and counts them as still.
    window[-(_WINDOW // 2) :] *= 0
    threshold = np.clip(15 * np.quantile(window[~np.isnan(window)], 0.1), 0.13, 0.50)
    still = runs_of(window < threshold)
    blocks = bridged(still[lengths(still) > 30 * MINUTE], HOUR - 1)
    if not len(blocks):
        return None
    onset, wakeup = blocks[lengths(blocks).argmax()].tolist()
    return start + onset, start + wakeup
