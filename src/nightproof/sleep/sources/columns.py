"""The columns of a table of recordings: which are its channels, in what units, and which marks non-wear."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.files.tables import Rows, Table, open_table, open_tables
from nightproof.sleep.annotations.moments import STEP_COLUMNS, TIME_COLUMNS
from nightproof.sleep.ids import ID_COLUMNS
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import ANGLE_CHANNELS, Channels

_ROLES = {
    "id": ID_COLUMNS,
    "time": (*TIME_COLUMNS, "timenum", "timestamp_utc", "time_utc", "datetime_utc", "utc"),
    "date": ("date",),
    "step": STEP_COLUMNS,
    "enmo": ("enmo", "enmo_g", "enmo_mg"),
    "anglez": ("anglez", "z_angle", "angle", "anglez_deg", "anglez_rad"),
    "nonwear": ("nonwear", "nonwear_epoch", "is_nonwear", "invalidepoch", "off_wrist", "off_wrist_status"),
    "wear": ("wear", "worn", "is_worn", "on_wrist"),
}
_FLAGS = {"true": "1", "t": "1", "yes": "1", "y": "1", "false": "0", "f": "0", "no": "0", "n": "0", "": "nan"}


def open_recording(path: Path, labels: str | None) -> Table:
    """Open a table of samples, and refuse it if a column is missing."""
    table = open_table(path, _ROLES if labels is None else {**_ROLES, "labels": (labels,)})
    if "time" not in table and "date" in table:
        table.matches["time"] = table.matches.pop("date")
    table.require("time", *ANGLE_CHANNELS, *(() if labels is None else ("labels",)))
    return table


def may_have_sensors(path: Path) -> bool:
    """Whether a table has a column for any sensor. Of one that cannot be opened, its reader can say more."""
    try:
        return any(name in table for table in open_tables(path, _ROLES) for name in ANGLE_CHANNELS)
    except (InputError, OSError):
        return True


def channels_of(rows: Rows, reading: Reading) -> Channels:
    """The sensors' values, in g and degrees."""
    return {
        "enmo": _sensor(rows, "enmo", 0.001 if _enmo_unit(rows.names, reading) == "mg" else 1),
        "anglez": _sensor(rows, "anglez", 180 / np.pi if reading.angle_unit == "rad" else 1),
    }


def marked_nonwear(rows: Rows) -> NDArray[np.bool_] | None:
    """Whether each row says that the device was off. A blank says nothing, and a share counts from a half."""
    role = "nonwear" if "nonwear" in rows else "wear"
    if role not in rows:
        return None
    texts, codes = rows.distinct(role)
    shares = np.array([_share(text) for text in texts])[codes]
    rows.refuse_any((shares < 0) | (shares > 1), role, "must be true or false, or 1 or 0. Rename any other column.")
    return np.asarray(shares >= 0.5 if role == "nonwear" else shares < 0.5)


def in_words(names: Mapping[str, str], reading: Reading) -> str:
    """Say which column was read for each role."""
    shown = {role: quoted(name) for role, name in names.items()}
    whose = f"for each {shown['id']}, " if "id" in shown else ""
    time = f"{shown['date']} and {shown['time']}" if "date" in shown else shown["time"]
    angles = "radians" if reading.angle_unit == "rad" else "degrees"
    sensors = f"{shown['enmo']} in {_enmo_unit(names, reading)} and {shown['anglez']} in {angles}"
    nonwear = f", non-wear from {mark}" if (mark := shown.get("nonwear") or shown.get("wear")) else ""
    labels = f", and labels from {shown['labels']}" if "labels" in shown else ""
    return f"{whose}the time from {time}, {sensors}{nonwear}{labels}"


def _enmo_unit(names: Mapping[str, str], reading: Reading) -> str:
    return reading.enmo_unit or ("mg" if re.search(r"(?i)[\W_]mg\W?$", names["enmo"]) else "g")


def _sensor(rows: Rows, role: str, factor: float = 1) -> NDArray[np.float32]:
    if factor == 1 and rows.cells[role].type == "float32":
        return np.asarray(rows.cells[role])
    with np.errstate(over="ignore"):
        return (rows.numbers(role) * factor).astype(np.float32)


def _share(text: str) -> float:
    try:
        return float(_FLAGS.get(text.lower(), text).replace(",", "."))
    except ValueError:
        return -1
