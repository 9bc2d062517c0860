"""The first pass over users' recordings: check each row, and sort the rows by series into scratch files.

Rows that follow each other by 5 s, and are all worn or all not, form a stretch, and only its first time is kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.files.publishing import writing_whole
from nightproof.files.tables import Rows, Table, open_table
from nightproof.files.tables.times import NO_OFFSET, TimeReader
from nightproof.files.zones import zone_named
from nightproof.sleep import devices
from nightproof.sleep.annotations.hypnogram import stage_labels
from nightproof.sleep.annotations.moments import STEP_COLUMNS, TIME_COLUMNS, timestamps
from nightproof.sleep.device_clocks import offset_when_set
from nightproof.sleep.ids import ID_COLUMNS, check_names, series_codes
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import DAY_SECONDS, MAX_SAMPLES, SAMPLE_SECONDS

ROLES = {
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
NO_STEP = -1
STRETCH = np.dtype(
    [("wall", "i8"), ("offset", "i8"), ("step", "i8"), ("row", "i8"), ("count", "i8"), ("nonwear", "i8")]
)
COLUMNS = (STRETCH, np.dtype("f4"), np.dtype("f4"), np.dtype("i1"))
"""What a scratch file holds for each batch: its stretches, then its ENMO, anglez and labels."""


class Pieces(NamedTuple):
    """Where a series' rows from one `source` lie in a scratch file: [piece, column, (first byte, items)]."""

    source: Path
    scratch: Path
    places: NDArray[np.int64]
    notes: tuple[str, ...]
    columns: str
    """What was read, in words."""
    is_named_by_file: bool

    @property
    def rows(self) -> int:
        """How many there are."""
        return int(self.places[:, 1, 1].sum())


class _Batch(NamedTuple):
    ids: list[str]
    series: NDArray[np.int32]
    """The position in `ids` of each stretch's series, rising."""
    stretches: NDArray[np.void]
    values: tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.int8]]
    names: Mapping[str, str]
    """The column of each role. A device file has none."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scan:
    """The work of reading one part of one file."""

    source: Path
    id: str
    """For a recording that holds none."""
    part: range | None
    scratch: Path
    reading: Reading
    labels: str | None

    def __call__(self) -> dict[str, Pieces]:
        places: dict[str, list[NDArray[np.int64]]] = defaultdict(list)
        notes: tuple[str, ...] = ()
        names: Mapping[str, str] = {}
        with writing_whole(self.scratch.parent, self.scratch) as file:
            for batch in self._device() if self.source.suffix.lower() in devices.SUFFIXES else self._table():
                notes, names = notes + batch.notes, batch.names
                written = _write(batch, file)
                for position, id_ in enumerate(batch.ids):
                    places[id_].append(written[position])
        check_names(places, "series id", self.source)
        columns, is_named_by_file = self._in_words(names), "id" not in names
        return {
            id_: Pieces(self.source, self.scratch, np.array(found), notes, columns, is_named_by_file)
            for id_, found in places.items()
        }

    def _in_words(self, names: Mapping[str, str]) -> str:
        if not names:
            return f"raw acceleration in {self.source.suffix.lower()} files"
        shown = {role: quoted(name) for role, name in names.items()}
        whose = f"for each {shown['id']}, " if "id" in shown else ""
        time = f"{shown['date']} and {shown['time']}" if "date" in shown else shown["time"]
        enmo, anglez = self._enmo_unit(names), "radians" if self.reading.angle_unit == "rad" else "degrees"
        labels = f", and labels from {shown['labels']}" if "labels" in shown else ""
        nonwear = f", non-wear from {mark}" if (mark := shown.get("nonwear") or shown.get("wear")) else ""
        sensors = f"{shown['enmo']} in {enmo} and {shown['anglez']} in {anglez}"
        return f"{whose}the time from {time}, {sensors}{nonwear}{labels}"

    def _enmo_unit(self, names: Mapping[str, str]) -> str:
        return self.reading.enmo_unit or ("mg" if re.search(r"(?i)[\W_]mg\W?$", names["enmo"]) else "g")

    def _device(self) -> Iterator[_Batch]:
        if self.labels is not None:
            raise InputError(f"{self.source}: a device file holds no labels. Give --labels a hypnogram file.")
        epochs = devices.read_device(self.source)
        offset, zone = epochs.offset, self.reading.timezone
        if offset is None:
            offset = NO_OFFSET if zone is None else offset_when_set(epochs.set_up or epochs.start, zone_named(zone))
        bounds = pairwise([0, *epochs.nonwear.ravel().tolist(), len(epochs.enmo)])  # Worn, and not, by turns.
        stretches = [
            (epochs.start + SAMPLE_SECONDS * first, offset, NO_STEP, 1, end - first, turn % 2)
            for turn, (first, end) in enumerate(bounds)
            if end > first
        ]
        values = (epochs.enmo, epochs.anglez, np.empty(0, np.int8))
        yield _Batch(
            [self.id], np.zeros(len(stretches), np.int32), np.array(stretches, STRETCH), values, {}, epochs.notes
        )

    def _table(self) -> Iterator[_Batch]:
        table = open_recording(self.source, self.labels)
        reader = TimeReader(table, ("time", "date"), self.reading.date_format)
        for rows in table.batches(part=self.part):
            ids, codes = series_codes(rows) if "id" in rows else ([self.id], np.zeros(len(rows), np.int32))
            if len(ids) > 1 and (codes[1:] < codes[:-1]).any():
                order = np.argsort(codes.astype(np.min_scalar_type(len(ids))), kind="stable")
                rows, codes = rows.take(order), codes[order]
            heads, stretches = self._stretches(rows, reader, codes)
            labels = stage_labels(rows, "labels") if self.labels is not None else np.empty(0, np.int8)
            enmo = _sensor(rows, "enmo", 0.001 if self._enmo_unit(rows.names) == "mg" else 1)
            anglez = _sensor(rows, "anglez", 180 / np.pi if self.reading.angle_unit == "rad" else 1)
            yield _Batch(ids, codes[heads], stretches, (enmo, anglez, labels), rows.names)

    def _stretches(
        self, rows: Rows, reader: TimeReader, codes: NDArray[np.int32]
    ) -> tuple[NDArray[np.intp], NDArray[np.void]]:
        times = timestamps(rows, reader)
        rows.refuse_any(~times.dated, "time", "is blank. Every sample needs its time.")
        if times.unix and self.reading.timezone is None:
            rows.refuse(0, "time", "is a Unix time, which has no local clock. Say where it was made with --timezone.")
        breaks = (
            (np.diff(times.wall) != SAMPLE_SECONDS)
            | (times.offset[1:] != times.offset[:-1])
            | (codes[1:] != codes[:-1])
        )
        if "step" in rows:
            steps = rows.numbers("step", whole=True)
            with np.errstate(invalid="ignore"):
                breaks |= np.diff(steps) != 1
        if (nonwear := _marked_nonwear(rows)) is not None:
            breaks |= nonwear[1:] != nonwear[:-1]
        heads = np.append(0, np.flatnonzero(breaks) + 1)
        _check_midnights(rows, heads[1:], times.wall, codes)
        stretches = np.empty(len(heads), STRETCH)
        stretches["wall"], stretches["offset"] = times.wall[heads], times.offset[heads]
        stretches["row"], stretches["count"] = rows.row_numbers[heads], np.diff(heads, append=len(rows))
        stretches["step"] = _checked_steps(rows, heads, steps[heads]) if "step" in rows else NO_STEP
        stretches["nonwear"] = False if nonwear is None else nonwear[heads]
        return heads, stretches


def open_recording(path: Path, labels: str | None) -> Table:
    """Open a table of samples, and refuse it if a column is missing."""
    table = open_table(path, ROLES if labels is None else {**ROLES, "labels": (labels,)})
    if "time" not in table and "date" in table:
        table.matches["time"] = table.matches.pop("date")
    table.require("time", "enmo", "anglez", *(() if labels is None else ("labels",)))
    return table


def _check_midnights(rows: Rows, heads: NDArray[np.intp], wall: NDArray[np.int64], codes: NDArray[np.int32]) -> None:
    """Refuse times that run on through midnight while their date, which must then be the night's, stays the same."""
    heads = heads[(heads > 1) & (heads < len(wall) - 1)]
    runs_on = (wall[heads - 1] - wall[heads - 2] == SAMPLE_SECONDS) & (wall[heads + 1] - wall[heads] == SAMPLE_SECONDS)
    wraps = (wall[heads] - wall[heads - 1] == SAMPLE_SECONDS - DAY_SECONDS) & (
        wall[heads] % DAY_SECONDS < SAMPLE_SECONDS
    )
    for row in heads[runs_on & wraps & (codes[heads] == codes[heads - 1])][:1].tolist():
        if not (wall[:row] == wall[row]).any():  # Otherwise the day is only there twice.
            role = "date" if "date" in rows else "time"
            rows.refuse(row, role, "stays on the same date past midnight. Give each row the date of its own time.")


def _marked_nonwear(rows: Rows) -> NDArray[np.bool_] | None:
    """Whether each row says that the device was off. A blank says nothing, and a share counts from a half."""
    role = "nonwear" if "nonwear" in rows else "wear"
    if role not in rows:
        return None
    texts, codes = rows.distinct(role)
    shares = np.array([_share(text) for text in texts])[codes]
    rows.refuse_any((shares < 0) | (shares > 1), role, "must be true or false, or 1 or 0. Rename any other column.")
    return np.asarray(shares >= 0.5 if role == "nonwear" else shares < 0.5)


def _share(text: str) -> float:
    try:
        return float(_FLAGS.get(text.lower(), text).replace(",", "."))
    except ValueError:
        return -1


def _checked_steps(rows: Rows, heads: NDArray[np.intp], steps: NDArray[np.float64]) -> NDArray[np.float64]:
    faulty = ~((steps >= 0) & (steps < MAX_SAMPLES) & (steps == np.floor(steps)))
    if faulty.any():
        rows.refuse(heads[faulty.argmax()], "step", f"must be a whole number from 0 to {MAX_SAMPLES - 1:,}.")
    return steps


def _sensor(rows: Rows, role: str, factor: float) -> NDArray[np.float32]:
    if factor == 1 and rows.cells[role].type == "float32":
        return np.asarray(rows.cells[role])
    with np.errstate(over="ignore"):
        return (rows.numbers(role) * factor).astype(np.float32)


def _write(batch: _Batch, file: BinaryIO) -> NDArray[np.int64]:
    """Append a batch, and say where each of its series lies."""
    stretch_bounds = np.searchsorted(batch.series, np.arange(len(batch.ids) + 1))
    row_bounds = np.append(0, batch.stretches["count"].cumsum())[stretch_bounds]
    places = []
    for column in (batch.stretches, *batch.values):
        bounds = stretch_bounds if column is batch.stretches else np.minimum(row_bounds, len(column))
        places.append(np.column_stack([file.tell() + column.itemsize * bounds[:-1], np.diff(bounds)]))
        file.write(np.ascontiguousarray(column).view(np.uint8).data)
    return np.stack(places, axis=1)
