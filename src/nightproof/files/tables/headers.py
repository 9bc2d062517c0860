"""Which of a table's first rows is its header."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from nightproof.files.names import simplified
from nightproof.files.tables.table import Roles

HEADER_ROWS = 100
_QUALTRICS_CODES = '{"ImportId"'
"""Qualtrics writes three headers: its own numbers, the questions as they were asked, and these codes."""
_UNIT = re.compile(r"\[[^\W\d]{0,10}\]")
"""Such as `[s]`, in a row under the names."""
_NUMBER = re.compile(r"[-+]?[\d.,]+%?")


class Header(NamedTuple):
    """A row's `position` from 0, and how many of its `names` are usual ones for some role.

    It may take in the row that groups its columns, and so many rows `below`. `above` is the text of the rows before it.
    """

    position: int
    names: list[str]
    usual: int
    below: int = 0
    above: str = ""


def find_header(rows: Sequence[list[str]], roles: Roles) -> Header:
    """The first row that has the most usual names. Titles and notes may stand above it.

    >>> rows = [["Results"], ["key", "type"], ["q0", "question"], ["q1", "question"]]
    >>> find_header(rows, {"id": ["id", "question"]}).names
    ['key', 'type']
    """
    if len(rows) > 2 and rows[2] and rows[2][0].startswith(_QUALTRICS_CODES):
        return Header(1, rows[1], len(rows[1]), below=1)
    usual = {simplified(name) for names in roles.values() for name in names}
    best, best_fit = Header(0, rows[0] if rows else [], 0), (False, -1)
    for position, row in enumerate(rows):
        text = "".join(row)[:200]
        if not text or (position and sum(map(str.isalpha, text)) <= sum(map(str.isdigit, text)) / 2):
            continue
        count = sum(
            _may_be_a_name(cell, row) and simplified(cell) in usual and not _recurs(rows, position, column)
            for column, cell in enumerate(row)
        )
        fit = (_width(row) > 1 or (len(row) == 2 and not row[0]), count - any(map(_NUMBER.fullmatch, row)))
        # A small summary may stand above the table itself, with an empty row between them.
        follows_a_summary = (
            (count > 0 or (bool(best.names) and best.names[0].endswith(":")))
            and position > 0
            and not any(rows[position - 1])
            and _width(row) > _width(best.names)
        )
        if fit > best_fit or (fit == best_fit and follows_a_summary):
            best, best_fit = Header(position, row, count), fit
    below = [cell for row in rows[best.position + 1 : best.position + 2] for cell in row if cell]
    if below and all(map(_UNIT.fullmatch, below)) and any(cell.strip("[]") for cell in below):
        best = best._replace(below=1)
    return _with_groups(best, rows)._replace(above="\n".join(map(" ".join, rows[: best.position])))


def _may_be_a_name(cell: str, row: list[str]) -> bool:
    """In a row such as `Subject:, P01`, the first cell is only a label."""
    is_a_label = cell.endswith(":") and not all(other.endswith(":") for other in row if other)
    return len(cell) < 100 and not is_a_label


def _with_groups(header: Header, rows: Sequence[list[str]]) -> Header:
    """Where names come round again under labels in the row above, as in `old.f1` and `new.f1`, take those in."""
    names, at = header.names, header.position
    repeated = [column for column, name in enumerate(names) if name and names.count(name) > 1]
    if not repeated or at == 0:
        return header
    above = [*rows[at - 1], *[""] * len(names)][: len(names)]
    groups = list(accumulate(above, _carried_on))
    grouped = [
        f"{groups[column]}.{name}" if column >= repeated[0] and name else name for column, name in enumerate(names)
    ]
    if not groups[repeated[0]] or len(set(filter(None, grouped))) < _width(grouped):
        return header
    # pandas puts the names of its index in a row of their own.
    below = rows[at + 1] if at + 1 < len(rows) else []
    if any(below) and not any(below[repeated[0] :]):
        return Header(at, [*below[: repeated[0]], *grouped[min(repeated[0], len(below)) :]], header.usual, below=1)
    labels = [name or label for name, label in zip(names[: repeated[0]], above, strict=False)]
    return Header(at, [*labels, *grouped[repeated[0] :]], header.usual)


def _carried_on(earlier: str, label: str) -> str:
    """A merged cell fills only the first of its columns."""
    return label or earlier


def _recurs(rows: Sequence[list[str]], position: int, column: int) -> bool:
    """Whether a word stands again in its column, as a value such as `correct` does and a name does not."""
    row = rows[position]
    others = (other for other in rows if other != row and len(other) > column)
    return any(len(other[column]) < 100 and simplified(other[column]) == simplified(row[column]) for other in others)


def _width(row: list[str]) -> int:
    return sum(map(bool, row))
