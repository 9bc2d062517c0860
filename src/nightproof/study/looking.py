"""A study's looks: every run on the test people is on record before its result is shown."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nightproof.errors import InputError
from nightproof.files.evidence import plain_json
from nightproof.files.hashing import sha256
from nightproof.protocol.looks import Ledger, Seen
from nightproof.sleep.detectors.builtin import name_of
from nightproof.study.runs import TABLES, RunRecord, StoredRun

WATCHED = ("test", "folds", "all")
"""The partitions that hold the test people."""


def look_at(study: Path, records: Sequence[RunRecord]) -> Ledger | None:
    """Record some runs of one partition, unless they are on record. Only a watched partition of a study has any."""
    ledger = _ledger_of(study, records[0])
    return ledger and ledger.after(records[0].partition, list(map(seen_in, records)))


def look_again(runs: Sequence[StoredRun]) -> Ledger | None:
    """Record stored runs that an earlier release scored. Any other must be on record still, or looks would be lost."""
    if (ledger := _ledger_of(runs[0].study, runs[0].record)) is None:
        return None
    if problem := next(_unrecorded(ledger, runs), None):
        raise InputError(problem)
    return ledger.after(runs[0].record.partition, [seen_in(run.record) for run in runs])


def _ledger_of(study: Path, record: RunRecord) -> Ledger | None:
    is_watched = record.partition in WATCHED and (study / "study.json").is_file()
    return Ledger.read(study, record.protocol_sha256) if is_watched else None


def seen_in(record: RunRecord) -> Seen:
    """A run as its record has it. The built-in detectors are free, since nobody chose them for their result."""
    answers = {name: digest for name, digest in record.files.items() if name.removesuffix(".parquet") in TABLES}
    return Seen(
        name=record.name,
        answers_sha256=sha256(plain_json(answers)),
        free=name_of(record.origin.detector.get("kind")) is not None,
        run=f"runs/{record.partition}/{record.name}",
    )


def problems_of(study: Path, ledger: Ledger, runs: Sequence[StoredRun]) -> Iterator[str]:
    """Name each run that is on record and gone, and each that is there without its record."""
    present = {seen.run: seen for seen in (seen_in(run.record) for run in runs)}
    recorded = [seen for record in ledger.records for seen in record.seen if seen.run]
    for seen in recorded:
        if not (path := study / str(seen.run)).exists():
            yield f"{path} is on record, and was deleted or its scoring cut short. Restore it, or score it again."
        elif seen.run in present and present[seen.run].answers_sha256 != seen.answers_sha256:
            yield f"{path} has other answers than the run of that name which is on record."
    yield from _unrecorded(ledger, runs)


def _unrecorded(ledger: Ledger, runs: Sequence[StoredRun]) -> Iterator[str]:
    paths = {seen.run for record in ledger.records for seen in record.seen}
    for run in runs:
        is_recorded_when_scored = RunRecord.is_current((run.path / "run.json").read_bytes())
        if run.record.partition in WATCHED and is_recorded_when_scored and seen_in(run.record).run not in paths:
            yield f"{run.path} has no record in {ledger.folder}. Restore that from a copy."
