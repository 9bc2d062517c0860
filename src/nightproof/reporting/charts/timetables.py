"""A recording laid out by the wall clock, in rows of cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.series import DAY_SECONDS, Clock
from nightproof.sleep.spans import Spans, mask_of
from nightproof.sleep.traces import Trace
from nightproof.stats.jackknife import Floats

CELLS = 1440
DAYS = 56
"""The most rows in one chart, unless more are asked for."""
_MOVEMENT_BINS = 288


@dataclass(frozen=True, eq=False)
class Timetable:
    """Rows of `seconds` each, from the wall clock `origin`. `steps` has the sample at which each cell begins, or -1.

    The rows are some of the recording's `days` from noon to noon, or a single one for a recording of at most a day.
    """

    trace: Trace
    origin: int
    seconds: int
    days: int
    steps: NDArray[np.int64]

    @classmethod
    def of(cls, trace: Trace, first_day: int = 0, most_days: int = DAYS) -> Self:
        """Lay out some days, counted from 0."""
        origin, seconds, days = _window(trace.clock, trace.samples)
        origin += first_day * seconds
        rows = max(0, min(most_days, days - first_day))
        steps = _steps_at(origin + np.arange(rows * CELLS) * seconds // CELLS, trace.clock, trace.samples)
        return cls(trace, origin, seconds, days, steps.reshape(rows, CELLS))

    def cells_in(self, spans: Spans) -> NDArray[np.bool_]:
        """Whether each cell begins within some span."""
        return mask_of(spans.clip(0), self.trace.samples)[self.steps] & (self.steps >= 0)

    @property
    def movement(self) -> Floats:
        """The mean change of angle per sample, in degrees, in bins of several cells."""
        each = np.where(self.steps >= 0, self.trace.movement[self.steps // self.trace.clock.samples(1)], 0)
        return np.asarray(each.reshape(len(each), _MOVEMENT_BINS, CELLS // _MOVEMENT_BINS).mean(axis=2, dtype=float))


def _window(clock: Clock, samples: int) -> tuple[int, int, int]:
    """The wall clock at which the first row begins, the seconds in a row, and the number of rows."""
    ends = [step for begin, end, _ in clock.stretches(samples) for step in (begin, end - 1)]
    first, last = int(clock.local(ends).min()), int(clock.local(ends).max())
    if last - first < DAY_SECONDS:
        hour = first // 3600
        return 3600 * hour, 3600 * max(last // 3600 + 1 - hour, 2), 1
    days = clock.day_of(ends)
    return int(days.min()) * DAY_SECONDS + DAY_SECONDS // 2, DAY_SECONDS, int(np.ptp(days)) + 1


def _steps_at(wall: NDArray[np.int64], clock: Clock, samples: int) -> NDArray[np.int64]:
    """An hour that the clocks skip has no step, and one that they repeat has those of its second pass."""
    steps = np.full(len(wall), -1)
    for begin, end, offset in clock.stretches(samples):
        here = (wall - clock.start - offset) // clock.sample_seconds
        steps = np.where((begin <= here) & (here < end), here, steps)
    return steps
