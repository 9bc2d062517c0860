"""The records of a Braintrust experiment, which has one for each span. An example's scores are on its child spans."""

import json
from collections import defaultdict
from statistics import fmean
from typing import Any

from msgspec import Struct

from nightproof.files.hashing import abridged
from nightproof.tasks.long_table import Candidates, LongTable, Transcript, columns_of
from nightproof.tasks.readers.file import File
from nightproof.tasks.readers.shapes import decoded, shaped_lines


class _Origin(Struct):
    id: str | None = None


class _Span(Struct):
    root_span_id: str
    span_parents: list[str] | None = None
    origin: _Origin | None = None
    input: Any = None
    output: Any = None
    scores: dict[str, float | None] | None = None
    metadata: dict[str, Any] | None = None


def read(file: File) -> list[LongTable]:
    """An example goes by its row in the dataset, or else by its input. Its trials are repeats."""
    spans = list(shaped_lines(file, _Span)) if file.is_json_lines else decoded(file.content(), list[_Span], file.path)
    given: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for span in spans:
        for name, score in (span.scores or {}).items():
            if score is not None:
                given[span.root_span_id][name].append(score)
    if not (roots := [span for span in spans if not span.span_parents]):
        file.refuse("it has no root spans, which say what the examples are. Export the whole experiment.")
    metrics = columns_of([{name: fmean(each) for name, each in given[root.root_span_id].items()} for root in roots])
    table = LongTable(
        where=str(file.path),
        format="braintrust",
        fields=columns_of([_fields(root) | {"trial": number} for number, root in enumerate(roots)]),
        metrics=metrics,
        candidates=Candidates(task=["example"], score=list(metrics), repeat=["trial"]),
        scores_are_merits=True,
        transcript=[Transcript(root.input, root.output) for root in roots].__getitem__,
    )
    return [table]


def _fields(root: _Span) -> dict[str, object]:
    example = (root.origin or _Origin()).id or abridged(json.dumps(root.input, sort_keys=True, ensure_ascii=False))
    return {f"metadata.{name}": value for name, value in (root.metadata or {}).items()} | {"example": example}
