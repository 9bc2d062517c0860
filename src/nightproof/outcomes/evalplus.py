"""EvalPlus's eval_results.json, in its present layout and its older one."""

from itertools import zip_longest
from typing import Any, Literal

from msgspec import Struct

from nightproof.outcomes.file import File
from nightproof.outcomes.record import Outcomes
from nightproof.outcomes.shapes import shaped
from nightproof.outcomes.tally import Tally

_Status = Literal["pass", "fail", "timeout", "success", "failed", "timed out"]
_PASSED = ("pass", "success")


class _Solution(Struct):
    base_status: _Status | None
    plus_status: _Status | None = None


class _OlderTask(Struct):
    base: list[tuple[_Status, Any]]
    plus: list[tuple[_Status, Any]] = []


class _Results(Struct):
    eval: dict[str, list[_Solution] | _OlderTask]


def read(file: File) -> Outcomes:
    """Read the `base` or the `plus` score, with a repeat for each solution."""
    tasks = {task: _solutions(held) for task, held in shaped(file.document, _Results, file.path).eval.items()}
    has_plus = any(solution.plus_status for solutions in tasks.values() for solution in solutions)
    plus = file.pick("metric", ["base", "plus"] if has_plus else ["base"]) == "plus"
    tally = Tally(file)
    for task, solutions in tasks.items():
        for solution in solutions or [_Solution(None)]:
            statuses = [solution.base_status, solution.plus_status] if plus else [solution.base_status]
            tally.add(task, _passed(statuses))
    return tally.outcomes("evalplus")


def _solutions(task: list[_Solution] | _OlderTask) -> list[_Solution]:
    if isinstance(task, list):
        return task
    base, plus = ([status for status, _ in results] for results in (task.base, task.plus))
    return [_Solution(*statuses) for statuses in zip_longest(base, plus)]


def _passed(statuses: list[_Status | None]) -> bool | None:
    if any(status and status not in _PASSED for status in statuses):
        return False
    return True if all(statuses) else None
