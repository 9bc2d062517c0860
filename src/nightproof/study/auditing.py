"""Audit a cohort: derive each series' labels, and count what can be scored."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import call
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, check_whole, quoted, some
from nightproof.files import tables
from nightproof.files.folders import content_sha256
from nightproof.files.hashing import ChangedError
from nightproof.files.packing import suffix_of
from nightproof.protocol.grouping import GroupsSource, read_grouping
from nightproof.sleep.annotations import Annotated, Annotations, check_zone_is_known, read_nights, read_stages
from nightproof.sleep.annotations.clock_check import (
    Contrasts,
    check_clock,
    check_not_swapped,
    contrasts_of,
    turning_by_label,
)
from nightproof.sleep.annotations.policy import DerivedLabels, Reference
from nightproof.sleep.annotations.visits import notes_on_unused_nights, rows_of_recordings
from nightproof.sleep.counts import Counts, counts_of, total
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.ids import unmatched
from nightproof.sleep.naming import short_id
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import DEVICE_SLEEP, MAX_SAMPLES, Clock, Layout
from nightproof.sleep.sources.finding import CohortSource
from nightproof.sleep.spans import painted, runs_of
from nightproof.sleep.stages import sleep_or_wake
from nightproof.sleep.store import Recording
from nightproof.sleep.targets import ANNOTATED, POLICIES, RECORDED, Target, context_policy
from nightproof.study.cohort import SeriesLoader, derived_ids, require_clocks, series_loaders, suited_to, what_was_read
from nightproof.study.copies import fingerprint_of
from nightproof.study.coverage import Coverage, SeriesAudit
from nightproof.study.index import Outline, outline_of
from nightproof.workers import Workers

_UNANNOTATED = DerivedLabels(Reference(), (), {"series_without_annotations": 1})


@dataclass(frozen=True)
class Labelling:
    """Where the labels come from: a `file` of annotations or stages, or a `column` of the recordings."""

    target: Target
    file: Path | None
    column: str | None
    context: int | None
    """The frames in a context, if the user said."""

    @classmethod
    def chosen(cls, source: CohortSource, events: Path | None, labels: Path | str | None, context: int | None) -> Self:
        """Interpret `--events`, `--labels` and `--context`."""
        if context is not None:
            check_whole("--context", context, 1, MAX_SAMPLES)
        if labels is None and (events := events or source.events):
            return cls(ANNOTATED, events, None, context)
        if events is not None or labels is None:
            raise InputError("give either --events FILE (annotated nights or a diary) or --labels NAME (sleep stages).")
        file, column = (labels, None) if isinstance(labels, Path) else (None, labels)
        return cls(RECORDED, file, column, context)

    def context_on(self, clock: Clock) -> int:
        """The frames in a context. The default is two hours of annotated nights, or one frame of recorded labels."""
        return self.context or (2 * clock.hour // clock.stride if self.target.nightly else 1)

    def sha256(self) -> str | None:
        """The hash of the file or folder, if there is one."""
        return content_sha256(self.file) if self.file else None

    def annotations(self, reading: Reading) -> Annotations:
        """The rows of each series in the file, if there is one."""
        if self.file is None:
            return Annotations({})
        return (read_nights if self.target.nightly else read_stages)(self.file, reading)


def names_a_file(labels: str) -> bool:
    """Whether `--labels` names a hypnogram rather than a column."""
    return suffix_of(Path(labels)) in (*tables.SUFFIXES, ".edf") or Path(labels).exists() or Path(labels).is_absolute()


class Audited(NamedTuple):
    """The audit, and how the recordings were read. That is no part of the audit, which may come after `ingest`."""

    coverage: Coverage
    recordings_read: tuple[str, ...]
    outlines: dict[str, Outline]
    """What the index needs of each series, so that none has to be read again."""


def audit(
    source: CohortSource,
    labelling: Labelling,
    reading: Reading,
    workers: Workers,
    *,
    scratch: Path,
    cohort: Path | None,
    groups: GroupsSource = None,
    kept: Path | None = None,
) -> Audited:
    """Read every series once, storing it in `cohort` if it is not stored yet."""
    annotations, events_sha256 = labelling.annotations(reading), labelling.sha256()
    if labelling.file:
        require_clocks(source)
    series = series_loaders(
        source, reading, workers, scratch=scratch, destination=cohort, labels=labelling.column, kept=kept
    )
    rows = rows_of_recordings(annotations.series, read_grouping(groups, series, exact=False).groups, labelling.file)
    strangers = unmatched(rows, series, labelling.file)
    work = [_Audit(member, rows.get(id_), labelling, reading) for id_, member in series.items()]
    audited = dict(zip(series, suited_to(series, workers).map(call, work, "Checking recordings"), strict=True))
    if labelling.file and labelling.sha256() != events_sha256:
        raise ChangedError(labelling.file)
    layout = _shared_layout({id_: found.layout for id_, found in audited.items()}, source.path, reading)
    clock = next(iter(audited.values())).subject.clock
    contrasts = {id_: found.contrasts for id_, found in audited.items() if found.contrasts}
    notes = check_clock(contrasts, labelling.file, is_trusted=reading.trust_clock)
    if not labelling.target.nightly and not reading.trust_clock:
        turning = np.sum([found.turning for found in audited.values()], axis=0)
        check_not_swapped(turning, labelling.file or f"--labels {labelling.column}")
    if strangers:
        notes.append(f"The annotations of {some(strangers)} have no recording, and are ignored.")
    extents = {id_: (found.subject.clock, found.subject.counts.samples) for id_, found in audited.items()}
    notes += notes_on_unused_nights(rows, extents)
    unscored = [id_ for id_, found in audited.items() if DEVICE_SLEEP not in found.layout.channels]
    if 0 < len(unscored) < len(audited):
        notes.append(f"The exports of {some(unscored)} have no scoring of their own, so device cannot be scored.")
    codes = {id_: short_id(name) for id_, name in derived_ids(series).items() if short_id(name) != id_}
    subjects = {id_: msgspec.structs.replace(found.subject, namesake=codes.get(id_)) for id_, found in audited.items()}
    coverage = Coverage(
        target=labelling.target,
        policy=POLICIES[labelling.target.kind],
        context_policy=context_policy(labelling.context_on(clock), clock.frame, clock.stride),
        events_sha256=events_sha256,
        labels=labelling.column,
        reading=reading,
        counts=total(subject.counts for subject in subjects.values()),
        issues=summed(subject.issues for subject in subjects.values()),
        annotations_read=annotations.read,
        notes=tuple(notes),
        subjects=subjects,
        channels=layout.channels,
        makers=layout.makers,
    )
    outlines = {id_: found.outline for id_, found in audited.items()}
    return Audited(coverage, what_was_read(series) + source.notes, outlines)


def subject_of(
    recording: Recording, sha256: str, rows: Annotated | None, context: int
) -> tuple[SeriesAudit, LabelledSeries]:
    """Audit one series, and give it with its labels."""
    clock, derived = recording.series.clock, derived_labels(recording, rows)
    reference = derived.reference if recording.labels is None else None
    joined = labelled(recording, reference, context)
    subject = SeriesAudit(
        source_h5_sha256=sha256,
        counts=counts_for(joined, reference),
        first_utc_seconds=clock.start if clock.zoned else None,
        valid_nights=derived.valid_nights,
        issues=summed([issues_of(recording), derived.issues]),
        notes=recording.notes,
        clock=clock,
        reference=reference,
        fingerprint=fingerprint_of(recording),
    )
    return subject, joined


def derived_labels(recording: Recording, rows: Annotated | None) -> DerivedLabels:
    """What annotations say of a series. One with labels of its own needs none."""
    if recording.labels is not None:
        return DerivedLabels(Reference(), (), {})
    return rows.derive_labels(recording.series.clock, len(recording.series)) if rows else _UNANNOTATED


def counts_for(joined: LabelledSeries, reference: Reference | None) -> Counts:
    """Count what can be scored of a series with its own labels, or with those of a reference."""
    if reference is None:
        inside, outside = (len(runs_of(joined.labels == label)) for label in (1, 0))
    else:
        inside, outside = len(reference.inside), len(reference.outside)
    return counts_of(joined, inside_spans=inside, outside_spans=outside)


def labelled(recording: Recording, reference: Reference | None, context: int) -> LabelledSeries:
    """Join a recording with its labels: its own, or those that a reference gives."""
    codes, spans = recording.labels, reference or Reference()
    if codes is None:
        codes = painted(len(recording.series), inside=spans.inside, outside=spans.outside)
        for start, end, code in spans.stages:
            codes[start:end] = code
    is_staged = recording.labels is not None or bool(spans.stages)
    labels = sleep_or_wake(codes) if is_staged else codes
    labels.flags.writeable = False
    return LabelledSeries(recording.series, labels, context, codes if is_staged else None)


def issues_of(recording: Recording) -> dict[str, int]:
    """What is worth knowing of a recording itself."""
    series = recording.series
    missing = len(series) - int(np.count_nonzero(series.present))
    return summed([recording.issues, {"missing_samples": missing, "offset_changes": len(series.clock.offsets) - 1}])


def summed(issues: Iterable[Mapping[str, int]]) -> dict[str, int]:
    """Add up counts by cause, and leave out the zeros."""
    return dict(sorted(sum(map(Counter, issues), Counter[str]()).items()))


class _AuditedSeries(NamedTuple):
    subject: SeriesAudit
    layout: Layout
    outline: Outline
    contrasts: Contrasts | None
    turning: NDArray[np.intp]


def _shared_layout(layouts: Mapping[str, Layout], where: Path, reading: Reading) -> Layout:
    """What all the recordings hold, provided that they have the same sensors, length of sample and unit of counts."""
    kinds = {str(layout): id_ for id_, layout in layouts.items()}
    if len(kinds) > 1:
        each = "; ".join(f"{quoted(id_)} has {kind}" for kind, id_ in list(kinds.items())[:3])
        raise InputError(f"{where}: a study's recordings must be of one kind, and {each}. Make a study of each kind.")
    makers = {"".join(layout.makers) or "an unnamed maker": id_ for id_, layout in layouts.items()}
    if len(makers) > 1 and not reading.mix_makers:
        each = "; ".join(f"{quoted(id_)} has {maker}'s" for maker, id_ in makers.items())
        raise InputError(
            f"{where}: each maker's counts are another unit, and {each}. Make a study of each, or add --mix-makers."
        )
    first = next(iter(layouts.values()))
    channels = tuple(name for name in first.channels if all(name in layout.channels for layout in layouts.values()))
    return Layout(first.seconds, channels, tuple(sorted(makers)) if len(makers) > 1 else first.makers)


@dataclass(frozen=True, eq=False)
class _Audit:
    """The work on one series."""

    member: SeriesLoader
    rows: Annotated | None
    labelling: Labelling
    reading: Reading

    def __call__(self) -> _AuditedSeries:
        recording, sha256 = self.member.load()  # A series that is not stored yet is assembled and written here.
        series = recording.series
        if self.rows:
            check_zone_is_known(series.clock, self.rows, self.reading)
        subject, joined = subject_of(recording, sha256, self.rows, self.labelling.context_on(series.clock))
        contrasts = contrasts_of(series, self.rows.edges(series.clock)) if self.rows else None
        turning = np.zeros((2, 2), np.intp)
        if not self.labelling.target.nightly and series.channels:
            turning = turning_by_label(series, joined.labels)
        return _AuditedSeries(subject, series.layout, outline_of(joined), contrasts, turning)
