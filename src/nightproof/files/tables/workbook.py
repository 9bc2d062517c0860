"""Excel workbooks: the one sheet whose header fits."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl

from nightproof.errors import InputError, quoted, some
from nightproof.files.tables.records import KeptTable
from nightproof.files.tables.table import HEADER_ROWS, Roles, roles_named

MAX_UNPACKED_BYTES = 1 << 30
_MAX_RATIO = 200
_EXCEL_ROWS = 1 << 20


class WorkbookTable(KeptTable):
    """Cells hold what Excel last computed. Dates and times are read as such, whatever their display format."""

    def __init__(self, path: Path, roles: Roles) -> None:
        warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styling that it would drop on saving.
        try:
            _check_size(path)
            with path.open("rb") as file, closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                super().__init__(path, roles, _rows(book, path, roles))
        except InputError:
            raise
        except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
            raise InputError(f"{path}: this is not a whole .xlsx workbook ({error}).") from None


def _check_size(path: Path) -> None:
    with ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(MAX_UNPACKED_BYTES, _MAX_RATIO * max(path.stat().st_size, 1 << 16)):
        raise InputError(
            f"{path}: the workbook unpacks to {unpacked:,} bytes; "
            f"the limit is 1 GiB, and {_MAX_RATIO} times its size. Save the sheet as CSV."
        )


def _rows(book: Any, path: Path, roles: Roles) -> Iterator[tuple[int, Iterator[tuple[str, object]]]]:
    found = [(sheet, *_header(sheet, roles)) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sheet, fit, first, header = max(found, key=lambda candidate: candidate[1])
    if fit and len(rivals := [other.title for other, other_fit, *_ in found if other_fit == fit]) > 1:
        raise InputError(f"{path}: the sheets {some(rivals)} each hold such a table. Join them, or keep one.")
    for name in header:
        if header.count(name) > 1 and roles_named([name], roles):
            raise InputError(f"{path}: two columns are named {quoted(name)}. Remove or rename one.")
    yield first, ((name, None) for name in header)
    cells = sheet.iter_rows(min_row=first + 1, max_col=max(len(header), 1), values_only=True)
    for number, row in enumerate(islice(cells, _EXCEL_ROWS), first + 1):
        yield number, zip(header, row, strict=False)


def _header(sheet: Any, roles: Roles) -> tuple[int, int, list[str]]:
    """How many roles the header of a sheet names, its row number, and its names."""
    sheet.reset_dimensions()  # Some writers record too small a size, which would cut the sheet short.
    top = islice(sheet.iter_rows(values_only=True), HEADER_ROWS)
    rows = [["" if cell is None else str(cell).strip() for cell in row] for row in top] or [[]]
    header = max(rows, key=lambda row: roles_named(row, roles))
    return roles_named(header, roles), rows.index(header) + 1, header
