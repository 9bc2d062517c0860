"""Condor's ActTrust: a report, and a table in which the proportional integration mode (PIM) gives the counts."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from nightproof.files.tables import open_table
from nightproof.files.tables.times import TimeReader
from nightproof.sleep.actigraphs.export import Export
from nightproof.sleep.annotations.moments import timestamps
from nightproof.sleep.series import DEVICE_SLEEP

_ROLES = {"time": ("date/time", "time"), "date": ("date",), "counts": ("pim",), "state": ("state",)}
_ASLEEP, _OFF_WRIST = 1, 4


def read_acttrust(path: Path, date_format: str | None) -> Export:
    """The state is 0 throughout, unless the recording was scored in ActStudio."""
    table = open_table(path, _ROLES)
    table.require("time", "counts", advice="Is it cut short? Record and export it with PIM.")
    rows = table.read()
    wall = timestamps(rows, TimeReader(table, ("time", "date"), date_format)).wall
    # An epoch is now and then stamped some seconds early or late.
    seconds = max(int(np.median(np.diff(wall))), 1) if len(wall) > 1 else 1
    drift = (wall - wall[0] + seconds // 2) % seconds - seconds // 2
    columns = {"counts": pa.array(rows.numbers("counts"))}
    if "state" in rows:
        states = rows.numbers("state")
        columns["nonwear"] = pa.array(states == _OFF_WRIST)
        if (states == _ASLEEP).any():
            columns[DEVICE_SLEEP] = pa.array(1.0 * (states == _ASLEEP))
    return Export(
        maker="ActTrust",
        read="the PIM of ActTrust's export" + (", with stray times moved to the nearest epoch" if drift.any() else ""),
        wall=wall - drift,
        columns=columns,
        row_numbers=rows.row_numbers,
        others=table.read_every_column().cells,
    )
