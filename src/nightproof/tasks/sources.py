"""From what a user names to the files behind it, each read once however many conditions it holds."""

import os
import re
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from nightproof.errors import InputError, UnfinishedError, printable
from nightproof.files.hashing import sha256_of
from nightproof.files.packing import read_bytes, suffix_of
from nightproof.tasks import readers
from nightproof.tasks.long_table import LongTable
from nightproof.tasks.readers.file import File, Hints, reading
from nightproof.tasks.readers.recognition import SUFFIXES, format_of

Source: TypeAlias = Any
"""One condition: a file or folder (optionally as `PATH::NAME`), scores from Python, or a list of several to join."""

# Hidden and lock files, and the totals and indexes that lm-evaluation-harness and Inspect put beside their logs.
_COMPANIONS = (".*", "~$*", "__MACOSX", "results_????-??-??T*.json", "logs.json", "listing.json", "eval-set.json")


_RUNS = {
    "result.json": (rb'"n_total_trials"|"task_checksum"', "config.json lock.json"),
    "results.json": (rb'"is_resolved"', "run_metadata.json"),
    "per_instance_stats.json": (rb'"train_trial_index"', "*"),
}
"""Harbor's, Terminal-Bench's and HELM's main files: what each holds, and which files beside it are no outcomes."""


class Log:
    """A file of outcomes in a known format, which is read when its tables are first asked for."""

    def __init__(self, path: Path, hints: Hints) -> None:
        self.path, self.name = path, printable(path.name)
        self._file = File(path, hints)
        self._format = hints.format or (format_of(self._file) if hints.records is None else "table")

    @cached_property
    def benchmark(self) -> str:
        """The benchmark that the whole file is of, or nothing."""
        return readers.benchmark_of(self._file, self._format)

    @cached_property
    def tables(self) -> list[LongTable]:
        """All that it holds."""
        tables = readers.read(self._file, self._format)
        self._file = File(self.path, self._file.hints)  # Lets go of the parsed document: a ranking may have 100.
        return tables

    @cached_property
    def sha256(self) -> str:
        """The hash of its bytes."""
        return sha256_of(self.path)


class Listing(NamedTuple):
    """The outcome files of a folder, and the names of the others in it."""

    files: list[Path]
    others: list[str]


def split_condition(text: str) -> tuple[Path, str | None]:
    """The path and any NAME of `PATH::NAME`. A path that exists with `::` in it is taken whole."""
    if not text:
        raise InputError("the path of the outcomes is empty. Name a file or a folder.")
    parts = os.path.expanduser(text).split("::")  # noqa: PTH111 (A Path would change the slashes in a NAME.)
    for end in range(len(parts), 0, -1):
        if os.path.exists(path := "::".join(parts[:end])):  # noqa: PTH110 (Path.exists raises on a long name.)
            return Path(path), "::".join(parts[end:]) or None
    raise UnfinishedError(f"{parts[0]}: there is no such file or folder.")


def is_a_log(text: str) -> bool:
    """Whether a path is a tool's log or a condition within a file, and no mere list of ids."""
    path, condition = split_condition(text)
    if condition is not None or path.is_dir():
        return True
    with reading(path):
        file = File(path, Hints())
        is_structured = file.is_zip or (not file.head.startswith(b"PAR1") and file.start.startswith(("{", "<")))
        return is_structured and format_of(file) not in ("table", "native")


def files_in(path: Path) -> Listing:
    """A file itself, or the outcome files of a folder and of all the folders within it."""
    if path.is_file():
        return Listing([path], [])
    if not path.is_dir():
        raise InputError(f"{path}: this is not a regular file. Save it to one first.")
    every = sorted(
        file
        for file in path.rglob("*")
        if not any(fnmatchcase(part, name) for part in file.relative_to(path).parts for name in _COMPANIONS)
        if not file.is_dir() or file.is_symlink()
    )
    every = _without_parts_of_runs(every)
    files = [file for file in every if suffix_of(file) in SUFFIXES and file.is_file() and not _is_our_answer(file)]
    if not files:
        raise UnfinishedError(f"{path}: the folder holds no outcome files ({', '.join(SUFFIXES)}).")
    others = sorted(set(every).difference(files))
    return Listing(files, [printable(file.relative_to(path).as_posix()) for file in others])


def _is_our_answer(file: Path) -> bool:
    """What `compare --json` printed is often kept beside the outcomes."""
    return file.suffix == ".json" and bool(re.match(rb'\{\s*"verdict": "\w+",\s*"delta":', read_bytes(file, 100)))


def _without_parts_of_runs(files: list[Path]) -> list[Path]:
    """Where a tool gives each run a folder, its main file stands for all that lies below it."""
    mains: dict[Path, Path] = {}
    for file in sorted(files, key=lambda file: len(file.parts)):
        is_below = not mains.keys().isdisjoint(file.parents)
        if file.name in _RUNS and not is_below and re.search(_RUNS[file.name][0], read_bytes(file, 1 << 16)):
            mains[file.parent] = file

    def is_part(file: Path) -> bool:
        if (main := mains.get(file.parent)) is None:
            return not mains.keys().isdisjoint(file.parents)
        is_beside = any(fnmatchcase(file.name, name) for name in _RUNS[main.name][1].split())
        return file != main and (is_beside or suffix_of(file) not in SUFFIXES)

    return [file for file in files if not is_part(file)]
