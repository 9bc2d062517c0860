"""Scored onsets and wakeups, from the places where a probability steps up or down."""

import numpy as np

from nightproof.sleep.detectors.protocol import Event
from nightproof.sleep.detectors.tree_features import Indexes, Values, running_total, total_between
from nightproof.sleep.series import Series

# The short windows place a step, and the long ones tell a night's ends from a break in it.
STEP_MINUTES = (5, 15, 60, 240)
PEAK_MINUTES = 30
MIN_SCORE = 0.02
# Minutes to either side of a peak, and the share of its score. They catch an event that the peak narrowly misses.
FLANKS = ((5, 0.4), (15, 0.2))


def scored_events(probability: Values, series: Series) -> list[Event]:
    """Find the events in a probability per frame, in order of step."""
    steps, per_minute = series.frame_steps, 1 / series.clock.minutes(series.clock.stride)
    rise = _rise(probability, per_minute)
    return sorted(
        Event(int(steps[frame]), name, score)
        for name, shape in (("onset", rise), ("wakeup", -rise))
        for peak in _peaks(shape, per_minute).tolist()
        for frame, score in _with_flanks(peak, float(shape[peak]), per_minute)
        if 0 <= frame < len(steps)
    )


def _rise(probability: Values, per_minute: float) -> Values:
    """The mean from each frame on, less the mean before it, averaged over the windows. Beyond the ends it is 0."""
    totals, frames = running_total(probability), np.arange(len(probability))
    rise = np.zeros(len(frames))
    for minutes in STEP_MINUTES:
        width = max(round(minutes * per_minute), 1)
        rise += (total_between(totals, frames, frames + width) - total_between(totals, frames - width, frames)) / width
    return rise / len(STEP_MINUTES)


def _peaks(shape: Values, per_minute: float) -> Indexes:
    """The frames that reach `MIN_SCORE` and are the highest within `PEAK_MINUTES`. Of equals, the first is kept."""
    from scipy.ndimage import maximum_filter1d

    reach = round(PEAK_MINUTES * per_minute)
    peaks = np.flatnonzero((shape >= MIN_SCORE) & (shape == maximum_filter1d(shape, 2 * reach + 1)))
    return peaks[np.diff(peaks, prepend=-reach - 1) > reach]


def _with_flanks(peak: int, score: float, per_minute: float) -> list[tuple[int, float]]:
    flanks = [
        (peak + side * round(minutes * per_minute), score * share) for minutes, share in FLANKS for side in (-1, 1)
    ]
    return [(peak, score), *flanks]
