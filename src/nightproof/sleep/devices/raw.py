"""Raw readings of any device, their clock, and sums of them by timestamp."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError
from nightproof.sleep.devices.spilled import Spilled
from nightproof.sleep.series import DAY_SECONDS, MAX_SAMPLES, SAMPLE_SECONDS

SECOND = 10**9
# Readings worked on at a time: few enough that the temporaries stay in the processor's cache.
BLOCK = 2**16
AGAIN = "Copy it again, or download it from the device again."
_YEARS = np.array(["2000", "2100"], "datetime64[ns]").astype(np.int64)


@dataclass(frozen=True, eq=False)
class Raw:
    """Acceleration as the device stored it: `xyz`, shaped [3, n], times `unit` is in g.

    `times` is the wall clock in nanoseconds since 1970, in order. It has one entry for each reading, or for each
    packet of equally many. Each row of `idle` is a half-open range of seconds in which the device reported lying
    still instead of recording, then the index of the reading that it held.
    """

    times: NDArray[np.int64]
    xyz: NDArray[np.float32] | Spilled
    rate: float
    offset: int | None
    unit: float = 1.0
    idle: NDArray[np.int64] = field(default_factory=lambda: np.empty((0, 3), np.int64))
    notes: tuple[str, ...] = ()
    set_up: int | None = None
    """The wall clock in seconds since 1970 when the device was set up, if the file says."""
    firsts: NDArray[np.int64] | None = None
    """Where packets differ in size, the index of each one's first reading, and last the number of readings."""
    pauses: NDArray[np.int64] | None = None
    """With those, the index of each reading that follows a pause."""

    @property
    def packet(self) -> int:
        """The number of readings that share a timestamp."""
        return int(self.xyz.shape[1]) // len(self.times)

    def in_g(self, readings: slice) -> NDArray[np.float32]:
        """A copy of these readings in g, shaped [3, k]."""
        return np.multiply(self.xyz[:, readings], np.float32(self.unit), dtype=np.float32, order="C")

    def grid(self, seconds: int) -> NDArray[np.int64]:
        """The multiples of `seconds` that bound the windows of the recording, in seconds since 1970."""
        last = max(self.times[-1] // SECOND, self.idle[:, 1].max(initial=0) - 1)
        return np.arange(self.times[0] // SECOND // seconds, last // seconds + 2, dtype=np.int64) * seconds

    def edges(self, grid: NDArray[np.int64]) -> NDArray[np.int64]:
        """The index of the first reading at or after each of these seconds."""
        packets = np.searchsorted(self.times, grid * SECOND)
        return packets * self.packet if self.firsts is None else self.firsts[packets]

    def stretches(self) -> NDArray[np.int64]:
        """The indices that bound the stretches of readings with no pause of more than a second."""
        if self.pauses is not None:
            return np.concatenate([[0], self.pauses, [self.xyz.shape[1]]])
        resumed = [
            at + 1 + np.flatnonzero(np.diff(self.times[at : at + BLOCK + 1]) > SECOND)
            for at in range(0, len(self.times), BLOCK)
        ]
        return np.asarray(np.concatenate([[0], *resumed, [len(self.times)]]) * self.packet)


def window_sums(
    edges: NDArray[np.int64], rows: int, values: Callable[[int, int], NDArray[np.float32]]
) -> NDArray[np.float64]:
    """Sum `values(begin, end)`, shaped [rows, end - begin], between each pair of edges, a block at a time."""
    sums = np.zeros((rows, len(edges) - 1))
    filled = np.flatnonzero(np.diff(edges))
    cuts = np.flatnonzero(np.diff(edges[filled] // BLOCK, prepend=-1))
    for first, last in pairwise([*cuts, len(filled)]):
        windows = filled[first:last]
        begin, end = int(edges[windows[0]]), int(edges[windows[-1] + 1])
        sums[:, windows] = np.add.reduceat(values(begin, end), edges[windows] - begin, axis=1)
    return sums


def put_in_order(times: NDArray[np.int64]) -> None:
    """Refuse a clock that cannot be right, and hold it level, in place, where it steps back by up to a second.

    Such steps are normal: readings are stamped at the nominal rate, so the packets of a fast sensor overlap.
    """
    if len(times) == 0:
        raise InputError("holds no raw acceleration. Check that the device was set to record it, and had started.")
    check_span(int(times.min()), int(times.max()))
    for at in range(0, len(times), BLOCK):
        block = times[at : at + BLOCK + 1]
        latest = np.maximum.accumulate(block)
        if len(back := np.flatnonzero(latest - block > SECOND)):
            raise InputError(
                f"its clock goes back from {wall_time(latest[back[0]])} to {wall_time(block[back[0]])}; the limit is "
                "1 s. Export each part with the maker's software."
            )
        block[:] = latest


def check_span(first: int, last: int) -> None:
    """Refuse times, in nanoseconds, that no device has recorded or that no series can hold."""
    found = f"its clock runs from {wall_time(first)} to {wall_time(last)}"
    if first < _YEARS[0] or last >= _YEARS[1]:
        raise InputError(f"{found}, outside the years 2000 to 2099. Check the device's clock. {AGAIN}")
    if last // (SAMPLE_SECONDS * SECOND) - first // (SAMPLE_SECONDS * SECOND) >= MAX_SAMPLES:
        days = MAX_SAMPLES * SAMPLE_SECONDS // DAY_SECONDS
        raise InputError(f"{found}; the limit of a recording is {days} days. Check the device's clock. {AGAIN}")


def wall_time(nanoseconds: int | np.int64) -> str:
    """A time for a message."""
    return str(np.datetime64(int(nanoseconds) // SECOND, "s"))


def utc_offset(text: str) -> int | None:
    """The seconds in a header's UTC offset, or None if it holds none that exists.

    >>> utc_offset("-03:30:00"), utc_offset("GMT +01"), utc_offset("GMT"), utc_offset("")
    (-12600, 3600, 0, None)
    """
    if text.strip() == "GMT":
        return 0
    match = re.fullmatch(r"(?:GMT *)?([+-]?)(0?[0-9]|1[0-4])(?::([0-5][0-9]))?(?::00)?", text.strip())
    return match and (-60 if match[1] == "-" else 60) * (60 * int(match[2]) + int(match[3] or 0))


def header_fields(text: bytes) -> dict[str, str]:
    """The `name: value` lines of a header."""
    lines = (line.partition(":") for line in text.decode("utf-8-sig", "replace").split("\n"))
    return {name.strip(): value.strip() for name, _, value in lines}
