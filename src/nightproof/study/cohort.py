"""The ways in which a series comes to be in a cohort's store: ingested now, or found there."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from nightproof.errors import InputError, printable, quoted, some
from nightproof.files.hashing import sha256
from nightproof.files.publishing import writing_whole
from nightproof.files.zones import zone_named
from nightproof.sleep import store
from nightproof.sleep.device_clocks import is_in_zone
from nightproof.sleep.ids import stored_path
from nightproof.sleep.naming import stem_of
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Series
from nightproof.sleep.sources import scan
from nightproof.sleep.sources.assembling import ScannedSeries
from nightproof.sleep.sources.finding import CohortSource
from nightproof.sleep.sources.plausibility import check_units
from nightproof.sleep.sources.sensorless import StagedSeries, staged_series
from nightproof.sleep.store import Recording
from nightproof.workers import Workers

_SHORT_SERIES_ROWS = 50_000


class SeriesLoader(Protocol):
    """One series of a cohort, which any worker can load."""

    def load(self) -> tuple[Recording, str]:
        """The checked recording, and the hash of its stored file."""


@dataclass(frozen=True, eq=False)
class _Ingested:
    scanned: ScannedSeries | StagedSeries
    labels: str | None
    scratch: Path
    destination: Path | None

    def load(self) -> tuple[Recording, str]:
        recording = self.scanned.assemble()
        if self.destination is None:
            return recording, ""
        content = store.encode(recording, self.labels)
        with writing_whole(self.scratch, stored_path(self.destination, recording.series.id)) as file:
            file.writelines(content)
        return recording, sha256(*content)


@dataclass(frozen=True, eq=False)
class _Stored:
    path: Path
    labels: str | None
    reading: Reading
    original: ScannedSeries | None

    def load(self) -> tuple[Recording, str]:
        content, original = self.path.read_bytes(), self.original.assemble().series if self.original else None
        recording = store.decode(content, self.path, self.labels, original.clock if original else None)
        if absent := [name for name in self.reading.channels or () if name not in recording.series.channels]:
            raise InputError(f"{self.path} is read in place, and lacks {some(absent)}. Give --channels to ingest.")
        if original is not None:
            _check_same(recording.series, original, self.path)
        elif not recording.ours:
            check_units(recording.series, self.reading, str(self.path))
        elif (zone := self.reading.timezone) and not is_in_zone(recording.series.clock, zone_named(zone)):
            raise InputError(f"{self.path} is read in place, and its clock is not {zone}'s. Give --timezone to ingest.")
        return recording, sha256(content)


def series_loaders(
    source: CohortSource,
    reading: Reading,
    workers: Workers,
    *,
    scratch: Path,
    destination: Path | None = None,
    labels: str | None = None,
    kept: Path | None = None,
) -> Mapping[str, SeriesLoader]:
    """The series of a source, in order. Those from tables and device files are stored in `destination` when loaded."""
    if not source.stored:
        scanned: Mapping[str, ScannedSeries | StagedSeries]
        if source.has_sensors:
            scanned = scan(source.raw, scratch, reading, labels, workers, kept)
        elif reading.channels:
            raise InputError(
                f"{source.path}: --channels are read beside a time and counts, or enmo and anglez. Add those."
            )
        else:
            scanned = staged_series(source.path, reading, labels)
        if destination is not None:
            destination.mkdir()
        return {id_: _Ingested(series, labels, scratch, destination) for id_, series in scanned.items()}
    if reading.enmo_unit == "mg" or reading.angle_unit == "rad":
        raise InputError(f"{source.path} is read in place, so its units stay. Give those flags to ingest.")
    originals = scan(source.raw, scratch, reading, None, workers) if source.raw else {}
    if source.raw and (absent := [id_ for id_ in source.stored if id_ not in originals]):
        raise InputError(
            f"{next(iter(source.raw))} has no rows for {some(absent)}. Give the file that {source.path} came from."
        )
    return {id_: _Stored(path, labels, reading, originals.get(id_)) for id_, path in source.stored.items()}


def suited_to(series: Mapping[str, SeriesLoader], workers: Workers) -> Workers:
    """The workers that load and check these series soonest."""
    rows = [sum(pieces.rows for pieces in scanned.pieces) for scanned in _scanned(series).values()]
    return workers.for_light_work() if rows and np.mean(rows) < _SHORT_SERIES_ROWS else workers


def what_was_read(series: Mapping[str, SeriesLoader]) -> tuple[str, ...]:
    """Sentences that say which columns of the recordings were read, and which ids were made from the names of files."""
    first = next(iter(series.values()), None)
    if isinstance(first, _Ingested) and isinstance(first.scanned, StagedSeries):
        return (*first.scanned.read, f"No sensor was read. Scoring is on epochs of {first.scanned.seconds} s.")
    scanned = list(_scanned(series).values())
    columns = dict.fromkeys(pieces.description.columns for each in scanned for pieces in each.pieces)
    read = [f"Recordings: {text}." for text in list(columns)[:5]]
    if derived := [f"{quoted(id_)} for {quoted(printable(name))}" for id_, name in derived_ids(series).items()]:
        more = f", and {len(derived) - 3:,} more" if len(derived) > 3 else ""
        read.append(f"Ids from the names of files: {', '.join(derived[:3])}{more}.")
    return tuple(read)


def derived_ids(series: Mapping[str, SeriesLoader]) -> dict[str, str]:
    """The name of the file of each series whose id was made from that, and is not simply its stem."""
    firsts = {id_: scanned.pieces[0] for id_, scanned in _scanned(series).items()}
    return {
        id_: first.source.name
        for id_, first in firsts.items()
        if first.description.is_named_by_file
        and id_ != stem_of(first.source.name)
        and "=" not in first.source.parent.name
    }


def _scanned(series: Mapping[str, SeriesLoader]) -> dict[str, ScannedSeries]:
    ingested = {id_: member.scanned for id_, member in series.items() if isinstance(member, _Ingested)}
    return {id_: scanned for id_, scanned in ingested.items() if isinstance(scanned, ScannedSeries)}


def require_clocks(source: CohortSource) -> None:
    """Refuse sleepkit's files without their Parquet source: annotations cannot be placed without a date."""
    if not source.raw and (bare := next((path for path in source.stored.values() if not store.has_clock(path)), None)):
        raise InputError(f"{bare} has no UTC clock. Give the train_series.parquet that it came from, with --parquet.")


def _check_same(stored: Series, original: Series, path: Path) -> None:
    if len(stored) != len(original):
        raise InputError(
            f"{path} has {len(stored):,} samples, and the Parquet source has {len(original):,}. Convert it again."
        )
    for channel in ("seconds_of_day", "enmo", "anglez"):
        ours, theirs = getattr(stored, channel), getattr(original, channel)
        if (differing := (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))).any():
            raise InputError(
                f"{path}: {channel} differs from the Parquet source at step {differing.argmax()}. Convert it again."
            )
