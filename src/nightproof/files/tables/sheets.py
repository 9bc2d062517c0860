"""The table in one sheet of any spreadsheet."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from nightproof.files.tables.headers import HEADER_ROWS, find_header
from nightproof.files.tables.kept import KeptTable
from nightproof.files.tables.table import Roles, Table

_EXCEL_ROWS = 1 << 20
Row = tuple[object, ...]


def sheet_table(path: Path, roles: Roles, rows: Iterator[Row], title: str) -> Table:
    """The table in a sheet's rows."""
    top = list(islice(rows, HEADER_ROWS))
    header = find_header([["" if cell is None else str(cell).strip() for cell in row] for row in top], roles)
    body = islice(chain(top, rows), header.position + header.below + 1, _EXCEL_ROWS)
    cells = (
        (number, {at: cell for at, cell in enumerate(row[: len(header.names)]) if cell is not None})
        for number, row in enumerate(body, header.position + header.below + 2)
    )
    return KeptTable(path, roles, header.names, cells, header_row=header.position + 1, above=header.above, title=title)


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
