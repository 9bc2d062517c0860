"""A batch of rows, and its cells as text or numbers."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NoReturn, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nightproof.errors import MOST_NAMED, InputError, RowsError, also_check, quoted, refuse_all
from nightproof.files.names import cell_fault

T = TypeVar("T")
_MOST_KINDS_OF_FAULT = 6
_BLANKS = ("", "na", "n/a", "nan", "nat", "null", "none", "<na>", "#n/a", "-", "--", ".")
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)$"
_GROUPED = r"^[1-9]\d{0,2}([,. '’\x{a0}\x{202f}]\d{3})+$"


@dataclass(frozen=True, eq=False)
class Rows:
    """The `cells` of each role, the `names` of their columns, and the number of each row as its user would count."""

    path: str
    names: Mapping[str, str]
    cells: Mapping[str, pa.Array]
    row_numbers: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, role: str) -> bool:
        return role in self.cells

    def take(self, positions: NDArray[np.intp]) -> Self:
        """The rows at these positions."""
        cells = {role: column.take(positions) for role, column in self.cells.items()}
        return replace(self, cells=cells, row_numbers=self.row_numbers[positions])

    def with_cells(self, change: Callable[[pa.Array], pa.Array]) -> Self:
        """The same rows, with each column changed."""
        return replace(self, cells={role: change(column) for role, column in self.cells.items()})

    def with_constants(self, constants: Mapping[str, str]) -> Self:
        """The same rows, with a further column for each of these roles."""
        cells = {role: pa.repeat(value, len(self)) for role, value in constants.items()}
        return replace(self, names={**self.names, **{role: role for role in constants}}, cells={**self.cells, **cells})

    def without_empty(self) -> Self:
        """The rows that hold something."""
        if any(not is_text(column) and not column.null_count for column in self.cells.values()):
            return self
        empty = np.ones(len(self), bool)
        for column in self.cells.values():
            empty &= flags(pc.equal(pc.binary_length(column), 0) if is_text(column) else column.is_null(), blank=True)
            if not empty.any():
                return self
        return self.take(np.flatnonzero(~empty))

    def where(self, position: int) -> str:
        """The file and row, for a message."""
        return f"{self.path}, row {self.row_numbers[position]}"

    def refuse(self, position: int, role: str, fault: str) -> NoReturn:
        """Refuse one cell."""
        raise InputError(self._about_cell(position, role, fault))

    def refuse_any(self, faulty: NDArray[np.bool_], role: str, fault: str) -> None:
        """Refuse the faulty cells of a column, if there are any."""
        self.refuse_cells({role: faulty}, fault)

    def refuse_cells(self, faulty: Mapping[str, NDArray[np.bool_]], fault: str) -> None:
        """Refuse the first faulty cell of some columns, and name the others, so that all can be corrected at once."""
        if not any(column.any() for column in faulty.values()):
            return
        roles, table = list(faulty), np.column_stack(list(faulty.values()))
        (first, column), *others = np.argwhere(table)[: MOST_NAMED + 2].tolist()
        named = [
            f"row {self.row_numbers[at]} ({self.names[roles[place]]} {quoted(self.shown(at, roles[place]))})"
            for at, place in others
        ]
        fault += also_check(named, int(table[:, column].sum()), len(self))
        raise RowsError(self._about_cell(first, roles[column], fault), self.row_numbers[table.any(axis=1)].tolist())

    def read_with_every_fault(self, read: Callable[[Self], T]) -> T:
        """Read the rows. After a fault in a few of them, read on without those, so that one try shows all faults."""
        try:
            return read(self)
        except RowsError as error:
            refuse_all([error, *self._further_faults(read, error)])
            raise

    def _further_faults(self, read: Callable[[Self], object], error: RowsError) -> Iterator[RowsError]:
        rows = self
        for _ in range(_MOST_KINDS_OF_FAULT):
            rows = rows.take(np.flatnonzero(~np.isin(rows.row_numbers, error.row_numbers)))
            if 2 * len(rows) <= len(self):
                return
            try:
                read(rows)
            except RowsError as further:
                yield (error := further)
                continue
            except InputError:  # It may come only of the rows that are gone.
                pass
            return

    def shown(self, position: int, role: str) -> str:
        """One cell as it was typed."""
        cell = self.cells[role][position : position + 1]
        return (self._as_text(role, cell)[0].as_py() or "") if cell.null_count == 0 else ""

    def text(self, role: str) -> pa.Array:
        """The cells as trimmed text. Blanks, and the usual spellings of a missing value, are null."""
        text = pc.utf8_trim_whitespace(self._as_text(role, self.cells[role]))
        return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(_BLANKS)), None, text)

    def holds(self, role: str, text: str) -> NDArray[np.bool_]:
        """Whether each cell is this very text."""
        return flags(pc.equal(self.cells[role], text)) if is_text(self.cells[role]) else np.zeros(len(self), bool)

    def distinct(self, role: str) -> tuple[list[str], NDArray[np.int32]]:
        """The distinct texts of a column in order of appearance, and each row's position among them.

        Texts stay as they were typed, so `007` is not `7` and `NA` is a name. A blank is the empty text.
        """
        cells = self._as_text(role, self.cells[role])
        runs = pc.run_end_encode(cells[:1] if cells[1:].equals(cells[:-1]) else cells)
        encoded = pc.dictionary_encode(pc.utf8_trim_whitespace(runs.values).fill_null(""))
        texts: dict[str, int] = {}
        merged = [
            texts.setdefault(unicodedata.normalize("NFC", text), len(texts)) for text in encoded.dictionary.tolist()
        ]
        codes = np.array(merged, np.int32)[encoded.indices.to_numpy()]
        return list(texts), np.repeat(
            codes, np.diff(runs.run_ends.to_numpy()[:-1], prepend=0, append=len(cells))[: len(codes)]
        )

    def strings(self, role: str) -> list[str]:
        """Each row's text, as `distinct` reads it."""
        texts, codes = self.distinct(role)
        return [texts[code] for code in codes.tolist()]

    def numbers(self, role: str, *, whole: bool = False, junk: str | None = None) -> NDArray[np.float64]:
        """The cells as numbers, with NaN for a blank. True and false are 1 and 0, and 85% is 0.85.

        A comma is a decimal mark. In a column meant for `whole` numbers, it may instead set off thousands.
        Any other text is refused, unless it is to be read as the number `junk`.
        """
        try:
            column = self.cells[role].cast(pa.float64(), safe=False)
            if whole and is_text(self.cells[role]) and (np.modf(floats(column))[0] > 0).any():
                raise pa.ArrowInvalid
        except pa.ArrowException:
            return self._spelled_numbers(role, whole, junk)
        return floats(column)

    def _about_cell(self, position: int, role: str, fault: str) -> str:
        return f"{self.where(position)}: {cell_fault(self.names[role], self.shown(position, role), fault)}"

    def _spelled_numbers(self, role: str, whole: bool, junk: str | None) -> NDArray[np.float64]:
        text = self.text(role)
        marked = text.filter(pc.match_substring_regex(text, r"\d[^\d]" if whole else ","))
        if len(marked) and matching(marked, _GROUPED).all():
            if not whole or matching(marked, r"^\d+[.,]000$").all():
                self.refuse_any(
                    matching(text, ","), role, "may have a decimal comma or thousands. Write 1234 or 1.234."
                )
            text = pc.if_else(matching(text, _GROUPED), pc.replace_substring_regex(text, r"\D", ""), text)
        text = pc.ascii_lower(text)
        for spelled, plain in ((",", "."), ("−", "-"), ("true", "1"), ("false", "0")):
            text = pc.replace_substring(text, spelled, plain)
        if (percent := flags(pc.ends_with(text, "%"))).any():
            text = pc.if_else(percent, pc.replace_substring_regex(text, r"\s*%$", "e-2"), text)
        unreadable = flags(text.is_valid()) & ~matching(text, _NUMBER)
        if junk is None:
            self.refuse_any(unreadable, role, "is not a number.")
        return floats(pc.if_else(unreadable, pa.scalar(junk, text.type), text).cast(pa.float64()))

    def _as_text(self, role: str, cells: pa.Array) -> pa.Array:
        if pa.types.is_timestamp(cells.type) and cells.type.tz:  # Arrow would need the system's database of zones.
            return pc.binary_join_element_wise(cells.cast(pa.timestamp(cells.type.unit)).cast(pa.string()), "Z", "")
        try:
            return cells if is_text(cells) else cells.cast(pa.string())
        except pa.ArrowException:
            raise InputError(
                f"{self.path}: column {quoted(self.names[role])} holds {cells.type}, not values."
            ) from None


def is_text(cells: pa.Array) -> bool:
    """Whether a column holds text rather than typed values."""
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def flags(cells: pa.Array, *, blank: bool = False) -> NDArray[np.bool_]:
    """A boolean column as an array."""
    return np.asarray(cells.fill_null(blank) if cells.null_count else cells)


def floats(cells: pa.Array) -> NDArray[np.float64]:
    """A float column as an array, with NaN for null."""
    return np.asarray(cells)


def matching(text: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Whether each text matches a regular expression."""
    return flags(pc.match_substring_regex(text, pattern))
