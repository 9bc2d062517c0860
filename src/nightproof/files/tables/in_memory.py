"""A table whose columns are at hand already, such as one made from a file of another kind."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nightproof.files.tables.table import Batch, Roles, Table


class InMemoryTable(Table):
    """Cells keep their types. Rows count from 1, unless they are given the `row_numbers` that they had in the file."""

    def __init__(
        self, path: Path, roles: Roles, columns: Mapping[str, pa.Array], row_numbers: NDArray[np.int64] | None = None
    ) -> None:
        self._columns = list(columns.values())
        self._row_numbers = np.arange(1, len(self._columns[0]) + 1) if row_numbers is None else row_numbers
        super().__init__(path, roles, list(columns), header_row=0)

    def _read(self, positions: list[int], part: range | None) -> Iterator[Batch]:
        yield [self._columns[at] for at in positions], self._row_numbers
