"""Find the files that hold one condition, and join their outcomes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path

from nightproof.errors import InputError, some
from nightproof.outcomes.file import File, refuse_choice
from nightproof.outcomes.ids import check_ids
from nightproof.outcomes.native import check_lengths
from nightproof.outcomes.record import Outcomes

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".eval", ".xml", ".csv", ".tsv", ".parquet", ".xlsx")
# Hidden and lock files, and the totals and indexes that lm-evaluation-harness and Inspect put beside their logs.
_COMPANIONS = (".*", "~$*", "results_????-??-??T*.json", "logs.json", "listing.json", "eval-set.json")


def split_condition(text: str) -> tuple[Path, str | None]:
    """The path and any NAME of `PATH::NAME`. A path that exists with `::` in it is taken whole."""
    if not text:
        raise InputError("the path of the outcomes is empty. Name a file or a folder.")
    parts = text.split("::")
    for end in range(len(parts), 0, -1):
        if os.path.exists(path := "::".join(parts[:end])):  # noqa: PTH110 (Path.exists raises on a long name.)
            return Path(path), "::".join(parts[end:]) or None
    raise InputError(f"{parts[0]}: there is no such file or folder.")


def files_in(path: Path) -> list[Path]:
    """A file itself, or the outcome files of a folder: its own, or if it has none, those of the folders within."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path}: this is not a regular file. Save it to one first.")
    if not (files := _logs(path.iterdir(), path) or _logs(path.rglob("*"), path)):
        raise InputError(f"{path}: the folder holds no outcome files ({', '.join(_SUFFIXES)}).")
    return files


def _logs(paths: Iterable[Path], folder: Path) -> list[Path]:
    return sorted(
        path
        for path in paths
        if path.suffix.lower() in _SUFFIXES and path.is_file()
        if not any(fnmatchcase(part, name) for part in path.relative_to(folder).parts for name in _COMPANIONS)
    )


def of_chosen_tasks(files: list[File], tasks: Mapping[File, str], where: Path) -> list[File]:
    """The files whose benchmark `--task` names. It takes names or patterns, with commas between them."""
    held = sorted(set(tasks.values()) - {""})
    if not held:
        return files
    (wanted,) = {file.choice("task") for file in files}
    if wanted is None and len(held) > 1:
        refuse_choice(where, "task", None, held)
    chosen = {""}
    for pattern in map(str.strip, (wanted or "*").split(",")):
        if not (matches := [task for task in held if task == pattern or fnmatchcase(task, pattern)]):
            refuse_choice(where, "task", pattern, held)
        chosen.update(matches)
    return [file for file in files if tasks.get(file, "") in chosen]


def joined(shards: Sequence[Outcomes]) -> Outcomes:
    """The outcomes of shards that are of one format and share no task."""
    first, *others = shards
    if not others:
        return first
    scores = dict(first.scores)
    for shard in others:
        if (shard.format, shard.unlisted_fail) != (first.format, first.unlisted_fail):
            raise InputError(
                f"{first.name} ({first.format}) and {shard.name} ({shard.format}) are different kinds of file, "
                "and cannot be joined. Name the files of one run."
            )
        if shared := sorted(scores.keys() & shard.scores.keys()):
            earlier = next(other for other in shards if shared[0] in other.scores)
            raise InputError(
                f"{earlier.name} and {shard.name} cannot be joined, as {some(shared)} would occur twice. "
                "Name the files of one run."
            )
        scores |= shard.scores
    name = f"{first.name} and {len(others):,} more"
    if scores:
        check_ids(scores, name)
    if first.strict:
        check_lengths(scores, name)
    return replace(
        first,
        name=name,
        scores=scores,
        percentages=any(shard.percentages for shard in shards),
        sha256=tuple(chain.from_iterable(shard.sha256 for shard in shards)),
        groups={task: group for shard in shards for task, group in shard.groups.items()},
        questions={task: question for shard in shards for task, question in shard.questions.items()},
        notes=tuple(dict.fromkeys(chain.from_iterable(shard.notes for shard in shards))),
    )
