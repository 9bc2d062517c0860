"""Score each series of a partition, and write the run's files."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from nightproof.errors import InputError, counted, quoted, refuse_by_kind
from nightproof.files.hashing import sha256_of
from nightproof.files.publishing import writing_whole
from nightproof.protocol.exposure import Learned
from nightproof.sleep.detectors.answers import Answer, checked
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.metrics.tallies import Metrics, Tallies, Tally, tally_of
from nightproof.sleep.replays import FilledIn, Uncovered
from nightproof.sleep.stage_codes import check_codes_fit
from nightproof.sleep.stages import NAMES
from nightproof.study.dataset import StoredSeries
from nightproof.study.folder import Folder
from nightproof.study.index import id_column
from nightproof.study.runs import MODEL, PREDICTIONS, STAGED_PREDICTIONS, Origin, RunRecord, table_writer, write_rows

Answering = Callable[[LabelledSeries], object]
_ROW = np.dtype([("step", "i8"), ("probability", "f8"), ("stage", "i1")])


class Answers(NamedTuple):
    """What answers each series. They come from a `table`, or from a detector, which may have learned a `model`."""

    by_series: Mapping[str, Answering]
    table: Path | None = None
    column: str | None = None
    """Where the table holds several devices, this one's."""
    model: bytes | None = None
    strangers: tuple[str, ...] = ()
    """The ids in the table that are not the study's."""
    may_be_miscoded: bool = False
    """Whether its stages are codes whose meanings a user typed."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """A run that is yet to be scored. `answers` is given a scratch folder, and does all the reading or fitting."""

    folder: Folder
    partition: str
    name: str
    origin: Origin
    learned: Learned
    answers: Callable[[Path], Answers]

    @property
    def path(self) -> Path:
        """Where the run will be."""
        return self.folder.path / "runs" / self.partition / self.name

    @property
    def exposure(self) -> str:
        """`held_out` or `descriptive`."""
        return self.learned.exposure(self.folder.frozen, self.partition)


class _Scored(NamedTuple):
    """What comes back from a worker. The probabilities stay in a scratch file."""

    tally: Tally
    answer: Answer
    is_everywhere: bool
    filled_in: int

    def without_events(self) -> "_Scored":
        """Events are scored in every series, or in none."""
        tally, answer = msgspec.structs.replace(self.tally, events=None), replace(self.answer, events=None)
        return self._replace(tally=tally, answer=answer)


_Result = _Scored | Uncovered | InputError
"""A table's faults come back too, so that those of all series are shown at once."""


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


def write_run(job: Job, draft: Path) -> RunRecord:
    """Make a run's folder within a draft."""
    draft.mkdir()
    answers = job.answers(draft.parent)
    answering, table = answers.by_series, answers.table
    if answers.model is not None:
        (draft / MODEL).write_bytes(answers.model)
    folder, entries = job.folder, job.folder.dataset(job.partition).entries
    work = [(entry, answering[entry.id], folder.frozen.groups[entry.id]) for entry in entries]
    results = list(folder.workers.map(partial(_score_series, draft.parent, table is None), work, f"Scoring {job.name}"))
    by_series = {entry.id: result for entry, result in zip(entries, results, strict=True)}
    _refuse_faults(by_series, answers.column)
    scored = _covered(by_series, table)
    if table and any(result.answer.events is None for result in scored.values()):
        scored = {id_: result.without_events() for id_, result in scored.items()}
    tallies = tallies_of(folder, job.partition, job.exposure, {id_: result.tally for id_, result in scored.items()})
    metrics = tallies.pooled()
    if metrics.frames is None and metrics.events is None:
        raise InputError("there is nothing to score: these are events alone, and the partition has no annotated event.")
    if answers.may_be_miscoded and metrics.stages:
        check_codes_fit(metrics.stages.confusion, metrics.stages.classes, table)
    (draft / "metrics.json").write_bytes(metrics.encode())
    _write_answers(draft, {id_: result.answer for id_, result in scored.items()}, metrics)
    everywhere = tuple(id_ for id_, result in scored.items() if result.is_everywhere)
    most = max(scored, key=lambda id_: scored[id_].filled_in)
    record = RunRecord(
        name=job.name,
        partition=job.partition,
        target=metrics.target,
        origin=job.origin,
        exposure=job.exposure,
        groups_seen=job.learned.seen(folder.frozen, job.partition),
        outsiders=job.learned.outsiders,
        filled_in=sum(result.filled_in for result in scored.values()),
        most_filled_in=(most, scored[most].filled_in) if scored[most].filled_in else None,
        strangers=answers.strangers,
        left_out=len(folder.coverage.reading.leave_out or ()),
        everywhere=len(everywhere) == len(scored),
        also_everywhere=() if len(everywhere) == len(scored) else everywhere,
        index_sha256=metrics.index_sha256,
        protocol_sha256=folder.manifest.files["frozen/protocol.json"],
        # macOS keeps hidden files beside each one on a network share.
        files={file.name: sha256_of(file) for file in sorted(draft.glob("[!.]*"))},
    )
    (draft / "run.json").write_bytes(record.encode())
    return record


def _write_answers(draft: Path, answers: Mapping[str, Answer], metrics: Metrics) -> None:
    metadata = {"index_sha256": metrics.index_sha256, "target": json.dumps(metrics.target.to_dict())}
    if len({tally.stages is None for tally in metrics.series.values()}) > 1:
        raise InputError("the detector gave stages for only some recordings. Give them for all, or for none.")
    schema = STAGED_PREDICTIONS if metrics.stages else PREDICTIONS
    with table_writer(draft, "predictions", metadata, schema) as writer:
        for id_ in answers if metrics.frames else ():
            if len(rows := np.fromfile(draft.parent / f"answer-{id_}", _ROW)):
                columns = [id_column(id_, len(rows)), rows["step"], rows["probability"]]
                if metrics.stages:
                    columns.append(pa.array(NAMES).take(np.ascontiguousarray(rows["stage"])))
                writer.write_table(pa.table(columns, schema=schema), len(rows))
    periods = {id_: answer.periods.tolist() for id_, answer in answers.items() if answer.periods is not None}
    events = {id_: answer.events for id_, answer in answers.items() if answer.events is not None}
    for table, found in (("periods", periods), ("events", events)):
        if 0 < len(found) < len(answers):
            raise InputError(
                f"the detector gave {table} for only some recordings. Give an empty list where there are none."
            )
        if found:
            write_rows(draft, table, found, metadata)


def _score_series(scratch: Path, is_detector: bool, work: tuple[StoredSeries, Answering, str]) -> _Result:
    entry, answering, group = work
    labelled = entry.load()
    series, eligible = labelled.series, labelled.eligible
    try:
        given = answering(labelled)
    except InputError as error:
        if is_detector:
            raise
        return error
    if isinstance(given, Uncovered):
        return given
    given, filled_in = given if isinstance(given, FilledIn) else (given, 0)
    answer = checked(given, series, eligible, nightly=entry.target.nightly)
    if answer.probability is not None:
        with writing_whole(scratch, scratch / f"answer-{series.id}") as file:
            stages = np.zeros(len(eligible), np.int8) if answer.stages is None else answer.stages
            columns = [values[eligible] for values in (series.frame_steps, answer.probability, stages)]
            file.write(np.rec.fromarrays(columns, _ROW).tobytes())
    everywhere = is_detector or answer.probability is None or not np.isnan(answer.probability).any()
    return _Scored(
        tally_of(labelled, entry.nights, answer, group, everywhere=everywhere),
        Answer(None, answer.periods, answer.events),
        everywhere,
        filled_in,
    )


def _refuse_faults(results: Mapping[str, _Result], column: str | None) -> None:
    errors = {id_: result for id_, result in results.items() if isinstance(result, InputError)}
    if column is not None:
        errors = {id_: InputError(f"for {quoted(column)}: {error.for_command}") for id_, error in errors.items()}
    refuse_by_kind(errors)


def _covered(results: Mapping[str, _Result], table: Path | None) -> dict[str, _Scored]:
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
            f"{table}: {'; '.join(faults)}. Give one row for each epoch that is scored: "
            "its step is feature_end_sample in the partition's index. Check --partition too."
        )
    return {id_: result for id_, result in results.items() if isinstance(result, _Scored)}
