"""Derive a study's counts, split, indexes and metrics again from its recordings, and say where they differ."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nightproof.errors import InputError, quoted, some
from nightproof.protocol.exposure import learned_from
from nightproof.protocol.grouping import Grouping
from nightproof.sleep.annotations import Annotated
from nightproof.sleep.annotations.visits import rows_of_recordings
from nightproof.sleep.detectors.answers import Answer
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.metrics.tallies import Tallies, Tally, tally_of
from nightproof.sleep.spans import as_spans
from nightproof.sleep.stages import UNSCORED, codes_named
from nightproof.sleep.store import Recording
from nightproof.study.coverage import Coverage, SeriesAudit
from nightproof.study.dataset import StoredSeries
from nightproof.study.folder import SCORABLE, Folder
from nightproof.study.frozen import Design, freeze_split
from nightproof.study.index import outline_of, rows_of
from nightproof.study.labelling import Labelling, counts_for, derived_labels, labelled
from nightproof.study.run_writing import tallies_of
from nightproof.study.runs import StoredRun

_FREEZE_AGAIN = "The study stands as it was frozen; see whether you should freeze it again."


@dataclass(frozen=True, eq=False)
class _RowGroup:
    """Where a Parquet file holds one series."""

    path: Path
    metadata: pq.FileMetaData
    number: int

    def read(self) -> pa.Table:
        if self.number >= self.metadata.num_row_groups:
            raise InputError(f"{self.path} lacks the rows of some series.")
        with pq.ParquetFile(self.path, metadata=self.metadata, read_dictionary=self.names) as file:
            return file.read_row_group(self.number, use_threads=False)

    @property
    def names(self) -> list[str]:
        return [name for name in ("subject", "series_id", "exclusion") if name in self.metadata.schema.names]


@dataclass(frozen=True, eq=False)
class _Check:
    """All that is claimed of one series, so that a worker reads it only once."""

    entry: StoredSeries
    group: str
    annotations: Annotated | None
    coverage: Path
    indexed: list[tuple[_RowGroup, int, int]] = field(default_factory=list)
    answered: dict[Path, tuple[_RowGroup | None, Answer, bool]] = field(default_factory=dict)


class Recomputed(NamedTuple):
    """The `problems`, each with the name of its file, and `notes` on what only a later release reads otherwise."""

    problems: list[str]
    notes: list[str]


class _Checked(NamedTuple):
    tallies: dict[Path, Tally]
    has_other_labels: bool


def recompute(folder: Folder, runs: Sequence[StoredRun]) -> Recomputed:
    """Hold a study to what it stored. Only one that today's rules made must also follow from today's rules."""
    coverage_path = folder.path / "coverage.json"
    is_current = Coverage.is_current(coverage_path.read_bytes())
    rows, notes = _annotations(folder, is_current=is_current)
    checks = {
        entry.id: _Check(entry, folder.frozen.groups[entry.id], rows.get(entry.id), coverage_path)
        for entry in folder.dataset("all").entries
    }
    for partition in SCORABLE:
        if folder.index_path(partition).exists():
            _add_index(folder, partition, checks)
    for run in runs:
        _add_run(folder, run, checks)
    results = dict(zip(checks, folder.workers.map(_check, list(checks.values()), "Verifying recordings"), strict=True))
    if problems := [result for result in results.values() if isinstance(result, str)]:
        return Recomputed(problems, notes)
    checked = {id_: result for id_, result in results.items() if not isinstance(result, str)}
    relabelled = [id_ for id_, result in checked.items() if result.has_other_labels]
    if relabelled and is_current:
        return Recomputed([f"{coverage_path} is not what the annotations of {some(relabelled)} give."], notes)
    if relabelled and not notes:
        notes.append(
            f"This release would read other labels for {some(relabelled)} from its annotations. {_FREEZE_AGAIN}"
        )
    tallies = {id_: result.tallies for id_, result in checked.items()}
    problems = [*_split_problems(folder), *(problem for run in runs for problem in _run_problems(folder, run, tallies))]
    return Recomputed(problems, notes)


def _annotations(folder: Folder, *, is_current: bool) -> tuple[Mapping[str, Annotated], list[str]]:
    coverage, name = folder.coverage, folder.manifest.annotations
    labelling = Labelling(coverage.target, folder.path / name if name else None, coverage.labels, coverage.context)
    try:
        series, left_out = labelling.annotations(coverage.reading).series, coverage.reading.leave_out or ()
        return rows_of_recordings(series, folder.frozen.groups, labelling.file, left_out), []
    except InputError as error:
        if is_current:
            raise
        return {}, [f"This release would not freeze its annotations as they are: {error} {_FREEZE_AGAIN}"]


def _add_index(folder: Folder, partition: str, checks: dict[str, _Check]) -> None:
    folder.index(partition)
    path, rows, eligible = folder.index_path(partition), 0, 0
    metadata = pq.read_metadata(path)
    indexed = [id_ for id_ in folder.frozen.ids(partition) if folder.coverage.subjects[id_].counts.complete_contexts]
    for number, id_ in enumerate(indexed):
        checks[id_].indexed.append((_RowGroup(path, metadata, number), rows, eligible))
        counts = folder.coverage.subjects[id_].counts
        rows, eligible = rows + counts.complete_contexts * folder.coverage.context, eligible + counts.eligible_frames


def _add_run(folder: Folder, run: StoredRun, checks: dict[str, _Check]) -> None:
    path, periods, events, number = run.path / "predictions.parquet", run.periods(), run.events(), 0
    metadata = pq.read_metadata(path)
    for id_ in folder.frozen.ids(run.path.parent.name):
        stored = periods is not None and folder.coverage.subjects[id_].counts.eligible_frames > 0
        answer = Answer(
            None,
            None if periods is None else periods.get(id_, as_spans(())),
            None if events is None else events.get(id_, []),
            np.empty(0, np.int8) if "stage" in metadata.schema.names else None,  # The worker reads them.
        )
        checks[id_].answered[run.path] = (
            _RowGroup(path, metadata, number) if stored else None,
            answer,
            run.record.everywhere or id_ in run.record.also_everywhere,
        )
        number += stored


def _check(check: _Check) -> _Checked | str:
    entry, subject = check.entry, check.entry.subject
    try:
        recording = entry.recording()
        series = labelled(recording, subject.reference, entry.context)
        if counts_for(series, subject.reference) != subject.counts or recording.series.clock != subject.clock:
            return f"{check.coverage} is not what the recording and labels of {quoted(entry.id)} give."
        for stored, rows, eligible in check.indexed:
            if not _same_rows(stored.read(), rows_of(outline_of(series), rows, eligible)):
                return f"{stored.path} does not hold the frames of {quoted(entry.id)}."
        tallies = {
            run: tally_of(
                series, entry.nights, _with_probabilities(answer, stored, series), check.group, everywhere=everywhere
            )
            for run, (stored, answer, everywhere) in check.answered.items()
        }
    except InputError as error:
        return str(error)
    return _Checked(tallies, has_other_labels=not _has_its_labels(recording, subject, check.annotations))


def _has_its_labels(recording: Recording, subject: SeriesAudit, annotations: Annotated | None) -> bool:
    """Whether the annotations, as they are read today, give the stored labels."""
    if subject.reference is None:
        return True
    try:
        derived = derived_labels(recording, annotations)
    except InputError:
        return False
    reference = derived.reference
    if not subject.reference.stages:  # The first release kept only sleep and wake.
        reference = msgspec.structs.replace(reference, stages=())
    return (reference, derived.valid_nights) == (subject.reference, subject.valid_nights)


def _same_rows(stored: pa.Table, expected: pa.Table) -> bool:
    def plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
        return column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column

    return stored.column_names == expected.column_names and all(
        ours.equals(theirs) or plain(ours).equals(plain(theirs))
        for ours, theirs in zip(stored.columns, expected.columns, strict=True)
    )


def _with_probabilities(answer: Answer, stored: _RowGroup | None, series: LabelledSeries) -> Answer:
    if answer.periods is None:
        return answer
    probability, is_staged = np.full(len(series.eligible), np.nan), answer.stages is not None
    stages = np.full(len(probability), UNSCORED, np.int8) if is_staged else None
    if stored is not None:
        rows = stored.read()
        named = rows["series_id"].unique().tolist() == [series.series.id]
        if not named or not np.array_equal(rows["step"].to_numpy(), series.series.frame_steps[series.eligible]):
            raise InputError(f"{stored.path} does not hold exactly the eligible frames of {quoted(series.series.id)}.")
        probability[series.eligible] = rows["probability"].to_numpy()
        if stages is not None:
            stages[series.eligible] = codes_named(rows["stage"].cast(pa.string()).to_numpy())
    return Answer(probability, answer.periods, answer.events, stages)


def _split_problems(folder: Folder) -> Iterator[str]:
    stored = folder.frozen.protocol
    grouping = Grouping(folder.frozen.groups, stored.supplied_groups_sha256)
    design = Design(seed=folder.manifest.request.seed, folds=folder.manifest.request.folds)
    again = freeze_split(grouping, design, folder.coverage, folder.manifest.files["coverage.json"]).protocol
    if any(getattr(again, name) != getattr(stored, name) for name in ("files", "partitions", "coverage_sha256")):
        yield f"{folder.path / 'frozen' / 'protocol.json'} is not what coverage.json and the seed give."


def _run_problems(folder: Folder, run: StoredRun, tallies: dict[str, dict[Path, Tally]]) -> Iterator[str]:
    record, partition = run.record, run.path.parent.name
    trained_on = None if record.origin.trained_on == "unknown" else record.origin.trained_on
    exposure = (
        record.exposure
        if trained_on == "listed"
        else learned_from(folder.frozen, trained_on, fitted_for=None).exposure(folder.frozen, partition)
    )
    again = tallies_of(
        folder, partition, exposure, {id_: tallies[id_][run.path] for id_ in folder.frozen.ids(partition)}
    )
    if (record.name, record.partition, record.index_sha256, record.exposure) != (
        run.path.name,
        partition,
        again.index_sha256,
        exposure,
    ):
        yield f"{run.path / 'run.json'} does not belong in this folder: its name, partition, index or exposure differs."
        return
    content = run.content("metrics.json")
    if Tallies.is_current(content):  # Then its pooled figures, too, are by today's formulae.
        stored = msgspec.json.decode(content)
        expected = msgspec.json.decode(again.pooled().encode()) | {"self_sha256": stored["self_sha256"]}
    else:
        stored, expected = msgspec.to_builtins(run.tallies), msgspec.to_builtins(again)
    if run.tallies.series.keys() != again.series.keys():
        yield f"{run.path / 'metrics.json'} does not have the series of its partition."
    elif where := _first_difference(stored, expected, "metrics"):
        yield f"{run.path / 'metrics.json'} is not what its predictions give, at {where}."


def _first_difference(stored: Any, again: Any, where: str) -> str | None:
    """Where two documents differ by more than the rounding that another machine may bring."""
    if stored == again:
        return None
    if isinstance(stored, float) and isinstance(again, float):
        return None if math.isclose(stored, again, rel_tol=1e-7, abs_tol=1e-9) else where
    if isinstance(stored, list | tuple) and isinstance(again, list | tuple):
        if len(stored) != len(again):
            return where
        stored, again = dict(enumerate(stored)), dict(enumerate(again))
    # Today's document may have more members than a stored one, such as a new metric.
    if not isinstance(stored, dict) or not isinstance(again, dict) or not stored.keys() <= again.keys():
        return where
    return next(filter(None, (_first_difference(stored[key], again[key], f"{where}.{key}") for key in stored)), None)
