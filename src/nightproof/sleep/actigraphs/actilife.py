"""ActiLife's CSV exports of epochs: ten lines of header or none, and then rows with or without names and times."""

import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nightproof.errors import InputError
from nightproof.files.names import simplified
from nightproof.files.packing import suffix_of
from nightproof.files.spellings import date_order, readings
from nightproof.files.tables import Rows, Table
from nightproof.files.tables.reports import open_lines, table_below
from nightproof.files.tables.times import TimeReader
from nightproof.sleep.actigraphs.export import Export, start_of
from nightproof.sleep.annotations.moments import timestamps
from nightproof.sleep.series import DEVICE_SLEEP
from nightproof.sleep.stage_codes import stage_codes
from nightproof.sleep.stages import UNSCORED

_HEADER_LINES = 10
_ROLES = {
    "time": ("timestamp", "time", "epoch"),
    "date": ("date",),
    "axis1": ("axis1", "activity"),
    **{name: (name,) for name in ("axis2", "axis3", "steps", "lux", "hr")},
    "vm": ("vm", "vector_magnitude"),
    "scoring": ("sleep_or_awake",),
}
_MODE_BITS = {"axis2": 4, "axis3": 8, "steps": 1, "hr": 2, "lux": 16}
"""The columns that follow axis 1 where none is named, in order, each with its bit in the header's mode."""
_SUMMED = ("axis1", "axis2", "axis3", "steps")


def read_actilife(path: Path, date_format: str | None) -> Export:
    """Times are local, even where they end in Z."""
    with open_lines(path) as file:
        lines = [line.strip() for line in islice(file, _HEADER_LINES + 1)]
    header = "\n".join(lines[:_HEADER_LINES]) if "created by" in lines[0].lower() else ""
    if re.search(r" at \d+ Hz", header):
        raise InputError(f"{path}: this is raw acceleration as text. Give the .gt3x file, or export epochs of counts.")
    if suffix_of(path) == ".dat":
        raise InputError(f"{path}: an old .dat file has several epochs on a line. Convert it to .agd in ActiLife.")
    table = _table(path, header, lines[-1])
    table.require("axis1", advice="Export it with axis 1, on which ActiLife scores sleep.")
    rows = table.read()
    if "time" in rows and not rows.holds("time", "1").any():
        wall = timestamps(rows, TimeReader(table, ("time", "date"), date_format or _order(header, rows))).wall
    else:
        wall = _start(header, path, date_format) + _epoch_seconds(header, path) * np.arange(len(rows))
    values = {role: rows.numbers(role, whole=role in _SUMMED) for role in (*_SUMMED, "lux", "hr", "vm") if role in rows}
    if "scoring" in rows:
        codes = stage_codes(rows, "scoring")
        values[DEVICE_SLEEP] = np.where(codes == UNSCORED, np.nan, codes)
    return by_the_minute(path, wall, values, "ActiLife's export")


def by_the_minute(path: Path, wall: NDArray[np.int64], values: Mapping[str, NDArray[np.float64]], read: str) -> Export:
    """Sum shorter epochs to the minute, as ActiLife does before it scores sleep. What is no count is averaged."""
    if (gaps := np.diff(wall)).min(initial=1) <= 0:
        time = np.datetime64(int(wall[1:][gaps <= 0][0]), "s")
        raise InputError(
            f"{path}: its times repeat or go back at {time}. If a spreadsheet cut their seconds, export it again."
        )
    if (seconds := int(gaps.min(initial=60))) < 60:
        if 60 % seconds:
            raise InputError(f"{path}: its epochs of {seconds} s do not add up to minutes. Export epochs of 60 s.")
        minutes, firsts, sizes = np.unique(wall // 60, return_index=True, return_counts=True)
        is_kept = sizes == 60 // seconds
        is_kept[[0, -1]] = True
        sums = {name: np.where(is_kept, np.add.reduceat(column, firsts), np.nan) for name, column in values.items()}
        wall, values = 60 * minutes, {name: total / (1 if name in _SUMMED else sizes) for name, total in sums.items()}
        read += f", with epochs of {seconds} s summed to the minute"
    others = {name: pa.array(np.ascontiguousarray(column)) for name, column in values.items()}
    columns = {"counts": others["axis1"]} | {name: others[name] for name in others.keys() & {DEVICE_SLEEP}}
    return Export(maker="ActiGraph", read=f"axis 1 of {read}", wall=wall, columns=columns, others=others)


def _table(path: Path, header: str, first_row: str) -> Table:
    cells = re.split("[,;\t]", first_row)
    if not header or "axis1" in map(simplified, cells) or re.search("[A-Za-z]{3}", first_row):
        return table_below(path, _ROLES, skip=_HEADER_LINES if header else 0)
    mode = re.search(r"Mode = (\d+)", header)
    times = ["date", "time"] if ":" in "".join(cells[1:2]) else ["time"] if ":" in cells[0] else []
    names = [*times, "axis1", *(name for name, bit in _MODE_BITS.items() if mode and int(mode[1][:4]) & bit)]
    names = (names + [""] * len(cells))[: len(cells)]
    return table_below(path, _ROLES, skip=_HEADER_LINES, header=names)


def _field(header: str, name: str) -> str:
    match = re.search(rf"{name} +([^,;\t\n\"]+)", header)
    return match[1].strip() if match else ""


def _orders(header: str) -> tuple[str, ...]:
    """The orders of day and month in which the download follows the start. The one that the header names may not."""
    start, download = readings(_field(header, "Start Date")), readings(_field(header, "Download Date"))
    fits = tuple(order for order in start if not download or start[order] <= download.get(order, -np.inf))
    named = re.search(r"date format ([dMy]+\W[dMy]+\W[dMy]+)", header)
    return (date_order(named[1]),) if named and date_order(named[1]) in fits else fits


def _order(header: str, rows: Rows) -> str | None:
    """The header's order, if the rows spell their first date as it does."""
    is_alike = "date" in rows and rows.holds("date", _field(header, "Start Date"))[0]
    return _orders(header)[0] if is_alike and len(_orders(header)) == 1 else None


def _start(header: str, path: Path, date_format: str | None) -> int:
    return start_of(
        _field(header, "Start Date"), _field(header, "Start Time"), path, date_format, orders=_orders(header)
    )


def _epoch_seconds(header: str, path: Path) -> int:
    match = re.fullmatch(r"00:(\d\d):(\d\d)", _field(header, r"(?:Epoch|Cycle) Period \(hh:mm:ss\)"))
    if not match or not (seconds := 60 * int(match[1]) + int(match[2])):
        raise InputError(f"{path}: its header gives no length for its epochs. Export it again from ActiLife.")
    return seconds
