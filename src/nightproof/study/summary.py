"""What a step of freezing found, without the per-series detail."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from nightproof.errors import counted, some
from nightproof.files.evidence import Record
from nightproof.sleep.counts import Counts
from nightproof.sleep.detectors.builtin import misfit, names_for
from nightproof.sleep.series import Layout
from nightproof.sleep.targets import Target
from nightproof.stats.paired import units_needed
from nightproof.study.copies import copies_in
from nightproof.study.coverage import Audit, Coverage
from nightproof.study.folder import Manifest
from nightproof.study.frozen import Frozen, Partition
from nightproof.study.index import IndexFile

_MOST_NOTES = 40

_ENOUGH_TO_TEST = 30
_GROUPS_FOR_A_VERDICT = units_needed(0.05)


class Summary(Record, frozen=True, kw_only=True):
    """A field is None, or empty, until the step that gives it has run."""

    target: Target | None = None
    simulated: bool = False
    series: int | None = None
    samples: int | None = None
    counts: Counts | None = None
    issues: dict[str, int] = {}  # noqa: RUF012 (msgspec copies it)
    issue_series: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    """The first few series that have each issue."""
    seed: int | None = None
    partitions: dict[str, Partition] = {}  # noqa: RUF012
    split_sha256: str | None = None
    lead: str | None = None
    """The partition whose results are the study's answer."""
    metric: str | None = None
    index: dict[str, IndexFile] = {}  # noqa: RUF012
    read: tuple[str, ...] = ()
    """Which columns were read, and how."""
    notes: tuple[str, ...] = ()


def summarise(audit: Audit | None, frozen: Frozen | None, manifest: Manifest | None = None) -> Summary:
    """Gather what the steps so far have found."""
    notes: tuple[str, ...] = ()
    affected = defaultdict(list)
    if isinstance(audit, Coverage):
        notes = audit.notes + noted((id_, subject.notes) for id_, subject in audit.subjects.items())
        notes += _detectors(audit.layout)
        for id_, subject in audit.subjects.items():
            for cause in subject.issues:
                affected[cause].append(id_)
    return Summary(
        target=audit.target if audit else None,
        simulated=manifest.request.simulated if manifest else False,
        series=len(audit.subjects) if audit else None,
        samples=audit.counts.samples if audit else None,
        counts=audit.counts if audit else None,
        issues=audit.issues if isinstance(audit, Coverage) else {},
        issue_series={cause: tuple(ids[:4]) for cause, ids in sorted(affected.items())},
        seed=frozen.protocol.seed if frozen else None,
        partitions=frozen.protocol.partitions if frozen else {},
        split_sha256=frozen.protocol.files["split.json"] if frozen else None,
        lead=frozen.protocol.lead if frozen and audit else None,
        metric=manifest.request.metric if manifest else None,
        index=manifest.index if manifest else {},
        read=(
            *(manifest.recordings_read if manifest else ()),
            *(audit.annotations_read if isinstance(audit, Coverage) else ()),
        ),
        notes=notes + (tuple(_weaknesses(frozen, audit)) if frozen else ()),
    )


def _detectors(layout: Layout) -> tuple[str, ...]:
    """Which built-in detectors apply, unless these are the usual four or none."""
    if layout == Layout() or not (names := names_for(layout)):
        return ()
    misfits = filter(None, (misfit(name, layout) for name in names))
    return (f"With {layout}, the built-in detectors are {', '.join(names)}.", *misfits)


def noted(notes: Iterable[tuple[str, Iterable[str]]]) -> tuple[str, ...]:
    """Say each note once, with the series that it is about."""
    about = defaultdict(list)
    for id_, texts in notes:
        for text in texts:
            about[text].append(id_)
    lines = [f"{'Recordings' if len(ids) > 1 else 'Recording'} {some(ids, 3)}: {text}" for text, ids in about.items()]
    return (
        (*lines[:_MOST_NOTES], f"There are {len(lines) - _MOST_NOTES:,} more notes on single recordings.")
        if len(lines) > _MOST_NOTES
        else tuple(lines)
    )


def _weaknesses(frozen: Frozen, audit: Audit | None) -> Iterator[str]:
    if audit and (copies := copies_in(audit, frozen.groups)):  # Only the first release froze such a split.
        yield f"These recordings are copies of one another under different people, so none is held out: {some(copies)}."
    lead, tested = frozen.protocol.lead, frozen.protocol.partitions["test"].groups
    if lead == "folds":
        yield (
            f"This study ranks detectors in {frozen.protocol.folds} folds, in which everyone is scored by a model "
            "that never saw them. They take in the validation people, so any tuning there flatters a model in them."
        )
    elif audit and lead == "test" and tested < _ENOUGH_TO_TEST:
        yield f"The test partition has only {tested} people. To score everyone, use --partition folds."
    for name, partition in frozen.protocol.partitions.items():
        if not partition.subjects:
            continue
        which = "study" if lead == "all" else f"{name} partition"
        if partition.both_candidate_classes_retained is False:
            yield f"The {which} lacks a class among its scored epochs."
        scored = {
            frozen.groups[id_] for id_ in frozen.ids(name) if not audit or audit.subjects[id_].counts.eligible_frames
        }
        if name != "train" and lead != "folds" and len(scored) < _GROUPS_FOR_A_VERDICT:
            groups = counted(len(scored), "group")
            yield f"The {which} has {groups} to score; any verdict needs {_GROUPS_FOR_A_VERDICT}."
