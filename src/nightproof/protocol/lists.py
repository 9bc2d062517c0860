"""Lists of ids: the tasks that a comparison must cover, or what a model was trained on."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from nightproof.errors import InputError, some
from nightproof.files.packing import suffix_of
from nightproof.files.strict_json import opening_of, read_json
from nightproof.files.text import read_lines

if TYPE_CHECKING:
    from nightproof.files.tables import Table

IdList = str | os.PathLike[str] | Mapping[str, Any] | Iterable[str]
ID_COLUMNS = (
    *("task_id", "instance_id", "question_id", "series_id", "series", "recording_id", "recording", "id", "task"),
    *("subject_id", "subject", "participant_id", "participant", "patient_id", "patient", "person_id", "person", "pid"),
)
_PARTS = ("split", "partition", "set", "subset")
_TEXT_TABLES = (".csv", ".tsv")
_OTHER_TABLES = (".xlsx", ".xls", ".ods", ".parquet", ".jsonl", ".ndjson")


def read_ids(source: IdList, where: object) -> list[Any]:
    """The ids in a file or a value, in their order. They are not yet checked to be text."""
    if not isinstance(source, str | os.PathLike):
        return _ids(source, where)
    path = Path(source).expanduser()
    try:
        if suffix_of(path) in (*_TEXT_TABLES, *_OTHER_TABLES):
            return _from_tables(path)
        is_json = suffix_of(path) == ".json" or (suffix_of(path) != ".txt" and opening_of(path) in b"[{")
        return _ids(read_json(path), path) if is_json else read_lines(path)
    except OSError as error:
        raise InputError(f"{path}: it cannot be read ({error.strerror or error}).") from None


def refuse_repeated(ids: list[str], where: object) -> None:
    """Refuse a list that has an id twice."""
    if len(set(ids)) < len(ids):
        repeated = [id_ for id_, count in Counter(ids).items() if count > 1]
        raise InputError(f"{where}: it lists {some(repeated)} more than once. List each task once.")


def _from_tables(path: Path) -> list[str]:
    from nightproof.files.tables import open_tables  # Only a table pays for PyArrow.

    tables = open_tables(path, {"id": ID_COLUMNS, "part": _PARTS})
    # A sheet of notes beside the list has no ids, but one bare column may.
    lists = [table for table in tables if "id" in table or len(table.header) == 1] or tables
    parts = {part for table in lists if "part" in table for part in table.read("part").strings("part")}
    parts |= {table.title for table in lists if re.match(r"(?i)train|val|test", table.title)}
    if len(parts) > 1:
        raise InputError(f"{path}: it lists several parts of a split ({some(sorted(parts))}). Keep only the one meant.")
    return [id_ for table in lists for id_ in _from_table(table)]


def _from_table(table: "Table") -> list[str]:
    path = table.path
    if "id" in table:
        return table.read("id").strings("id")
    if suffix_of(path) in _TEXT_TABLES and len(table.header) == 1:  # One column without a header.
        return [line.strip('"') for line in read_lines(path)]
    if len(table.header) > 1:
        raise InputError(
            f"{path}: none of its columns ({some(table.header, 8)}) is named id. "
            "Name the one that is, or give one id on each line."
        )
    rows = table.read_every_column()
    return [*table.above.split(), *table.header, *rows.strings(table.header[0])]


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
        '{"outcomes": {...}}, a table with a column id, or a text file with an id on each line.'
    )


def _is_list(value: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
