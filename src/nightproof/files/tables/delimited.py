"""CSV and TSV tables, with any usual separator and anything above the header."""

import csv
import os
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nightproof.errors import InputError
from nightproof.files.tables.table import HEADER_ROWS, Roles, Table, roles_named
from nightproof.files.text import encoding_of

_BLOCK_BYTES = 1 << 23


class DelimitedTable(Table):
    """Cells are text. A row may leave out empty cells at its end, or have more of them than the header."""

    def __init__(self, path: Path, roles: Roles) -> None:
        self._encoding = encoding_of(path)
        with path.open(encoding=self._encoding, errors="replace") as file:
            lines = list(islice(iter(lambda: file.readline(_BLOCK_BYTES)[: 1 << 16], ""), HEADER_ROWS))
        candidates = [
            (number, separator, _split(line, separator))
            for number, line in enumerate(lines or [""], 1)
            for separator in ",;\t|"
            if separator == "," or separator in line
            if number == 1 or sum(map(str.isalpha, line[:200])) > sum(map(str.isdigit, line[:200])) / 2
        ]
        self._header_row, self._separator, header = max(
            candidates, key=lambda found: (roles_named(found[2], roles), len(found[2]) > 1)
        )
        super().__init__(path, roles, header)

    def _read(self, names: list[str], part: range | None) -> Iterator[tuple[Mapping[str, pa.Array], np.ndarray]]:
        keys = {name: str(self.header.index(name)) for name in names}
        last, last_cell = str(len(self.header) - 1), b""
        types = {last: pa.binary()} | dict.fromkeys(keys.values(), pa.string())
        ragged: dict[int, str] = {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            ragged[row.number] = row.text
            return "skip"

        reader = pyarrow.csv.open_csv(
            pa.OSFile(str(self.path)),
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                skip_rows=self._header_row - 1,
                column_names=[str(position) for position in range(len(self.header))],
                encoding=self._encoding.removesuffix("-sig"),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types)),
        )
        first = self._header_row
        with reader:
            for batch in reader:
                numbers = np.arange(first, first + len(batch) + len(ragged))
                numbers = numbers[~np.isin(numbers, list(ragged))][: len(batch)]
                if len(batch):
                    first, last_cell = int(numbers[-1]) + 1, batch[last][-1].as_buffer().to_pybytes()
                yield self._mended(
                    batch.select(list(keys.values())),
                    numbers,
                    keys,
                    {row: ragged.pop(row) for row in list(ragged) if row < first},
                )
        empty = pa.record_batch({key: pa.nulls(0, pa.string()) for key in keys.values()})
        self._check_end(first - 1, last_cell, ragged)
        yield self._mended(empty, np.arange(0), keys, ragged)

    def _mended(
        self, batch: pa.RecordBatch, numbers: np.ndarray, keys: dict[str, str], ragged: dict[int, str]
    ) -> tuple[Mapping[str, pa.Array], np.ndarray]:
        """Put the rows of another width back among the rest, and drop the header."""
        if ragged:
            mended = [self._fitted(number, text) for number, text in ragged.items()]
            extra = pa.record_batch({key: [cells[int(key)] for cells in mended] for key in keys.values()})
            numbers = np.append(numbers, list(ragged))
            batch, numbers = pa.concat_batches([batch, extra]).take(numbers.argsort()), np.sort(numbers)
        skip = int(len(numbers) > 0 and numbers[0] == self._header_row)
        return {name: pc.utf8_trim_whitespace(batch[key][skip:]) for name, key in keys.items()}, numbers[skip:]

    def _fitted(self, number: int, text: str) -> list[str]:
        cells, width = _split(text, self._separator), len(self.header)
        if any(cells[width:]) or text.count('"') % 2:
            raise InputError(
                f"{self.path}, row {number}: the header has {width} columns, and this row has {len(cells)}. "
                f"Close each quote, and put quotes around a value that holds {self._separator!r}."
            )
        return cells + [""] * (width - len(cells))

    def _check_end(self, row: int, last_cell: bytes, following: dict[int, str]) -> None:
        """Refuse a file that stops within a row, or within a quote that has swallowed all the rows after it."""
        with self.path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 256, 0))
            tail = file.read().replace(b"\0", b"")
        if following:
            cells = _split(following[max(following)], self._separator)
            if any(cells) and len(cells) < len(self.header) and not tail.endswith((b"\n", b"\r")):
                raise InputError(f"{self.path}, row {max(following)}: the file stops within this row. Is it cut short?")
        elif len(last_cell.splitlines()) > 1 and not tail.rstrip().endswith(b'"'):
            raise InputError(f"{self.path}, row {row}: a quote runs to the end of the file. Close each quote.")


def _split(line: str, separator: str) -> list[str]:
    if line.startswith("```"):  # The fence around a table that was copied from Markdown.
        return [""]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))] or [""]
    except csv.Error:
        return [line]
