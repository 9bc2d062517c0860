"""EvalPlus's eval_results.json, in its present layout and its older one."""

from itertools import zip_longest
from typing import Any, Literal

from msgspec import Struct

from nightproof.tasks.long_table import Candidates, LongTable, Transcript, columns_of
from nightproof.tasks.readers.file import File
from nightproof.tasks.readers.shapes import shaped

_Status = Literal["pass", "fail", "timeout", "success", "failed", "timed out"]
_PASSED = ("pass", "success")


class _Solution(Struct):
    base_status: _Status | None
    plus_status: _Status | None = None
    solution: str = ""


class _OlderTask(Struct):
    base: list[tuple[_Status, Any]]
    plus: list[tuple[_Status, Any]] = []


class _Results(Struct):
    eval: dict[str, list[_Solution] | _OlderTask]


def read(file: File) -> list[LongTable]:
    """Read the `base` and the `plus` score, with a repeat for each solution."""
    fields, metrics, transcripts, has_plus = [], [], [], False
    for task, held in shaped(file.document, _Results, file.path).eval.items():
        for number, solution in enumerate(_solutions(held) or [_Solution(None)]):
            base, plus = solution.base_status, solution.plus_status
            has_plus |= plus is not None
            fields.append({"task_id": task, "solution": number})
            transcripts.append(Transcript(output=solution.solution))
            metrics.append({"base": _passed([base]), "plus": _passed([base, plus])})
    names = ["base", "plus"] if has_plus else ["base"]
    table = LongTable(
        where=str(file.path),
        format="evalplus",
        fields=columns_of(fields, always=["task_id", "solution"]),
        metrics={name: column for name, column in columns_of(metrics, always=names).items() if name in names},
        candidates=Candidates(task=["task_id"], score=names, repeat=["solution"]),
        scores_are_merits=True,
        transcript=transcripts.__getitem__,
    )
    return [table]


def _solutions(task: list[_Solution] | _OlderTask) -> list[_Solution]:
    if isinstance(task, list):
        return task
    base, plus = ([status for status, _ in results] for results in (task.base, task.plus))
    return [_Solution(*statuses) for statuses in zip_longest(base, plus)]


def _passed(statuses: list[_Status | None]) -> bool | None:
    if any(status and status not in _PASSED for status in statuses):
        return False
    return True if all(statuses) else None
