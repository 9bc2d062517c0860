"""Tables whose rows come as Python values, in one pass."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime, time, timedelta
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nightproof.files.hashing import abridged
from nightproof.files.names import UNSTORED
from nightproof.files.tables.rows import Rows, flags
from nightproof.files.tables.table import WHOLE_TEXTS, Batch, Roles, Table

_BATCH_ROWS = 1 << 15
_SPREADSHEET_DAY_ONE = datetime(1900, 1, 1)  # noqa: DTZ001 (A spreadsheet has no zones.)


class KeptTable(Table):
    """Keeps its cells as text, with long ones abridged. Each row is a number, and its cells by their position.

    The `header` may grow while the rows are read, as it does where records bring new members.
    """

    def __init__(
        self,
        path: Path,
        roles: Roles,
        header: list[str],
        rows: Iterable[tuple[int, Mapping[int, object]]],
        *,
        header_row: int = 1,
        above: str = "",
        title: str = "",
    ) -> None:
        kept = _whole if WHOLE_TEXTS in roles else abridged
        texts = ((number, {at: _text(cell, kept) for at, cell in cells.items()}) for number, cells in rows)
        self._kept: list[tuple[dict[int, pa.Array], np.ndarray]] = []
        while batch := list(islice(texts, _BATCH_ROWS)):
            filled = set[int]().union(*(cells for _, cells in batch))
            columns = {at: pa.array([cells.get(at, "") for _, cells in batch], pa.string()) for at in filled}
            self._kept.append((columns, np.array([number for number, _ in batch])))
        super().__init__(path, roles, header, header_row=header_row, above=above, title=title)

    def batches(self, *roles: str, part: range | None = None) -> Iterator[Rows]:
        for rows in super().batches(*roles, part=part):
            for role, cells in rows.cells.items():
                rows.refuse_any(flags(pc.starts_with(cells, UNSTORED)), role, "has no value.")
            yield rows

    def _read(self, positions: list[int], part: range | None) -> Iterator[Batch]:
        for columns, numbers in self._kept:
            blank = pa.nulls(len(numbers), pa.string())
            yield [columns.get(at, blank) for at in positions], numbers


def _whole(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _text(cell: object, kept: Callable[[str], str]) -> str:
    if isinstance(cell, str):
        return kept(cell.strip())
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, int | float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime) and cell < _SPREADSHEET_DAY_ONE + timedelta(days=1):  # A time such as 24:00.
        cell = timedelta(days=1) + (cell - _SPREADSHEET_DAY_ONE)
    if isinstance(cell, timedelta) and timedelta() <= cell < timedelta(days=2):  # As the format [h]:mm gives.
        seconds = round(cell.total_seconds())
        minutes, seconds = divmod(seconds if seconds == 86_400 else seconds % 86_400, 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, date | time):
        return cell.isoformat()
    try:
        return "" if cell is None else kept(json.dumps(cell, default=str))
    except RecursionError:
        return "(nested too deeply)"
