"""Audit a cohort: derive each series' labels, and count what can be scored."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from nightproof.errors import InputError, check_whole, some
from nightproof.files import tables
from nightproof.files.hashing import check_hash, sha256_of
from nightproof.sleep.annotations import Annotated, read_nights, read_stages
from nightproof.sleep.annotations.policy import Reference, Ruling
from nightproof.sleep.counts import counts_of, total
from nightproof.sleep.frames import Labelled
from nightproof.sleep.ids import unmatched
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import MAX_SAMPLES, STRIDE
from nightproof.sleep.sources.finding import Source
from nightproof.sleep.spans import painted, runs_of
from nightproof.sleep.store import Recording
from nightproof.sleep.targets import ANNOTATED, POLICIES, RECORDED, Target, context_policy
from nightproof.study.cohort import Member, members, require_clocks
from nightproof.study.coverage import Coverage, Subject
from nightproof.workers import Workers

_UNANNOTATED = Ruling(Reference(), (), {"series_without_annotations": 1})


@dataclass(frozen=True)
class Labelling:
    """Where the labels come from: a `file` of annotations or stages, or a `column` of the recordings."""

    target: Target
    file: Path | None
    column: str | None
    context: int

    @classmethod
    def chosen(cls, source: Source, events: Path | None, labels: Path | str | None, context: int | None) -> Self:
        """Interpret `--events`, `--labels` and `--context`."""
        if context is not None:
            check_whole("--context", context, 1, MAX_SAMPLES // STRIDE)
        if labels is None and (events := events or source.events):
            return cls(ANNOTATED, events, None, context or 240)
        if events is not None or labels is None:
            raise InputError("give either --events FILE (annotated nights or a diary) or --labels NAME (sleep stages).")
        file, column = (labels, None) if isinstance(labels, Path) else (None, labels)
        return cls(RECORDED, file, column, context or 1)

    def sha256(self) -> str | None:
        """The hash of the file, if there is one."""
        return sha256_of(self.file) if self.file else None

    def rows(self, reading: Reading) -> Mapping[str, Annotated]:
        """The rows of each series in the file, if there is one."""
        if self.file is None:
            return {}
        return (read_nights if self.target.nightly else read_stages)(self.file, reading)


def names_a_file(labels: str) -> bool:
    """Whether `--labels` names a hypnogram rather than a column."""
    return Path(labels).suffix.lower() in tables.SUFFIXES or Path(labels).is_file()


def audit(
    source: Source, labelling: Labelling, reading: Reading, scratch: Path, cohort: Path | None, workers: Workers
) -> Coverage:
    """Read every series once, storing it in `cohort` if it is not stored yet."""
    events_sha256, rows = labelling.sha256(), labelling.rows(reading)
    if labelling.file:
        require_clocks(source)
    series = members(source, scratch, cohort, reading, labelling.column, workers)
    strangers = unmatched(rows, series, labelling.file)
    work = [(member, rows.get(id_), labelling.context) for id_, member in series.items()]
    subjects = dict(zip(series, workers.map(_audit_member, work, "Checking series"), strict=True))
    if labelling.file and events_sha256:
        check_hash(labelling.file, events_sha256)
    return Coverage(
        target=labelling.target,
        policy=POLICIES[labelling.target.kind],
        context_policy=context_policy(labelling.context),
        events_sha256=events_sha256,
        labels=labelling.column,
        reading=reading,
        counts=total(subject.counts for subject in subjects.values()),
        issues=summed(subject.issues for subject in subjects.values()),
        notes=(f"The annotations of {some(strangers)} have no recording, and are ignored.",) if strangers else (),
        subjects=subjects,
    )


def subject_of(recording: Recording, sha256: str, rows: Annotated | None, context: int) -> Subject:
    """Audit one series."""
    series, clock = recording.series, recording.series.clock
    if recording.labels is None:
        ruling = rows.ruling(clock, len(series)) if rows else _UNANNOTATED
        reference, inside, outside = ruling.reference, len(ruling.reference.inside), len(ruling.reference.outside)
    else:
        ruling, reference = Ruling(Reference(), (), {}), None
        inside, outside = (len(runs_of(recording.labels == label)) for label in (1, 0))
    return Subject(
        source_h5_sha256=sha256,
        counts=counts_of(labelled(recording, reference, context), inside_spans=inside, outside_spans=outside),
        first_utc_seconds=clock.start if clock.zoned else None,
        valid_nights=ruling.valid_nights,
        issues=summed([issues_of(recording), ruling.issues]),
        notes=recording.notes,
        clock=clock,
        reference=reference,
    )


def labelled(recording: Recording, reference: Reference | None, context: int) -> Labelled:
    """Join a recording with its labels: its own, or those that a reference gives."""
    labels, spans = recording.labels, reference or Reference()
    if labels is None:
        labels = painted(len(recording.series), inside=spans.inside, outside=spans.outside)
    labels.flags.writeable = False
    return Labelled(recording.series, labels, context)


def issues_of(recording: Recording) -> dict[str, int]:
    """What is worth knowing of a recording itself."""
    series = recording.series
    missing = len(series) - int(np.count_nonzero(series.present))
    return summed([recording.issues, {"missing_samples": missing, "offset_changes": len(series.clock.offsets) - 1}])


def summed(issues: Iterable[Mapping[str, int]]) -> dict[str, int]:
    """Add up counts by cause, and leave out the zeros."""
    return dict(sorted(sum(map(Counter, issues), Counter[str]()).items()))


def _audit_member(work: tuple[Member, Annotated | None, int]) -> Subject:
    member, rows, context = work
    return subject_of(*member.load(), rows, context)
