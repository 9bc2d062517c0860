"""lm-evaluation-harness's samples_*.jsonl, which has a row for each document and filter."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from msgspec import Struct

from nightproof.errors import quoted
from nightproof.files.strict_json import read_json_lines
from nightproof.outcomes.file import File
from nightproof.outcomes.record import Outcomes
from nightproof.outcomes.shapes import shaped
from nightproof.outcomes.tally import Tally, as_score

_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT")
# A row's "perplexity" is a log-likelihood, whose mean is not the metric, and "bypass" is a placeholder.
_NOT_SCORES = {"doc_id", "doc", "target", "filter", "doc_hash", "prompt_hash", "target_hash", "perplexity", "bypass"}


class _Row(Struct):
    doc_id: int | str
    doc: Any = None
    doc_hash: str | None = None
    filter: str = "none"
    metrics: list[str] | None = None


class _Kept(NamedTuple):
    question: str | None
    scores: dict[str, float | None]
    fields: dict[str, object]


def task_of(file: File) -> str:
    """The benchmark that the file's name gives, or nothing if the file was renamed."""
    return match[1] if (match := _NAME.search(file.path.name)) else ""


def read(file: File) -> Outcomes:
    """Read one metric under one filter. A task's id is `benchmark/doc_id`."""
    filters = _by_filter(file)
    rows = filters[file.pick("filter", filters)]
    unfit = {name for row in rows.values() for name, score in row.scores.items() if score is None}
    metric = file.pick("metric", {name: 0 for row in rows.values() for name in row.scores if name not in unfit})
    tally = Tally(file)
    for task, row in rows.items():
        tally.add(task, row.scores.get(metric))
        tally.group(task, row.fields)
    return tally.outcomes("lm-eval", questions={task: row.question for task, row in rows.items() if row.question})


def _by_filter(file: File) -> dict[str, dict[str, _Kept]]:
    benchmark, field = task_of(file), file.choices.group_by
    filters: dict[str, dict[str, _Kept]] = defaultdict(dict)
    for number, members in read_json_lines(file.path):
        row = shaped(members, _Row, f"{file.path}, line {number}")
        task = f"{benchmark}/{row.doc_id}" if benchmark else str(row.doc_id)
        if task in filters[row.filter]:
            file.refuse(f"line {number} repeats document {quoted(row.doc_id)} under one filter. Keep one of them.")
        scores = {name: as_score(members.get(name)) for name in row.metrics or members if name not in _NOT_SCORES}
        fields = {"task": benchmark} | (row.doc if isinstance(row.doc, dict) else {})
        filters[row.filter][task] = _Kept(row.doc_hash, scores, {field: fields.get(field)} if field else {})
    if not filters:
        file.refuse("the file is empty.")
    return filters
