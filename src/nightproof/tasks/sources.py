"""From what a user names to the files behind it, each read once however many conditions it holds."""

import os
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from nightproof.errors import InputError, printable
from nightproof.files.hashing import sha256_of
from nightproof.files.packing import suffix_of
from nightproof.tasks import readers
from nightproof.tasks.long_table import LongTable
from nightproof.tasks.readers.file import File
from nightproof.tasks.readers.recognition import SUFFIXES, format_of

Shard = Mapping[str, Any] | str | os.PathLike[str]
Source = Shard | Sequence[Shard]
"""One condition: a mapping from task to score, a file or folder (optionally as `PATH::NAME`), or several to join."""

# Hidden and lock files, and the totals and indexes that lm-evaluation-harness and Inspect put beside their logs.
_COMPANIONS = (".*", "~$*", "__MACOSX", "results_????-??-??T*.json", "logs.json", "listing.json", "eval-set.json")


class NamedScores(dict[str, Any]):
    """A mapping from task to score that came with a `name`, as a column of a data frame does."""

    def __init__(self, scores: Mapping[str, Any], name: object) -> None:
        super().__init__(scores)
        self.name = "" if name is None else str(name)


class Log:
    """A file of outcomes in a known format, which is read when its tables are first asked for."""

    def __init__(self, path: Path, format: str | None, manifest: Collection[str] | None) -> None:
        self.path, self.name = path, printable(path.name)
        self._file = File(path, manifest)
        self._format = format or format_of(self._file)

    @cached_property
    def benchmark(self) -> str:
        """The benchmark that the whole file is of, or nothing."""
        return readers.benchmark_of(self._file, self._format)

    @cached_property
    def tables(self) -> list[LongTable]:
        """All that it holds."""
        tables = readers.read(self._file, self._format)
        self._file = File(self.path)  # Lets go of the parsed document, since a ranking may hold a hundred files.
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
    raise InputError(f"{parts[0]}: there is no such file or folder.")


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
    files = [file for file in every if suffix_of(file) in SUFFIXES and file.is_file()]
    if not files:
        raise InputError(f"{path}: the folder holds no outcome files ({', '.join(SUFFIXES)}).")
    others = sorted(set(every).difference(files))
    return Listing(files, [printable(file.relative_to(path).as_posix()) for file in others])
