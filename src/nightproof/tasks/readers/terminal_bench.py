"""Terminal-Bench's results.json, with a result for each attempt at a task."""

from msgspec import Struct

from nightproof.tasks.long_table import Candidates, LongTable, Transcript, columns_of
from nightproof.tasks.readers.file import File
from nightproof.tasks.readers.shapes import decoded, seconds_between


class _Result(Struct):
    task_id: str
    trial_name: str = ""
    instruction: str | None = None
    is_resolved: bool | None = None
    failure_mode: str | None = None
    total_input_tokens: int | None = None
    total_output_tokens: int | None = None
    agent_started_at: str | None = None
    agent_ended_at: str | None = None


class _Run(Struct):
    results: list[_Result]


def read(file: File) -> list[LongTable]:
    """Read whether each attempt resolved its task, with its tokens and the agent's time."""
    results = decoded(file.content(), _Run, file.path).results
    if not results:
        file.refuse_unfinished("there are no results.")
    fields = [
        {"task_id": result.task_id, "attempt": number, "failure_mode": result.failure_mode}
        for number, result in enumerate(results)
    ]
    table = LongTable(
        where=str(file.path),
        format="terminal-bench",
        fields=columns_of(fields),
        metrics=columns_of(list(map(_scores, results))),
        candidates=Candidates(task=["task_id"], score=["is_resolved"], repeat=["attempt"]),
        unscored_fail=True,
        transcript=lambda row: Transcript(results[row].instruction),
    )
    return [table]


def _scores(result: _Result) -> dict[str, object]:
    return {
        "is_resolved": result.is_resolved,
        "total_input_tokens": result.total_input_tokens,
        "total_output_tokens": result.total_output_tokens,
        "agent_seconds": seconds_between(result.agent_started_at, result.agent_ended_at),
    }
