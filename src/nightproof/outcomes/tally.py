"""Gather a file's scores, one repeat at a time, into each task's outcome."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from nightproof.errors import quoted
from nightproof.outcomes.file import File
from nightproof.outcomes.ids import check_ids
from nightproof.outcomes.record import Outcomes

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_FREE_GAPS = 1_000_000
_GAPS_PER_SCORE = 20


def as_score(value: object) -> float | None:
    """The score that a tool means by a value: NaN for null, and None if it is no score at all."""
    if value is None:
        return math.nan
    if not isinstance(value, int | float | str):
        return None
    try:
        score = float(_WORDS.get(value.lower(), value) if isinstance(value, str) else value)
    except (ValueError, OverflowError):
        return None
    return None if math.isinf(score) else score


class Tally:
    """The scores of one condition so far."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._singles: dict[str, float | list[float]] = {}
        self._repeats: dict[str, dict[Any, float]] = {}
        self._groups: dict[str, str] = {}

    def add(self, task: str, value: object, repeat: object = None) -> None:
        """Add a score. Without the number of its `repeat`, it follows those that the task has."""
        if (score := as_score(value)) is None:
            self._file.refuse(f"task {quoted(task)} has the score {quoted(value)}, which is not a finite number.")
        repeats = self._repeats.setdefault(task, {})
        if repeat in repeats:
            self._file.refuse(f"task {quoted(task)} occurs twice as the same repeat. Keep one of them.")
        repeats[len(repeats) if repeat is None else repeat] = score

    def add_all(self, tasks: list[str], scores: list[float], repeats: Sequence[object] | None) -> None:
        """Add all of a file's scores at once, which is quick when no task has two."""
        self._singles = dict(zip(tasks, scores, strict=True))
        if len(self._singles) < len(tasks):
            self._singles = {}
            for row, task in enumerate(tasks):
                self.add(task, scores[row], repeats[row] if repeats else None)

    def group(self, task: str, fields: Mapping[str, object]) -> None:
        """Put a task in the group that the chosen one of its fields names, if it has that field."""
        field = self._file.choices.group_by
        value = None if field is None else fields.get(field, fields.get(field.removeprefix("metadata.")))
        text = str(value) if isinstance(value, str | int | float) else ""
        group = text.strip().encode(errors="backslashreplace").decode()
        if group and (known := self._groups.setdefault(task, group)) != group:
            self._file.refuse(f"task {quoted(task)} is in two groups, {quoted(known)} and {quoted(group)}.")

    def outcomes(self, format: str, *, numbered: bool = False, **more: Any) -> Outcomes:
        """The record. Where repeats are `numbered` alike for all tasks, one that a task lacks is unscored."""
        check_ids(self._singles or self._repeats, self._file.path)
        numbers = self._shared_numbers() if numbered else None
        scores = self._singles
        for task, repeats in self._repeats.items():
            ordered = [repeats.get(number, math.nan) for number in numbers or sorted(repeats)]
            scores[task] = ordered if len(ordered) > 1 else ordered[0]
        return self._file.outcomes(format, scores, groups=self._groups, **more)

    def _shared_numbers(self) -> list[Any] | None:
        numbers = sorted(set().union(*self._repeats.values()))
        counts = list(map(len, self._repeats.values()))
        if len(numbers) > 2 * max(counts):  # Each task has seeds of its own, which only order its repeats.
            return None
        if len(numbers) * len(counts) > _FREE_GAPS + _GAPS_PER_SCORE * sum(counts):
            self._file.refuse(
                f"most tasks lack most of its {len(numbers):,} repeats; the limit is {_GAPS_PER_SCORE} gaps per score."
            )
        return numbers
