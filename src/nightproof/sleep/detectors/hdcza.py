"""The sleep period from the distribution of change in z-angle (van Hees et al. 2018, Sci Rep 8:12975), as in GGIR."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.base import BuiltIn, Probability
from nightproof.sleep.series import HOUR, MINUTE, Series
from nightproof.sleep.spans import Spans, as_spans, bridged, covered, lengths, runs_of
from nightproof.sleep.stillness import bouts
from nightproof.sleep.wear import NOON, Wear

_WINDOW = 5 * MINUTE


class Hdcza(BuiltIn):
    """Class 1 is each night's period. Unless the target is `nightly`, it is the inactivity bouts that overlap it."""

    definition: ClassVar[dict[str, object]] = {"kind": "nightproof.hdcza/v2"}

    def alone(self, series: Series) -> tuple[Probability, Spans]:
        return self._answer(series, sleep_periods(series))

    def _probability(self, series: Series) -> Probability:
        return self.alone(series)[0]

    def _search(self, series: Series, wear: Wear) -> tuple[Probability, Spans]:
        return self._answer(series, sleep_periods(series, wear))

    def _answer(self, series: Series, periods: Spans) -> tuple[Probability, Spans]:
        if self.nightly:
            return covered(periods, series.frame_steps), periods
        still = bouts(series)
        begun = np.searchsorted(periods[:, 0], still[:, 1])
        ended = np.searchsorted(periods[:, 1], still[:, 0], "right")
        return covered(still[begun > ended], series.frame_steps), periods


def sleep_periods(series: Series, wear: Wear | None = None) -> Spans:
    """The period of each noon-to-noon window. One that runs up to noon is sought again from 18:00 to 18:00.

    With `wear`, non-wear is never still, and the windows are the wearer's own days.
    """
    change, clock, hour = angle_change(series), series.clock, wear.begins_at if wear else NOON
    if wear:
        change[wear.nonwear] = np.nan
    later_days = clock.days(len(series), hour + 6).tolist()
    later_windows = {int(clock.day_of(start, hour + 6)): (start, end) for start, end in later_days}
    periods = []
    for start, end in clock.days(len(series), hour).tolist():
        period = period_within(change, start, end)
        if period and period[1] > end - HOUR and (window := later_windows.get(int(clock.day_of(start, hour)))):
            later = period_within(change, *window)
            period = later if later and later[1] > end else period
        periods += [period] if period else []
    return bridged(as_spans(sorted(periods)), -1)


def angle_change(series: Series) -> NDArray[np.float64]:
    """The median of the 59 absolute steps of anglez around each sample; NaN for a missing sample."""
    from scipy.ndimage import median_filter

    change = np.zeros(len(series))
    if len(series) > _WINDOW:
        change[:-1] = median_filter(series.turns, _WINDOW - 1)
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
