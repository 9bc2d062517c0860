"""A series: one recording as regular samples of some channels, with its clock."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from nightproof.errors import InputError, quoted

DAY_SECONDS = 86_400
SAMPLE_LENGTHS = (1, 2, 5, 10, 15, 20, 30, 60, 120)
"""The seconds that a sample may last."""

# Raw acceleration is averaged to these samples and channels, and the methods made for it count in them.
SAMPLE_SECONDS = 5
ANGLE_CHANNELS = ("enmo", "anglez")
MINUTE = 60 // SAMPLE_SECONDS
HOUR = 60 * MINUTE
FRAME, STRIDE = 12, 6

DEVICE_SLEEP, DEVICE_INTERVAL = "device_sleep", "device_interval"
"""The channels of a device's own scoring: 1 for sleep and 0 for wake, and which of these intervals an epoch is in."""
ACTIVE, AT_REST, IN_SLEEP_PERIOD = range(3)

MAX_SAMPLES = 2 * 366 * 24 * HOUR
_UNDATED_SECONDS = 1000 * DAY_SECONDS
UNKNOWN_MIDNIGHT = 500 * DAY_SECONDS
"""Where a clock counts from that has times of day, but no date."""
_MISSING_TURN = 1000.0

Channels = Mapping[str, NDArray[np.float32]]
Amount = TypeVar("Amount", float, NDArray[Any])


class Clock(msgspec.Struct, frozen=True):
    """Sample `step` is at `start + sample_seconds * step` seconds since 1970, in UTC.

    `offsets` pairs the step at which each UTC offset begins with that offset in seconds. A recording that came
    without offsets is not `zoned`: its wall clock stands in for UTC.
    """

    start: int
    offsets: tuple[tuple[int, int], ...] = ((0, 0),)
    zoned: bool = True
    sample_seconds: int = SAMPLE_SECONDS

    @property
    def is_dated(self) -> bool:
        """Whether it tells real times. One for epochs that were only numbered counts from 1970."""
        return self.zoned or not 0 <= self.start < _UNDATED_SECONDS

    @property
    def has_times_of_day(self) -> bool:
        """Whether it tells those, with or without their dates."""
        return self.is_dated or self.start >= UNKNOWN_MIDNIGHT

    @property
    def hour(self) -> int:
        """The samples in an hour."""
        return 3600 // self.sample_seconds

    @property
    def frame(self) -> int:
        """The samples in a frame, which is what is scored. Any sample but one of 5 s is a frame by itself."""
        return FRAME if self.sample_seconds == SAMPLE_SECONDS else 1

    @property
    def stride(self) -> int:
        """The samples from one frame to the next."""
        return STRIDE if self.sample_seconds == SAMPLE_SECONDS else 1

    @property
    def instant(self) -> float:
        """How far into a sample its label is taken: at its start, or in the middle of one that is a frame."""
        return 0.5 if self.frame == 1 else 0

    def samples(self, minutes: float) -> int:
        """The whole number of samples, at least 1, that is nearest to a duration."""
        return max(1, round(60 * minutes / self.sample_seconds))

    def minutes(self, samples: Amount) -> Amount:
        """How long so many samples last."""
        minutes: Amount = samples * self.sample_seconds / 60
        return minutes

    def offset_at(self, steps: ArrayLike) -> NDArray[np.int64]:
        """The UTC offset in seconds. Steps outside the recording take the nearest one."""
        table = np.array(self.offsets, np.int64)
        return np.asarray(table[np.searchsorted(table[1:, 0], steps, side="right"), 1])

    def local(self, steps: ArrayLike) -> NDArray[np.int64]:
        """The wall clock at these steps, in seconds since 1970."""
        return self.start + self.sample_seconds * np.asarray(steps, np.int64) + self.offset_at(steps)

    def stretches(self, samples: int) -> list[tuple[int, int, int]]:
        """The half-open ranges of steps that share an offset, each with that offset."""
        ends = [begin for begin, _ in self.offsets[1:]] + [samples]
        return [(begin, end, offset) for (begin, offset), end in zip(self.offsets, ends, strict=True)]

    def seconds_of_day(self, samples: int) -> NDArray[np.float32]:
        """Local seconds since midnight, for each sample."""
        seconds = np.empty(samples, np.float32)
        for begin, end, offset in self.stretches(samples):
            first = self.start + offset + self.sample_seconds * begin
            day = np.arange(first % self.sample_seconds, DAY_SECONDS, self.sample_seconds, dtype=np.float32)
            seconds[begin:end] = np.resize(np.roll(day, -(first % DAY_SECONDS // self.sample_seconds)), end - begin)
        return seconds

    def day_of(self, steps: ArrayLike, hour: int = 12) -> NDArray[np.int64]:
        """The number since 1970 of the local day that holds each step, where days begin at `hour`."""
        return (self.local(steps) - 3600 * hour) // DAY_SECONDS

    def days(self, samples: int, hour: int = 12) -> NDArray[np.int64]:
        """The half-open ranges of steps, shaped [k, 2], of the local days that begin at `hour`."""
        edges = [0, samples]
        for begin, end, offset in self.stretches(samples):
            local = self.start + offset + self.sample_seconds * begin - 3600 * hour
            edges += [begin, *range(begin - (-local % DAY_SECONDS // -self.sample_seconds), end, 24 * self.hour)]
        steps = np.unique(edges)[:-1]
        begins = steps[np.unique(np.maximum.accumulate(self.day_of(steps, hour)), return_index=True)[1]]
        return np.column_stack([begins, np.append(begins, samples)[1:]])

    def in_words(self, step: int) -> str:
        """A step for a message, by as much as is known of its time."""
        if not self.has_times_of_day:
            return f"epoch {self.start // self.sample_seconds + step}"
        return self.isoformat(step) if self.is_dated else self.isoformat(step).partition("T")[2]

    def isoformat(self, step: int) -> str:
        """The local time of a step in ISO 8601, with its offset if the recording has one."""
        wall, offset = np.datetime64(int(self.local(step)), "s"), int(self.offset_at(step))
        hours, minutes = divmod(abs(offset) // 60, 60)
        return f"{wall}{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}" if self.zoned else str(wall)


class Layout(msgspec.Struct, frozen=True):
    """What some recordings hold: the `seconds` of a sample, their channels, and the `makers` of any counts."""

    seconds: int = SAMPLE_SECONDS
    channels: tuple[str, ...] = ANGLE_CHANNELS
    makers: tuple[str, ...] = ()

    @property
    def has_angles(self) -> bool:
        """Whether movement is measured by ENMO and anglez, and not by counts."""
        return "anglez" in self.channels

    @property
    def sensors(self) -> tuple[str, ...]:
        """The channels, but for a device's own scoring."""
        return tuple(name for name in self.channels if name not in (DEVICE_SLEEP, DEVICE_INTERVAL))

    @property
    def further_channels(self) -> list[str]:
        """The sensors beside those of movement."""
        return sorted(set(self.sensors).difference(ANGLE_CHANNELS if self.has_angles else ["counts"]))

    def __str__(self) -> str:
        return f"{', '.join(self.sensors) or 'no sensors'} every {self.seconds} s"


@dataclass(frozen=True, eq=False)
class Series:
    """One recording, without labels. Each of its `channels` has a value for every sample, and NaN for a missing one.

    `marked_nonwear` are the half-open spans in which its file says, or its raw readings show, that it was not worn.
    A series without any channel must be told its number of `samples`.
    """

    id: str
    clock: Clock
    channels: Channels
    marked_nonwear: tuple[tuple[int, int], ...] = ()
    samples: int = 0
    maker: str | None = None
    """Whose counts it has, if that is known. Each maker's are another unit."""

    def __len__(self) -> int:
        return next(map(len, self.channels.values()), self.samples)

    @property
    def layout(self) -> Layout:
        """What it holds."""
        return Layout(self.clock.sample_seconds, tuple(self.channels), (self.maker,) if self.maker else ())

    @property
    def counts(self) -> NDArray[np.float32]:
        """The activity in each sample, in its maker's unit."""
        return self.channel("counts")

    @property
    def anglez(self) -> NDArray[np.float32]:
        """The angle of the arm, in degrees."""
        return self.channel("anglez")

    @property
    def enmo(self) -> NDArray[np.float32]:
        """The acceleration beyond gravity, in g."""
        return self.channel("enmo")

    def channel(self, name: str) -> NDArray[np.float32]:
        """One channel, which it must have."""
        if name not in self.channels:
            has = ", ".join(self.channels) or "no sensors"
            raise InputError(f"this needs the channel {name}, and the recording {quoted(self.id)} has {has}.")
        return self.channels[name]

    @cached_property
    def seconds_of_day(self) -> NDArray[np.float32]:
        """Local seconds since midnight, for each sample."""
        return _fixed(self.clock.seconds_of_day(len(self)))

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        """Whether each sample has its measures of movement. Any further channel may lack a value."""
        present = np.ones(len(self), bool)
        for name in self.channels.keys() & {*ANGLE_CHANNELS, "counts"}:
            present &= np.isfinite(self.channels[name])
        return _fixed(present)

    @cached_property
    def turns(self) -> NDArray[np.float64]:
        """The degrees by which anglez moves from each sample to the next. To or from a missing sample it is huge."""
        with np.errstate(invalid="ignore"):
            turns = np.abs(np.subtract(self.anglez[1:], self.anglez[:-1], dtype=float))
        turns[~(self.present[:-1] & self.present[1:])] = _MISSING_TURN
        return _fixed(turns)

    @cached_property
    def is_lively(self) -> NDArray[np.bool_]:
        """Whether each count is over the median of those that are recorded, which holds in any maker's unit."""
        recorded = self.counts[self.present]
        return _fixed(self.counts > (np.median(recorded) if len(recorded) else 0))

    @cached_property
    def frame_steps(self) -> NDArray[np.int64]:
        """The last sample of each frame, whose label is the frame's target. In 5 s samples, frame i is 6i to 6i+11."""
        return _fixed(np.arange(self.clock.frame - 1, len(self), self.clock.stride))


def _fixed(array: NDArray[Any]) -> NDArray[Any]:
    """A detector is given the very arrays that it is then scored with."""
    array.flags.writeable = False
    return array
