"""promptfoo's JSON and JSON Lines output, where each pair of prompt and provider is a condition."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct, field

from nightproof.files.hashing import sha256
from nightproof.outcomes.file import File
from nightproof.outcomes.recognition import is_json_lines
from nightproof.outcomes.record import Outcomes
from nightproof.outcomes.shapes import decoded, shaped_lines
from nightproof.outcomes.tally import Tally

_ERROR = 2
_RUNTIME_VARS = ("_conversation", "__evalId", "__evalStepId", "__repeatIndex")
_SHOWN_CHARACTERS = 60


class _Labelled(Struct):
    id: str | None = None
    label: str | None = None


class _Case(Struct):
    description: str | int | float | None = None
    vars: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None


class _Result(Struct, rename="camel"):
    prompt_idx: int
    test_idx: int
    success: bool
    score: float | None = None
    named_scores: dict[str, Any] | None = None
    failure_reason: int | None = None
    cost: float | None = None
    latency_ms: float | None = None
    test_case: _Case = field(default_factory=_Case)
    vars: dict[str, Any] | None = None
    provider: _Labelled = field(default_factory=_Labelled)
    prompt: _Labelled = field(default_factory=_Labelled)


class _Summary(Struct):
    results: list[_Result]


class _Output(Struct):
    results: _Summary | list[_Result]


class _Kept(NamedTuple):
    position: int
    task: str
    values: dict[str, Any]
    fields: dict[str, object]


def read(file: File) -> Outcomes:
    """Read one condition. The score is whether a test passed, unless another is chosen."""
    labels: dict[int, tuple[str, str]] = {}
    columns: dict[int, list[_Kept]] = {}
    for result in _results(file):
        provider = result.provider.label or result.provider.id
        labels.setdefault(result.prompt_idx, (provider or "", result.prompt.label or ""))
        columns.setdefault(result.prompt_idx, []).append(_kept(result, file.choices.group_by))
    if not columns:
        file.refuse("there are no results.")
    rows = columns[_chosen_column(file, labels)]
    metrics = {"success": 0} | {name: 0 for row in rows for name, value in row.values.items() if value is not None}
    metric = file.pick("metric", metrics, default="success")
    tally = Tally(file)
    for row in rows:
        tally.add(row.task, row.values.get(metric), row.position)
        tally.group(row.task, row.fields)
    return tally.outcomes("promptfoo")


def _results(file: File) -> Iterator[_Result]:
    if is_json_lines(file):
        return shaped_lines(file, _Result)
    results = decoded(file.path.read_bytes(), _Output, file.path).results
    return iter(results if isinstance(results, list) else results.results)


def _kept(result: _Result, group_by: str | None) -> _Kept:
    case = result.test_case
    # The test's own vars are as its author wrote them; the result's also hold what the run added or loaded.
    given = (result.vars or {}) if case.vars is None else case.vars
    variables = {name: value for name, value in given.items() if name not in _RUNTIME_VARS}
    values = {"success": result.success, "score": result.score, "cost": result.cost, "latencyMs": result.latency_ms}
    values = {} if result.failure_reason == _ERROR else (result.named_scores or {}) | values
    fields = {"description": case.description} | variables | (case.metadata or {})
    fields = {name: value for name, value in fields.items() if group_by in (name, f"metadata.{name}")}
    return _Kept(result.test_idx, _task(case.description, variables), values, fields)


def _task(description: object, variables: dict[str, Any]) -> str:
    """A readable id that is the same in every file: the description, and a digest of any vars."""
    name = "" if description is None else str(description).strip()
    if name and not variables:
        return name
    canonical = json.dumps(variables, sort_keys=True)
    return f"{name or canonical[:_SHOWN_CHARACTERS]} #{sha256(canonical.encode())[:12]}"


def _chosen_column(file: File, labels: dict[int, tuple[str, str]]) -> int:
    """A column goes by its number, or by its provider, its prompt or both where no other column has the same."""
    columns: dict[str, int] = {}
    aliases: list[tuple[str, str]] = []
    for index, (provider, prompt) in sorted(labels.items()):
        both = " / ".join(filter(None, (provider, prompt)))
        name = f"{index}: {' '.join(both.split())[:100]}"
        columns[name] = index
        aliases += [(alias, name) for alias in {provider, prompt, both}]
    counts = Counter(alias for alias, _ in aliases)
    unique = {alias: name for alias, name in aliases if counts[alias] == 1}
    numbers = {str(index): name for name, index in columns.items()}
    return columns[file.pick("condition", columns, aliases=unique | numbers)]
