"""A series: one wrist recording in 5 s samples, with its clock."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

SAMPLE_SECONDS = 5
MINUTE = 60 // SAMPLE_SECONDS
HOUR = 60 * MINUTE
DAY_SECONDS = 86_400
MAX_SAMPLES = 2 * 366 * 24 * HOUR
FRAME, STRIDE = 12, 6
_MISSING_TURN = 1000.0


class Clock(msgspec.Struct, frozen=True):
    """Sample `step` is at `start + 5 * step` seconds since 1970, in UTC.

    `offsets` pairs the step at which each UTC offset begins with that offset in seconds. A recording that came
    without offsets is not `zoned`: its wall clock stands in for UTC.
    """

    start: int
    offsets: tuple[tuple[int, int], ...] = ((0, 0),)
    zoned: bool = True

    def offset_at(self, steps: ArrayLike) -> NDArray[np.int64]:
        """The UTC offset in seconds. Steps outside the recording take the nearest one."""
        table = np.array(self.offsets, np.int64)
        return np.asarray(table[np.searchsorted(table[1:, 0], steps, side="right"), 1])

    def local(self, steps: ArrayLike) -> NDArray[np.int64]:
        """The wall clock at these steps, in seconds since 1970."""
        return self.start + SAMPLE_SECONDS * np.asarray(steps, np.int64) + self.offset_at(steps)

    def stretches(self, samples: int) -> list[tuple[int, int, int]]:
        """The half-open ranges of steps that share an offset, each with that offset."""
        ends = [begin for begin, _ in self.offsets[1:]] + [samples]
        return [(begin, end, offset) for (begin, offset), end in zip(self.offsets, ends, strict=True)]

    def seconds_of_day(self, samples: int) -> NDArray[np.float32]:
        """Local seconds since midnight, for each sample."""
        seconds = np.empty(samples, np.float32)
        for begin, end, offset in self.stretches(samples):
            first = self.start + offset + SAMPLE_SECONDS * begin
            day = (first + SAMPLE_SECONDS * np.arange(min(end - begin, 24 * HOUR))) % DAY_SECONDS
            seconds[begin:end] = np.resize(day.astype(np.float32), end - begin)
        return seconds

    def day_of(self, steps: ArrayLike, hour: int = 12) -> NDArray[np.int64]:
        """The number since 1970 of the local day that holds each step, where days begin at `hour`."""
        return (self.local(steps) - 3600 * hour) // DAY_SECONDS

    def days(self, samples: int, hour: int = 12) -> NDArray[np.int64]:
        """The half-open ranges of steps, shaped [k, 2], of the local days that begin at `hour`."""
        edges = [0, samples]
        for begin, end, offset in self.stretches(samples):
            local = self.start + offset + SAMPLE_SECONDS * begin - 3600 * hour
            edges += [begin, *range(begin - (-local % DAY_SECONDS // -SAMPLE_SECONDS), end, 24 * HOUR)]
        steps = np.unique(edges)[:-1]
        begins = steps[np.unique(np.maximum.accumulate(self.day_of(steps, hour)), return_index=True)[1]]
        return np.column_stack([begins, np.append(begins[1:], samples)])

    def isoformat(self, step: int) -> str:
        """The local time of a step in ISO 8601, with its offset if the recording has one."""
        wall, offset = np.datetime64(int(self.local(step)), "s"), int(self.offset_at(step))
        hours, minutes = divmod(abs(offset) // 60, 60)
        return f"{wall}{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}" if self.zoned else str(wall)


@dataclass(frozen=True, eq=False)
class Series:
    """One recording, without labels. `anglez` is in degrees and `enmo` in g; a missing sample is NaN.

    `marked_nonwear` are the half-open spans in which its file says, or its raw readings show, that it was not worn.
    """

    id: str
    clock: Clock
    anglez: NDArray[np.float32]
    enmo: NDArray[np.float32]
    marked_nonwear: tuple[tuple[int, int], ...] = ()

    def __len__(self) -> int:
        return len(self.anglez)

    @cached_property
    def seconds_of_day(self) -> NDArray[np.float32]:
        """Local seconds since midnight, for each sample."""
        return _fixed(self.clock.seconds_of_day(len(self)))

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        """Whether both sensor values of each sample are finite."""
        return _fixed(np.isfinite(self.anglez) & np.isfinite(self.enmo))

    @cached_property
    def turns(self) -> NDArray[np.float64]:
        """The degrees by which anglez moves from each sample to the next. To or from a missing sample it is huge."""
        with np.errstate(invalid="ignore"):
            turns = np.abs(np.subtract(self.anglez[1:], self.anglez[:-1], dtype=float))
        turns[~(self.present[:-1] & self.present[1:])] = _MISSING_TURN
        return _fixed(turns)

    @cached_property
    def frame_steps(self) -> NDArray[np.int64]:
        """The last sample of each frame, whose label is the frame's target. Frame i covers samples 6i to 6i+11."""
        return _fixed(np.arange(FRAME - 1, len(self), STRIDE))


def _fixed(array: NDArray[Any]) -> NDArray[Any]:
    """A detector is given the very arrays that it is then scored with."""
    array.flags.writeable = False
    return array
