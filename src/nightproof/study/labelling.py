"""Where a study's labels come from, and one series joined with them and counted."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from nightproof.errors import InputError, check_whole, quoted
from nightproof.files import tables
from nightproof.files.folders import content_sha256
from nightproof.files.packing import suffix_of
from nightproof.sleep.annotations import Annotated, Annotations, read_nights, read_stages
from nightproof.sleep.annotations.policy import DerivedLabels, Reference
from nightproof.sleep.counts import Counts, counts_of
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import MAX_SAMPLES, Clock
from nightproof.sleep.sources.finding import CohortSource
from nightproof.sleep.spans import painted, runs_of
from nightproof.sleep.stages import sleep_or_wake
from nightproof.sleep.store import Recording
from nightproof.sleep.targets import ANNOTATED, RECORDED, Target
from nightproof.study.copies import fingerprint_of
from nightproof.study.coverage import SeriesAudit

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


def names_a_file(name: str, source: Path) -> bool:
    """Whether `--labels` or `--predictions` names a file or folder, rather than a column of the source."""
    if suffix_of(Path(name)) in (*tables.SUFFIXES, ".edf") or Path(name).is_absolute():
        return True
    is_bare, is_a_table = Path(name).name == name, source.is_file() and suffix_of(source) in tables.SUFFIXES
    if Path(name).exists() and is_bare and is_a_table and "named" in tables.open_table(source, {"named": [name]}):
        raise InputError(
            f"{quoted(name)} is both a column of {source} and a path. For the path, write ./{name}. "
            "For the column, run this from another folder."
        )
    return Path(name).exists()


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
