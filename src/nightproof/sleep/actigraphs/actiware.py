"""Actiware's export, in several languages: properties, statistics and markers, and last a table of epochs."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nightproof.errors import InputError
from nightproof.files.tables import Rows, Table
from nightproof.files.tables.reports import open_lines, table_below
from nightproof.files.tables.rows import matching
from nightproof.files.tables.times import TimeReader
from nightproof.sleep.actigraphs.export import Export
from nightproof.sleep.annotations.moments import timestamps
from nightproof.sleep.series import ACTIVE, AT_REST, DEVICE_INTERVAL, DEVICE_SLEEP, IN_SLEEP_PERIOD

_COLUMNS = {
    "date": r"date|datum|fecha|data|dato",
    "time": r"time|heure|zeit|tijd|hora|ora|tid",
    "counts": r"activity|activité|aktivität|activiteit|actividad|attività|atividade|aktivitet",
    "off wrist": r".*(wrist|poignet|handgelenk|pols|muñeca|pulso|handled).*",
    "scoring": r"(sleep|sommeil|schlaf|slapen|sueño|sonno|sono|sömn) ?/ ?\w+",
    "interval": r".*interval.*",
}
_REST = "REST|REPOS|RUHE|RUST|DESCANSO|REPOSO|RIPOSO|REPOUSO|VILA"
_STATUSES = {
    "active": r"A[CK]?T+I\w*",
    "rest": _REST,
    "sleep": rf"S-({_REST})|({_REST})-S",
    "excluded": r"(EXCLU|AUSGESCHL|UITGEZ|ESCLU|UTESL)\w*",
}
_INTERVALS = {"active": ACTIVE, "rest": AT_REST, "sleep": IN_SLEEP_PERIOD, "excluded": ACTIVE}
_NOT_A_NUMBER = r"^(\pL{2,3}|NeuN|\pL[./]\pL\.?|n\. ?def\.)$"
"""Each language has its own, such as NaN or kZ."""


def read_actiware(path: Path, date_format: str | None) -> Export:
    """Actiware scores sleep as 0 and wake as 1. Time off the wrist, or that was excluded, is non-wear."""
    table = _epochs(path)
    table.require("date", "time", advice="Export it again in English.")
    rows = table.read(*_COLUMNS, *table.header).with_cells(_with_blanks)
    columns, is_off = {"counts": pa.array(rows.numbers("counts", whole=True))}, np.zeros(len(rows), bool)
    if "off wrist" in rows:
        is_off = rows.numbers("off wrist") == 1
    if "scoring" in rows:
        is_awake = rows.numbers("scoring")
        rows.refuse_any((is_awake != 0) & (is_awake != 1) & ~np.isnan(is_awake), "scoring", "must be 0 (sleep) or 1.")
        columns[DEVICE_SLEEP] = pa.array(1 - is_awake)
    if "interval" in rows:
        statuses, positions = _statuses(rows)
        columns[DEVICE_INTERVAL] = pa.array(np.array([_INTERVALS[status] for status in statuses], float)[positions])
        is_off = is_off | (np.array(statuses) == "excluded")[positions]
    return Export(
        maker="Actiwatch",
        read="Actiware's export",
        wall=timestamps(rows, TimeReader(table, ("time", "date"), date_format)).wall,
        columns=columns | {"nonwear": pa.array(is_off)},
        row_numbers=rows.row_numbers,
        others={name: rows.cells[name] for name in table.header if name in rows and name not in _COLUMNS},
    )


def _epochs(path: Path) -> Table:
    """The one table that has a column of activity, with a role for each of its columns."""
    header = re.compile(rf'(?i)"?[^\W\d]+"?[,;\t].*[,;\t]"?({_COLUMNS["counts"]})"?([,;\t]|$)')
    with open_lines(path) as file:
        number, line = next(((at, line) for at, line in enumerate(file) if header.match(line[:1000])), (0, ""))
    if not line:
        raise InputError(
            f"{path}: it has no table of epochs with their activity. Export it again with the epoch-by-epoch data, "
            "and in English if it has that."
        )
    names = [name for cell in re.split("[,;\t]", line) if (name := cell.strip().strip('"'))]
    roles = {
        role: [name for name in names if re.fullmatch(f"(?i){pattern}", name)] for role, pattern in _COLUMNS.items()
    }
    known = {role: found or [role] for role, found in roles.items()}
    return table_below(path, {name: [name] for name in names} | known, skip=number)


def _with_blanks(cells: pa.Array) -> pa.Array:
    distinct = cells.unique()
    return pc.if_else(pc.is_in(cells, distinct.filter(matching(distinct, _NOT_A_NUMBER))), None, cells)


def _statuses(rows: Rows) -> tuple[list[str], np.ndarray]:
    texts, positions = rows.distinct("interval")
    found = [
        next((status for status, pattern in _STATUSES.items() if re.fullmatch(f"(?i){pattern}", text)), "")
        for text in texts
    ]
    rows.refuse_any((np.array(found) == "")[positions], "interval", "is no known status. Export it again in English.")
    return found, positions
