"""Decode an ActiGraph log.bin: records of a separator, a type, a second, a size, a payload and a checksum."""

import re
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nightproof.errors import InputError, counted
from nightproof.sleep.devices.raw import AGAIN, SECOND, Raw, check_span, put_in_order
from nightproof.sleep.devices.spilled import Spilled

_HEAD = np.dtype([("separator", "u1"), ("type", "u1"), ("second", "<u4"), ("size", "<u2"), ("first_byte", "u1")])
_SEPARATOR, _HEADER_BYTES, _FRAME_BYTES, _CHUNK_BYTES = 0x1E, 8, 9, 2**19
_ACTIVITY_12_BIT, _EVENT, _ACTIVITY_16_BIT = 0, 3, 26
_IDLE_BEGINS, _IDLE_ENDS = 8, 9
# An idle device logs its battery each minute, so a longer silence means that it was off.
_LONGEST_SILENCE = 120
# The event can trail the last readings, and the next readings the event, by this many seconds.
_EVENT_LAG = 2
_NEVER = 2**40
_PADDING = re.compile(rb"\0+")

Bytes = NDArray[np.uint8]


def read_log(stream: IO[bytes], *, rate: int, unit: float, offset: int | None) -> Raw:
    """Read a log. Damaged records and repeats of a second are left out and counted."""
    xyz = Spilled(np.int16)
    heads, kept, latest, left_out = [np.empty(0, _HEAD)], [np.empty(0, np.bool_)], -1, 0
    for data, starts in _chunks(stream):
        head = sliding_window_view(data, _HEAD.itemsize)[starts].view(_HEAD)[:, 0]
        sound = np.bitwise_xor.reduceat(data, starts) == 0xFF
        # A payload of one byte marks a USB connection.
        activity = np.isin(head["type"], (_ACTIVITY_12_BIT, _ACTIVITY_16_BIT)) & (head["size"] != 1)
        keep = sound & activity & (head["size"] == _payload_bytes(head["type"], rate))
        keep[keep], latest = _first_of_each(head["second"][keep], latest)
        xyz.append(_unpack(data, starts[keep], head["type"][keep], rate).T)
        left_out += int(np.count_nonzero(~sound | activity & ~keep))
        heads.append(head[sound])
        kept.append(keep[sound])
    records, has_readings = np.concatenate(heads), np.concatenate(kept)
    times = records["second"][has_readings].astype(np.int64) * SECOND
    put_in_order(times)
    idle = _idle_spans(records, has_readings, rate)
    check_span(int(times[0]), int(idle[:, 1].max(initial=times[-1] // SECOND)) * SECOND)
    notes = (f"Left out {counted(left_out, 'damaged or repeated record')}.",) if left_out else ()
    return Raw(times, xyz, rate, offset, unit, idle, notes)


def unpack_12_bit(payloads: Bytes, count: int) -> NDArray[np.int16]:
    """Unpack `count` readings from each row of big-endian 12-bit values in the order y, x, z, into [3, n]."""
    padded = np.pad(payloads, ((0, 0), (0, -payloads.shape[1] % 9))) if payloads.shape[1] % 9 else payloads
    triples = padded.reshape(len(padded), -1, 3)
    values = np.empty((*triples.shape[:2], 2), np.int16)
    # Each value is moved to the top of 16 bits, so that shifting it down extends its sign.
    values[..., 0] = triples[..., :2].view(">i2")[..., 0]
    values[..., 1] = triples[..., 1:].view(">i2")[..., 0] << 4
    values >>= 4
    return values.reshape(len(padded), -1)[:, : 3 * count].reshape(-1, 3).T[[1, 0, 2]]


def _chunks(stream: IO[bytes]) -> Iterator[tuple[Bytes, NDArray[np.int64]]]:
    """Yield runs of whole records, each with the places at which its records start."""
    rest = b""
    while chunk := stream.read(_CHUNK_BYTES):
        data = rest + chunk
        starts, end = _walk(data)
        rest = data[end:]
        if starts:
            yield np.frombuffer(data, np.uint8, end), np.array(starts, np.int64)
    if rest.strip(b"\0"):
        raise InputError(f"is truncated: its log ends part of the way through a record. {AGAIN}")


def _walk(data: bytes) -> tuple[list[int], int]:
    starts, at, size = [], 0, len(data)
    while at + _FRAME_BYTES <= size:
        if data[at] == _SEPARATOR:
            end = at + _FRAME_BYTES + data[at + 6] + 256 * data[at + 7]
            if end > size:
                break
            starts.append(at)
            at = end
        elif padding := _PADDING.match(data, at):
            at = padding.end()
        else:
            raise InputError(f"is damaged: its log holds bytes that belong to no record. {AGAIN}")
    return starts, at


def _payload_bytes(types: Bytes | int, rate: int) -> NDArray[np.int64]:
    return np.where(types == _ACTIVITY_12_BIT, (9 * rate + 1) // 2, 6 * rate)


def _first_of_each(seconds: NDArray[np.uint32], latest: int) -> tuple[NDArray[np.bool_], int]:
    """Mark the seconds that are later than all before them, `latest` included, and return the new latest."""
    if len(seconds) == 0:
        return np.empty(0, np.bool_), latest
    times = np.insert(seconds.astype(np.int64), 0, seconds[0] if latest < 0 else latest) * SECOND
    put_in_order(times)
    return np.diff(times[1:], prepend=latest * SECOND) > 0, int(times[-1]) // SECOND


def _unpack(data: Bytes, starts: NDArray[np.int64], types: Bytes, rate: int) -> NDArray[np.int16]:
    xyz = np.empty((3, len(starts), rate), np.int16)
    for kind in np.unique(types):
        payloads = sliding_window_view(data, int(_payload_bytes(int(kind), rate)))[
            starts[types == kind] + _HEADER_BYTES
        ]
        readings = unpack_12_bit(payloads, rate) if kind == _ACTIVITY_12_BIT else payloads.view("<i2").reshape(-1, 3).T
        xyz[:, types == kind] = readings.reshape(3, -1, rate)
    return xyz.reshape(3, -1)


def _idle_spans(records: NDArray[np.void], has_readings: NDArray[np.bool_], rate: int) -> NDArray[np.int64]:
    """The rows of `Raw.idle`: from each event that begins idle sleep to its end, the next readings or a silence."""
    seconds = records["second"].astype(np.int64)
    event = np.where((records["type"] == _EVENT) & (records["size"] == 1), records["first_byte"], 0)
    silent_after = np.append((np.abs(np.diff(seconds)) > _LONGEST_SILENCE) & (event[1:] != _IDLE_ENDS), True)
    begins, ends = np.flatnonzero(event == _IDLE_BEGINS), np.flatnonzero(event == _IDLE_ENDS)
    # A device can wake and fall idle again before it has recorded anything.
    again = np.append(seconds[begins], _NEVER)[np.searchsorted(begins, ends)] - seconds[ends] <= _EVENT_LAG
    stops = np.union1d(np.flatnonzero(has_readings | silent_after), ends[~again])
    packets = np.flatnonzero(has_readings)
    # Only the first event after a packet counts, and only if it follows at once: else the posture is unknown.
    held, first = np.unique(np.searchsorted(packets, begins) - 1, return_index=True)
    begins = begins[first]
    begin, end = seconds[packets[held]] + 1, seconds[stops[np.searchsorted(stops, begins)]]
    resumed = np.append(seconds[packets], _NEVER)[held + 1]
    end = np.where(resumed - end <= _EVENT_LAG, resumed, end)
    real = (held >= 0) & (np.abs(seconds[begins] - begin) <= _EVENT_LAG) & (end > begin)
    return np.asarray(np.column_stack([begin, end, (held + 1) * rate - 1])[real])
