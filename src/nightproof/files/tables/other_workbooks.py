"""LibreOffice's .ods and Excel's old .xls."""

import re
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from nightproof.errors import InputError
from nightproof.files.packing import ZIP, open_archive, read_bytes
from nightproof.files.tables.sheets import Row, Sheet, filled_down

_MOST_CELLS = 20_000_000
_LONG_TIME = re.compile(r"PT(\d\d)H(\d\d)M(\d\d)S")
"""A time of 24:00 or later, which is passed on as OpenDocument spells it."""


def sheets_of_other_workbook(path: Path) -> list[Sheet]:
    """The visible sheets that hold something."""
    if is_zip := read_bytes(path, len(ZIP)) == ZIP:
        with open_archive(path) as archive:
            archive.check(*archive.names)
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(title, load_merged_cells=not is_zip) for title in titles]
    except BaseException as error:
        # A Rust panic is not an Exception, and its class cannot be imported.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"{path}: this is not a whole workbook without a password ({error}).") from None
    if not (filled := [sheet for sheet in sheets if sheet.end is not None]):
        raise InputError(f"{path}: the workbook is empty.")
    return [Sheet(sheet.name if len(sheets) > 1 else "", _rows(path, sheet, has_merges=not is_zip)) for sheet in filled]


def _rows(path: Path, sheet: CalamineSheet, *, has_merges: bool) -> Iterator[Row]:
    if (sheet.total_height + 1) * (sheet.total_width + 1) > _MOST_CELLS:
        raise InputError(f"{path}: a sheet spans too many cells; the limit is {_MOST_CELLS:,}. Save it as CSV.")
    ranges = sheet.merged_cell_ranges if has_merges else None  # Calamine knows none in OpenDocument.
    merged = [(left + 1, top + 1, right + 1, bottom + 1) for (top, left), (bottom, right) in ranges or ()]
    rows = (tuple(map(_value, row)) for row in sheet.to_python(skip_empty_area=False))
    return filled_down(rows, merged)


def _value(cell: object) -> object:
    if isinstance(cell, str) and (match := _LONG_TIME.fullmatch(cell)):
        return timedelta(hours=int(match[1]), minutes=int(match[2]), seconds=int(match[3]))
    return None if cell == "" else cell
