"""The ways in which a series comes to be in a cohort's store: ingested now, or found there."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from nightproof.errors import InputError, some
from nightproof.files.hashing import sha256
from nightproof.files.publishing import settling
from nightproof.sleep import store
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Series
from nightproof.sleep.sources import scan
from nightproof.sleep.sources.assembling import Scanned
from nightproof.sleep.sources.finding import Source
from nightproof.sleep.sources.units import check_units
from nightproof.sleep.store import Recording
from nightproof.workers import Workers


class Member(Protocol):
    """One series of a cohort, which any worker can load."""

    def load(self) -> tuple[Recording, str]:
        """The checked recording, and the hash of its stored file."""


@dataclass(frozen=True, eq=False)
class _Ingested:
    scanned: Scanned
    labels: str | None
    scratch: Path
    destination: Path | None

    def load(self) -> tuple[Recording, str]:
        recording = self.scanned.assemble()
        if self.destination is None:
            return recording, ""
        content = store.encode(recording, self.labels)
        with settling(self.scratch, self.destination / f"{recording.series.id}.h5") as file:
            file.writelines(content)
        return recording, sha256(*content)


@dataclass(frozen=True, eq=False)
class _Stored:
    path: Path
    labels: str | None
    reading: Reading
    original: Scanned | None

    def load(self) -> tuple[Recording, str]:
        content, original = self.path.read_bytes(), self.original.assemble().series if self.original else None
        recording = store.decode(content, self.path, self.labels, original.clock if original else None)
        if original is not None:
            _check_same(recording.series, original, self.path)
        elif not recording.ours:
            check_units(recording.series, self.reading, str(self.path))
        return recording, sha256(content)


def members(
    source: Source, scratch: Path, destination: Path | None, reading: Reading, labels: str | None, workers: Workers
) -> Mapping[str, Member]:
    """The series of a source, in order. Those from tables and device files are stored in `destination` when loaded."""
    if not source.stored:
        scanned = scan(source.raw, scratch, reading, labels, workers)
        if destination is not None:
            destination.mkdir()
        return {id_: _Ingested(series, labels, scratch, destination) for id_, series in scanned.items()}
    if reading.enmo_unit == "mg" or reading.angle_unit == "rad" or (reading.timezone and not source.raw):
        raise InputError(f"{source.path} is read in place, so its units and clock stay. Give those flags to ingest.")
    originals = scan(source.raw, scratch, reading, None, workers) if source.raw else {}
    if source.raw and (absent := [id_ for id_ in source.stored if id_ not in originals]):
        raise InputError(f"{source.raw[0]} has no rows for {some(absent)}. Give the file that {source.path} came from.")
    return {id_: _Stored(path, labels, reading, originals.get(id_)) for id_, path in source.stored.items()}


def require_clocks(source: Source) -> None:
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
