"""Read an ActiGraph .gt3x file: a zip archive of info.txt and either log.bin or, in old files, activity.bin.

actfast is not used here. It skips the 16-bit records of newer devices, rejects old files, and does not report
when a device was idle. The format is described at github.com/actigraph/GT3X-File-Format.
"""

import re
from pathlib import Path
from typing import IO

import numpy as np

from nightproof.errors import InputError, quoted
from nightproof.files.packing import Archive, open_archive
from nightproof.sleep.devices.actigraph_log import read_log, unpack_12_bit
from nightproof.sleep.devices.raw import AGAIN, SECOND, Raw, check_span, header_fields, put_in_order, utc_offset
from nightproof.sleep.devices.spilled import Spilled

_MAX_BYTES, _MAX_TEXT_BYTES = 2**33, 2**20
_TICKS_PER_SECOND, _SECONDS_BEFORE_1970 = 10**7, 62_135_596_800
# Counts per g, by the start of the serial number, for files that do not state it.
_SCALES = {"NEO": 341, "CLE": 341, "MRA": 341, "MOS": 256, "TAS": 256}


def read_actigraph(path: Path) -> Raw:
    """Read the file as a stream. Its readings go to a temporary file."""
    with open_archive(path, _MAX_BYTES) as archive:
        return _read_archive(archive)


def _read_archive(archive: Archive) -> Raw:
    names = archive.names
    info = header_fields(archive.read(_member(archive, "info.txt"), most_bytes=_MAX_TEXT_BYTES))
    if "calibration.json" in names and re.search(
        rb'"isCalibrated"\s*:\s*false', archive.read("calibration.json", most_bytes=_MAX_TEXT_BYTES)
    ):
        raise InputError("holds readings without their factory calibration. Export it again with ActiGraph's software.")
    rate = int(_number(info, "Sample Rate", 10, 1024))
    info.setdefault("Acceleration Scale", str(_SCALES.get(info.get("Serial Number", "")[:3], "")))
    unit, offset = 1 / _number(info, "Acceleration Scale", 16, 2**14), utc_offset(info.get("TimeZone", ""))
    name = "activity.bin" if "activity.bin" in names and "log.bin" not in names else "log.bin"
    with archive.open(_member(archive, name)) as stream:
        if name == "log.bin":
            return read_log(stream, rate=rate, unit=unit, offset=offset)
        start = round(_number(info, "Start Date", 0, 9e17) / _TICKS_PER_SECOND) - _SECONDS_BEFORE_1970
        return _read_old(stream, archive.size(name), start=start, rate=rate, unit=unit, offset=offset)


def _member(archive: Archive, name: str) -> str:
    if name not in archive.names:
        raise InputError(f"is a zip archive without {name}, so not an ActiGraph recording. Give the device's raw file.")
    return name


def _number(info: dict[str, str], name: str, low: float, high: float) -> float:
    # ActiLife writes numbers in the locale of its computer.
    text = info.get(name, "").replace(",", ".")
    if not re.fullmatch(r"[0-9]+(\.[0-9]*)?", text) or not low <= float(text) <= high:
        raise InputError(f"{name} in its info.txt must be from {low:g} to {high:g}; got {quoted(text)}. {AGAIN}")
    return float(text)


def _read_old(stream: IO[bytes], size: int, *, start: int, rate: int, unit: float, offset: int | None) -> Raw:
    """Read the whole seconds of an activity.bin, which is 36 bits to a reading, with no timestamps or pauses."""
    seconds = 2 * size // (9 * rate)
    check_span(start * SECOND, (start + seconds) * SECOND)
    times = (start + np.arange(seconds, dtype=np.int64)) * SECOND
    put_in_order(times)
    xyz = Spilled(np.int16)
    while chunk := stream.read(9 * 2**16):
        readings = unpack_12_bit(np.frombuffer(chunk, np.uint8)[None], 2 * len(chunk) // 9)
        xyz.append(readings.T[: seconds * rate - xyz.shape[1]])
    if xyz.shape[1] < seconds * rate:
        raise InputError(f"is truncated: its activity.bin is shorter than the archive says. {AGAIN}")
    return Raw(times, xyz, rate, offset, unit)
