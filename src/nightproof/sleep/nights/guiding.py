"""A diary as the guide to each night: the period runs from the first to the last sleep that overlaps its hours."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.periods import longest_of_each_day, spans_of_frames
from nightproof.sleep.series import Series
from nightproof.sleep.spans import Spans, as_spans
from nightproof.sleep.wear import Wear


class Guided(NamedTuple):
    """Every day's period, the days not worn, and each day's step of going to bed. `own` are the diary's periods."""

    periods: Spans
    unworn: list[int]
    bedtimes: dict[int, int]
    own: Spans


@dataclass(frozen=True, eq=False)
class Guide:
    """The hours of each of a diary's nights, in steps, and whether they begin with going to bed."""

    hours: Spans
    is_time_in_bed: bool

    def apply(self, series: Series, wear: Wear, looks_asleep: NDArray[np.bool_], unguided: Spans) -> Guided:
        """Replace the periods of the days that the diary has. The others keep those that were found `unguided`."""
        hours = longest_of_each_day(self.hours, wear.day_of(self.hours[:, 0]))
        days, sleep = wear.day_of(hours[:, 0]).tolist(), spans_of_frames(looks_asleep)
        unworn, own, bedtimes = [day for day in wear.unworn_days() if day not in days], [], {}
        for day, (start, end) in zip(days, hours.tolist(), strict=True):
            overlapping = sleep[(sleep[:, 1] > start) & (sleep[:, 0] < end)]
            if wear.nonwear[max(start, 0) : end].mean() > 0.5:
                unworn.append(day)
            elif len(overlapping):
                onset = max(overlapping[0, 0], start) if self.is_time_in_bed else overlapping[0, 0]
                own.append((onset, overlapping[-1, 1]))
                if self.is_time_in_bed and start >= 0:
                    bedtimes[day] = start
        guided = as_spans(own)
        overlaps = ((unguided[:, None, 0] < guided[:, 1]) & (unguided[:, None, 1] > guided[:, 0])).any(axis=1)
        kept = unguided[~np.isin(wear.day_of(unguided[:, 0]), days) & ~overlaps]
        return Guided(as_spans(sorted([*kept.tolist(), *guided.tolist()])), unworn, bedtimes, guided)
