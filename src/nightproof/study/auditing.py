"""Audit a cohort: derive each series' labels, and count what can be scored."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from operator import call
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from nightproof.errors import MOST_NAMED, InputError, quoted, some
from nightproof.files.hashing import ChangedError
from nightproof.sleep.annotations import Annotated, check_zone_is_known
from nightproof.sleep.annotations.clock_check import (
    Contrasts,
    check_not_swapped,
    contrasts_of,
    turning_by_label,
)
from nightproof.sleep.annotations.cohort_rows import CohortRows
from nightproof.sleep.counts import total
from nightproof.sleep.naming import short_id
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import DEVICE_SLEEP, Layout
from nightproof.sleep.sources.finding import CohortSource
from nightproof.sleep.targets import POLICIES, context_policy
from nightproof.study.cohort import SeriesLoader, derived_ids, require_clocks, series_loaders, suited_to, what_was_read
from nightproof.study.coverage import Coverage, SeriesAudit
from nightproof.study.index import Outline, outline_of
from nightproof.study.labelling import Labelling, subject_of, summed
from nightproof.workers import Workers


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
    people: Callable[[Collection[str]], Mapping[str, str]],
    kept: Path | None = None,
) -> Audited:
    """Read every series once, storing it in `cohort` if it is not stored yet. `people` says whose some ids are."""
    annotations, events_sha256 = labelling.annotations(reading), labelling.sha256()
    if labelling.file:
        require_clocks(source)
    series = series_loaders(
        source, reading, workers, scratch=scratch, destination=cohort, labels=labelling.column, kept=kept
    )
    left_out = _left_out(reading, series, source.path)
    series = {id_: member for id_, member in series.items() if id_ not in left_out}
    annotated = CohortRows.of(annotations, labelling.file, people(series), left_out)
    work = [_Audit(member, annotated.rows.get(id_), labelling, reading) for id_, member in series.items()]
    audited = dict(zip(series, suited_to(series, workers).map(call, work, "Checking recordings"), strict=True))
    if labelling.file and labelling.sha256() != events_sha256:
        raise ChangedError(labelling.file)
    layout = _shared_layout({id_: found.layout for id_, found in audited.items()}, source.path, reading)
    clock = next(iter(audited.values())).subject.clock
    notes = annotated.checked_against(
        {id_: found.contrasts for id_, found in audited.items()},
        {id_: (found.subject.clock, found.subject.counts.samples) for id_, found in audited.items()},
        trust_clock=reading.trust_clock,
    )
    if not labelling.target.nightly and not reading.trust_clock:
        turning = np.sum([found.turning for found in audited.values()], axis=0)
        check_not_swapped(turning, labelling.file or f"--labels {labelling.column}")
    if left_out:
        notes.append(f"Left out, as you asked: {some(left_out, MOST_NAMED)}.")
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


class _AuditedSeries(NamedTuple):
    subject: SeriesAudit
    layout: Layout
    outline: Outline
    contrasts: Contrasts | None
    turning: NDArray[np.intp]


def _left_out(reading: Reading, ids: Collection[str], where: Path) -> tuple[str, ...]:
    left_out = reading.leave_out or ()
    if unknown := [id_ for id_ in left_out if id_ not in ids]:
        raise InputError(f"{where} has no recording {some(unknown)} to leave out. Its ids are {some(ids)}.")
    if len(left_out) == len(ids):
        raise InputError(f"--leave-out names every recording in {where}. Keep some.")
    return left_out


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
