"""HELM's per_instance_stats.json, with the run's specification and requests beside it."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, field

from nightproof.errors import counted
from nightproof.files.hashing import abridged
from nightproof.files.packing import read_bytes
from nightproof.tasks.long_table import Candidates, LongTable, Transcript, columns_of
from nightproof.tasks.readers.file import File
from nightproof.tasks.readers.shapes import decoded

S = TypeVar("S")
_BOOKKEEPING = re.compile(r"(num|finish_reason|training|inference|batch|prompt)_.*|max_prob|logprob|predicted_index")
_OF_THE_MODEL = re.compile(r"[,:](model|model_deployment)=[^,]*")


class _Name(Struct):
    name: str
    split: str | None = None
    perturbation: Any = None


class _Stat(Struct):
    name: _Name
    mean: float | None = None


class _Instance(Struct):
    instance_id: str
    train_trial_index: int
    stats: list[_Stat]
    perturbation: Any = None


class _Spec(Struct):
    name: str = ""


class _Text(Struct):
    text: str = ""


class _Asked(Struct):
    id: str
    input: _Text = field(default_factory=_Text)
    perturbation: Any = None


class _Result(Struct):
    completions: list[_Text] = []


class _Request(Struct):
    instance: _Asked
    train_trial_index: int = 0
    result: _Result | None = None


class _State(Struct):
    request_states: list[_Request] = []


def benchmark_of(file: File) -> str:
    """The name of the run, without its model."""
    return _OF_THE_MODEL.sub("", _beside(file.path, "run_spec.json", _Spec).name)


def read(file: File) -> list[LongTable]:
    """Read every statistic of the instances that were not perturbed, with a repeat for each training trial."""
    every = decoded(file.content(), list[_Instance], file.path)
    scores: dict[tuple[str, int], dict[str, object]] = defaultdict(dict)
    splits = {}
    for instance in every:  # Each of a run's metrics may add an entry of its own.
        for stat in (each for each in instance.stats if not instance.perturbation and not each.name.perturbation):
            scores[instance.instance_id, instance.train_trial_index][stat.name.name] = stat.mean
            splits[instance.instance_id] = stat.name.split
    if not scores:
        file.refuse("it has no statistics of instances that were not perturbed.")
    keys, metrics = list(scores), columns_of(list(scores.values()))
    transcripts = _transcripts(file.path)
    fields = [
        {"instance_id": id_, "trial": trial, "split": splits[id_]}
        | {"input": abridged(str(transcripts.get((id_, trial), Transcript()).input))}
        for id_, trial in keys
    ]
    perturbed = sum(bool(instance.perturbation) for instance in every)
    table = LongTable(
        where=str(file.path),
        format="helm",
        fields=columns_of(fields),
        metrics=metrics,
        candidates=Candidates(
            task=["instance_id"],
            score=[name for name in metrics if not _BOOKKEEPING.fullmatch(name)],
            repeat=["trial"],
            benchmark=["split"],
            question=["input"],
        ),
        scores_are_merits=True,
        transcript=lambda row: transcripts.get(keys[row], Transcript()),
        cautions=[f"left out {counted(perturbed, 'perturbed instance')}."] if perturbed else [],
    )
    return [table]


def _transcripts(path: Path) -> dict[tuple[str, int], Transcript]:
    return {
        (request.instance.id, request.train_trial_index): Transcript(
            request.instance.input.text, next((each.text for each in (request.result or _Result()).completions), "")
        )
        for request in _beside(path, "scenario_state.json", _State).request_states
        if not request.instance.perturbation
    }


def _beside(path: Path, name: str, shape: type[S]) -> S:
    other = path.with_name(name)
    return decoded(read_bytes(other), shape, other) if other.is_file() else shape()
