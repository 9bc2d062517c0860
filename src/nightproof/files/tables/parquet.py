"""Parquet tables, read a few row groups at a time."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nightproof.errors import InputError
from nightproof.files.tables.table import BATCH_ROWS, Roles, Table

_PART_ROWS = 1 << 21


class ParquetTable(Table):
    """Cells keep their types. The fields of a struct are columns named `struct.field`."""

    def __init__(self, path: Path, roles: Roles) -> None:
        try:
            self._metadata = pq.read_metadata(path)
            schema = self._metadata.schema.to_arrow_schema()
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"{path}: this is not a whole Parquet file ({error}).") from None
        sizes = [self._metadata.row_group(group).num_rows for group in range(self._metadata.num_row_groups)]
        self._first_rows = np.cumsum([0, *sizes])
        super().__init__(path, roles, [column.name for field in schema for column in field.flatten()])

    def parts(self) -> list[range | None]:
        firsts = np.unique(self._first_rows[:-1] // _PART_ROWS, return_index=True)[1].tolist()
        return list(map(range, firsts, [*firsts[1:], self._metadata.num_row_groups]))

    def _read(self, names: list[str], part: range | None) -> Iterator[tuple[Mapping[str, pa.Array], np.ndarray]]:
        groups = part or range(self._metadata.num_row_groups)
        row = self._first_rows[groups.start] + 1
        try:
            # With a buffer, a huge row group is streamed rather than loaded.
            with pq.ParquetFile(
                self.path,
                metadata=self._metadata,
                buffer_size=1 << 20,
                pre_buffer=False,
                page_checksum_verification=True,
            ) as file:
                for batch in file.iter_batches(BATCH_ROWS, groups, names, use_threads=False):
                    table = pa.Table.from_batches([batch]).flatten()
                    yield {name: _plain(table[name].chunk(0)) for name in names}, np.arange(row, row + len(batch))
                    row += len(batch)
        except OSError as error:
            raise pa.ArrowInvalid(error) from None


def _plain(cells: pa.Array) -> pa.Array:
    cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    return cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells
