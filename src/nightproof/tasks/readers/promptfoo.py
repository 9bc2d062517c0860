"""promptfoo's JSON and JSON Lines output, where each pair of prompt and provider is a condition."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec import Struct, field

from nightproof.files.hashing import abridged, sha256
from nightproof.tasks.long_table import Candidates, LongTable, Transcript, columns_of
from nightproof.tasks.readers.file import File
from nightproof.tasks.readers.shapes import decoded, shaped_lines

_ERROR = 2
_RUNTIME_VARS = ("_conversation", "__evalId", "__evalStepId", "__repeatIndex")
_REDACTED = "[REDACTED]"
_SHOWN_CHARACTERS = 60


class _Labelled(Struct):
    id: str | None = None
    label: str | None = None
    raw: Any = None


class _Response(Struct):
    output: Any = None


class _Case(Struct):
    description: str | int | float | None = None
    vars: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    checks: Any = field(default=None, name="assert")


class _Grading(Struct, rename="camel"):
    passed: bool | None = field(default=None, name="pass")
    metadata: dict[str, Any] | None = None
    component_results: "list[_Grading | None] | None" = None


class _Result(Struct, rename="camel"):
    prompt_idx: int
    test_idx: int
    success: bool
    score: float | None = None
    named_scores: dict[str, Any] | None = None
    failure_reason: int | None = None
    grading_result: _Grading | None = None
    cost: float | None = None
    latency_ms: float | None = None
    test_case: _Case = field(default_factory=_Case)
    vars: dict[str, Any] | None = None
    provider: _Labelled = field(default_factory=_Labelled)
    prompt: _Labelled = field(default_factory=_Labelled)
    response: _Response | None = None


class _Summary(Struct):
    results: list[_Result]


class _Options(Struct):
    repeat: Any = None


class _Output(Struct, rename="camel"):
    results: _Summary | list[_Result]
    runtime_options: _Options | None = None


class _Attempt(NamedTuple):
    column: int
    position: int
    test: str
    checks: str
    hidden_prompt: str | None
    """The prompt as it was sent, where the vars that went into it were redacted."""
    fields: dict[str, object]
    scores: dict[str, object]
    transcript: Transcript


def read(file: File) -> list[LongTable]:
    """Read every column. The usual score is whether a test passed."""
    results, ran_once = _results(file)
    labels: dict[int, tuple[str, str]] = {}
    attempts = []
    for result in results:
        provider = result.provider.label or result.provider.id
        labels.setdefault(result.prompt_idx, (provider or "", result.prompt.label or ""))
        attempts.append(_attempt(result))
    if not attempts:
        file.refuse_unfinished("there are no results.")
    attempts.sort(key=lambda attempt: (attempt.column, attempt.position))
    names, aliases = _column_names(labels)
    fields = [
        attempt.fields | identity | {"column": names[attempt.column], "testIdx": attempt.position}
        for attempt, identity in zip(attempts, _identities(attempts, ran_once=ran_once), strict=True)
    ]
    table = LongTable(
        where=str(file.path),
        format="promptfoo",
        fields=columns_of(fields),
        metrics=columns_of([attempt.scores for attempt in attempts], always=["success"]),
        candidates=Candidates(
            task=["test"], score=["success"], condition=["column"], repeat=["testIdx"], question=["sent prompt"]
        ),
        aliases=aliases,
        transcript=[attempt.transcript for attempt in attempts].__getitem__,
        scores_are_merits=True,
    )
    return [table]


def _results(file: File) -> tuple[Iterable[_Result], bool]:
    """The results, and whether the file says that no test was repeated."""
    if file.is_json_lines:
        return shaped_lines(file, _Result), False
    output = decoded(file.content(), _Output, file.path)
    ran_once = output.runtime_options is not None and output.runtime_options.repeat == 1
    return output.results if isinstance(output.results, list) else output.results.results, ran_once


def _attempt(result: _Result) -> _Attempt:
    case = result.test_case
    # The test's own vars are as its author wrote them; the result's also hold what the run added or loaded.
    given = (result.vars or {}) if case.vars is None else case.vars
    variables = {name: value for name, value in given.items() if name not in _RUNTIME_VARS}
    canonical, test = (
        json.dumps(variables, sort_keys=True),
        "" if case.description is None else str(case.description).strip(),
    )
    if variables or not test:  # A readable id that is the same in every file.
        test = f"{test or canonical[:_SHOWN_CHARACTERS]} #{sha256(canonical.encode())[:12]}"
    known = {"description": case.description} | variables | (case.metadata or {})
    return _Attempt(
        column=result.prompt_idx,
        position=result.test_idx,
        test=test,
        checks=sha256(json.dumps(case.checks, sort_keys=True).encode()),
        hidden_prompt=abridged(str(result.prompt.raw)) if _REDACTED in canonical else None,
        fields={f"metadata.{name}": abridged(held) if isinstance(held, str) else held for name, held in known.items()},
        scores={name: value for name, value in _scores(result).items() if value is not None},
        transcript=Transcript(result.prompt.raw or variables, (result.response or _Response()).output),
    )


def _scores(result: _Result) -> dict[str, object]:
    """promptfoo records a judge's outage as a failure. It is one only if some other check failed too."""
    if result.failure_reason == _ERROR:
        return {}
    spent: dict[str, object] = {"cost": result.cost, "latencyMs": result.latency_ms}
    checks = _checks(result.grading_result)
    is_down = [bool((check.metadata or {}).get("graderError")) for check in checks]
    if not any(is_down):
        return (result.named_scores or {}) | {"success": result.success, "score": result.score} | spent
    is_settled = result.success or any(
        check.passed is False and not down for check, down in zip(checks, is_down, strict=True)
    )
    return {"success": result.success if is_settled else None, **spent}


def _checks(grading: _Grading | None) -> list[_Grading]:
    """The innermost results, of which a set of assertions has several."""
    if grading is None:
        return []
    return [check for inner in grading.component_results or () for check in _checks(inner)] or [grading]


def _identities(attempts: list[_Attempt], *, ran_once: bool) -> list[dict[str, object]]:
    """Each attempt's test. Tests of one name are numbered if their checks, or the prompts of redacted vars, differ."""
    firsts: dict[tuple[str, int], _Attempt] = {}
    for attempt in attempts:
        firsts.setdefault((attempt.test, attempt.position), attempt)
    kinds: dict[str, dict[object, int]] = defaultdict(dict)
    numbers = {}
    for key, first in sorted(firsts.items()):
        is_unlike_any = ran_once and first.hidden_prompt is not None
        kind = first.position if is_unlike_any else (first.checks, first.hidden_prompt)
        numbers[key] = kinds[first.test].setdefault(kind, len(kinds[first.test]) + 1)
    return [
        {
            "test": f"{attempt.test} ({numbers[attempt.test, attempt.position]})"
            if len(kinds[attempt.test]) > 1
            else attempt.test,
            "sent prompt": firsts[attempt.test, attempt.position].hidden_prompt,
        }
        for attempt in attempts
    ]


def _column_names(labels: dict[int, tuple[str, str]]) -> tuple[dict[int, str], dict[str, str]]:
    """Each column's name, and its aliases: its number, and its provider, prompt or both where no other has the same."""
    names: dict[int, str] = {}
    aliases: list[tuple[str, str]] = []
    for index, (provider, prompt) in sorted(labels.items()):
        both = " / ".join(filter(None, (provider, prompt)))
        names[index] = f"{index}: {' '.join(both.split())[:100]}".encode(errors="backslashreplace").decode()
        aliases += [(alias, names[index]) for alias in {provider, prompt, both}]
    counts = Counter(alias for alias, _ in aliases)
    unique = {alias: name for alias, name in aliases if counts[alias] == 1}
    return names, unique | {str(index): name for index, name in names.items()}
