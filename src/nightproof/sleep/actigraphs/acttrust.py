"""Condor's ActTrust and ActLumus: a report, and a table whose counts are the proportional integration mode (PIM).

The states and the stray years are as in Condor's own code, at github.com/Condor-Instruments.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nightproof.errors import counted
from nightproof.files.tables import open_table
from nightproof.files.tables.times import TimeReader
from nightproof.sleep.actigraphs.export import Export
from nightproof.sleep.annotations.moments import timestamps
from nightproof.sleep.series import ACTIVE, AT_REST, DEVICE_INTERVAL, DEVICE_SLEEP

_ROLES = {"time": ("date/time", "time"), "date": ("date",), "counts": ("pim",), "state": ("state",)}
_AWAKE, _ASLEEP, _RESTING, _OFF_WRIST = 0, 1, 2, 4
_YEARS_OF_A_RESET = np.array(["1970", "2000"], "datetime64[Y]")


def read_acttrust(path: Path, date_format: str | None) -> Export:
    """No state is sleep or rest, unless the recording was scored in ActStudio."""
    table = open_table(path, _ROLES)
    table.require("time", "counts", advice="Is it cut short? Record and export it with PIM.")
    rows, read = table.read(), "the PIM of ActTrust's export"
    wall = timestamps(rows, TimeReader(table, ("time", "date"), date_format)).wall
    kept = np.flatnonzero(~_are_reset(wall))
    if left_out := len(wall) - len(kept):
        read += f", without {counted(left_out, 'row')} that its clock dated to 1970 or 2000"
    rows, wall = rows.take(kept), wall[kept]
    if (drift := _drift_of(wall)).any():
        read += ", with stray times moved to the nearest epoch"
    states = rows.numbers("state") if "state" in rows else np.zeros(len(rows))
    if len(others := np.setdiff1d(states[~np.isnan(states)], (_AWAKE, _ASLEEP, _RESTING, _OFF_WRIST))):
        read += f", with a lab's own states ({', '.join(f'{state:g}' for state in others[:5])}) taken as awake"
    every = table.read_every_column()
    return Export(
        maker="ActTrust",
        read=read,
        wall=wall - drift,
        columns={"counts": pa.array(rows.numbers("counts")), **_scoring_in(states)},
        row_numbers=rows.row_numbers,
        others=every.take(np.searchsorted(every.row_numbers, rows.row_numbers)).cells,
    )


def _are_reset(wall: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each row, and neither neighbour, has a year that the clock shows when it has lost the time."""
    is_reset = np.isin(wall.astype("datetime64[s]").astype("datetime64[Y]"), _YEARS_OF_A_RESET)
    beside = np.pad(is_reset, 1, mode="reflect")
    return np.asarray(is_reset & ~beside[:-2] & ~beside[2:])


def _drift_of(wall: NDArray[np.int64]) -> NDArray[np.int64]:
    """An epoch is now and then stamped some seconds early or late."""
    seconds = max(int(np.median(np.diff(wall))), 1) if len(wall) > 1 else 1
    return np.asarray((wall - wall[0] + seconds // 2) % seconds - seconds // 2)


def _scoring_in(states: NDArray[np.float64]) -> dict[str, pa.Array]:
    """An interval of rest is a run of sleeping and resting."""
    columns = {"nonwear": pa.array(states == _OFF_WRIST)}
    if (states == _ASLEEP).any():
        columns[DEVICE_SLEEP] = pa.array(np.where(states == _ASLEEP, 1.0, 0.0))
    if (states == _RESTING).any():
        columns[DEVICE_INTERVAL] = pa.array(np.where(np.isin(states, (_ASLEEP, _RESTING)), AT_REST, ACTIVE))
    return columns
