"""A program's report: lines of text with a table below them, as it was written or as a spreadsheet saved it again."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from nightproof.errors import InputError, some
from nightproof.files.packing import read_bytes
from nightproof.files.tables.delimited import DelimitedTable
from nightproof.files.tables.sheets import Row, Sheet, sheet_table, texts_of
from nightproof.files.tables.spreadsheets import is_a_workbook, open_sheets
from nightproof.files.tables.table import Roles, Table
from nightproof.files.text import open_text

_START_BYTES, _START_ROWS = 800, 30


def starts_of(path: Path) -> list[bytes]:
    """How a file begins, or each sheet of a workbook."""
    if not is_a_workbook(path):
        return [read_bytes(path, _START_BYTES)]
    with open_sheets(path) as sheets:
        return ["".join(map(_line, islice(sheet.rows, _START_ROWS))).encode()[:_START_BYTES] for sheet in sheets]


@contextmanager
def open_lines(path: Path) -> Iterator[Iterable[str]]:
    """The lines of a file, or the rows of a workbook with commas between their cells."""
    if is_a_workbook(path):
        with open_sheets(path) as sheets:
            yield map(_line, _only_one(sheets, path).rows)
    else:
        with open_text(path) as file:
            yield file


def table_below(path: Path, roles: Roles, *, skip: int, header: list[str] | None = None) -> Table:
    """The table after the first `skip` lines. One that has no header there must be given its `header`."""
    if not is_a_workbook(path):
        return DelimitedTable(path, roles, skip=skip, header=header)
    with open_sheets(path) as sheets:
        return sheet_table(path, roles, _only_one(sheets, path), skip=skip, names=header)


def _only_one(sheets: list[Sheet], path: Path) -> Sheet:
    """The sheet that is not empty."""
    tops = [(sheet, list(islice(sheet.rows, _START_ROWS))) for sheet in sheets]
    filled = {sheet.title: chain(top, sheet.rows) for sheet, top in tops if any(any(texts_of(row)) for row in top)}
    if len(filled) != 1:
        raise InputError(f"{path}: it has an export on one of several sheets, {some(filled)}. Keep only that sheet.")
    return Sheet("", *filled.values())


def _line(row: Row) -> str:
    return ",".join(texts_of(row)) + "\n"
