"""What every kind of table shares: finding columns by name, and reading them in batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nightproof.errors import InputError, quoted, some
from nightproof.files.hashing import LONGEST_KEPT, abridged
from nightproof.files.names import simplified
from nightproof.files.tables.rows import Rows, is_text
from nightproof.files.text import not_text

Roles = Mapping[str, Sequence[str]]
"""For each role that a column can play, its usual names, the best first."""

Batch = tuple[Sequence[pa.Array], np.ndarray]
"""The cells of some columns, and the numbers that a user would give their rows."""

WHOLE_TEXTS = "whole texts"
"""A role without columns. Where it is among the roles, long texts are not abridged."""

BATCH_ROWS = 1 << 18


class Table(ABC):
    """A user's table. `header` is its column names, and `matches` lists the columns that fit each role, best first.

    `header_row` counts from 1, and `above` is the text before it.
    A file may hold several tables, such as a workbook's sheets: then each has a `title`.
    """

    def __init__(
        self, path: Path, roles: Roles, header: Sequence[str], *, header_row: int = 1, above: str = "", title: str = ""
    ) -> None:
        self.path, self.roles, self.header = path, roles, list(header)
        self.constants: dict[str, str] = {}
        """The one value of each role that has no column."""
        self.header_row, self.above, self.title = header_row, above, title

    @cached_property
    def matches(self) -> dict[str, list[str]]:
        return {role: found for role, names in self.roles.items() if (found := self._matching(names))}

    @property
    def where(self) -> str:
        """The file, and which of its tables this is, for a message."""
        return f"{self.path}, sheet {quoted(self.title)}" if self.title else str(self.path)

    def __contains__(self, role: str) -> bool:
        return role in self.matches or role in self.constants

    def require(self, *roles: str, advice: str = "Add or rename one.") -> None:
        """Refuse a table that lacks a column for any of these roles. The advice may list their `{flags}`."""
        if missing := [role for role in roles if role not in self]:
            wanted = " nor ".join(quoted(self.roles[role][0]) for role in missing)
            flags = " ".join(f"--column {role}=NAME" for role in missing)
            if any(name.count(";") > 1 or name.count("\t") > 1 for name in self.header):
                advice = "Its cells seem to stand in one column. Split them, as with Excel's Text to Columns."
            raise InputError(
                f"{self.where}: there is no column {wanted}; "
                f"its columns are {some([name for name in self.header if name], 12) or 'unnamed'}. "
                f"{advice.format(flags=flags)}"
            )

    def parts(self) -> list[range | None]:
        """Portions that can be read independently, in file order."""
        return [None]

    def batches(self, *roles: str, part: range | None = None) -> Iterator[Rows]:
        """Yield the rows that hold something, with the best column for each of these roles (by default, all)."""
        names = {role: self.matches[role][0] for role in roles or self.matches if role in self.matches}
        for name in names.values():
            if self.header.count(name) > 1:
                raise InputError(f"{self.where}: two columns are named {quoted(name)}. Remove or rename one.")
        batches = self._batches(names, {role: self.header.index(name) for role, name in names.items()}, part)
        return (rows.with_constants(self.constants) for rows in batches) if self.constants else batches

    def read(self, *roles: str) -> Rows:
        """All the rows at once. A table without any is refused."""
        return self._joined(self.batches(*roles))

    def has_rows(self) -> bool:
        """Whether anything stands under the header."""
        positions = {str(position): position for position in self.plain_positions()}
        return any(self._batches({}, positions, None))

    def first_texts(self, name: str) -> list[str]:
        """The first few distinct cells of a column."""
        first = next(self._batches({name: name}, {name: self.header.index(name)}, None), None)
        return [] if first is None else first.distinct(name)[0][:20]

    def read_every_column(self) -> Rows:
        """All the rows, with each column as a role of its own name.

        Long texts are abridged to spare memory, unless the roles ask for `WHOLE_TEXTS`.
        A column without a name is called `column 1`, by its place, and the second of one name `score (2)`.
        """
        positions: dict[str, int] = {}
        for position in self.plain_positions():
            name = self.header[position] or f"column {position + 1}"
            positions[f"{name} ({position + 1})" if name in positions else name] = position
        batches = self._batches({name: name for name in positions}, positions, None)
        return self._joined(rows if WHOLE_TEXTS in self.roles else rows.with_cells(_abridged) for rows in batches)

    @abstractmethod
    def _read(self, positions: list[int], part: range | None) -> Iterator[Batch]:
        """Yield the columns at these positions of the header, in batches."""

    def plain_positions(self) -> Iterable[int]:
        """The columns that hold one value in each cell."""
        return range(len(self.header))

    def _batches(self, names: Mapping[str, str], positions: Mapping[str, int], part: range | None) -> Iterator[Rows]:
        wanted = sorted(set(positions.values()))
        try:
            for columns, numbers in self._read(wanted, part) if wanted else ():
                found = dict(zip(wanted, columns, strict=True))
                rows = Rows(self.where, names, {role: found[at] for role, at in positions.items()}, numbers)
                if len(rows := rows.without_empty()):
                    yield rows
        except (pa.ArrowException, UnicodeError) as error:
            if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
                raise not_text(self.where, error) from None
            raise InputError(f"{self.where}: the table is damaged or cut short ({error}).") from None

    def _joined(self, batches: Iterable[Rows]) -> Rows:
        if not (every := list(batches)):
            raise InputError(f"{self.where}: the table has no rows.")
        columns = {role: pa.concat_arrays([rows.cells[role] for rows in every]) for role in every[0].cells}
        return Rows(self.where, every[0].names, columns, np.concatenate([rows.row_numbers for rows in every]))

    def _matching(self, names: Sequence[str]) -> list[str]:
        found: dict[str, None] = {}
        for name in names:
            alike = [column for column in self.header if simplified(column) == simplified(name) != ""]
            if len(set(alike)) > 1 and name not in alike and not found:
                raise InputError(f"{self.path}: the columns {some(alike)} could each be {name}. Rename all but one.")
            found |= dict.fromkeys([name] if name in self.header else alike)
        return list(found)


def _abridged(cells: pa.Array) -> pa.Array:
    if not is_text(cells) or (pc.max(pc.binary_length(cells)).as_py() or 0) <= LONGEST_KEPT:
        return cells
    return pa.array([text and abridged(text) for text in cells.to_pylist()], cells.type)
