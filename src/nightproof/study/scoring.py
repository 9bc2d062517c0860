"""Score a detector or a table of predictions on a partition's eligible frames, and publish the run."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from nightproof.errors import InputError, check_choice, for_all, some
from nightproof.files.folders import content_sha256
from nightproof.files.hashing import ChangedError
from nightproof.files.names import telling_folders
from nightproof.files.publishing import clear_drafts, publishing
from nightproof.protocol.exposure import Learned, TrainedOn, learned_from
from nightproof.sleep.annotations.stage_clock import check_alignment
from nightproof.sleep.detectors.builtin import built_in, check_applies, model_of, name_of, names_for
from nightproof.sleep.detectors.protocol import Detector, Trainable
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.ids import check_names, is_reserved
from nightproof.sleep.naming import full_id
from nightproof.sleep.predictions import read_predictions
from nightproof.sleep.reading import Reading
from nightproof.sleep.replays import Replay, Stages
from nightproof.sleep.series import Clock
from nightproof.study.fitting import fitted_for
from nightproof.study.folder import SCORABLE, Folder
from nightproof.study.looking import look_at
from nightproof.study.prediction_times import check_times
from nightproof.study.run_writing import Answers, Job, write_run
from nightproof.study.runs import Origin, StoredRun, run_paths


class Predictions(NamedTuple):
    """Another tool's answers: what to call their run, the file that holds them, and how to read it.

    Where a file or folder has several hypnograms, `column` picks one.
    """

    name: str
    path: Path
    reading: Reading
    column: str | None = None


def named_predictions(given: Sequence[str | Path], source: Path, reading: Reading) -> list[Predictions]:
    """Columns of the source, and files or folders, each under its own name. Those of one name go by their folders'."""
    tables = [
        Predictions(full_id(each.resolve().name), each, reading)
        if isinstance(each, Path)
        else Predictions(full_id(each), source, reading, each)
        for each in given
    ]
    folders = telling_folders([table.name for table in tables], [table.path.resolve() for table in tables])
    return [
        table._replace(name=full_id(folder)) if folder else table for table, folder in zip(tables, folders, strict=True)
    ]


def score_built_ins(folder: Folder) -> None:
    """Score those that apply on test, and on the partition that leads. To learn, they need both classes."""
    for partition in dict.fromkeys([folder.frozen.protocol.lead, "test"]):
        lessons = (
            [fold.fit_on for fold in folder.frozen.folds()] if partition == "folds" else [folder.frozen.ids("train")]
        )
        can_learn = all(_has_both_classes(folder, ids) for ids in lessons)
        for name in names_for(folder.coverage.layout):
            if can_learn or not isinstance(built_in(name, folder.coverage.target), Trainable):
                score_detector(folder, name, partition=partition, name=None, trained_on=None)


def _has_both_classes(folder: Folder, ids: Sequence[str]) -> bool:
    counts = [folder.coverage.subjects[id_].counts for id_ in ids]
    return any(each.retained_sleep_targets for each in counts) and any(each.retained_wake_targets for each in counts)


def score_detector(
    folder: Folder, detector: str | Detector, *, partition: str, name: str | None, trained_on: TrainedOn
) -> StoredRun:
    """Fit a detector if it learns, and score it."""
    is_declared = trained_on is not None
    if isinstance(detector, str):
        if is_declared:
            raise InputError("--trained-on is for others' predictions. What a built-in detector learns from is known.")
        own = built_in(detector, folder.coverage.target)
        check_applies(detector, own, folder.coverage.layout, "this study")
        name, trained_on, detector = name or detector, "none", own
        definition = own.definition | {"recordings": msgspec.to_builtins(folder.coverage.layout)}
    elif isinstance(detector, type) or not isinstance(detector, Detector):
        raise InputError(
            f"a detector is a built-in's name, or an object with a detect(series) method; got {detector!r}."
        )
    else:
        name = name or getattr(detector, "name", type(detector).__name__)
        definition = {"kind": "python", "class": type(detector).__name__}
    learned = learned_from(folder.frozen, trained_on, fitted_for=partition if isinstance(detector, Trainable) else None)
    job = Job(
        folder=folder,
        partition=partition,
        name=name,
        origin=_origin(definition, learned, is_declared=is_declared),
        learned=learned,
        answers=lambda _: _answers_of_detector(folder, detector, partition),
    )
    return _scored([job])[0]


def score_predictions(
    folder: Folder, tables: Sequence[Predictions], *, partition: str, trained_on: TrainedOn
) -> list[StoredRun]:
    """Score tables of probabilities, periods or events, all or none. Together they are one look."""
    learned, jobs = learned_from(folder.frozen, trained_on, fitted_for=None), []
    for table in tables:
        digest = content_sha256(table.path)
        definition: dict[str, Any] = {"kind": "predictions", "sha256": digest, "reading": table.reading.given()}
        if table.column:
            definition["column"] = table.column
        job = Job(
            folder=folder,
            partition=partition,
            name=table.name,
            origin=_origin(definition, learned, is_declared=trained_on is not None),
            learned=learned,
            answers=partial(_answers_in_table, folder, partition, table, digest),
        )
        jobs.append(job)
    return _scored(jobs)


def _origin(definition: Mapping[str, Any], learned: Learned, *, is_declared: bool) -> Origin:
    return Origin(json.loads(json.dumps(definition)), learned.trained_on, is_declared, learned.sha256)


def _scored(jobs: Sequence[Job]) -> list[StoredRun]:
    """Each run is on record before it is published, so that none can be seen without its record."""
    folder, partition = jobs[0].folder, jobs[0].partition
    check_choice("--partition", partition, SCORABLE)
    names = [job.name for job in jobs]
    check_names([*(path.name for path in run_paths(folder.path, partition)), *names], "run name", "--name")
    if len(set(names)) < len(names):
        raise InputError(f"two of --predictions have the same name: {some(names)}. Rename one.")
    if reserved := list(filter(is_reserved, names)):
        raise InputError(f"--name {reserved[0]} cannot name a folder on Windows. Choose another.")
    if unfinished := [job for job in jobs if not _is_finished(job)]:
        if not folder.dataset(partition).eligible_frames:
            raise InputError(f"the {partition} partition has no epoch to score. Choose another --partition.")
        with ExitStack() as drafts:
            records = for_all(lambda job: write_run(job, drafts.enter_context(publishing(job.path))), unfinished)
            if (ledger := look_at(folder.path, records)) and ledger.unwritten:
                raise InputError(f"no run is kept without its record: {ledger.unwritten}")
    return [StoredRun.open(job.path) for job in jobs]


def _is_finished(job: Job) -> bool:
    """Whether the very same request made its run before. Nothing says that a Python object is the same as then."""
    if not job.path.exists():
        return False
    record, kind = StoredRun.open(job.path).record, job.origin.detector["kind"]
    is_same_built_in = name_of(kind) is not None and name_of(kind) == name_of(record.origin.detector.get("kind"))
    is_same = is_same_built_in or (kind != "python" and record.origin.without_defaults() == job.origin)
    if not is_same or record.index_sha256 != job.folder.index(job.partition).sha256:
        raise InputError(f"{job.path} already exists, and is never overwritten. Choose another --name or --output.")
    clear_drafts(job.path)
    return True


def _answers_of_detector(folder: Folder, detector: Detector, partition: str) -> Answers:
    fitted = fitted_for(folder, detector, partition)
    model = None if partition == "folds" else model_of(detector)
    return Answers({id_: partial(_detect, own) for id_, own in fitted.items()}, model=model)


def _answers_in_table(folder: Folder, partition: str, table: Predictions, digest: str, scratch: Path) -> Answers:
    clocks = {id_: subject.clock for id_, subject in folder.coverage.subjects.items()}
    # The rows of a recording that was left out must be known as its own, or they could pass for another's.
    clocks |= dict.fromkeys(folder.coverage.reading.leave_out or (), Clock(0))
    replays, strangers = read_predictions(
        table.path, folder.frozen.ids(partition), clocks, scratch, table.reading, table.column
    )
    if content_sha256(table.path) != digest:
        raise ChangedError(table.path)
    if not table.reading.trust_clock and folder.coverage.channels:
        check_times(folder, partition, replays, table.path)
    return Answers(
        {id_: partial(_replay, replay, table.reading.trust_clock) for id_, replay in replays.items()},
        table=table.path,
        column=table.column,
        strangers=tuple(strangers),
        may_be_miscoded=bool(table.reading.stages) and not table.reading.trust_clock,
    )


def _detect(detector: Detector, labelled: LabelledSeries) -> object:
    return detector.detect(labelled.series)


def _replay(replay: Replay, trusts_clock: bool, labelled: LabelledSeries) -> object:
    if isinstance(replay, Stages) and labelled.eligible.any() and not trusts_clock:
        check_alignment(replay.hypnogram, labelled)
    return replay.replay(labelled.series, labelled.eligible)
