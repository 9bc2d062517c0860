"""Parquet tables, read a few row groups at a time."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nightproof.errors import InputError
from nightproof.files.tables.table import BATCH_ROWS, Batch, Roles, Table

_PART_ROWS = 1 << 21


class ParquetTable(Table):
    """Cells keep their types. The fields of a struct are columns named `struct.field`."""

    def __init__(self, path: Path, roles: Roles) -> None:
        try:
            with pa.OSFile(os.fsencode(path)) as file:
                self._metadata = pq.read_metadata(file)
            schema = self._metadata.schema.to_arrow_schema()
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"{path}: this is not a whole Parquet file ({error}).") from None
        sizes = [self._metadata.row_group(group).num_rows for group in range(self._metadata.num_row_groups)]
        self._first_rows = np.cumsum([0, *sizes])
        self._columns = [column for field in schema for column in field.flatten()]
        self._in_utc = {column.path for column in self._metadata.schema if column.physical_type == "INT96"}
        super().__init__(path, roles, [column.name for column in self._columns])

    def parts(self) -> list[range | None]:
        firsts = np.unique(self._first_rows[:-1] // _PART_ROWS, return_index=True)[1].tolist()
        return list(map(range, firsts, [*firsts[1:], self._metadata.num_row_groups]))

    def plain_positions(self) -> Iterable[int]:
        kinds = (column.type for column in self._columns)
        return [at for at, kind in enumerate(kinds) if not pa.types.is_nested(kind) and "binary" not in str(kind)]

    def _read(self, positions: list[int], part: range | None) -> Iterator[Batch]:
        names = [self.header[position] for position in positions]
        groups = part or range(self._metadata.num_row_groups)
        row = self._first_rows[groups.start] + 1
        try:
            # With a buffer, a huge row group is streamed rather than loaded.
            with (
                pa.OSFile(os.fsencode(self.path)) as source,
                pq.ParquetFile(
                    source,
                    metadata=self._metadata,
                    buffer_size=1 << 20,
                    pre_buffer=False,
                    page_checksum_verification=True,
                ) as file,
            ):
                for batch in file.iter_batches(BATCH_ROWS, groups, names, use_threads=False):
                    table = pa.Table.from_batches([batch]).flatten()
                    yield [self._plain(name, table[name].chunk(0)) for name in names], np.arange(row, row + len(batch))
                    row += len(batch)
        except OSError as error:
            raise pa.ArrowInvalid(error) from None

    def _plain(self, name: str, cells: pa.Array) -> pa.Array:
        cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        if name in self._in_utc and cells.type.tz is None:  # Spark and Hive write instants so, without saying it.
            return cells.view(pa.timestamp(cells.type.unit, "UTC"))
        return cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells
