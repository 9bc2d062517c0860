"""lm-evaluation-harness's samples_*.jsonl, which has a row for each document and filter, and the results beside it."""

import math
import re
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from nightproof.files.hashing import abridged
from nightproof.files.packing import read_bytes
from nightproof.files.strict_json import read_json_lines
from nightproof.tasks.long_table import Candidates, LongTable, StatedTotal, Transcript, as_score, columns_of
from nightproof.tasks.readers.file import File
from nightproof.tasks.readers.shapes import decoded, shaped

_NAME = re.compile(r"samples_(?P<benchmark>.+)_(?P<stamp>\d{4}-\d\d-\d\dT.*?)\.jsonl")
# A row's "perplexity" is a log-likelihood, whose mean is not the metric, and "bypass" is a placeholder.
_NOT_SCORES = {"doc_id", "doc", "target", "filter", "doc_hash", "prompt_hash", "target_hash", "perplexity", "bypass"}


class _Row(Struct):
    doc_id: int | str
    doc: Any = None
    doc_hash: str | None = None
    filter: str = "none"
    metrics: list[str] | None = None


class _Results(Struct):
    results: dict[str, dict[str, Any]] = {}
    group_subtasks: dict[str, list[str]] = {}
    higher_is_better: dict[str, dict[str, bool | None]] = {}


def benchmark_of(file: File) -> str:
    """The benchmark that the file's name gives, or nothing if the file was renamed."""
    return match["benchmark"] if (match := _NAME.search(file.path.name)) else ""


def read(file: File) -> list[LongTable]:
    """Read every metric under every filter. A task's id is `benchmark/doc_id`."""
    benchmark, results = benchmark_of(file), _results_beside(file)
    fields, scores, path = [], [], file.path
    for number, members in read_json_lines(file.path):
        row = shaped(members, _Row, f"{file.path}, line {number}")
        task = f"{benchmark}/{row.doc_id}" if benchmark else row.doc_id
        own = {"doc_id": task, "doc_hash": row.doc_hash, "filter": row.filter, "repeat": 1}
        fields.append(own | {"task": benchmark} | _document_fields(row.doc, own))
        scores.append({name: as_score(members.get(name)) for name in row.metrics or members if name not in _NOT_SCORES})
    if not fields:
        file.refuse_unfinished("the file is empty.")
    unfit = {name for row in scores for name, score in row.items() if math.isinf(score)}
    metrics = {name: column for name, column in columns_of(scores).items() if name not in unfit}
    directions = results.higher_is_better.get(benchmark, {})
    table = LongTable(
        where=str(file.path),
        format="lm-eval",
        fields=columns_of(fields),
        metrics=metrics,
        candidates=Candidates(
            task=["doc_id"], score=list(metrics), repeat=["repeat"], filter=["filter"], question=["doc_hash"]
        ),
        lower_is_better={name: not higher for name, higher in directions.items() if higher is not None},
        scores_are_merits=True,
        transcript=lambda row: _transcript(path, row),
        totals=_totals(results, benchmark, _benchmarks_beside(file)),
    )
    return [table]


def _transcript(path: Path, row: int) -> Transcript:
    """The prompt is the first argument of the first request."""
    members = next(islice(read_json_lines(path), row, None))[1]
    prompt, output = members.get("arguments") or members.get("doc"), members.get("resps")
    if isinstance(prompt, dict) and len(prompt) > 1 and (chosen := _likeliest(prompt, members.get("filtered_resps"))):
        output = chosen
    while "arguments" in members and prompt and isinstance(prompt, dict | list):
        prompt = next(iter(prompt.values() if isinstance(prompt, dict) else prompt))
    while isinstance(output, list) and len(output) == 1:
        output = output[0]
    return Transcript(prompt, output or members.get("filtered_resps"))


def _likeliest(requests: dict[str, Any], responses: Any) -> str | None:
    """The answer that was chosen, where each request is one of the choices and its response a log-likelihood."""
    try:
        choices = zip((float(response[0]) for response in responses), requests.values(), strict=True)
        return str(max(choices, key=lambda choice: choice[0])[1]["arg_1"])
    except (TypeError, ValueError, LookupError):
        return None


def _document_fields(document: object, taken: dict[str, Any]) -> dict[str, object]:
    members = document.items() if isinstance(document, dict) else ()
    return {
        name: abridged(value) if isinstance(value, str) else value
        for name, value in members
        if isinstance(value, str | int | float) and name not in taken
    }


def _results_beside(file: File) -> _Results:
    """The harness writes a run's totals and directions into a file with the same time in its name."""
    match = _NAME.search(file.path.name)
    if not match or not (path := file.path.with_name(f"results_{match['stamp']}.json")).is_file():
        return _Results()
    return decoded(read_bytes(path), _Results, path)


def _benchmarks_beside(file: File) -> set[str]:
    matches = (_NAME.search(path.name) for path in file.path.parent.iterdir())
    return {match["benchmark"] for match in matches if match}


def _totals(results: _Results, benchmark: str, run: set[str]) -> list[StatedTotal]:
    """The totals of this benchmark, and of each group that it is in."""
    totals = []
    for name, figures in results.results.items():
        members = frozenset({name} if name in run else _members(results, name, run, depth=10))
        method = "the benchmark's own formula" if len(members) == 1 else f"the mean of the benchmarks in {name}"
        for key, value in figures.items() if benchmark in members else ():
            metric, _, filter_name = key.partition(",")
            if isinstance(value, int | float) and abs(value) < 1e100:
                totals.append(StatedTotal(metric, filter_name, members, value, method))
    return totals


def _members(results: _Results, group: str, run: set[str], depth: int) -> set[str]:
    """The benchmarks in a group. Where the results do not list them, they are those whose names begin with its own."""
    if not (listed := results.group_subtasks.get(group)) or not depth:
        return {benchmark for benchmark in run if benchmark.startswith(f"{group}_")}
    inner = (_members(results, name, run, depth - 1) for name in set(listed) - run - {group})
    return run.intersection(listed).union(*inner)
