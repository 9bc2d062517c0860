"""DeepEval's test runs."""

from typing import Any

from msgspec import Struct

from nightproof.errors import counted
from nightproof.tasks.long_table import Candidates, LongTable, Transcript, columns_of
from nightproof.tasks.readers.file import File
from nightproof.tasks.readers.shapes import decoded


class _Metric(Struct):
    name: str
    success: bool | None = None
    score: float | None = None
    error: str | None = None


class _Turn(Struct):
    content: str | None = None


class _Case(Struct, rename="camel"):
    name: str
    input: str | None = None
    actual_output: str | None = None
    expected_output: str | None = None
    turns: list[_Turn] = []
    success: bool | None = None
    metrics_data: list[_Metric] | None = None
    token_cost: float | None = None
    completion_time: float | None = None
    additional_metadata: dict[str, Any] | None = None

    @property
    def asked(self) -> str | None:
        return self.turns[0].content if self.turns else self.input


class _Run(Struct, rename="camel"):
    test_cases: list[_Case] = []
    conversational_test_cases: list[_Case] = []


class _Saved(_Run, rename="camel"):
    """The latest run is kept within a wrapper."""

    test_run_data: _Run | None = None


def read(file: File) -> list[LongTable]:
    """Read whether each test case passed, and the score of each of its metrics."""
    saved = decoded(file.content(), _Saved, file.path)
    run = saved.test_run_data or saved
    if not (cases := run.test_cases + run.conversational_test_cases):
        file.refuse_unfinished("there are no test cases.")
    # Cases that pytest ran without parameters all have the name of their function.
    are_named = len({case.name for case in cases}) == len(cases)
    fields = [
        {f"metadata.{name}": value for name, value in (case.additional_metadata or {}).items()}
        | {"name": case.name, "input": case.asked, "expectedOutput": case.expected_output}
        for case in cases
    ]
    table = LongTable(
        where=str(file.path),
        format="deepeval",
        fields=columns_of(fields),
        metrics=columns_of(list(map(_scores, cases)), always=["success"]),
        candidates=Candidates(
            task=["name"] if are_named else ["name", "input"],
            score=["success"],
            question=["input"] if are_named else [],
            answer=["expectedOutput"],
        ),
        scores_are_merits=True,
        transcript=lambda row: Transcript(cases[row].asked, cases[row].actual_output),
        cautions=[] if are_named else [f"its {counted(len(cases), 'case')} share names, so inputs tell them apart."],
    )
    return [table]


def _scores(case: _Case) -> dict[str, object]:
    """DeepEval records a judge's error as a failure. It is one only if some other metric failed too."""
    metrics = case.metrics_data or []
    is_settled = not any(each.error for each in metrics) or any(not each.error and not each.success for each in metrics)
    scores: dict[str, object] = {each.name: None if each.error else each.score for each in metrics}
    amounts = {"tokenCost": case.token_cost, "completionTime": case.completion_time}
    scores |= {name: amount for name, amount in amounts.items() if amount is not None}
    return scores | {"success": case.success if is_settled else None}
