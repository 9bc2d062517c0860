"""The first pass over users' recordings: check each row, and sort the rows by series into scratch files.

Rows that follow each other at the usual spacing, and are all worn or all not, form a stretch. Only its first time is
kept.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError
from nightproof.files.publishing import writing_whole
from nightproof.files.tables import Rows
from nightproof.files.tables.times import NO_OFFSET, TimeReader
from nightproof.files.zones import zone_named
from nightproof.sleep import devices
from nightproof.sleep.annotations.moments import timestamps
from nightproof.sleep.device_clocks import offset_when_set
from nightproof.sleep.ids import check_names, series_codes
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import DAY_SECONDS, MAX_SAMPLES, SAMPLE_SECONDS, Channels
from nightproof.sleep.sources.columns import channels_of, in_words, marked_nonwear, open_recording
from nightproof.sleep.stage_codes import stage_codes

NO_STEP = -1
STRETCH = np.dtype([(name, "i8") for name in ("wall", "offset", "step", "row", "count", "seconds", "nonwear")])
STRETCHES, LABELS, FIRST_CHANNEL = range(3)
"""The order of the columns in a scratch file."""
_ROWS_FOR_THE_SPACING = 1_000
_SWAPPED = (
    "follows the row before only if day and month are swapped, as a spreadsheet in another language does. "
    "Use the file as it was exported, and check any --date-format."
)
_NO_LABELS = np.empty(0, np.int8)


class Description(NamedTuple):
    """What holds for all the rows of one file. `columns` says in words what was read."""

    channels: tuple[str, ...]
    columns: str
    is_named_by_file: bool
    notes: tuple[str, ...] = ()
    maker: str | None = None


class Pieces(NamedTuple):
    """Where a series' rows from one `source` lie in a scratch file: [piece, column, (first byte, items)]."""

    source: Path
    scratch: Path
    places: NDArray[np.int64]
    description: Description

    @property
    def rows(self) -> int:
        """How many there are."""
        return self.items(FIRST_CHANNEL)

    def items(self, column: int) -> int:
        """How many one column has."""
        return int(self.places[:, column, 1].sum())


class _Batch(NamedTuple):
    ids: list[str]
    series: NDArray[np.int32]
    """The position in `ids` of each stretch's series, rising."""
    stretches: NDArray[np.void]
    labels: NDArray[np.int8]
    channels: Channels
    description: Description


@dataclass(frozen=True, kw_only=True)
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
        with writing_whole(self.scratch.parent, self.scratch) as file:
            for batch in self._device() if devices.is_device_file(self.source) else self._table():
                for id_, place in zip(batch.ids, _write(batch, file), strict=True):
                    places[id_].append(place)
        check_names(places, "recording id", self.source)
        return {
            id_: Pieces(self.source, self.scratch, np.array(found), batch.description) for id_, found in places.items()
        }

    def _device(self) -> Iterator[_Batch]:
        if self.labels is not None:
            raise InputError(f"{self.source}: a device file holds no labels. Give --labels a hypnogram file.")
        if self.reading.channels:
            raise InputError(f"{self.source}: a raw file gives only enmo and anglez. Leave out --channels.")
        samples = devices.read_device(self.source)
        offset, zone, seconds = samples.offset, self.reading.timezone, samples.seconds
        if offset is None:
            offset = NO_OFFSET if zone is None else offset_when_set(samples.set_up or samples.start, zone_named(zone))
        bounds = pairwise([0, *samples.nonwear.ravel().tolist(), len(samples)])  # Worn, and not, by turns.
        stretches = [
            (samples.start + seconds * first, offset, NO_STEP, 1, end - first, seconds, turn % 2)
            for turn, (first, end) in enumerate(bounds)
            if end > first
        ]
        yield _Batch(
            ids=[self.id],
            series=np.zeros(len(stretches), np.int32),
            stretches=np.array(stretches, STRETCH),
            labels=_NO_LABELS,
            channels=samples.channels,
            description=Description(tuple(samples.channels), samples.read, is_named_by_file=True, notes=samples.notes),
        )

    def _table(self) -> Iterator[_Batch]:
        opened = open_recording(self.source, self.labels, self.reading)
        table = opened.table
        reader = TimeReader(table, ("time", "date"), self.reading.date_format)
        for rows in table.batches(part=self.part):
            ids, codes = series_codes(rows) if "id" in rows else ([self.id], np.zeros(len(rows), np.int32))
            if len(ids) > 1 and (codes[1:] < codes[:-1]).any():
                order = np.argsort(codes.astype(np.min_scalar_type(len(ids))), kind="stable")
                rows, codes = rows.take(order), codes[order]
            heads, stretches = self._stretches(rows, reader, codes)
            channels = channels_of(rows, self.reading)
            yield _Batch(
                ids=ids,
                series=codes[heads],
                stretches=stretches,
                labels=_NO_LABELS if self.labels is None else stage_codes(rows, "labels", self.reading.stages),
                channels=channels,
                description=Description(
                    tuple(channels), in_words(opened, rows.names, self.reading), "id" not in rows, maker=opened.maker
                ),
            )

    def _stretches(
        self, rows: Rows, reader: TimeReader, codes: NDArray[np.int32]
    ) -> tuple[NDArray[np.intp], NDArray[np.void]]:
        times = timestamps(rows, reader)
        rows.refuse_any(~times.dated, "time", "is blank. Every sample needs its time.")
        if times.unix and self.reading.timezone is None:
            rows.refuse(0, "time", "is a Unix time, which has no local clock. Say where it was made with --timezone.")
        gaps = np.diff(times.wall)
        seconds = _usual_spacing(gaps[:_ROWS_FOR_THE_SPACING])
        breaks = (gaps != seconds) | (times.offset[1:] != times.offset[:-1]) | (codes[1:] != codes[:-1])
        if "step" in rows:
            steps = rows.numbers("step", whole=True)
            with np.errstate(invalid="ignore"):
                breaks |= np.diff(steps) != 1
        if (nonwear := marked_nonwear(rows)) is not None:
            breaks |= nonwear[1:] != nonwear[:-1]
        heads = np.append(0, np.flatnonzero(breaks) + 1)
        _check_midnights(rows, heads[1:][codes[heads[1:]] == codes[heads[1:] - 1]], times.wall, seconds)
        stretches = np.empty(len(heads), STRETCH)
        stretches["wall"], stretches["offset"], stretches["seconds"] = times.wall[heads], times.offset[heads], seconds
        stretches["row"], stretches["count"] = rows.row_numbers[heads], np.diff(heads, append=len(rows))
        stretches["step"] = _checked_steps(rows, heads, steps[heads]) if "step" in rows else NO_STEP
        stretches["nonwear"] = False if nonwear is None else nonwear[heads]
        return heads, stretches


def _usual_spacing(gaps: NDArray[np.int64]) -> int:
    spacings, counts = np.unique(gaps[gaps > 0], return_counts=True)
    return int(spacings[counts.argmax()]) if len(spacings) else SAMPLE_SECONDS


def _check_midnights(rows: Rows, heads: NDArray[np.intp], wall: NDArray[np.int64], seconds: int) -> None:
    """Refuse times that run on through midnight while their date, which must then be the night's, stays the same.

    Also refuse dates whose day and month were swapped.
    """
    role = "date" if "date" in rows else "time"
    heads = heads[(heads > 1) & (heads < len(wall) - 1)]
    runs_on = (wall[heads - 1] - wall[heads - 2] == seconds) & (wall[heads + 1] - wall[heads] == seconds)
    wraps = (wall[heads] - wall[heads - 1] == seconds - DAY_SECONDS) & (wall[heads] % DAY_SECONDS < seconds)
    for row in heads[runs_on & wraps][:1].tolist():
        if not (wall[:row] == wall[row]).any():  # Otherwise the day is only there twice.
            rows.refuse(row, role, "stays on the same date past midnight. Give each row the date of its own time.")
    jumps = ((wall[heads] - wall[heads - 1] - seconds) % DAY_SECONDS == 0) & (wall[heads] % DAY_SECONDS < seconds)
    for row in heads[runs_on & jumps].tolist():
        if _follow_once_swapped(*(wall[row - 1 : row + 1] // DAY_SECONDS).astype("datetime64[D]").tolist()):
            rows.refuse(row, role, _SWAPPED)


def _follow_once_swapped(before: date, after: date) -> bool:
    """Whether two dates that are not a day apart would be, with the day and month of either changed round."""

    def readings(day: date) -> list[date]:
        return [day, day.replace(month=day.day, day=day.month)] if day.day <= 12 else [day]

    gaps = [(later - earlier).days for earlier in readings(before) for later in readings(after)]
    return gaps[0] != 1 and 1 in gaps


def _checked_steps(rows: Rows, heads: NDArray[np.intp], steps: NDArray[np.float64]) -> NDArray[np.float64]:
    faulty = ~((steps >= 0) & (steps < MAX_SAMPLES) & (steps == np.floor(steps)))
    if faulty.any():
        rows.refuse(heads[faulty.argmax()], "step", f"must be a whole number from 0 to {MAX_SAMPLES - 1:,}.")
    return steps


def _write(batch: _Batch, file: BinaryIO) -> NDArray[np.int64]:
    """Append a batch, and say where each of its series lies."""
    stretch_bounds = np.searchsorted(batch.series, np.arange(len(batch.ids) + 1))
    row_bounds = np.append(0, batch.stretches["count"].cumsum())[stretch_bounds]
    places = []
    columns: list[NDArray[np.generic]] = [batch.stretches, batch.labels, *batch.channels.values()]
    for column in columns:
        bounds = stretch_bounds if column is batch.stretches else np.minimum(row_bounds, len(column))
        places.append(np.column_stack([file.tell() + column.itemsize * bounds[:-1], np.diff(bounds)]))
        file.write(np.ascontiguousarray(column).view(np.uint8).data)
    return np.stack(places, axis=1)
