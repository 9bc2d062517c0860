"""The strict native format: an object from each task's id to its score, or to a list of its repeats."""

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any

from nightproof.errors import InputError, counted, quoted
from nightproof.outcomes.ids import check_ids

_NUMBERS = {int, float}


def unwrapped(document: Mapping[str, Any], manifest: Collection[str] | None) -> Mapping[str, Any]:
    """The tasks of a document that may be wrapped as `{"outcomes": {...}}`."""
    inner = document.get("outcomes")
    if not isinstance(inner, Mapping) or is_manifest(document, manifest):
        return document
    # Without a manifest, `{"outcomes": {"seeds": [...]}, ...}` is a task: a wrapper would have a lone task named seeds.
    return document if manifest is None and list(inner) == ["seeds"] and type(inner["seeds"]) is list else inner


def is_manifest(document: Mapping[str, Any], manifest: Collection[str] | None) -> bool:
    """Whether a document's keys are exactly the manifest's ids."""
    return manifest is not None and len(document) == len(manifest) and all(map(document.__contains__, manifest))


def scores_of(tasks: Mapping[str, Any], where: object) -> dict[str, float | list[float]]:
    """Check each task's score or repeats. A list of one becomes a single score."""
    check_ids(tasks, where)
    scores = tasks if isinstance(tasks, dict) else dict(tasks)
    kinds = set(map(type, scores.values()))
    if kinds <= _NUMBERS and _all_finite(scores.values()):
        return scores
    if kinds != {list}:
        scores = {task: _repeats(value) for task, value in scores.items()}
    _check_repeats(scores, where)
    return scores if len(next(iter(scores.values()))) > 1 else {task: only for task, (only,) in scores.items()}


def _repeats(value: object) -> list[Any]:
    if isinstance(value, dict) and isinstance(seeds := value.get("seeds"), list):
        return seeds
    return value if isinstance(value, list) else [value]


def _check_repeats(scores: dict[str, list[Any]], where: object) -> None:
    every = list(chain.from_iterable(scores.values()))
    if not (set(map(type, every)) <= _NUMBERS and _all_finite(every)):
        for task, repeats in scores.items():
            for score in repeats:
                if type(score) not in _NUMBERS or not _all_finite([score]):
                    raise InputError(f"{where}: task {quoted(task)} has {_described(score)}, not a finite number.")
    lengths = dict(zip(map(len, scores.values()), scores, strict=True))
    if 0 in lengths:
        raise InputError(f"{where}: task {quoted(lengths[0])} has an empty list. Give it a score for each repeat.")
    if len(lengths) > 1:
        few, many = min(lengths), max(lengths)
        raise InputError(
            f"{where}: task {quoted(lengths[few])} has {counted(few, 'repeat')}, and {quoted(lengths[many])} "
            f"has {many:,}. Give every task the same number."
        )


def _all_finite(numbers: Iterable[float]) -> bool:
    try:
        return all(map(math.isfinite, numbers))
    except OverflowError:
        return False


def _described(score: object) -> str:
    kinds = {
        type(None): "null",
        bool: "a boolean",
        dict: "an object",
        list: "a list within its list",
        int: "an overflow",
    }
    return kinds.get(type(score)) or f"the {'text' if isinstance(score, str) else 'value'} {quoted(score)}"


def as_json(value: object, depth: int = 3) -> object:
    """A Python value in JSON's types, as deep as scores lie: NumPy numbers as numbers, tuples and arrays as lists."""
    if type(value) in _NUMBERS or not depth:
        return value
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: as_json(inner, depth - 1) for key, inner in value.items()}
    return [as_json(inner, depth - 1) for inner in value] if isinstance(value, list | tuple) else value
