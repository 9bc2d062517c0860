"""Which files a SOURCE stands for."""

import errno
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from nightproof.errors import InputError
from nightproof.files import tables
from nightproof.sleep import devices
from nightproof.sleep.ids import check_names
from nightproof.sleep.sources.scanning import open_recording

_KAGGLE_SERIES, _KAGGLE_EVENTS = "train_series.parquet", "train_events.csv"
_SUFFIXES = tables.SUFFIXES + devices.SUFFIXES
_KAGGLE_TEST = "test_series.parquet"


@dataclass(frozen=True)
class Source:
    """`raw` tables and device files, series already `stored` as HDF5, and Kaggle's `events` if they lie beside them."""

    path: Path
    raw: tuple[Path, ...]
    stored: dict[str, Path]
    events: Path | None = None


def find_source(path: Path, *, besides: Collection[Path] = (), parquet: Path | None = None) -> Source:
    """Look at a file or folder. Files that the command names for another purpose are no recordings."""
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    stored = stored_series(path) if path.is_dir() else {}
    if parquet and not stored:
        raise InputError(f"--parquet gives a clock to a folder of sleepkit's HDF5 files, and {path} is not one.")
    if not path.is_dir():
        return Source(path, (path,), {})
    events = path / _KAGGLE_EVENTS if (path / _KAGGLE_EVENTS).is_file() else None
    if parquet or (path / _KAGGLE_SERIES).is_file():
        return Source(path, (parquet or path / _KAGGLE_SERIES,), stored, events)
    others = {file.resolve() for file in (*besides, path / _KAGGLE_EVENTS)}
    raw = tuple(file for file in _listed(path, _SUFFIXES) if file.resolve() not in others)
    if stored:
        if unstored := [file for file in raw if file.name != _KAGGLE_TEST and _is_recording(file)]:
            raise InputError(f"{unstored[0]} lies among stored series, and would be left out. Move it, or ingest it.")
        raw = ()
    nested = [inner for inner in sorted(path.glob("[!._]*/")) if not stored and _holds_recordings(inner, others)]
    if nested:
        advice = f"Move them up, or out of {path}" if raw else "Give that folder instead"
        raise InputError(f"{nested[0]} holds recordings, and subfolders are not read. {advice}.")
    if not raw and not stored:
        raise InputError(f"{path} holds no recordings. They end in {', '.join(_SUFFIXES)} or .h5.")
    return Source(path, raw, stored, events)


def stored_series(folder: Path) -> dict[str, Path]:
    """The HDF5 file of each series in a folder."""
    files = _listed(folder, (".h5",))
    for file in files:
        if file.is_symlink() or file.suffix != ".h5":
            raise InputError(f"{file}: a stored series must be a plain file that ends in .h5, not a link.")
    check_names((file.stem for file in files), "series id", folder)
    return dict(sorted((file.stem, file) for file in files))


def _listed(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The files with these suffixes, but for those that macOS and Excel leave lying around."""
    return sorted(file for file in folder.iterdir() if file.suffix.lower() in suffixes and file.name[0] not in ".~")


def _is_recording(file: Path) -> bool:
    try:
        return file.suffix.lower() in devices.SUFFIXES or bool(open_recording(file, None))
    except InputError:
        return False


def _holds_recordings(folder: Path, others: Collection[Path]) -> bool:
    return folder.is_dir() and any(
        file.resolve() not in others and _is_recording(file) for file in _listed(folder, _SUFFIXES)
    )
