"""Read one condition's outcomes from a mapping, a file, or shards to join."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from nightproof.errors import InputError, check_choice, quoted, some
from nightproof.files.hashing import sha256_of
from nightproof.outcomes import native
from nightproof.outcomes.file import File, flag, reading
from nightproof.outcomes.recognition import format_of
from nightproof.outcomes.record import Choices, Outcomes
from nightproof.outcomes.repositories import repositories
from nightproof.outcomes.shards import files_in, joined, of_chosen_tasks, split_condition

FORMATS = ("native", "table", "inspect", "lm-eval", "swebench", "promptfoo", "evalplus", "junit")
Shard = Mapping[str, Any] | str | os.PathLike[str]
Source = Shard | Sequence[Shard]

_SELECTORS = ("metric", "filter", "task", "id_column", "repeat_column", "condition_column")


def read_outcomes(source: Source, choices: Choices, manifest: Collection[str] | None = None) -> Outcomes:
    """Read a mapping, a file or folder (optionally as `PATH::NAME`), or a sequence of those to join.

    >>> read_outcomes([{"a": (1, 0)}, {"outcomes": {"b": {"seeds": [1, 1]}}}], Choices()).scores
    {'a': [1, 0], 'b': [1, 1]}
    """
    if choices.format is not None:
        check_choice("--format", choices.format, FORMATS)
    shards = source if isinstance(source, Sequence) and not isinstance(source, str | bytes) else [source]
    if not shards:
        raise InputError("no outcomes were given. Name a file or a folder.")
    outcomes = joined([_read_shard(shard, choices, manifest) for shard in shards])
    if choices.group_by == "repo" and not outcomes.groups:
        unlisted = manifest if manifest and outcomes.unlisted_fail else ()
        return replace(outcomes, groups=repositories([*outcomes.scores, *unlisted]))
    return outcomes


def _read_shard(shard: object, choices: Choices, manifest: Collection[str] | None) -> Outcomes:
    if isinstance(shard, Mapping):
        return _with_unused(native.from_mapping(shard, manifest), choices, asked=(), where="the mapping")
    if not isinstance(shard, str | os.PathLike):
        raise InputError(f"outcomes are a mapping from id to score, or a path; got {quoted(repr(shard))}.")
    path, condition = split_condition(os.fspath(shard))
    choices = replace(choices, condition=condition or choices.condition)
    with reading(path):
        outcomes = _read_path(path, choices, manifest)
    name = Path(os.path.abspath(path)).name  # noqa: PTH100 (resolve would name a link's target.)
    return replace(outcomes, name=name if choices.condition is None else f"{name}::{choices.condition}")


def _read_path(path: Path, choices: Choices, manifest: Collection[str] | None) -> Outcomes:
    files = [File(member, choices) for member in files_in(path)]
    formats = {file: choices.format or format_of(file) for file in files}
    if len(files) > 1 or choices.task is not None:
        tasks = {file: _reader(kind).task_of(file) for file, kind in formats.items() if kind in ("inspect", "lm-eval")}
        files = of_chosen_tasks(files, tasks, path)
    outcomes = joined([_read_file(file, formats[file], manifest) for file in files])
    if len(metrics := dict.fromkeys(file.picked["metric"].lower() for file in files if "metric" in file.picked)) > 1:
        raise InputError(f"{path}: its files hold different metrics, {some(metrics)}. Compare one at a time.")
    return outcomes


def _read_file(file: File, format: str, manifest: Collection[str] | None) -> Outcomes:
    outcomes = native.read(file, manifest) if format == "native" else _reader(format).read(file)
    chosen = {option: name for option, name in file.picked.items() if option in ("metric", "filter")}
    outcomes = replace(outcomes, sha256=(sha256_of(file.path),), chosen=chosen, notes=tuple(file.notes))
    return _with_unused(outcomes, file.choices, file.asked, file.path)


def _reader(format: str) -> Any:
    """A format's module, imported only now so that no file pays for another format's libraries."""
    return import_module(f"nightproof.outcomes.{format.replace('-', '_')}")


def _with_unused(outcomes: Outcomes, choices: Choices, asked: Collection[str], where: object) -> Outcomes:
    """Say which choices had no effect. A flag may be meant for the other condition's files, but a NAME cannot be."""
    if choices.condition is not None and "condition" not in asked:
        raise InputError(f"{where}: it holds one unnamed condition. Leave out ::{choices.condition}.")
    unused = [option for option in _SELECTORS if getattr(choices, option) is not None and option not in asked]
    notes = [f"{outcomes.name}: {flag(option)} does not apply to this file, and was not used." for option in unused]
    return replace(outcomes, notes=(*outcomes.notes, *notes))
