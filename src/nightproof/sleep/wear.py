"""How a device was worn: when it was off, when its wearer usually sleeps, and so which nights it missed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nightproof.sleep.nonwear import find_nonwear
from nightproof.sleep.series import DAY_SECONDS, Clock, Series
from nightproof.sleep.spans import Spans, covered
from nightproof.sleep.stillness import bouts

NOON = 12
_EARLIEST_CUT = 4
USUAL_MINUTES = 8 * 60
_MINUTES_A_DAY = 24 * 60
_EXPECTED = np.roll(np.arange(_MINUTES_A_DAY) < 10 * 60, 22 * 60) * 0.5
"""How still a wrist is taken to be where it was never seen: half the time from 22:00 to 08:00, and otherwise never."""
_WEIGHT_OF_EXPECTED = 0.25
"""In days of recording."""


@dataclass(frozen=True, eq=False)
class Wear:
    """`nonwear` is by sample. Its wearer usually sleeps for eight hours from the minute of the day `usual_from`.

    Each day has one night. A day begins at noon, unless that is near the wearer's sleep: then it `begins_at` the hour
    that is furthest from it. That hour runs from 4 to 27, so that a day has the number of the noon before its sleep.
    """

    clock: Clock
    nonwear: NDArray[np.bool_]
    usual_from: int
    begins_at: int

    @classmethod
    def of(cls, series: Series) -> Self:
        """The usual hours of sleep are the eight in which the wrist is stillest while the device is worn."""
        nonwear, clock = find_nonwear(series), series.clock
        minutes, into_sample = np.divmod(np.arange(0, len(series) * clock.sample_seconds, 60), clock.sample_seconds)
        of_day = (clock.local(minutes) + into_sample) % DAY_SECONDS // 60
        is_worn = series.present[minutes] & ~nonwear[minutes]
        is_still = is_worn & covered(bouts(series), minutes)
        still, worn = (np.bincount(of_day, weights, _MINUTES_A_DAY) for weights in (is_still, is_worn))
        stillness = (still + _WEIGHT_OF_EXPECTED * _EXPECTED) / (worn + _WEIGHT_OF_EXPECTED)
        totals = np.tile(stillness, 2).cumsum()
        first = int((totals[USUAL_MINUTES:] - totals[:-USUAL_MINUTES]).round(6).argmax()) + 1
        middle = round((first + USUAL_MINUTES / 2) / 60) % 24
        furthest = (middle + 12 - _EARLIEST_CUT) % 24 + _EARLIEST_CUT
        begins_at = furthest if 6 < middle < 20 else NOON
        return cls(clock, nonwear, first % _MINUTES_A_DAY, begins_at)

    def day_of(self, steps: ArrayLike) -> NDArray[np.int64]:
        """The number since 1970 of the day that holds each step."""
        return self.clock.day_of(steps, self.begins_at)

    def usual_hours(self, day: int) -> tuple[int, int]:
        """The steps at which a day's usual hours of sleep begin and end, even outside the recording."""
        wall = day * DAY_SECONDS + 3600 * self.begins_at + (60 * self.usual_from - 3600 * self.begins_at) % DAY_SECONDS
        near = (wall - int(self.clock.local(0))) // self.clock.sample_seconds
        start = near + (wall - int(self.clock.local(near))) // self.clock.sample_seconds
        return start, start + self.clock.samples(USUAL_MINUTES)

    def is_mostly_off(self, start: int, end: int) -> bool:
        """Whether the device was off for over half of what was recorded of some hours."""
        hours = self.nonwear[max(start, 0) : max(end, 0)]
        return bool(2 * np.count_nonzero(hours) > len(hours))

    @cached_property
    def unworn_days(self) -> list[int]:
        """The days on which the device was off for over half of the usual hours of sleep."""
        first, last = self.day_of([0, len(self.nonwear) - 1]).tolist()
        return [day for day in range(first, last + 1) if self.is_mostly_off(*self.usual_hours(day))]

    @property
    def unworn_spans(self) -> Spans:
        """The samples of those days."""
        days = self.clock.days(len(self.nonwear), self.begins_at)
        return days[np.isin(self.day_of(days[:, 0]), self.unworn_days)]

    def on_worn_days(self, periods: Spans) -> Spans:
        """The periods that begin on any other day."""
        return periods[~np.isin(self.day_of(periods[:, 0]), self.unworn_days)]
