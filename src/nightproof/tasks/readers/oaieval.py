"""The log of OpenAI's `oaieval`, which has a line for each event of each sample."""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from nightproof.errors import quoted
from nightproof.tasks.long_table import Candidates, LongTable, Transcript, columns_of
from nightproof.tasks.readers.file import File
from nightproof.tasks.readers.shapes import shaped_lines


class _Event(Struct):
    sample_id: str | None = None
    type: str = ""
    data: dict[str, Any] = {}


def read(file: File) -> list[LongTable]:
    """Read whether each sample matched, and any metrics that it recorded."""
    samples: dict[str, list[_Event]] = defaultdict(list)
    for event in shaped_lines(file, _Event):
        if event.sample_id is not None:
            samples[event.sample_id].append(event)
    if not samples:
        file.refuse_unfinished("the log holds no samples.")
    scores = [_scores(file, id_, events) for id_, events in samples.items()]
    metrics = columns_of(scores)
    said = [next((event.data for event in events if event.type == "sampling"), {}) for events in samples.values()]
    transcripts = [Transcript(data.get("prompt"), data.get("sampled")) for data in said]
    table = LongTable(
        where=str(file.path),
        format="oaieval",
        fields=columns_of([{"sample_id": id_} for id_ in samples]),
        metrics=metrics,
        candidates=Candidates(task=["sample_id"], score=["correct"] if "correct" in metrics else list(metrics)),
        scores_are_merits=True,
        transcript=transcripts.__getitem__,
    )
    return [table]


def _scores(file: File, id_: str, events: list[_Event]) -> dict[str, object]:
    matches = [event.data.get("correct") for event in events if event.type == "match"]
    if len(matches) > 1:
        file.refuse(f"the sample {quoted(id_)} has several matches, and so no one score.")
    recorded = {name: value for event in events if event.type == "metrics" for name, value in event.data.items()}
    numbers: dict[str, object] = {name: value for name, value in recorded.items() if isinstance(value, int | float)}
    return numbers | ({"correct": matches[0]} if matches else {})
