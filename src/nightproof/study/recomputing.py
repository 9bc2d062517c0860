"""Derive a study's counts, split, indexes and metrics again from its recordings, and say where they differ."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nightproof.errors import InputError, quoted
from nightproof.protocol.grouping import Grouping
from nightproof.sleep.annotations import Annotated
from nightproof.sleep.detectors.answers import Answer
from nightproof.sleep.frames import Labelled
from nightproof.sleep.metrics.tallies import Tally, tally_of
from nightproof.sleep.spans import as_spans
from nightproof.study.auditing import Labelling, labelled, subject_of
from nightproof.study.dataset import Entry
from nightproof.study.exposure import learned_from
from nightproof.study.folder import SCORABLE, Folder
from nightproof.study.frozen import freeze_split
from nightproof.study.index import outline_of, rows_of
from nightproof.study.runs import StoredRun
from nightproof.study.scoring import metrics_of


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

    entry: Entry
    group: str
    annotations: Annotated | None
    coverage: Path
    indexed: list[tuple[_RowGroup, int, int]] = field(default_factory=list)
    answered: dict[Path, tuple[_RowGroup | None, Answer, bool]] = field(default_factory=dict)


def recompute(folder: Folder, runs: Sequence[StoredRun]) -> list[str]:
    """The differences, each with the name of its file."""
    coverage, annotations = folder.coverage, folder.manifest.annotations
    file = folder.path / annotations if annotations else None
    rows = Labelling(coverage.target, file, coverage.labels, coverage.context).rows(coverage.reading)
    checks = {
        entry.path.stem: _Check(
            entry, folder.frozen.groups[entry.path.stem], rows.get(entry.path.stem), folder.path / "coverage.json"
        )
        for entry in folder.dataset("all").entries
    }
    for partition in SCORABLE:
        if folder.index_path(partition).exists():
            _add_index(folder, partition, checks)
    for run in runs:
        _add_run(folder, run, checks)
    results = dict(zip(checks, folder.workers.map(_check, list(checks.values()), "Verifying series"), strict=True))
    problems = [result for result in results.values() if isinstance(result, str)]
    tallies = {id_: result for id_, result in results.items() if not isinstance(result, str)}
    return problems or [
        *_split_problems(folder),
        *(problem for run in runs for problem in _run_problems(folder, run, tallies)),
    ]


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
        )
        checks[id_].answered[run.path] = (
            _RowGroup(path, metadata, number) if stored else None,
            answer,
            run.record.everywhere,
        )
        number += stored


def _check(check: _Check) -> dict[Path, Tally] | str:
    entry, subject = check.entry, check.entry.subject
    try:
        recording = entry.recording()
        again = subject_of(recording, subject.source_h5_sha256, check.annotations, entry.context)
        # Not the issues, of which a later release may count more kinds.
        if any(
            getattr(again, name) != getattr(subject, name) for name in ("counts", "reference", "valid_nights", "clock")
        ):
            return f"{check.coverage} is not what the recording and annotations of {quoted(entry.path.stem)} give."
        series = labelled(recording, subject.reference, entry.context)
        for stored, rows, eligible in check.indexed:
            if not _same_rows(stored.read(), rows_of(outline_of(series), rows, eligible)):
                return f"{stored.path} does not hold the frames of {quoted(entry.path.stem)}."
        return {
            run: tally_of(
                series, entry.nights, _with_probabilities(answer, stored, series), check.group, everywhere=everywhere
            )
            for run, (stored, answer, everywhere) in check.answered.items()
        }
    except InputError as error:
        return str(error)


def _same_rows(stored: pa.Table, expected: pa.Table) -> bool:
    def plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
        return column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column

    return stored.column_names == expected.column_names and all(
        ours.equals(theirs) or plain(ours).equals(plain(theirs))
        for ours, theirs in zip(stored.columns, expected.columns, strict=True)
    )


def _with_probabilities(answer: Answer, stored: _RowGroup | None, series: Labelled) -> Answer:
    if answer.periods is None:
        return answer
    probability = np.full(len(series.eligible), np.nan)
    if stored is not None:
        rows = stored.read()
        named = rows["series_id"].unique().tolist() == [series.series.id]
        if not named or not np.array_equal(rows["step"].to_numpy(), series.series.frame_steps[series.eligible]):
            raise InputError(f"{stored.path} does not hold exactly the eligible frames of {quoted(series.series.id)}.")
        probability[series.eligible] = rows["probability"].to_numpy()
    return Answer(probability, answer.periods, answer.events)


def _split_problems(folder: Folder) -> Iterator[str]:
    stored = folder.frozen.protocol
    grouping = Grouping(folder.frozen.groups, stored.supplied_groups_sha256)
    again = freeze_split(
        grouping, folder.manifest.request.seed, folder.coverage, folder.manifest.files["coverage.json"]
    ).protocol
    if any(getattr(again, name) != getattr(stored, name) for name in ("files", "partitions", "coverage_sha256")):
        yield f"{folder.path / 'frozen' / 'protocol.json'} is not what coverage.json and the seed give."


def _run_problems(folder: Folder, run: StoredRun, tallies: dict[str, dict[Path, Tally]]) -> Iterator[str]:
    record, partition = run.record, run.path.parent.name
    trained_on = None if record.origin.trained_on == "unknown" else record.origin.trained_on
    exposure = (
        record.exposure
        if trained_on == "listed"
        else learned_from(folder.frozen, trained_on, fitted=False).exposure(folder.frozen, partition)
    )
    again = metrics_of(
        folder, partition, exposure, {id_: tallies[id_][run.path] for id_ in folder.frozen.ids(partition)}
    )
    if (record.name, record.partition, record.index_sha256, record.exposure) != (
        run.path.name,
        partition,
        again.index_sha256,
        exposure,
    ):
        yield f"{run.path / 'run.json'} does not belong in this folder: its name, partition, index or exposure differs."
    elif where := _first_difference(msgspec.to_builtins(run.metrics), msgspec.to_builtins(again), "metrics"):
        yield f"{run.path / 'metrics.json'} is not what its predictions give, at {where}."


def _first_difference(stored: Any, again: Any, where: str) -> str | None:
    """Where two documents differ by more than the rounding that another machine may bring."""
    if stored == again:
        return None
    if isinstance(stored, float) and isinstance(again, float):
        return None if math.isclose(stored, again, rel_tol=1e-7, abs_tol=1e-9) else where
    if isinstance(stored, list | tuple) and isinstance(again, list | tuple):
        stored, again = dict(enumerate(stored)), dict(enumerate(again))
    if not isinstance(stored, dict) or not isinstance(again, dict) or stored.keys() != again.keys():
        return where
    return next(filter(None, (_first_difference(stored[key], again[key], f"{where}.{key}") for key in stored)), None)
