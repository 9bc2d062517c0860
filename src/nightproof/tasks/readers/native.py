"""The strict native format: an object from each task's id to its score, or to a list of its repeats."""

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from nightproof.errors import InputError, counted, quoted, some
from nightproof.files.strict_json import read_json
from nightproof.stats.jackknife import Floats
from nightproof.tasks.ids import check_ids
from nightproof.tasks.long_table import Candidates, Column, Labels, LongTable, Positions, Scores
from nightproof.tasks.readers.file import File

_NUMBERS = {int, float}
_KINDS = {type(None): "null", bool: "a boolean", dict: "an object", list: "a nested list", int: "a huge integer"}


def read(file: File) -> list[LongTable]:
    """Read a native file."""
    if not isinstance(file.document, dict):
        file.refuse("native outcomes are an object from each task's id to its score.")
    if file.hints.is_growing and not unwrapped(file.document, file.hints.manifest):
        file.refuse_unfinished("there are no tasks.")
    if file.may_hold_nan:
        read_json(file.path)  # Recognition had to allow NaN; this format refuses it even in metadata.
    scores = _scores(unwrapped(file.document, file.hints.manifest), file.path)
    values = np.array(list(scores.values()), float).reshape(len(scores), -1)
    return [table_of(list(scores), values.ravel(), np.full(len(scores), values.shape[1]), str(file.path), "native")]


def table_of(ids: list[str], values: Floats, counts: Positions, where: str, format: str) -> LongTable:
    """The long table of scores that run task after task, with so many `counts` for each id."""
    tasks = np.repeat(np.arange(len(ids)), counts)
    repeats = np.arange(len(tasks)) - (counts.cumsum() - counts)[tasks]
    numbers = list(map(str, range(counts.max())))

    def column(labels: Labels, numbers: Floats) -> Column:
        return Column(lambda: labels, lambda: Scores(numbers))

    scores = column(Labels(ids, tasks), values)
    return LongTable(
        where=where,
        format=format,
        fields={"": scores, "repeat": column(Labels(numbers, repeats), repeats.astype(float))},
        metrics={"": scores},
        candidates=Candidates(task=[""], score=[""], repeat=["repeat"]),
        scores_are_merits=True,
    )


def _check_lengths(scores: Mapping[str, list[Any]], where: object) -> None:
    """Refuse tasks that have no repeats, or different numbers of them."""
    lengths = {len(repeats): task for task, repeats in scores.items()}
    few, many = min(lengths), max(lengths)
    if not few:
        raise InputError(f"{where}: task {quoted(lengths[0])} has an empty list. Give it a score for each repeat.")
    if few < many:
        raise InputError(
            f"{where}: task {quoted(lengths[few])} has {counted(few, 'repeat')}, and {quoted(lengths[many])} "
            f"has {many:,}. Give every task the same number."
        )


def unwrapped(document: dict[str, Any], manifest: Collection[str] | None) -> dict[str, Any]:
    """The tasks, without any wrapper named `outcomes`."""
    inner = document.get("outcomes")
    if not isinstance(inner, dict):
        return document
    if manifest is None:
        is_task = list(inner) == ["seeds"] and isinstance(inner["seeds"], list)
    else:
        is_task = document.keys() == set(manifest)
    return document if is_task else inner


def _scores(tasks: dict[str, Any], where: object) -> dict[str, Any]:
    check_ids(tasks, where)
    if _all_numbers(tasks.values()):
        return tasks
    if set(map(type, tasks.values())) != {list}:
        tasks = {task: repeats_in(value) for task, value in tasks.items()}
    if not _all_numbers(list(chain.from_iterable(tasks.values()))):
        task, odd = next((task, score) for task in tasks for score in tasks[task] if not _all_numbers([score]))
        kind = _KINDS.get(type(odd)) or f"the {'text' if isinstance(odd, str) else 'value'} {quoted(odd)}"
        if not any(map(_all_numbers, tasks.values())):
            raise InputError(
                f"{where}: this is no log that Nightproof knows, and no object from each task's id to a finite number: "
                f"{quoted(task)} holds {kind}, and its members are {some(tasks, 8)}. "
                "If it is a table, add --format table."
            )
        raise InputError(
            f"{where}: task {quoted(task)} has {kind} for a score. Native outcomes take only finite numbers."
        )
    if len(lengths := set(map(len, tasks.values()))) > 1 or 0 in lengths:
        _check_lengths(tasks, where)
    return tasks if lengths != {1} else {task: only for task, (only,) in tasks.items()}


def repeats_in(value: object) -> list[Any]:
    """A task's scores as a list."""
    if isinstance(value, dict) and isinstance(seeds := value.get("seeds"), list):
        return seeds
    return value if isinstance(value, list) else [value]


def _all_numbers(values: Iterable[Any]) -> bool:
    try:
        return set(map(type, values)) <= _NUMBERS and all(map(math.isfinite, values))
    except OverflowError:
        return False
