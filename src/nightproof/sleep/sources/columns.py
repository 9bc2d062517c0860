"""The columns of a table of recordings: which are its channels, in what units, and which marks non-wear."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted, some
from nightproof.files.names import simplified
from nightproof.files.tables import Rows, Table, open_table, open_tables
from nightproof.files.tables.rows import is_text, matching
from nightproof.sleep import actigraphs
from nightproof.sleep.actigraphs.motionwatch import maker_of_unit
from nightproof.sleep.annotations.moments import STEP_COLUMNS, TIME_COLUMNS
from nightproof.sleep.ids import ID_COLUMNS
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import ANGLE_CHANNELS, DEVICE_INTERVAL, DEVICE_SLEEP, Channels

_ROLES = {
    "id": ID_COLUMNS,
    "time": (*TIME_COLUMNS, "timenum", "timestamp_utc", "time_utc", "datetime_utc", "utc"),
    "date": ("date",),
    "step": STEP_COLUMNS,
    "enmo": ("enmo", "enmo_g", "enmo_mg"),
    "anglez": ("anglez", "z_angle", "angle", "anglez_deg", "anglez_rad"),
    "counts": ("counts", "activity", "axis1", "activity_counts", "activity_count"),
    "nonwear": ("nonwear", "nonwear_epoch", "is_nonwear", "invalidepoch", "off_wrist", "off_wrist_status"),
    "wear": ("wear", "worn", "is_worn", "on_wrist"),
    DEVICE_SLEEP: (DEVICE_SLEEP,),
    DEVICE_INTERVAL: (DEVICE_INTERVAL,),
}
_FLAGS = {"true": "1", "t": "1", "yes": "1", "y": "1", "false": "0", "f": "0", "no": "0", "n": "0", "": "nan"}
_AS_EXPORTED = "Give an actigraph's export as its software wrote it."
_CHANNEL = "channel "
"""How the role of a further channel begins."""


class RecordingTable(NamedTuple):
    """A table of samples, the `maker` of any counts, and if it was made from an actigraph's file, what that is."""

    table: Table
    maker: str | None = None
    export: str | None = None


def open_recording(path: Path, labels: str | None = None, reading: Reading | None = None) -> RecordingTable:
    """Open a table of samples, and refuse it if a column is missing."""
    reading = reading or Reading()
    wanted = {f"{_CHANNEL}{name}": (name,) for name in reading.channels or ()} | (
        {"labels": (labels,)} if labels else {}
    )
    if export := actigraphs.read_export(path, reading.date_format):
        opened = RecordingTable(export.table(path, _ROLES, wanted), export.maker, export.read)
    else:
        opened = _plain(open_table(path, {**_ROLES, **wanted}))
    opened.table.require(*wanted, advice="Name one of those." if opened.export else "Add or rename one.")
    for role in filter(lambda role: role != "labels", wanted):
        column = opened.table.matches[role][0]
        if taken := [other for other in ("labels", "id", "time") if opened.table.matches.get(other) == [column]]:
            raise InputError(f"{path}: {quoted(column)} holds the {taken[0]}, so no detector may read it as a channel.")
    return opened


def _plain(table: Table) -> RecordingTable:
    if "time" not in table and "date" in table:
        table.matches["time"] = table.matches.pop("date")
    if "counts" not in table or all(name in table for name in ANGLE_CHANNELS):
        table.matches.pop("counts", None)
        table.require("time", advice=f"Add or rename one. {_AS_EXPORTED}")
        table.require(*ANGLE_CHANNELS, advice=f"A recording needs both, or else a column named counts. {_AS_EXPORTED}")
        return RecordingTable(table)
    table.require("time")
    for role in ANGLE_CHANNELS:
        table.matches.pop(role, None)
    first, *others = map(simplified, table.matches["counts"])
    if others and first != "counts":
        raise InputError(f"{table.where}: each of {some(table.matches['counts'])} may be the counts. Name one counts.")
    return RecordingTable(table, "ActiGraph" if first == "axis1" else maker_of_unit(table.matches["counts"][0]))


def may_have_sensors(path: Path) -> bool:
    """Whether a table has a column for any sensor. Of one that cannot be opened, its reader can say more."""
    try:
        return bool(actigraphs.reader_of(path)) or any(map(_has_sensors, open_tables(path, _ROLES)))
    except (InputError, OSError):
        return True


def _has_sensors(table: Table) -> bool:
    return any(name in table for name in ANGLE_CHANNELS) or ("counts" in table and ("time" in table or "date" in table))


def channels_of(rows: Rows, reading: Reading) -> Channels:
    """The sensors' values, with movement first. ENMO is in g, and anglez in degrees."""
    if "counts" in rows:
        channels = {"counts": _sensor(rows, "counts")}
        _check_no_thousands(rows, channels["counts"])
    else:
        channels = {
            "enmo": _sensor(rows, "enmo", 0.001 if _enmo_unit(rows.names, reading) == "mg" else 1),
            "anglez": _sensor(rows, "anglez", 180 / np.pi if reading.angle_unit == "rad" else 1),
        }
    for role in rows.cells:
        if role.startswith(_CHANNEL) or role in (DEVICE_SLEEP, DEVICE_INTERVAL):
            channels.setdefault(role.removeprefix(_CHANNEL), _sensor(rows, role))
    return channels


def _check_no_thousands(rows: Rows, counts: NDArray[np.float32]) -> None:
    """Refuse whole counts under 1,000 among which every other is written like 1.434."""
    if not is_text(rows.cells["counts"]) or ((counts % 1 == 0) | np.isnan(counts)).all():
        return
    has_points = matching(rows.text("counts"), r"^[1-9]\d{0,2}\.\d{3}$")
    plain = counts[~has_points & ~np.isnan(counts)]
    if plain.any() and (plain % 1 == 0).all() and plain.max() < 1000:
        rows.refuse_any(has_points, "counts", "may have a point between thousands. Save the counts without one.")


def marked_nonwear(rows: Rows) -> NDArray[np.bool_] | None:
    """Whether each row says that the device was off. A blank says nothing, and a share counts from a half."""
    role = "nonwear" if "nonwear" in rows else "wear"
    if role not in rows:
        return None
    texts, codes = rows.distinct(role)
    shares = np.array([_share(text) for text in texts])[codes]
    rows.refuse_any((shares < 0) | (shares > 1), role, "must be true or false, or 1 or 0. Rename any other column.")
    return np.asarray(shares >= 0.5 if role == "nonwear" else shares < 0.5)


def in_words(opened: RecordingTable, names: Mapping[str, str], reading: Reading) -> str:
    """Say which column was read for each role."""
    shown = {role: quoted(name) for role, name in names.items()}
    parts = [opened.export] if opened.export else _columns_in_words(shown, names, reading)
    if further := [name for role, name in shown.items() if role.startswith(_CHANNEL)]:
        parts.append(f"further channels from {' and '.join(further)}")
    if DEVICE_SLEEP in shown:
        parts.append("with its own scoring, which the detector named device reads")
    return ", ".join(parts) + (f", and labels from {shown['labels']}" if "labels" in shown else "")


def _columns_in_words(shown: Mapping[str, str], names: Mapping[str, str], reading: Reading) -> list[str]:
    parts = [f"for each {shown['id']}"] if "id" in shown else []
    parts.append(
        f"the time from {shown['date']} and {shown['time']}" if "date" in shown else f"the time from {shown['time']}"
    )
    if "counts" in shown:
        parts.append(f"counts from {shown['counts']}")
    else:
        angles = "radians" if reading.angle_unit == "rad" else "degrees"
        parts.append(f"{shown['enmo']} in {_enmo_unit(names, reading)} and {shown['anglez']} in {angles}")
    if mark := shown.get("nonwear") or shown.get("wear"):
        parts.append(f"non-wear from {mark}")
    return parts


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
