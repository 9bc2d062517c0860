"""The table in one sheet of any spreadsheet."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from nightproof.files.tables.headers import HEADER_ROWS, Header, find_header
from nightproof.files.tables.kept import KeptTable
from nightproof.files.tables.table import Roles, Table

_EXCEL_ROWS = 1 << 20
Row = tuple[object, ...]


class Sheet(NamedTuple):
    """The rows of a sheet, from its first on. Only one of several has a `title`."""

    title: str
    rows: Iterator[Row]


def sheet_table(path: Path, roles: Roles, sheet: Sheet, *, skip: int = 0, names: list[str] | None = None) -> Table:
    """The table after a sheet's first `skip` rows. One that has no header there must be given its `names`."""
    rows = islice(sheet.rows, skip, _EXCEL_ROWS)
    top = list(islice(rows, HEADER_ROWS))
    header = find_header(list(map(texts_of, top)), roles) if names is None else Header(-1, names, len(names))
    first = header.position + header.below + 1
    cells = (
        (number, {at: cell for at, cell in enumerate(row[: len(header.names)]) if cell is not None})
        for number, row in enumerate(chain(top[first:], rows), skip + first + 1)
    )
    header_row = skip + header.position + 1
    return KeptTable(path, roles, header.names, cells, header_row=header_row, above=header.above, title=sheet.title)


def texts_of(row: Row) -> list[str]:
    """Each cell as trimmed text."""
    return ["" if cell is None else str(cell).strip() for cell in row]


def filled_down(rows: Iterator[Row], merged: list[tuple[int, int, int, int]]) -> Iterator[Row]:
    """Give every row of a cell that is merged downwards the value that its first row holds.

    Each of the `merged` is its first column and row, then its last column and row, counted from 1.
    """
    ends_by_start: dict[int, dict[int, int]] = {}
    for column, first, _, last in merged:
        ends_by_start.setdefault(first, {})[column - 1] = last
    carried: dict[int, tuple[object, int]] = {}
    for number, row in enumerate(rows, 1):
        carried = {at: (cell, last) for at, (cell, last) in carried.items() if number <= last}
        if carried and any(cell is not None for cell in row):
            cells = dict(enumerate(row)) | {at: cell for at, (cell, _) in carried.items()}
            row = tuple(map(cells.get, range(max(cells) + 1)))
        carried |= {at: (row[at], last) for at, last in ends_by_start.get(number, {}).items() if at < len(row)}
        yield row
