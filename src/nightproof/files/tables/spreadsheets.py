"""The sheets of any kind of workbook, which is known by its first bytes and its suffix."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nightproof.files.packing import ZIP, read_bytes, suffix_of
from nightproof.files.tables.sheets import Sheet

OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def is_a_workbook(path: Path) -> bool:
    """Whether a file is one, or by its name should be."""
    return read_bytes(path, len(ZIP)) in (ZIP, OLD_EXCEL) or suffix_of(path) == ".xlsx"


@contextmanager
def open_sheets(path: Path) -> Iterator[list[Sheet]]:
    """Its visible sheets. Each library is imported only for a file that needs it."""
    start = read_bytes(path, 100)
    if start.startswith(OLD_EXCEL) or suffix_of(path) == ".ods" or b"opendocument" in start:
        from nightproof.files.tables.other_workbooks import sheets_of_other_workbook

        yield sheets_of_other_workbook(path)
    else:
        from nightproof.files.tables.workbook import open_workbook

        with open_workbook(path) as sheets:
            yield sheets
