"""The steps of freezing, one at a time, each with an output of its own."""

from collections.abc import Collection
from pathlib import Path

from nightproof.errors import InputError, some
from nightproof.files.hashing import check_hash, sha256
from nightproof.files.publishing import check_suffix, publishing
from nightproof.protocol.grouping import GroupsSource, read_grouping
from nightproof.sleep.reading import Reading
from nightproof.sleep.sources.finding import CohortSource, stored_series
from nightproof.study.auditing import audit
from nightproof.study.cohort import SeriesLoader, series_loaders, suited_to, what_was_read
from nightproof.study.copies import check_one_person_is_one_group
from nightproof.study.coverage import decode_audit
from nightproof.study.freezing import check_sources, refuse_within_store
from nightproof.study.frozen import Design, freeze_split
from nightproof.study.labelling import Labelling, issues_of, summed
from nightproof.study.summary import Summary, noted, summarise
from nightproof.workers import Workers


def ingest_cohort(
    source: CohortSource, output: Path, reading: Reading, labels: str | None, workers: Workers
) -> Summary:
    """Check every row of a source, and store each series."""
    if not source.raw:
        raise InputError(f"{source.path} holds stored recordings already. Give it to audit or freeze as it is.")
    refuse_within_store(output, source)
    with publishing(output) as draft:
        series = series_loaders(
            CohortSource(source.path, source.raw),
            reading,
            workers,
            scratch=draft.parent,
            destination=draft,
            labels=labels,
        )
        stored = suited_to(series, workers).map(_ingest, list(series.values()), "Storing recordings")
        samples, issues, notes = zip(*stored, strict=True)
    return Summary(
        series=len(series),
        samples=sum(samples),
        issues=summed(issues),
        read=what_was_read(series) + source.notes,
        notes=noted(zip(series, notes, strict=True)),
    )


def audit_cohort(
    source: CohortSource, labelling: Labelling, output: Path, reading: Reading, groups: GroupsSource, workers: Workers
) -> Summary:
    """Write the `coverage.json` of stored series."""
    if not source.stored:
        raise InputError(f"{source.path} holds no .h5 files. Run nightproof ingest on it first, or use freeze.")
    check_suffix(output, ".json")

    def people(ids: Collection[str]) -> dict[str, str]:
        return read_grouping(groups, ids, exact=False).groups

    with publishing(output) as draft:
        coverage = audit(source, labelling, reading, workers, scratch=draft.parent, cohort=None, people=people).coverage
        draft.write_bytes(coverage.encode())
    return summarise(coverage, None)


def split_cohort(
    cohort: Path, coverage: Path, output: Path, *, design: Design, groups: GroupsSource, workers: Workers
) -> Summary:
    """Freeze a split of audited series. They and the audit are hashed before the work, and again before publishing."""
    with publishing(output) as draft:
        content = coverage.read_bytes()
        audited = decode_audit(content, coverage)
        _check_members(stored_series(cohort), audited.subjects, cohort)
        check_sources(cohort, audited, audited.subjects, workers)
        grouping = read_grouping(groups, audited.subjects)
        check_one_person_is_one_group(audited, grouping)
        frozen = freeze_split(grouping, design, audited, sha256(content))
        frozen.write(draft)
        _check_members(stored_series(cohort), audited.subjects, cohort)
        check_sources(cohort, audited, audited.subjects, workers)
        check_hash(coverage, sha256(content))
    return summarise(audited, frozen)


def split_tasks(ids: Collection[str], output: Path, *, design: Design, groups: GroupsSource) -> Summary:
    """Freeze a split of any list of tasks."""
    with publishing(output) as draft:
        frozen = freeze_split(read_grouping(groups, ids), design)
        frozen.write(draft)
    return summarise(None, frozen)


def _ingest(member: SeriesLoader) -> tuple[int, dict[str, int], tuple[str, ...]]:
    recording, _ = member.load()
    return len(recording.series), issues_of(recording), recording.notes


def _check_members(stored: Collection[str], audited: Collection[str], cohort: Path) -> None:
    if missing := [id_ for id_ in audited if id_ not in stored]:
        raise InputError(f"{cohort} lacks the audited recordings {some(missing)}. Restore them, or audit again.")
    if extra := [id_ for id_ in stored if id_ not in audited]:
        raise InputError(f"{cohort} has recordings that were not audited: {some(extra)}. Audit again.")
