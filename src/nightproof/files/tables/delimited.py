"""CSV and TSV tables, with any usual separator and anything above the header."""

import csv
import io
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nightproof.errors import InputError
from nightproof.files.packing import open_bytes
from nightproof.files.tables.headers import HEADER_ROWS, Header, find_header
from nightproof.files.tables.table import Batch, Roles, Table
from nightproof.files.text import encoding_of, not_text, open_text

_BLOCK_BYTES = 1 << 23
_HEAD_CHARACTERS = 1 << 18
_MARKDOWN = re.compile(r"```.*|\s*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?)?\s*")
"""The fence around a table that was copied from Markdown, or the rule under its header."""


class _Layout(NamedTuple):
    separator: str
    header: Header
    lines_above: int


class DelimitedTable(Table):
    """Cells are text. A row may leave out empty cells at its end, or have more of them than the header."""

    def __init__(self, path: Path, roles: Roles, *, skip: int = 0, header: list[str] | None = None) -> None:
        """The header is sought after the first `skip` lines. A table that has none there must be given its `header`."""
        self._encoding = encoding_of(path)
        with open_text(path, self._encoding) as file:
            deque(islice(file, skip), maxlen=0)
            head = file.read(_HEAD_CHARACTERS)
        if "\0" in head[:100]:
            raise not_text(path, "it holds null bytes")
        layouts = [_layout(head, separator, roles) for separator in ",;\t|" if separator == "," or separator in head]
        separator, found, lines_above = max(layouts, key=_fit)
        if header is not None:  # The last line that was skipped stands in its place.
            separator = max(",;\t", key=head.count)
            found, lines_above = Header(-1, header, len(header)), -1
        self._layout = _Layout(separator, found._replace(position=skip + found.position), skip + lines_above)
        super().__init__(path, roles, found.names, header_row=skip + found.position + 1, above=found.above)

    def _read(self, positions: list[int], part: range | None) -> Iterator[Batch]:
        ragged: dict[int, str] = {}
        # Arrow counts the lines that it skips, and the rows after them.
        renumbering = self._layout.header.position - self._layout.lines_above

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            ragged[row.number + renumbering] = row.text
            return "skip"

        first, last_cell = self.header_row, b""
        with ExitStack() as stack:
            for batch in self._open(stack, positions, set_aside):
                numbers = np.arange(first, first + len(batch) + len(ragged))
                numbers = numbers[~np.isin(numbers, list(ragged))][: len(batch)]
                if len(batch):
                    first, last_cell = int(numbers[-1]) + 1, batch.columns[-1][-1].as_buffer().to_pybytes()
                self._check_quotes(batch, numbers)
                earlier = {row: ragged.pop(row) for row in list(ragged) if row < first}
                yield self._mended(batch.select(positions).columns, numbers, positions, earlier)
        self._check_end(first - 1, last_cell, ragged)
        yield self._mended([pa.nulls(0, pa.string())] * len(positions), np.arange(0), positions, ragged)

    def _open(self, stack: ExitStack, positions: list[int], on_ragged_row: object) -> pa.RecordBatchReader:
        file = stack.enter_context(open_bytes(self.path))
        types = {str(at): pa.string() if at in positions else pa.binary() for at in range(len(self.header))}
        reader = pyarrow.csv.open_csv(
            pa.OSFile(os.fsencode(self.path))
            if file.seekable()
            else file,  # Arrow's own file needs no lock of Python's.
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                skip_rows=self._layout.lines_above,
                column_names=list(types),
                encoding=self._encoding.removesuffix("-sig"),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._layout.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=types),
        )
        return stack.enter_context(reader)

    def _mended(
        self, columns: list[pa.Array], numbers: np.ndarray, positions: list[int], ragged: dict[int, str]
    ) -> Batch:
        """Put the rows of another width back among the rest, and drop the header."""
        if ragged:
            mended = [self._fitted(number, text) for number, text in ragged.items()]
            numbers = np.append(numbers, list(ragged))
            columns = [
                pa.concat_arrays([column, pa.array([cells[at] for cells in mended])]).take(numbers.argsort())
                for at, column in zip(positions, columns, strict=True)
            ]
            numbers = np.sort(numbers)
        skip = int(np.searchsorted(numbers, self.header_row + self._layout.header.below, side="right"))
        return [pc.utf8_trim_whitespace(column[skip:]) for column in columns], numbers[skip:]

    def _fitted(self, number: int, text: str) -> list[str]:
        separator, width = self._layout.separator, len(self.header)
        cells = _split(text, separator)
        if any(cells[width:]) or text.count('"') % 2:
            raise InputError(
                f"{self.path}, row {number}: the header has {width} columns, and this row has {len(cells)}. "
                f"Close each quote, and put quotes around a value that holds {separator!r}."
            )
        if self._are_rows(text):
            self._refuse_quote(number)
        return cells + [""] * (width - len(cells))

    def _check_quotes(self, batch: pa.RecordBatch, numbers: np.ndarray) -> None:
        """Refuse a cell that holds whole rows: a stray quote opened it, and another closed it further down."""
        separator, last = self._layout.separator, len(self.header) - 1
        for position, column in enumerate(batch.columns):
            content = column.buffers()[2]
            if content is None or not (np.frombuffer(content, np.uint8) <= ord("\r")).any():
                continue
            for row in np.flatnonzero(pc.match_substring(column, separator)).tolist():
                cell = column[row].as_buffer().to_pybytes().decode(errors="replace")
                if self._are_rows(separator * position + cell + separator * (last - position)):
                    self._refuse_quote(int(numbers[row]))

    def _are_rows(self, text: str) -> bool:
        """Whether some lines each have the header's width. Prose and code can too, but put spaces after commas."""
        separator, lines = self._layout.separator, re.split("\r\n?|\n", text)
        if len(lines) < 2 or any(line.count(separator) != len(self.header) - 1 for line in lines if line):
            return False
        starts_rows = all(line[:1] not in (separator, " ") for line in lines[1:]) and all(lines)
        return len(self.header) > 1 and starts_rows and (separator == "\t" or f"{separator} " not in lines[-1])

    def _refuse_quote(self, row: int) -> NoReturn:
        raise InputError(
            f"{self.path}, row {row}: a cell opens with a quote that closes only in a later row, and would swallow "
            "the rows between. Remove that quote, or save the table again from a spreadsheet."
        )

    def _check_end(self, row: int, last_cell: bytes, following: dict[int, str]) -> None:
        """Refuse a file that stops within a row, or within a quote that has swallowed all the rows after it."""
        if following:
            cells = _split(following[max(following)], self._layout.separator)
            is_short = sum(map(bool, cells)) > 0 and any(self.header[len(cells) :])
            is_note = " " in cells[0] and len(cells) == 1
            if is_short and not is_note and not self._tail().endswith("\n"):
                raise InputError(f"{self.path}, row {max(following)}: the file stops within this row. Is it cut short?")
        elif len(last_cell.splitlines()) > 1 and not self._tail().rstrip().endswith('"'):
            raise InputError(f"{self.path}, row {row}: a quote runs to the end of the file. Close each quote.")

    def _tail(self) -> str:
        with open_text(self.path, self._encoding) as file:
            return "".join(deque(iter(lambda: file.read(1 << 20), ""), maxlen=2))


def _layout(head: str, separator: str, roles: Roles) -> _Layout:
    """The header that the start of a file has, if this is its separator."""
    lines = [
        "\n" if _MARKDOWN.fullmatch(line.strip()) else line for line in islice(io.StringIO(head), 20 * HEADER_ROWS)
    ]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, lines_above = [], [0]
    with suppress(csv.Error):  # A cell too long for this reader is no part of a header.
        for row in islice(reader, HEADER_ROWS):
            rows.append([cell.strip() for cell in row] or [""])
            lines_above.append(reader.line_num)
    header = find_header(rows or [[""]], roles)
    if rows[header.position + 1 : header.position + 2] == [[""]]:  # It may be Markdown's rule.
        header = header._replace(below=1)
    return _Layout(separator, header, lines_above[header.position])


def _fit(layout: _Layout) -> tuple[bool, int, int, int]:
    """Prose may split into usual names at the wrong separator, so of two headers that fit, the first wins."""
    header = layout.header
    return len(header.names) > 1, min(header.usual, 2), -header.position, header.usual


def _split(line: str, separator: str) -> list[str]:
    if _MARKDOWN.fullmatch(line):
        return [""]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))] or [""]
    except csv.Error:
        return [line]
