"""Which files a SOURCE stands for."""

import errno
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from nightproof.errors import InputError, counted, printable, quoted, some
from nightproof.files import tables
from nightproof.files.folders import entries_of, files_of
from nightproof.files.names import simplified
from nightproof.files.packing import suffix_of
from nightproof.sleep import actigraphs, devices
from nightproof.sleep.annotations.sheets import SHEET_SUFFIXES
from nightproof.sleep.ids import ID_COLUMNS, check_names, id_of_stored
from nightproof.sleep.naming import full_id, ids_of, stem_of
from nightproof.sleep.sources.columns import may_have_sensors, open_recording

_KAGGLE_SERIES, _KAGGLE_EVENTS = "train_series.parquet", "train_events.csv"
_KAGGLE_TEST = "test_series.parquet"
SIMULATED_MARK = "SIMULATED.txt"
_SUFFIXES = tables.SUFFIXES + devices.SUFFIXES + actigraphs.SUFFIXES
_DOUBTFUL_SUFFIXES = (".json", ".txt", ".dat", "")
"""Such a file is a recording only if it has a recording's columns."""
_PARTITION = re.compile(r"(\w+)=(.+)")


@dataclass(frozen=True)
class CohortSource:
    """`raw` tables and device files, series already `stored` as HDF5, and Kaggle's `events` if they lie beside them.

    Each raw file has the id that its series takes if the file holds none. `notes` name what was passed over.
    """

    path: Path
    raw: dict[Path, str]
    stored: dict[str, Path] = field(default_factory=dict)
    events: Path | None = None
    notes: tuple[str, ...] = ()
    has_sensors: bool = True

    @property
    def is_simulated(self) -> bool:
        """Whether `simulate` wrote these recordings."""
        return ((self.path if self.path.is_dir() else self.path.parent) / SIMULATED_MARK).is_file()


def find_source(path: Path, *, besides: Collection[Path] = (), parquet: Path | None = None) -> CohortSource:
    """Look at a file or folder. Files that the command names for another purpose are no recordings."""
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    stored = stored_series(path) if path.is_dir() else {}
    if parquet and not stored:
        raise InputError(f"--parquet gives a clock to a folder of sleepkit's HDF5 files, and {path} is not one.")
    if not path.is_dir():
        return CohortSource(path, _named([path]))
    events = path / _KAGGLE_EVENTS if (path / _KAGGLE_EVENTS).is_file() else None
    if parquet or (path / _KAGGLE_SERIES).is_file():
        return CohortSource(path, _named([parquet or path / _KAGGLE_SERIES]), stored, events)

    others = {file.resolve() for file in (*besides, path / _KAGGLE_EVENTS)}
    files = [file for file in _files_in(path) if file.resolve() not in others]
    raw = [file for file in files if suffix_of(file) in _SUFFIXES or _is_recording(file)]
    if stored:
        if unstored := [file for file in raw if file.name != _KAGGLE_TEST and _is_recording(file)]:
            raise InputError(
                f"{unstored[0]} lies among stored recordings, and would be left out. Move it, or ingest it."
            )
        return CohortSource(path, {}, stored, events)
    for inner in (inner for inner in entries_of(path) if inner.is_dir() and not _is_dataset(inner)):
        if any(file.resolve() not in others and _is_recording(file) for file in _files_below(inner)):
            advice = (
                f"Move them up, or out of {path}" if raw else f"Give that folder, or move all recordings into {path}"
            )
            raise InputError(f"{inner} holds recordings, and subfolders are not read. {advice}.")
    if not raw:
        raise InputError(f"{path} holds no recordings. They end in {', '.join(_SUFFIXES)} or .h5.")
    passed_over = [printable(file.name) for file in sorted(set(files).difference(raw), key=str)]
    others_found = counted(len(passed_over), "file that is no recording", "files that are no recordings")
    notes = (f"Passed over {others_found}: {some(passed_over)}.",) if passed_over else ()
    return CohortSource(path, _named(raw), {}, events, notes)


def find_hypnograms(path: Path) -> CohortSource | None:
    """A file or folder as a source without sensors, unless anything in it is a recording, or a part of one."""
    files = sorted({*_files_in(path), *files_of(path)}) if path.is_dir() else [path]
    tabular = [file for file in files if suffix_of(file) in SHEET_SUFFIXES]
    has_others = any(file.suffix.lower() in (".h5", *devices.SUFFIXES, *actigraphs.SUFFIXES) for file in files)
    if has_others or not tabular or any(file.suffix.lower() != ".edf" and may_have_sensors(file) for file in tabular):
        return None
    return CohortSource(path, {file: stem_of(file.name) for file in tabular}, has_sensors=False)


def stored_series(folder: Path) -> dict[str, Path]:
    """The HDF5 file of each series in a folder."""
    files = [file for file in entries_of(folder) if file.suffix.lower() == ".h5"]
    for file in files:
        if file.is_symlink() or file.suffix != ".h5":
            raise InputError(f"{file}: a stored recording must be a plain file that ends in .h5, not a link.")
    check_names(map(id_of_stored, files), "recording id", folder)
    return dict(sorted((id_of_stored(file), file) for file in files))


def _named(files: Sequence[Path]) -> dict[Path, str]:
    """Each file's id: that of its partition, as in `series_id=p01/part-0.parquet`, or else from its name."""
    by_name = ids_of(file.name for file in files)
    named = {file: _partition_id(file) or by_name[file.name] for file in files}
    stems = defaultdict(set)
    for file, id_ in named.items():
        stems[id_].add(id_ if _partition_id(file) else stem_of(file.name))
    for id_, sharing in stems.items():
        if len(sharing) > 1:
            raise InputError(f"the files {some(sorted(sharing))} would all have the id {quoted(id_)}. Rename them.")
    return named


def _partition_id(file: Path) -> str | None:
    for folder in file.parents:
        if not (match := _PARTITION.fullmatch(folder.name)):
            break
        if simplified(match[1]) in map(simplified, ID_COLUMNS):
            return full_id(unquote(match[2]))
    return None


def _files_in(folder: Path) -> Iterator[Path]:
    """A folder's own files, and those of any Parquet dataset that it is or holds."""
    for entry in entries_of(folder):
        if not entry.is_dir():
            yield entry
        elif _is_dataset(entry):
            yield from _files_in(entry)


def _files_below(folder: Path, depth: int = 4) -> Iterator[Path]:
    """The files in a subfolder and in its own, unless it is a study, whose tables are no recordings."""
    if (
        depth
        and not folder.name.startswith("_")
        and not (folder / "study.json").exists()
        and os.access(folder, os.R_OK)
    ):
        for entry in entries_of(folder):
            yield from _files_below(entry, depth - 1) if entry.is_dir() else [entry]


def _is_dataset(folder: Path) -> bool:
    return bool(_PARTITION.fullmatch(folder.name)) or folder.suffix.lower() == ".parquet"


def _is_recording(file: Path) -> bool:
    try:
        if file.suffix.lower() in devices.SUFFIXES or actigraphs.reader_of(file):
            return True
        return suffix_of(file) in (*_SUFFIXES, *_DOUBTFUL_SUFFIXES) and file.is_file() and bool(open_recording(file))
    except InputError:
        return False
