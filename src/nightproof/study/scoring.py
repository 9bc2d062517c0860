"""Score a detector or a table of predictions on a partition's eligible frames, and publish the run."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from nightproof.errors import InputError, check_choice, counted
from nightproof.files.hashing import check_hash, sha256_of
from nightproof.files.publishing import clear_drafts, publishing, writing_whole
from nightproof.protocol.exposure import Learned, TrainedOn, learned_from
from nightproof.sleep.annotations.clock_check import Contrasts, check_for_large_shift, contrasts_of
from nightproof.sleep.detectors.answers import Answer, checked
from nightproof.sleep.detectors.builtin import NAMES, built_in, model_of, name_of
from nightproof.sleep.detectors.protocol import Detector, Trainable
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.ids import check_names, is_reserved
from nightproof.sleep.metrics.tallies import Metrics, Tallies, Tally, tally_of
from nightproof.sleep.predictions import Periods, Replay, Uncovered, read_predictions
from nightproof.sleep.reading import Reading
from nightproof.study.dataset import Dataset, StoredSeries
from nightproof.study.folder import SCORABLE, Folder
from nightproof.study.index import id_column
from nightproof.study.runs import MODEL, PREDICTIONS, Origin, RunRecord, StoredRun, run_paths, table_writer, write_rows

Answering = Callable[[LabelledSeries], object]
_MOST_CHECKED = 30
_ROW = np.dtype([("step", "i8"), ("probability", "f8")])


@dataclass(frozen=True, eq=False)
class _Job:
    """A run that is yet to be scored."""

    folder: Folder
    partition: str
    name: str
    origin: Origin
    exposure: str
    groups_seen: int | None
    outsiders: int

    @property
    def path(self) -> Path:
        return self.folder.path / "runs" / self.partition / self.name


class _Scored(NamedTuple):
    """What comes back from a worker. The probabilities stay in a scratch file."""

    tally: Tally
    answer: Answer
    is_everywhere: bool


def score_built_ins(folder: Folder) -> None:
    """Score each on the test partition. Those that learn are left out where training lacks a class."""
    can_learn = folder.frozen.protocol.partitions["train"].both_candidate_classes_retained
    for name in NAMES:
        if can_learn or not isinstance(built_in(name, folder.coverage.target), Trainable):
            score_detector(folder, name, partition="test", name=None, trained_on=None)


def score_detector(
    folder: Folder, detector: str | Detector, *, partition: str, name: str | None, trained_on: TrainedOn
) -> StoredRun:
    """Fit a detector on the training partition if it learns, and score it."""
    if isinstance(detector, str):
        if trained_on is not None:
            raise InputError("--trained-on is for others' predictions. What a built-in detector learns from is known.")
        chosen = built_in(detector, folder.coverage.target)
        learned = learned_from(folder.frozen, "none", fitted=isinstance(chosen, Trainable))
        job = _job(folder, chosen.definition, learned, partition=partition, name=name or detector, is_declared=False)
        return _finished(job, repeatable=True) or _score_detector(job, chosen)
    if isinstance(detector, type) or not isinstance(detector, Detector):
        raise InputError(
            f"a detector is a built-in's name, or an object with a detect(series) method; got {detector!r}."
        )
    definition = {"kind": "python", "class": type(detector).__name__}
    learned = learned_from(folder.frozen, trained_on, fitted=isinstance(detector, Trainable))
    name = name or getattr(detector, "name", type(detector).__name__)
    job = _job(folder, definition, learned, partition=partition, name=name, is_declared=trained_on is not None)
    return _finished(job, repeatable=False) or _score_detector(job, detector)


def score_predictions(
    folder: Folder, table: Path, reading: Reading, *, partition: str, name: str, trained_on: TrainedOn
) -> StoredRun:
    """Score a table of probabilities, periods or events."""
    digest = sha256_of(table)
    definition = {"kind": "predictions", "sha256": digest, "reading": reading.given()}
    learned = learned_from(folder.frozen, trained_on, fitted=False)
    job = _job(folder, definition, learned, partition=partition, name=name, is_declared=trained_on is not None)
    if finished := _finished(job, repeatable=True):
        return finished
    with _drafted(job) as draft:
        clocks = {id_: subject.clock for id_, subject in folder.coverage.subjects.items()}
        replays = read_predictions(table, folder.frozen.ids(partition), clocks, draft.parent, reading)
        if not reading.trust_clock:
            _check_clock(folder.dataset(partition), replays, table)
        _write_run(job, draft, {id_: partial(_replay, replay) for id_, replay in replays.items()}, table)
        check_hash(table, digest)
    return StoredRun.open(job.path)


def _check_clock(dataset: Dataset, replays: Mapping[str, Replay], table: Path) -> None:
    """Refuse periods whose times are hours or a day off. A model that is merely an hour late must be scored."""
    timed = {id_: replay for id_, replay in replays.items() if isinstance(replay, Periods) and replay.is_timed}
    work = [(entry, timed[entry.id]) for entry in dataset.entries if entry.id in timed][:_MOST_CHECKED]
    contrasts = list(dataset.workers.map(_contrasts, work, "Checking times"))
    check_for_large_shift(contrasts, table)


def _contrasts(work: tuple[StoredSeries, Periods]) -> Contrasts:
    series = work[0].recording().series
    return contrasts_of(series, work[1].rows.steps(series.clock))


def tallies_of(folder: Folder, partition: str, exposure: str, series: dict[str, Tally]) -> Tallies:
    """The tallies of a partition's series, with what they are of."""
    return Tallies(
        target=folder.coverage.target,
        partition=partition,
        exposure=exposure,
        index_sha256=folder.index(partition).sha256,
        simulated=folder.manifest.request.simulated,
        series=series,
    )


def _job(
    folder: Folder, definition: Mapping[str, Any], learned: Learned, *, partition: str, name: str, is_declared: bool
) -> _Job:
    check_choice("--partition", partition, SCORABLE)
    check_names([*(path.name for path in run_paths(folder.path, partition)), name], "run name", "--name")
    if is_reserved(name):
        raise InputError(f"--name {name} cannot name a folder on Windows. Choose another.")
    return _Job(
        folder=folder,
        partition=partition,
        name=name,
        origin=Origin(json.loads(json.dumps(definition)), learned.trained_on, is_declared, learned.sha256),
        exposure=learned.exposure(folder.frozen, partition),
        groups_seen=learned.seen(folder.frozen, partition),
        outsiders=learned.outsiders,
    )


def _finished(job: _Job, *, repeatable: bool) -> StoredRun | None:
    """The run that the very same request made before, if there is one."""
    if not job.path.exists():
        return None
    run = StoredRun.open(job.path)
    stored, built_in_name = run.record.origin.without_defaults(), name_of(job.origin.detector["kind"])
    is_same = stored == job.origin or (built_in_name and built_in_name == name_of(stored.detector.get("kind")))
    if not (repeatable and is_same and run.record.index_sha256 == job.folder.index(job.partition).sha256):
        raise InputError(f"{job.path} already exists, and nothing is overwritten. Choose another --name.")
    clear_drafts(job.path)
    return run


@contextmanager
def _drafted(job: _Job) -> Iterator[Path]:
    if not job.folder.dataset(job.partition).eligible_frames:
        raise InputError(
            f"the {job.partition} partition has no eligible frame to score. See its counts in coverage.json."
        )
    with publishing(job.path) as draft:
        draft.mkdir()
        yield draft


def _score_detector(job: _Job, detector: Detector) -> StoredRun:
    with _drafted(job) as draft:
        if isinstance(detector, Trainable):
            detector.fit(job.folder.dataset("train"))
        if (model := model_of(detector)) is not None:
            (draft / MODEL).write_bytes(model)
        _write_run(job, draft, dict.fromkeys(job.folder.frozen.ids(job.partition), partial(_detect, detector)), None)
    return StoredRun.open(job.path)


def _write_run(job: _Job, draft: Path, answering: Mapping[str, Answering], table: Path | None) -> None:
    folder, entries = job.folder, job.folder.dataset(job.partition).entries
    work = [(entry, answering[entry.id], folder.frozen.groups[entry.id]) for entry in entries]
    results = list(folder.workers.map(partial(_score_series, draft.parent, table is None), work, f"Scoring {job.name}"))
    scored = _covered(dict(zip(answering, results, strict=True)), table)
    tallies = tallies_of(folder, job.partition, job.exposure, {id_: result.tally for id_, result in scored.items()})
    metrics = tallies.pooled()
    if metrics.frames is None and metrics.events is None:
        raise InputError("there is nothing to score: these are events alone, and the partition has no annotated event.")
    (draft / "metrics.json").write_bytes(metrics.encode())
    _write_answers(draft, {id_: result.answer for id_, result in scored.items()}, metrics)
    everywhere = tuple(id_ for id_, result in scored.items() if result.is_everywhere)
    record = RunRecord(
        name=job.name,
        partition=job.partition,
        target=metrics.target,
        origin=job.origin,
        exposure=job.exposure,
        groups_seen=job.groups_seen,
        outsiders=job.outsiders,
        everywhere=len(everywhere) == len(scored),
        also_everywhere=() if len(everywhere) == len(scored) else everywhere,
        index_sha256=metrics.index_sha256,
        protocol_sha256=folder.manifest.files["frozen/protocol.json"],
        # macOS keeps hidden files beside each one on a network share.
        files={file.name: sha256_of(file) for file in sorted(draft.glob("[!.]*"))},
    )
    (draft / "run.json").write_bytes(record.encode())


def _write_answers(draft: Path, answers: Mapping[str, Answer], metrics: Metrics) -> None:
    metadata = {"index_sha256": metrics.index_sha256, "target": json.dumps(metrics.target.to_dict())}
    with table_writer(draft, "predictions", metadata) as writer:
        for id_ in answers if metrics.frames else ():
            if len(rows := np.fromfile(draft.parent / f"answer-{id_}", _ROW)):
                ids = id_column(id_, len(rows))
                writer.write_table(pa.table([ids, rows["step"], rows["probability"]], schema=PREDICTIONS), len(rows))
    periods = {id_: answer.periods.tolist() for id_, answer in answers.items() if answer.periods is not None}
    events = {id_: answer.events for id_, answer in answers.items() if answer.events is not None}
    for table, found in (("periods", periods), ("events", events)):
        if 0 < len(found) < len(answers):
            raise InputError(
                f"the detector gave {table} for only some series. Give an empty list where there are none."
            )
        if found:
            write_rows(draft, table, found, metadata)


def _score_series(scratch: Path, is_detector: bool, work: tuple[StoredSeries, Answering, str]) -> _Scored | Uncovered:
    entry, answering, group = work
    labelled = entry.load()
    series, eligible = labelled.series, labelled.eligible
    if isinstance(given := answering(labelled), Uncovered):
        return given
    answer = checked(given, series, eligible)
    if answer.probability is not None:
        with writing_whole(scratch, scratch / f"answer-{series.id}") as file:
            file.write(np.rec.fromarrays([series.frame_steps[eligible], answer.probability[eligible]], _ROW).tobytes())
    everywhere = is_detector or answer.probability is None or not np.isnan(answer.probability).any()
    return _Scored(
        tally_of(labelled, entry.nights, answer, group, everywhere=everywhere),
        Answer(None, answer.periods, answer.events),
        everywhere,
    )


def _covered(results: Mapping[str, _Scored | Uncovered], table: Path | None) -> dict[str, _Scored]:
    """Refuse a table that does not have exactly one row for every eligible frame."""
    gaps = {id_: result for id_, result in results.items() if isinstance(result, Uncovered)}
    missing, doubled = (
        {id_: gap.missing for id_, gap in gaps.items()},
        {id_: gap.doubled for id_, gap in gaps.items()},
    )
    faults = []
    for fault, steps in (("missing", missing), ("doubled", doubled)):
        if count := sum(map(len, steps.values())):
            first = [f"{id_} step {step}" for id_, own in steps.items() for step in own[:3]][:3]
            faults.append(f"{counted(count, 'row is', 'rows are')} {fault} (first {', '.join(first)})")
    if faults:
        raise InputError(
            f"{table}: {'; '.join(faults)}. Give one row for each eligible frame: "
            "its step is feature_end_sample in the partition's index. Check --partition too."
        )
    return {id_: result for id_, result in results.items() if isinstance(result, _Scored)}


def _detect(detector: Detector, labelled: LabelledSeries) -> object:
    return detector.detect(labelled.series)


def _replay(replay: Replay, labelled: LabelledSeries) -> object:
    return replay.replay(labelled.series, labelled.eligible)
