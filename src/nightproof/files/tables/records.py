"""Tables held as Python rows: JSON Lines and JSON records here, and workbooks by the same means."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from nightproof.errors import InputError
from nightproof.files.hashing import abridged
from nightproof.files.strict_json import read_json_items, read_json_lines
from nightproof.files.tables.table import BATCH_ROWS, Roles, Table, simplified
from nightproof.files.text import encoding_of


class KeptTable(Table):
    """A table read in one pass, which keeps as text only the cells of columns that fit a role."""

    def __init__(self, path: Path, roles: Roles, rows: Iterable[tuple[int, Iterable[tuple[str, object]]]]) -> None:
        wanted = {simplified(name) for names in roles.values() for name in names}
        kept: dict[str, bool] = {}

        def keep(name: str) -> bool:
            if name not in kept and len(kept) < 10_000:
                kept[name] = simplified(name) in wanted
            return kept.get(name, False)

        narrowed = ((number, {name: _text(cell) for name, cell in row if keep(name)}) for number, row in rows)
        self._batches = []
        while batch := list(islice(narrowed, BATCH_ROWS // 8)):
            columns = {name: pa.array([row.get(name, "") for _, row in batch]) for name in kept if kept[name]}
            self._batches.append((columns, np.array([number for number, _ in batch])))
        super().__init__(path, roles, list(kept))

    def _read(self, names: list[str], part: range | None) -> Iterator[tuple[Mapping[str, pa.Array], np.ndarray]]:
        for columns, numbers in self._batches:
            yield {name: columns.get(name, pa.nulls(len(numbers), pa.string())) for name in names}, numbers


class RecordsTable(KeptTable):
    """A JSON list of objects, or an object per line. The members of an inner object are named `outer.inner`."""

    def __init__(self, path: Path, roles: Roles) -> None:
        with path.open(encoding=encoding_of(path), errors="replace") as file:
            listed = file.read(4096).lstrip().startswith("[")
        records = enumerate(read_json_items(path), 1) if listed else read_json_lines(path)
        super().__init__(path, roles, ((number, _cells(record, path, number)) for number, record in records))


def _cells(record: object, path: Path, number: int) -> Iterator[tuple[str, object]]:
    if not isinstance(record, dict):
        raise InputError(f"{path}, row {number}: a row must be a JSON object, with a member for each column.")
    for name, cell in record.items():
        yield name, cell
        if isinstance(cell, dict):
            yield from ((f"{name}.{inner}", value) for inner, value in cell.items())


def _text(cell: object) -> str:
    if isinstance(cell, str):
        text = cell.strip()
    elif isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
    elif isinstance(cell, date | time):
        text = cell.isoformat()
    else:
        text = "" if cell is None else _spelled(cell)
    return abridged(text)


def _spelled(cell: object) -> str:
    try:
        return json.dumps(cell, default=str)
    except RecursionError:
        return "(nested too deeply)"
