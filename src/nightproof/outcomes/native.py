"""The strict native format: an object from each task's id to its score, or to a list of its repeats."""

import json
import math
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any

from nightproof.errors import InputError, counted, quoted
from nightproof.files.hashing import sha256
from nightproof.files.strict_json import read_json
from nightproof.outcomes.file import File
from nightproof.outcomes.ids import check_ids
from nightproof.outcomes.record import Outcomes

_NUMBERS = {int, float}
_KINDS = {type(None): "null", bool: "a boolean", dict: "an object", list: "a nested list", int: "a huge integer"}
_SCORE_DEPTH = 5  # The wrapper, the tasks, "seeds", the repeats and a score.


def read(file: File, manifest: Collection[str] | None) -> Outcomes:
    """Read a native file."""
    if not isinstance(file.document, dict):
        file.refuse("native outcomes are an object from each task's id to its score.")
    if file.may_hold_nan:
        read_json(file.path)  # Recognition had to allow NaN; this format refuses it even in metadata.
    return file.outcomes("native", _scores(_unwrapped(file.document, manifest), file.path))


def from_mapping(mapping: Mapping[str, Any], manifest: Collection[str] | None) -> Outcomes:
    """Read native outcomes that are given from Python."""
    scores = _scores(_unwrapped(_as_json(mapping, _SCORE_DEPTH), manifest), "the mapping")
    digest = sha256(json.dumps(scores, sort_keys=True, separators=(",", ":")).encode())
    return Outcomes(name="mapping", format="native", scores=scores, sha256=(digest,))


def check_lengths(scores: Mapping[str, Any], where: object) -> None:
    """Refuse tasks that have no repeats, or different numbers of them."""
    lengths = {len(repeats) if isinstance(repeats, list) else 1: task for task, repeats in scores.items()}
    few, many = min(lengths), max(lengths)
    if not few:
        raise InputError(f"{where}: task {quoted(lengths[0])} has an empty list. Give it a score for each repeat.")
    if few < many:
        raise InputError(
            f"{where}: task {quoted(lengths[few])} has {counted(few, 'repeat')}, and {quoted(lengths[many])} "
            f"has {many:,}. Give every task the same number."
        )


def _unwrapped(document: dict[str, Any], manifest: Collection[str] | None) -> dict[str, Any]:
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
        tasks = {task: _repeats(value) for task, value in tasks.items()}
    if not _all_numbers(list(chain.from_iterable(tasks.values()))):
        task, odd = next((task, score) for task in tasks for score in tasks[task] if not _all_numbers([score]))
        kind = _KINDS.get(type(odd)) or f"the {'text' if isinstance(odd, str) else 'value'} {quoted(odd)}"
        raise InputError(
            f"{where}: task {quoted(task)} has {kind} for a score. Native outcomes take only finite numbers."
        )
    if len(lengths := set(map(len, tasks.values()))) > 1 or 0 in lengths:
        check_lengths(tasks, where)
    return tasks if lengths != {1} else {task: only for task, (only,) in tasks.items()}


def _repeats(value: object) -> list[Any]:
    if isinstance(value, dict) and isinstance(seeds := value.get("seeds"), list):
        return seeds
    return value if isinstance(value, list) else [value]


def _all_numbers(values: Iterable[Any]) -> bool:
    try:
        return set(map(type, values)) <= _NUMBERS and all(map(math.isfinite, values))
    except OverflowError:
        return False


def _as_json(value: Any, depth: int) -> Any:
    """A copy in JSON's types: NumPy numbers as numbers, and tuples and arrays as lists."""
    if type(value) in _NUMBERS or not depth:
        return value
    if isinstance(value, Mapping):
        return {key: _as_json(inner, depth - 1) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(inner, depth - 1) for inner in value]
    return value.tolist() if hasattr(value, "tolist") else value
