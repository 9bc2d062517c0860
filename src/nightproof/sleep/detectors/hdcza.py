"""The sleep period from the distribution of change in z-angle (van Hees et al. 2018, Sci Rep 8:12975), as in GGIR."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.base import BuiltIn, Probability
from nightproof.sleep.detectors.periods import longest_of_each_day
from nightproof.sleep.series import HOUR, MINUTE, SAMPLE_SECONDS, Layout, Series
from nightproof.sleep.spans import Spans, as_spans, bridged, covered, lengths, mask_of, runs_of
from nightproof.sleep.stillness import bouts
from nightproof.sleep.wear import Wear

_WINDOW = 5 * MINUTE
_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD = 0.13, 0.50


class Hdcza(BuiltIn):
    """Class 1 is each night's period. Unless the target is `nightly`, it is the inactivity bouts that overlap it."""

    definition: ClassVar[dict[str, object]] = {"kind": "nightproof.hdcza/v2"}

    @classmethod
    def lacks(cls, layout: Layout) -> str | None:
        """Its thresholds are for the change of angle from one 5 s to the next."""
        return None if layout.has_angles and layout.seconds == SAMPLE_SECONDS else "enmo and anglez every 5 s"

    def alone(self, series: Series) -> tuple[Probability, Spans]:
        return self._answer(series, sleep_periods(series))

    def _probability(self, series: Series) -> Probability:
        return self.alone(series)[0]

    def _search(self, series: Series, wear: Wear) -> tuple[Probability, Spans]:
        """Still blocks are joined across noon, so that no sleep is cut there."""
        change = np.where(wear.nonwear, np.nan, angle_change(series))
        still = np.concatenate([_is_still(change[start:end]) for start, end in series.clock.days(len(series)).tolist()])
        blocks = _blocks_of(still)
        periods = longest_of_each_day(blocks, wear.day_of(blocks[:, 0])).tolist()
        evenings = series.clock.days(len(series), 18)
        periods = sorted(_sought_again(onset, wakeup, evenings, change) for onset, wakeup in periods)
        return self._answer(series, bridged(as_spans(periods), -1))

    def _answer(self, series: Series, periods: Spans) -> tuple[Probability, Spans]:
        if self.nightly:
            return covered(periods, series.frame_steps), periods
        still = bouts(series)
        begun = np.searchsorted(periods[:, 0], still[:, 1])
        ended = np.searchsorted(periods[:, 1], still[:, 0], "right")
        return covered(still[begun > ended], series.frame_steps), periods


def _sought_again(onset: int, wakeup: int, evenings: Spans, change: NDArray[np.float64]) -> tuple[int, int]:
    """GGIR finds sleep that passes noon by the threshold of 18:00 to 18:00. That stands unless it cuts the sleep."""
    start, end = evenings[np.searchsorted(evenings[:, 1], onset, side="right")].tolist()
    noon = start + 18 * HOUR if start else end - 6 * HOUR
    if not (onset < noon and noon - HOUR < wakeup < end):
        return onset, wakeup
    later = period_within(change, start, end)
    return later if later and later[0] < wakeup and noon < later[1] < end else (onset, wakeup)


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
    """The median of the 59 absolute steps of anglez around each sample; NaN for a missing sample.

    It is capped at the highest threshold, which changes no answer and spares the filter most of the waking day.
    """
    from scipy.ndimage import median_filter

    change = np.zeros(len(series))
    if len(series) > _WINDOW:
        width, reach = _WINDOW - 1, _WINDOW // 2 - 1
        is_small = np.pad(series.turns < _HIGHEST_THRESHOLD, reach, mode="symmetric")
        small = np.cumulative_sum(is_small, dtype=np.int32, include_initial=True)
        has_small_median = small[width:] - small[:-width] > reach
        is_needed = mask_of((runs_of(has_small_median) + np.array([-reach, reach])).clip(0), len(series.turns))
        change[:-1][is_needed] = median_filter(series.turns[is_needed], width)
        change[:-1][~has_small_median] = _HIGHEST_THRESHOLD
    change[~series.present] = np.nan
    return change


def period_within(change: NDArray[np.float64], start: int, end: int) -> tuple[int, int] | None:
    """The longest run of still blocks over 30 minutes, with gaps under 60 minutes, in one window."""
    blocks = _blocks_of(_is_still(change[start:end], with_edges=True))
    if not len(blocks):
        return None
    onset, wakeup = blocks[lengths(blocks).argmax()].tolist()
    return start + onset, start + wakeup


def _is_still(change: NDArray[np.float64], *, with_edges: bool = False) -> NDArray[np.bool_]:
    """By one window's own threshold. GGIR has no full median at a window's edges, and counts those as still."""
    at_edges = change.copy()
    at_edges[: _WINDOW // 2 - 1] *= 0
    at_edges[-(_WINDOW // 2) :] *= 0
    if not (known := len(at_edges) - int(np.count_nonzero(np.isnan(at_edges)))):
        return np.zeros(len(change), bool)
    threshold = min(max(15 * _tenth_percentile(at_edges, known), _LOWEST_THRESHOLD), _HIGHEST_THRESHOLD)
    return np.asarray((at_edges if with_edges else change) < threshold)


def _tenth_percentile(change: NDArray[np.float64], known: int) -> float:
    """As np.nanquantile gives it, but several times as fast: what is at the cap needs no ordering."""
    small, place = np.append(change[change < _HIGHEST_THRESHOLD], _HIGHEST_THRESHOLD), 0.1 * (known - 1)
    if (below := int(place)) >= len(small) - 1:
        return _HIGHEST_THRESHOLD
    small.partition(below)
    return float(np.interp(place, (below, below + 1), (small[below], small[below + 1 :].min())))


def _blocks_of(is_still: NDArray[np.bool_]) -> Spans:
    still = runs_of(is_still)
    return bridged(still[lengths(still) > 30 * MINUTE], HOUR - 1)
