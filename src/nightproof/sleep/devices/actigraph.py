"""Read an ActiGraph .gt3x file: a zip archive of info.txt and either log.bin or, in old files, activity.bin.

actfast is not used here. It skips the 16-bit records of newer devices, rejects old files, and does not report
when a device was idle. The format is described at github.com/actigraph/GT3X-File-Format.
"""

import re
import zipfile
import zlib
from pathlib import Path
from typing import IO

import numpy as np

from nightproof.errors import InputError, quoted
from nightproof.sleep.devices.actigraph_log import read_log, unpack_12_bit
from nightproof.sleep.devices.raw import AGAIN, SECOND, Raw, check_span, header_fields, put_in_order, utc_offset

_MAX_EXPANSION, _MAX_BYTES, _MAX_TEXT_BYTES = 200, 2**33, 2**20
_TICKS_PER_SECOND, _SECONDS_BEFORE_1970 = 10**7, 62_135_596_800
# Counts per g, by the start of the serial number, for files that do not state it.
_SCALES = {"NEO": 341, "CLE": 341, "MRA": 341, "MOS": 256, "TAS": 256}
_ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError, OSError


def read_actigraph(path: Path) -> Raw:
    """Read the file without unpacking it to disk or holding its log in memory."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _read_archive(archive, min(_MAX_EXPANSION * path.stat().st_size, _MAX_BYTES))
    except InputError:
        raise
    except _ZIP_ERRORS:
        raise InputError(f"is truncated or damaged: it does not unpack as a zip archive. {AGAIN}") from None


def _read_archive(archive: zipfile.ZipFile, limit: int) -> Raw:
    info = header_fields(_read_text(archive, "info.txt"))
    names = archive.namelist()
    if "calibration.json" in names and re.search(
        rb'"isCalibrated"\s*:\s*false', _read_text(archive, "calibration.json")
    ):
        raise InputError("holds readings without their factory calibration. Export it again with ActiGraph's software.")
    rate = int(_number(info, "Sample Rate", 10, 1024))
    info.setdefault("Acceleration Scale", str(_SCALES.get(info.get("Serial Number", "")[:3], "")))
    unit, offset = 1 / _number(info, "Acceleration Scale", 16, 2**14), utc_offset(info.get("TimeZone", ""))
    name = "activity.bin" if "activity.bin" in names and "log.bin" not in names else "log.bin"
    with _open(archive, name, limit) as stream:
        size = archive.getinfo(name).file_size
        if name == "log.bin":
            return read_log(stream, size, rate=rate, unit=unit, offset=offset)
        start = round(_number(info, "Start Date", 0, 9e17) / _TICKS_PER_SECOND) - _SECONDS_BEFORE_1970
        return _read_old(stream, size, start=start, rate=rate, unit=unit, offset=offset)


def _open(archive: zipfile.ZipFile, name: str, limit: int) -> IO[bytes]:
    if name not in archive.namelist():
        raise InputError(f"is a zip archive without {name}, so not an ActiGraph recording. Give the device's raw file.")
    member = archive.getinfo(name)
    # zipfile stops at the declared size, but only deflate lets it do so before the memory is spent.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
        raise InputError(f"its {name} is encrypted, or compressed as no device does. Give the device's raw file.")
    if member.file_size > limit:
        raise InputError(
            f"its {name} expands to {member.file_size:,} bytes; the limit for this file is {limit:,}. {AGAIN}"
        )
    return archive.open(member)


def _read_text(archive: zipfile.ZipFile, name: str) -> bytes:
    with _open(archive, name, _MAX_TEXT_BYTES) as stream:
        return stream.read(_MAX_TEXT_BYTES)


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
    xyz, filled = np.empty((3, 2 * size // 9), np.int16), 0
    while chunk := stream.read(9 * 2**16):
        readings = unpack_12_bit(np.frombuffer(chunk, np.uint8)[None], 2 * len(chunk) // 9)
        xyz[:, filled : filled + readings.shape[1]] = readings
        filled += readings.shape[1]
    if filled < xyz.shape[1]:
        raise InputError(f"is truncated: its activity.bin is shorter than the archive says. {AGAIN}")
    return Raw(times, xyz[:, : seconds * rate], rate, offset, unit)
