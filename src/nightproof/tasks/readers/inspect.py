"""Inspect's logs, as .eval archives or as JSON."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from nightproof.errors import quoted, some
from nightproof.files.packing import open_archive, read_bytes
from nightproof.tasks.long_table import Candidates, LongTable, StatedTotal, Transcript, columns_of
from nightproof.tasks.readers.file import File, Hints
from nightproof.tasks.readers.shapes import decoded
from nightproof.tasks.verdict_words import INSPECT_GRADES

_SPREAD = re.compile("std|var")
_THINNED = "Key removed from summary (> 1k)"


class _Score(Struct):
    value: Any = None


class _Sample(Struct):
    id: int | str
    epoch: int
    input: Any = None
    target: Any = None
    scores: dict[str, _Score] | None = None
    metadata: dict[str, Any] | None = None


class _Message(Struct):
    content: Any = None


class _Choice(Struct):
    message: _Message


class _Output(Struct):
    choices: list[_Choice] = []


class _Spoken(Struct):
    id: int | str
    epoch: int
    input: Any = None
    output: _Output = field(default_factory=_Output)


class _SpokenLog(Struct):
    samples: list[_Spoken]


class _Config(Struct):
    epochs_reducer: list[str] | None = None


class _Run(Struct):
    task: str
    config: _Config = field(default_factory=_Config)


class _Metric(Struct):
    value: Any = None
    params: dict[str, Any] = {}


class _Totals(Struct):
    name: str = ""
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, _Metric] = {}


class _Results(Struct):
    scores: list[_Totals] = []


class _Log(Struct):
    eval: _Run
    status: str = "started"
    invalidated: bool = False
    results: _Results | None = None
    samples: list[_Sample] | None = None


def benchmark_of(file: File) -> str:
    """The benchmark that the log is of."""
    return _log(file).eval.task


def read(file: File) -> list[LongTable]:
    """Read every scorer, with a repeat for each epoch."""
    log = _log(file)
    if log.status != "success" and not file.hints.is_growing:
        file.refuse(f"the run did not finish; its status is {quoted(log.status)}. Finish it with inspect eval-retry.")
    if log.invalidated:
        file.refuse("some of its samples were invalidated. Run them again with inspect eval-retry.")
    samples = _samples(file, log)
    reducers = [name for name in log.eval.config.epochs_reducer or () if name != "mean"]
    metrics = columns_of([_values(sample) for sample in samples])
    table = LongTable(
        where=str(file.path),
        format="inspect",
        fields=columns_of([_fields(sample) for sample in samples]),
        metrics=metrics,
        candidates=Candidates(
            task=["id"], score=list(metrics), repeat=["epoch"], question=["input"], answer=["target"]
        ),
        scores_are_merits=True,
        has_common_repeats=True,
        transcript=partial(_transcript, file.path, [(sample.id, sample.epoch) for sample in samples]),
        totals=_totals(log),
        cautions=[f"its epochs are averaged here, whereas its own totals use {some(reducers)}."] if reducers else [],
    )
    return [table]


def _log(file: File) -> _Log:
    content = _member(file, "header.json") if file.is_zip else file.content()
    if content is None and file.hints.is_growing:
        content = _member(file, "_journal/start.json")
    if content is None:
        file.refuse_unfinished("the archive has no header.json, so it is not the log of an Inspect run that has ended.")
    return decoded(content, _Log, file.path)


def _member(file: File, name: str) -> bytes | None:
    with open_archive(file.path) as archive:
        return archive.read(name) if name in archive.names else None


def _samples(file: File, log: _Log) -> list[_Sample]:
    samples = log.samples
    if file.is_zip and (summaries := _member(file, "summaries.json")):
        samples = decoded(summaries, list[_Sample], file.path)
    elif file.is_zip:  # Until the run ends, they are in batches.
        with open_archive(file.path) as archive:
            batches = sorted((name for name in archive.names if name.startswith("_journal/summaries/")), key=len)
            samples = [each for name in batches for each in decoded(archive.read(name), list[_Sample], file.path)]
    if not samples:
        file.refuse_unfinished("the log holds no samples. Run the evaluation without --no-log-samples.")
    # A sample that was run again is logged again, and Inspect keeps the later one.
    return list({(sample.id, sample.epoch): sample for sample in samples}.values())


def _transcript(path: Path, keys: list[tuple[int | str, int]], row: int) -> Transcript:
    file, (id_, epoch) = File(path, Hints()), keys[row]
    if file.is_zip:
        member = _member(file, f"samples/{id_}_epoch_{epoch}.json")
        samples = [decoded(member, _Spoken, path)] if member else []
    else:
        samples = decoded(read_bytes(path), _SpokenLog, path).samples
    for sample in reversed(samples):
        if (sample.id, sample.epoch) == (id_, epoch):
            content = next((choice.message.content for choice in sample.output.choices), "")
            parts = [part.get("text", "") for part in content] if isinstance(content, list) else [content or ""]
            return Transcript(_last_message(sample.input), "".join(parts))
    return Transcript()


def _last_message(given: Any) -> Any:
    asked = given[-1] if isinstance(given, list) and given else given
    return asked.get("content") if isinstance(asked, dict) else asked  # A message's own id is random.


def _fields(sample: _Sample) -> dict[str, object]:
    asked = _last_message(sample.input)
    metadata = {f"metadata.{name}": kept for name, kept in (sample.metadata or {}).items() if kept != _THINNED}
    # An archive's summaries cut a long input short, so only its start is the same in both kinds of log.
    texts = {name: str(text or "")[:500] for name, text in (("input", asked), ("target", sample.target))}
    return {"id": sample.id, "epoch": sample.epoch} | texts | metadata


def _values(sample: _Sample) -> dict[str, Any]:
    """Each scorer's value, where it gave one. A scorer that gives several has them named `scorer.key`."""
    values: dict[str, Any] = {}
    for scorer, score in (sample.scores or {}).items():
        if isinstance(score.value, dict):
            values |= {f"{scorer}.{key}": value for key, value in score.value.items()}
        elif not isinstance(score.value, list):
            values[scorer] = score.value
    given = {name: value for name, value in values.items() if value is not None and value == value}
    return {
        name: INSPECT_GRADES.get(value, value) if isinstance(value, str) else value for name, value in given.items()
    }


def _totals(log: _Log) -> list[StatedTotal]:
    """The first figure that the log states for each scorer, other than a spread."""
    totals: dict[str, StatedTotal] = {}
    for stated in log.results.scores if log.results else ():
        names = [name for name in stated.metrics if not _SPREAD.search(name)]
        name = "all" if "all" in names else next(iter(names), "")
        if name and isinstance(value := stated.metrics[name].value, int | float) and abs(value) < 1e100:
            method = f"Inspect's metric {quoted(name)}"
            if stated.metrics[name].params.get("all") == "groups":
                method = f"the mean of its groups by {quoted(stated.metrics[name].params.get('group_key'))}"
            if stated.reducer not in (None, "mean"):
                method = f"its epochs reduced by {quoted(stated.reducer)}"
            metric = ".".join(dict.fromkeys([stated.scorer, stated.name]))
            totals.setdefault(metric, StatedTotal(metric, None, frozenset(), value, method))
    return list(totals.values())
