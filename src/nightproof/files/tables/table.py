"""What every kind of table shares: finding columns by name, and reading them in batches."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from nightproof.errors import InputError, quoted, some
from nightproof.files.tables.rows import Rows

Roles = Mapping[str, Sequence[str]]
"""For each role that a column can play, its usual names, the best first."""

HEADER_ROWS = 100
BATCH_ROWS = 1 << 18


@lru_cache(maxsize=4096)
def simplified(name: str) -> str:
    """A name without its letter case, spaces, punctuation and bracketed unit.

    >>> simplified(" Angle-Z (deg)")
    'anglez'
    """
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=.)[(\[][^(\[]*[)\]]\s*$", "", plain))


def roles_named(cells: Sequence[str], roles: Roles) -> int:
    """How many roles a row names. The header is the first row that names the most."""
    found = set(map(simplified, cells)) - {""}
    return sum(not found.isdisjoint(map(simplified, names)) for names in roles.values())


class Table(ABC):
    """A user's table. `header` is its column names, and `matches` lists the columns that fit each role, best first."""

    def __init__(self, path: Path, roles: Roles, header: Sequence[str]) -> None:
        self.path, self.roles, self.header = path, roles, list(header)
        self.matches = {role: found for role, names in roles.items() if (found := self._matching(names))}

    def __contains__(self, role: str) -> bool:
        return role in self.matches

    def require(self, *roles: str) -> None:
        """Refuse a table that lacks a column for any of these roles."""
        for role in roles:
            if role not in self:
                names = [name for name in self.header if name]
                raise InputError(
                    f"{self.path}: there is no column {quoted(self.roles[role][0])}; "
                    f"its columns are {some(names, 12) or 'unnamed'}. Add or rename one."
                )

    def parts(self) -> list[range | None]:
        """Portions that can be read independently, in file order."""
        return [None]

    def batches(self, *roles: str, part: range | None = None) -> Iterator[Rows]:
        """Yield the rows that hold something, with the best column for each of these roles (by default, all)."""
        names = {role: self.matches[role][0] for role in roles or self.matches if role in self}
        for name in names.values():
            if self.header.count(name) > 1:
                raise InputError(f"{self.path}: two columns are named {quoted(name)}. Remove or rename one.")
        try:
            for columns, numbers in self._read(list(dict.fromkeys(names.values())), part):
                rows = Rows(self.path, names, {role: columns[name] for role, name in names.items()}, numbers)
                if len(rows := rows.without_empty()):
                    yield rows
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(f"{self.path}: the table is damaged or cut short ({error}).") from None

    def read(self, *roles: str) -> Rows:
        """All the rows at once. A table without any is refused."""
        batches = list(self.batches(*roles))
        if not batches:
            raise InputError(f"{self.path}: the table has no rows.")
        columns = {role: pa.concat_arrays([rows.cells[role] for rows in batches]) for role in batches[0].cells}
        return Rows(self.path, batches[0].names, columns, np.concatenate([rows.row_numbers for rows in batches]))

    @abstractmethod
    def _read(self, names: list[str], part: range | None) -> Iterator[tuple[Mapping[str, pa.Array], np.ndarray]]:
        """Yield these columns in batches, each with the numbers that a user would give its rows."""

    def _matching(self, names: Sequence[str]) -> list[str]:
        found: dict[str, None] = {}
        for name in names:
            alike = [column for column in self.header if simplified(column) == simplified(name) != ""]
            if len(set(alike)) > 1 and name not in alike and not found:
                raise InputError(f"{self.path}: the columns {some(alike)} could each be {name}. Rename all but one.")
            found |= dict.fromkeys([name] if name in self.header else alike)
        return list(found)
