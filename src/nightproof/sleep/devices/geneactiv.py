"""Read a GENEActiv .bin file: 59 lines of header, then pages of ten lines and 300 readings."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from nightproof.errors import InputError, counted
from nightproof.sleep.devices.decoding import decode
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
        pages, has_commas = _count_pages(file)
    if pages != int(declared[0]):
        raise InputError(
            f"is truncated or damaged: its header promises {counted(int(declared[0]), 'page')}, "
            f"and it holds {pages:,}. {AGAIN}"
        )
    with _with_decimal_points(path) if has_commas else nullcontext(path) as readable:
        raw, _ = decode(readable, utc_offset(fields.get("Time Zone", "")))
    if len(raw.times) != pages * _PAGE_READINGS:
        raise InputError(f"is damaged: {len(raw.times):,} of its {pages * _PAGE_READINGS:,} readings decode. {AGAIN}")
    return raw


@contextmanager
def _with_decimal_points(path: Path) -> Iterator[Path]:
    """A temporary copy without the decimal commas of some computers, with which actfast takes 100,0 Hz for 1 Hz."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "recording.bin"
        with path.open("rb") as original, copy.open("wb") as file:
            while block := original.read(1 << 22):
                file.write(block.replace(b",", b"."))
        yield copy


def _lines(file: BinaryIO, count: int) -> list[bytes]:
    return [file.readline(_LONGEST_LINE) for _ in range(count)]


def _is_calibrated(fields: dict[str, str]) -> bool:
    return all(re.fullmatch(r"-?[0-9]{1,9}", fields.get(name, "")) for name in _CALIBRATION)


def _count_pages(file: BinaryIO) -> tuple[int, bool]:
    """The number of pages, and whether they have decimal commas."""
    pages, rates, has_commas = 0, set(), False
    while (page := b"".join(_lines(file, _PAGE_LINES))).strip():
        pages, has_commas = pages + 1, has_commas or b"," in page
        if match := _PAGE.match(page):
            rates.add(match[1])
        whole = match and len(page[match.end() :].strip()) == _PAGE_READINGS * _READING_DIGITS
        if not whole or len(rates) > 1 or not page.isascii():
            raise InputError(f"is truncated or damaged at page {pages:,}. {AGAIN}")
    return pages, has_commas
