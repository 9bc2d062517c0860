"""Inspect's logs, as .eval archives or as JSON."""

from typing import Any

from msgspec import Struct, field

from nightproof.errors import quoted, some
from nightproof.files.hashing import sha256
from nightproof.outcomes.archive import read_member
from nightproof.outcomes.file import File
from nightproof.outcomes.recognition import ZIP
from nightproof.outcomes.record import Outcomes
from nightproof.outcomes.shapes import decoded
from nightproof.outcomes.tally import Tally

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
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


class _Config(Struct):
    epochs_reducer: list[str] | None = None


class _Run(Struct):
    task: str
    config: _Config = field(default_factory=_Config)


class _Log(Struct):
    status: str
    eval: _Run
    invalidated: bool = False
    samples: list[_Sample] | None = None


def task_of(file: File) -> str:
    """The benchmark that the log is of."""
    return _log(file).eval.task


def read(file: File) -> Outcomes:
    """Read one scorer, with a repeat for each epoch."""
    log = _log(file)
    _check_run(file, log)
    samples = _samples(file, log)
    values = [_values(sample) for sample in samples]
    metric = file.pick("metric", _metrics(values))
    tally = Tally(file)
    for sample, held in zip(samples, values, strict=True):
        value = held.get(metric)
        tally.add(str(sample.id), _GRADES.get(value, value) if isinstance(value, str) else value, sample.epoch)
        tally.group(str(sample.id), {name: kept for name, kept in (sample.metadata or {}).items() if kept != _THINNED})
    return tally.outcomes("inspect", numbered=True, questions={str(sample.id): _question(sample) for sample in samples})


def _log(file: File) -> _Log:
    content = read_member(file.path, "header.json") if file.head.startswith(ZIP) else file.path.read_bytes()
    if content is None:
        file.refuse("the archive has no header.json, so it is not the log of an Inspect run that has ended.")
    return decoded(content, _Log, file.path)


def _check_run(file: File, log: _Log) -> None:
    if log.status != "success":
        file.refuse(f"the run did not finish; its status is {quoted(log.status)}. Finish it with inspect eval-retry.")
    if log.invalidated:
        file.refuse("some of its samples were invalidated. Run them again with inspect eval-retry.")
    if reducers := [name for name in log.eval.config.epochs_reducer or () if name != "mean"]:
        file.note(f"epochs are averaged here, whereas the log's own totals use {some(reducers)}.")


def _samples(file: File, log: _Log) -> list[_Sample]:
    samples = log.samples
    if file.head.startswith(ZIP) and (summaries := read_member(file.path, "summaries.json")):
        samples = decoded(summaries, list[_Sample], file.path)
    if not samples:
        file.refuse("the log holds no samples. Run the evaluation without --no-log-samples.")
    # A sample that was run again is logged again, and Inspect keeps the later one.
    return list({(sample.id, sample.epoch): sample for sample in samples}.values())


def _question(sample: _Sample) -> str:
    """A new prompt changes the input and shuffled choices change the target, but only another question changes both."""
    asked = sample.input[-1] if isinstance(sample.input, list) and sample.input else sample.input
    asked = asked.get("content") if isinstance(asked, dict) else asked  # A message's own id is random.
    return " ".join(sha256(f"{part}{text!a}"[:500].encode()) for part, text in enumerate((asked, sample.target)))


def _values(sample: _Sample) -> dict[str, Any]:
    """Each scorer's value. A scorer that gives several has them named `scorer.key`."""
    values: dict[str, Any] = {}
    for scorer, score in (sample.scores or {}).items():
        if isinstance(score.value, dict):
            values |= {f"{scorer}.{key}": value for key, value in score.value.items()}
        elif not isinstance(score.value, list):
            values[scorer] = score.value
    return values


def _metrics(values: list[dict[str, Any]]) -> list[str]:
    """The names that have a value somewhere: a scorer of several values leaves a bare NaN when it gives none."""
    return list({name: 0 for held in values for name, value in held.items() if value is not None and value == value})
