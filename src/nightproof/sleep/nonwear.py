"""When a device was not worn, by what its file says, by a flat signal, and by data that another tool filled in."""

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.series import Series
from nightproof.sleep.spans import Spans, as_spans, bridged, lengths, mask_of, runs_of
from nightproof.sleep.stillness import POSTURE_DEGREES

_TABLE_DEGREES, _FLAT_DEGREES = 0.35, 0.45
"""Devices on a table ranged by up to 0.33° in an hour, and the stillest hour of real sleep by 0.57°."""
_BEYOND_ANY_ANGLE = 1e6
_LONGEST_NUDGE_MINUTES, _MOST_TURNS_OF_A_NUDGE = 10, 5
_HOURS_OF_ZEROS, _LONGEST_REAL_MINUTES_OF_ZEROS = 4, 157
_MINUTES_OF_A_NUDGE, _MINUTES_BESIDE_A_NUDGE = 2, 90
"""So brief a movement between so long two runs of zeros does not end them."""
_FILLED_MINUTES = 14
"""GGIR fills in a quarter of an hour at a time, which holds at least so many of a recording's whole minutes."""
_HASH_WEIGHTS = np.random.default_rng(0).integers(1 << 62, size=60, dtype=np.uint64) | np.uint64(1)


def find_nonwear(series: Series) -> NDArray[np.bool_]:
    """Whether the device was off the wrist at each sample."""
    if not series.layout.has_angles:
        zeros = runs_of(series.counts == 0)
        long_zeros = zeros[lengths(zeros) >= series.clock.samples(_MINUTES_BESIDE_A_NUDGE)]
        nudged = bridged(long_zeros, series.clock.samples(_MINUTES_OF_A_NUDGE))
        flat_hours = nudged[lengths(nudged) >= _HOURS_OF_ZEROS * series.clock.hour]
        return mask_of(np.concatenate([as_spans(series.marked_nonwear), flat_hours]), len(series))
    certain = np.concatenate(
        [as_spans(series.marked_nonwear), filled_in(series), flat(series, series.clock.hour, _FLAT_DEGREES)]
    )
    if not len(certain):
        return np.zeros(len(series), bool)
    # A device on a table gets nudged, and then lies flat again. Putting it on turns it far more often.
    quarters = flat(series, series.clock.samples(15), _TABLE_DEGREES)
    breaks = runs_of(~mask_of(np.concatenate([certain, quarters]), len(series)))
    nudges = [
        (start, end)
        for start, end in breaks[lengths(breaks) <= series.clock.samples(_LONGEST_NUDGE_MINUTES)].tolist()
        if (series.turns[start:end] > POSTURE_DEGREES).sum() <= _MOST_TURNS_OF_A_NUDGE
    ]
    chains = runs_of(mask_of(np.concatenate([certain, quarters, as_spans(nudges)]), len(series)))
    return mask_of(chains[np.unique(np.searchsorted(chains[:, 0], certain[:, 0], "right") - 1)], len(series))


def have_doubtful_zeros(series: Series, periods: Spans) -> list[bool]:
    """Whether each period's counts are 0 for longer than in any real night that was seen, outside marked non-wear."""
    if "counts" not in series.channels:
        return [False] * len(periods)
    is_zero = (series.counts == 0) & ~mask_of(as_spans(series.marked_nonwear), len(series))
    longest = (lengths(runs_of(is_zero[start:end])).max(initial=0) for start, end in periods.tolist())
    return [series.clock.minutes(int(samples)) > _LONGEST_REAL_MINUTES_OF_ZEROS for samples in longest]


def filled_in(series: Series) -> Spans:
    """The runs of a quarter of an hour whose angles recur exactly, whole days apart, and are not constant.

    GGIR's epoch files, and CMIDSS, have the recording's average day in place of non-wear.
    """
    clock, width = series.clock, series.clock.samples(1)
    minutes = series.anglez[: len(series) // width * width].reshape(-1, width)
    of_day = np.arange(len(minutes), dtype=np.uint64) % np.uint64(24 * clock.hour // width)
    hashes = minutes.view(np.uint32) @ _HASH_WEIGHTS[:width] + of_day
    _, kinds, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    runs = runs_of((counts[kinds] > 1) & ~np.isnan(minutes[:, 0]))
    filled = [
        (start, end)
        for start, end in runs[clock.minutes(width * lengths(runs)) >= _FILLED_MINUTES].tolist()
        if (np.diff(minutes[start:end].ravel()) != 0).sum() > (end - start) / 2
    ]
    return width * as_spans(filled)


def flat(series: Series, samples: int, degrees: float) -> Spans:
    """The spans of all the windows of so many samples in which the angle ranges by less than `degrees`."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    # Such a window holds a whole block of half its length. Few are flat, so only their surroundings are searched.
    angles, half = np.where(series.present, series.anglez, np.float32(_BEYOND_ANY_ANGLE)), samples // 2
    blocks = angles[: len(angles) // half * half].reshape(-1, half)
    flat_blocks = half * runs_of((np.ptp(blocks, axis=1) < degrees) & (blocks[:, 0] != _BEYOND_ANY_ANGLE))
    found = [as_spans(())]
    for start, end in (flat_blocks + np.array([-half, half])).clip(0, len(angles)).tolist():
        ranges = maximum_filter1d(angles[start:end], samples) - minimum_filter1d(angles[start:end], samples)
        firsts = runs_of(ranges[half : max(end - start - (samples - 1) // 2, 0)] < degrees)
        found.append(start + firsts + np.array([0, samples - 1]))
    return np.concatenate(found)
