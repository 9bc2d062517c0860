"""Condor's ActTrust and ActLumus: a report, and a table whose counts are the proportional integration mode (PIM).

The states and the stray years are as in Condor's own code, at github.com/Condor-Instruments.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nightproof.errors import counted
from nightproof.files.tables import Rows, open_table
from nightproof.files.tables.times import TimeReader
from nightproof.files.zones import Seconds
from nightproof.sleep.actigraphs.export import Export
from nightproof.sleep.annotations.moments import timestamps
from nightproof.sleep.device_intervals import LONGEST_GAP_HOURS
from nightproof.sleep.series import ACTIVE, AT_REST, DEVICE_INTERVAL, DEVICE_SLEEP
from nightproof.sleep.spans import across_gaps, as_spans, bridged, mask_of, runs_of

_ROLES = {"time": ("date/time", "time"), "date": ("date",), "counts": ("pim",), "state": ("state",)}
_AWAKE, _ASLEEP, _RESTING, _OFF_WRIST = 0, 1, 2, 4
_YEARS_OF_A_RESET = np.array(["1970", "2000"], "datetime64[Y]")


def read_acttrust(path: Path, date_format: str | None) -> Export:
    """No state is sleep or rest, unless the recording was scored in ActStudio."""
    table = open_table(path, _ROLES)
    table.require(
        "time", "counts", advice="Is it cut short, or all in one column of a sheet? Export it again, with PIM."
    )
    rows = table.read()
    wall = timestamps(rows, TimeReader(table, ("time", "date"), date_format)).wall
    rows, wall, mended = _on_the_grid(rows, wall)
    states = rows.numbers("state") if "state" in rows else np.zeros(len(rows))
    if len(others := np.setdiff1d(states[~np.isnan(states)], (_AWAKE, _ASLEEP, _RESTING, _OFF_WRIST))):
        mended.append(f"with a lab's own states ({', '.join(f'{state:g}' for state in others[:5])}) taken as awake")
    every = table.read_every_column()
    return Export(
        maker="ActTrust",
        read=", ".join(["the PIM of ActTrust's export", *mended]),
        wall=wall,
        columns={"counts": pa.array(rows.numbers("counts", whole=True)), **_scoring_in(states, _epoch_seconds(wall))},
        row_numbers=rows.row_numbers,
        others=every.take(np.searchsorted(every.row_numbers, rows.row_numbers)).cells,
    )


def _on_the_grid(rows: Rows, wall: Seconds) -> tuple[Rows, Seconds, list[str]]:
    """The rows that have an epoch of their own, the starts of those epochs, and phrases that say what was mended."""
    mended = []
    if (is_reset := _are_reset(rows, wall)).any():
        mended.append(f"without {counted(int(is_reset.sum()), 'row')} that its clock dated to 1970 or 2000")
        rows, wall = rows.take(np.flatnonzero(~is_reset)), wall[~is_reset]
    seconds = _epoch_seconds(wall)
    starts = wall[0] + (wall - wall[0] + seconds // 2) // seconds * seconds
    if (starts != wall).any():
        mended.append("with stray times moved to the nearest epoch")
    is_surplus = np.append(False, (np.diff(starts) == 0) & (np.diff(wall) > seconds / 2))
    if is_surplus.any():
        mended.append(f"without {counted(int(is_surplus.sum()), 'row')} that then shared an epoch with another")
    return rows.take(np.flatnonzero(~is_surplus)), starts[~is_surplus], mended


def _are_reset(rows: Rows, wall: Seconds) -> NDArray[np.bool_]:
    """Whether each row has a year that the clock shows when it has lost the time. Only lone rows may."""
    years = wall.astype("datetime64[s]").astype("datetime64[Y]")
    is_reset: NDArray[np.bool_] = np.isin(years, _YEARS_OF_A_RESET) & (years.max() > _YEARS_OF_A_RESET[-1] + 1)
    rows.refuse_any(
        is_reset & np.append(is_reset[1:], False),
        "time",
        "and the next row come from a clock that was reset. Correct or remove the rows with that year.",
    )
    return is_reset


def _epoch_seconds(wall: Seconds) -> int:
    return max(int(np.median(np.diff(wall))), 1) if len(wall) > 1 else 1


def _scoring_in(states: NDArray[np.float64], epoch_seconds: int) -> dict[str, pa.Array]:
    """An interval of rest is sleeping and resting with breaks of under an hour. Sleep alone tells no time in bed."""
    columns = {"nonwear": pa.array(states == _OFF_WRIST)}
    if (states == _ASLEEP).any():
        columns[DEVICE_SLEEP] = pa.array(np.where(states == _ASLEEP, 1.0, 0.0))
    hour = 3600 // epoch_seconds

    resting = mask_of(bridged(runs_of(np.isin(states, (_ASLEEP, _RESTING))), hour - 1), len(states))
    in_bed = across_gaps(runs_of, resting, (states == _OFF_WRIST) & ~resting, LONGEST_GAP_HOURS * hour)
    if rests := [(start, end) for start, end in in_bed.tolist() if _RESTING in states[start:end]]:
        columns[DEVICE_INTERVAL] = pa.array(np.where(mask_of(as_spans(rests), len(states)), AT_REST, ACTIVE))
    return columns
