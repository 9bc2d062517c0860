"""What any actigraph's file comes to: a time and a count for each epoch, and whatever else it holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nightproof.errors import InputError
from nightproof.files.spellings import day_named, readings, seconds_of_day
from nightproof.files.tables import Roles, Table
from nightproof.files.tables.in_memory import InMemoryTable
from nightproof.sleep.series import DAY_SECONDS, MAX_SAMPLES


@dataclass(frozen=True, eq=False, kw_only=True)
class Export:
    """`wall` is the local clock at the start of each epoch, in seconds since 1970. `read` says what the file is.

    Among the `columns` are `counts`, and perhaps `nonwear`, `device_sleep` and `device_interval`.
    """

    maker: str
    read: str
    wall: NDArray[np.int64]
    columns: Mapping[str, pa.Array]
    row_numbers: NDArray[np.int64] | None = None
    others: Mapping[str, pa.Array] = field(default_factory=dict)
    """The file's further columns, by their own names."""

    def table(self, path: Path, roles: Roles, wanted: Roles) -> Table:
        """The epochs as a table. Further columns play only the `wanted` roles, whatever they are called."""
        own = {"time": pa.array(self.wall, pa.timestamp("s")), **self.columns}
        others = {name: cells for name, cells in self.others.items() if name not in own}
        known = {role: (role,) for role in own if role in roles}
        return InMemoryTable(path, {**known, **wanted}, own | others, self.row_numbers)


def check_epochs(epochs: int, path: Path) -> None:
    """Refuse more epochs than a recording may have."""
    if epochs > MAX_SAMPLES:
        raise InputError(f"{path}: it is over the limit of {MAX_SAMPLES:,} epochs. Export longer epochs, or parts.")


def start_of(date: str, time: str, path: Path, date_format: str | None, *, orders: tuple[str, ...] = ()) -> int:
    """The wall clock at a header's start. Its date is read in the user's order, or else in any of these `orders`."""
    days, seconds = readings(date.strip()), seconds_of_day(time.strip())
    if not days or seconds is None:
        raise InputError(f"{path}: its header has no readable start. Export it again from the maker's software.")
    return DAY_SECONDS * day_named(date.strip(), date_format, orders or ("dmy", "mdy"), path) + seconds
