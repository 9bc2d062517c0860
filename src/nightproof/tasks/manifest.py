"""The list of tasks that a comparison must cover."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeGuard

from nightproof.errors import InputError, some
from nightproof.files.hashing import sha256
from nightproof.files.strict_json import read_json
from nightproof.files.text import read_lines
from nightproof.tasks.ids import check_ids
from nightproof.tasks.readers.file import reading


@dataclass(frozen=True, kw_only=True)
class TaskList:
    """`every` task that a manifest or a frozen split lists, and those that are `compared`. Without either, None."""

    every: list[str] | None = None
    compared: list[str] | None = None
    groups: dict[str, str] | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, ids: list[str]) -> Self:
        """All the tasks of a manifest."""
        return cls(every=ids, compared=ids, hashes={"tasks": sha256("\0".join(sorted(ids)).encode())})


def read_manifest(source: str | os.PathLike[str] | Mapping[str, Any] | Iterable[str]) -> list[str]:
    """The ids of a manifest, in its order. It is a JSON or `.txt` file, or the value that such JSON holds.

    >>> read_manifest({"tasks": [{"id": "a"}, {"id": "b"}]})
    ['a', 'b']
    """
    where: object = "the manifest"
    if isinstance(source, str | os.PathLike):
        where, source = source, _read(Path(source))
    ids = _ids(source, where)
    check_ids(ids, where)
    if len(set(ids)) < len(ids):
        repeated = [task for task, count in Counter(ids).items() if count > 1]
        raise InputError(f"{where}: it lists {some(repeated)} more than once. List each task once.")
    return ids


def _read(path: Path) -> Any:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".eval", ".xml"):
        raise InputError(f"{path}: a manifest is a JSON list of ids, or a .txt file with an id on each line.")
    with reading(path):
        return read_lines(path) if path.suffix.lower() == ".txt" else read_json(path)


def _ids(document: object, where: object) -> list[Any]:
    if isinstance(document, Mapping):
        if _is_list(ids := document.get("ids")):
            return list(ids)
        if _is_list(tasks := document.get("tasks")):
            if not all(isinstance(task, Mapping) and "id" in task for task in tasks):
                raise InputError(f'{where}: each of the "tasks" must be an object with an "id".')
            return [task["id"] for task in tasks]
        if isinstance(outcomes := document.get("outcomes"), Mapping):
            return list(outcomes)
    elif _is_list(document):
        return list(document)
    raise InputError(
        f'{where}: a manifest is a list of ids, {{"ids": [...]}}, {{"tasks": [{{"id": ...}}]}}, '
        '{"outcomes": {...}} or a .txt file with an id on each line.'
    )


def _is_list(value: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
