"""Read a GENEActiv .bin file: 59 lines of header, then pages of ten lines and 300 readings."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from nightproof.errors import InputError, counted
from nightproof.sleep.devices import decoding
from nightproof.sleep.devices.raw import AGAIN, Raw, header_fields, utc_offset

_HEADER_LINES, _PAGE_LINES, _PAGE_READINGS, _READING_DIGITS = 59, 10, 300, 12
_LONGEST_LINE = 2**16
_CALIBRATION = [f"{axis} {term}" for axis in "xyz" for term in ("gain", "offset")]
_PAGE = re.compile(rb"Recorded Data\s*\n.*\n.*\nPage Time:.+\n(?:.*\n){4}Measurement Frequency:([0-9.,]+)\s*\n")


def read_geneactiv(path: Path) -> Raw:
    """Read the file, if every page that its header promises is whole.

    The check comes first because actfast reserves memory on the header's word, and ends the process if it gets none.
    """
    with path.open("rb") as file:
        header = b"".join(_lines(file, _HEADER_LINES))
        fields = header_fields(header)
        declared = re.findall(rb"Number of Pages.([^\n]*)", header)
        if len(declared) != 1 or not re.fullmatch(rb"\s*[0-9]{1,18}\s*", declared[0]) or not _is_calibrated(fields):
            raise InputError(f"its header is truncated or damaged: it needs a page count and a calibration. {AGAIN}")
        pages = _count_pages(file)
    if pages != int(declared[0]):
        raise InputError(
            f"is truncated or damaged: its header promises {counted(int(declared[0]), 'page')}, "
            f"and it holds {pages:,}. {AGAIN}"
        )
    raw, _ = decoding.decode(_pieces(path), ".bin", utc_offset(fields.get("Time Zone", "")))
    if (readings := raw.xyz.shape[1]) != pages * _PAGE_READINGS:
        raise InputError(f"is damaged: {readings:,} of its {pages * _PAGE_READINGS:,} readings decode. {AGAIN}")
    return raw


def _pieces(path: Path) -> Iterator[bytes]:
    """Each has its own count of pages, and no decimal commas, with which actfast takes 100,0 Hz for 1 Hz."""
    most = max(decoding.PIECE_BYTES // (_PAGE_READINGS * _READING_DIGITS), 1)
    with path.open("rb") as file:
        header = b"".join(_lines(file, _HEADER_LINES))
        while (body := b"".join(_lines(file, most * _PAGE_LINES))).strip():
            count = b"Number of Pages:%d" % body.count(b"Recorded Data")
            yield (re.sub(rb"Number of Pages.[^\r\n]*", count, header) + body).replace(b",", b".")


def _lines(file: BinaryIO, count: int) -> list[bytes]:
    return [file.readline(_LONGEST_LINE) for _ in range(count)]


def _is_calibrated(fields: dict[str, str]) -> bool:
    return all(re.fullmatch(r"-?[0-9]{1,9}", fields.get(name, "")) for name in _CALIBRATION)


def _count_pages(file: BinaryIO) -> int:
    pages, rates = 0, set()
    while (page := b"".join(_lines(file, _PAGE_LINES))).strip():
        pages += 1
        if match := _PAGE.match(page):
            rates.add(match[1])
        whole = match and len(page[match.end() :].strip()) == _PAGE_READINGS * _READING_DIGITS
        if not whole or len(rates) > 1 or not page.isascii():
            raise InputError(f"is truncated or damaged at page {pages:,}. {AGAIN}")
    return pages
