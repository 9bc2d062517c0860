"""Read an Axivity .cwa file: a header, then sectors of 512 bytes that each carry a time and a checksum."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from nightproof.errors import InputError
from nightproof.sleep.devices import decoding
from nightproof.sleep.devices.raw import AGAIN, SECOND, Raw, wall_time
from nightproof.sleep.series import SAMPLE_SECONDS

_HEADER, _SECTOR = 1024, 512
_TIMES_AND_ZONE = struct.Struct("<17xI16xIxh")
"""When it was to stop, when it was last set up, and its offset in minutes."""
_NO_ZONE = -1


def read_axivity(path: Path) -> Raw:
    """Read the file. Damaged sectors are left out and counted."""
    sectors, rest = divmod(path.stat().st_size - _HEADER, _SECTOR)
    if sectors < 0 or rest:
        raise InputError(f"is truncated: it ends part of the way through a sector or its header. {AGAIN}")
    with path.open("rb") as file:
        stop, changed, minutes = _TIMES_AND_ZONE.unpack(file.read(_TIMES_AND_ZONE.size))
    raw, damaged = decoding.decode(
        _pieces(path), ".cwa", None if minutes == _NO_ZONE or abs(minutes) > 14 * 60 else 60 * minutes
    )
    losses = (f"Damaged sectors were left out: {damaged:,} of {sectors:,}.",) if damaged else ()
    notes, set_up = losses + _note_end(int(raw.times[-1]), _unpack_time(stop)), _unpack_time(changed)
    return replace(raw, notes=notes, set_up=set_up // SECOND if set_up and set_up <= raw.times[0] else None)


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        header = file.read(_HEADER)
        while sectors := file.read(decoding.PIECE_BYTES // _SECTOR * _SECTOR):
            yield header + sectors


def _note_end(last: int, planned: int | None) -> tuple[str, ...]:
    """The format has no length, so a cut between two sectors shows only against the planned stop."""
    ending = f"The readings end at {wall_time(last)}"
    if planned is None:
        return (f"{ending}. The device had no stop time, so a truncated file would look the same.",)
    if planned - last > SAMPLE_SECONDS * SECOND:
        causes = "Either it stopped early or the file is truncated."
        return (f"{ending}, but the device was set to stop at {wall_time(planned)}. {causes}",)
    return ()


def _unpack_time(bits: int) -> int | None:
    """Nanoseconds since 1970, or None for the values that mean "always" and "never", which are not dates."""
    month, day, hour, minute, second = bits >> 22 & 15, bits >> 17 & 31, bits >> 12 & 31, bits >> 6 & 63, bits & 63
    try:
        return int(datetime(2000 + (bits >> 26), month, day, hour, minute, second, tzinfo=UTC).timestamp()) * SECOND
    except ValueError:
        return None
