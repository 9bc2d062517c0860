"""Apply a detector to new recordings, and write a row per night."""

from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from nightproof.files.evidence import Record
from nightproof.files.publishing import check_suffix, publishing
from nightproof.files.tables.writing import WRITTEN, write_table
from nightproof.sleep.detectors.answers import checked
from nightproof.sleep.detectors.protocol import Detector
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import MINUTE, Series
from nightproof.sleep.sources.finding import Source
from nightproof.sleep.spans import as_spans
from nightproof.sleep.targets import Target
from nightproof.study.auditing import issues_of, summed
from nightproof.study.cohort import Member, members, require_clocks
from nightproof.study.summary import noted
from nightproof.workers import Workers


class Night(Record, frozen=True):
    """One period. `night` counts noon-to-noon days from 1. A series without any has one row of blanks."""

    series_id: str
    night: int | None = None
    onset: str | None = None
    wakeup: str | None = None
    onset_step: int | None = None
    wakeup_step: int | None = None
    minutes: float | None = None
    missing_minutes: float | None = None


class Nights(Record, frozen=True):
    """What a detector found in new recordings."""

    detector: str
    target: Target
    series: int
    nights: tuple[Night, ...]
    issues: dict[str, int]
    notes: tuple[str, ...]


def detect_nights(
    source: Source, detector: Detector, name: str, target: Target, output: Path, reading: Reading, workers: Workers
) -> Nights:
    """Write a table that `score --predictions` can read back."""
    check_suffix(output, *WRITTEN)
    require_clocks(source)
    with publishing(output) as draft:
        series = members(source, draft.parent, None, reading, None, workers)
        found, issues, notes = zip(
            *workers.map(partial(_detect, detector), list(series.values()), "Detecting"), strict=True
        )
        nights = tuple(night for rows in found for night in rows)
        write_table(draft, Night.__struct_fields__, list(map(msgspec.structs.astuple, nights)))
    return Nights(
        name, target, len(series), nights, summed(issues), source.notes + noted(zip(series, notes, strict=True))
    )


def _detect(detector: Detector, member: Member) -> tuple[list[Night], dict[str, int], tuple[str, ...]]:
    recording, _ = member.load()
    series = recording.series
    periods = checked(detector.detect(series), series, np.ones(len(series.frame_steps), bool)).periods
    nights = [_night(series, onset, wakeup) for onset, wakeup in as_spans(() if periods is None else periods).tolist()]
    return nights or [Night(series.id)], issues_of(recording), recording.notes


def _night(series: Series, onset: int, wakeup: int) -> Night:
    clock, missing = series.clock, int((~series.present[onset:wakeup]).sum())
    number = int(clock.day_of((onset + wakeup) // 2) - clock.day_of(0)) + 1
    minutes = round((wakeup - onset) / MINUTE, 2), round(missing / MINUTE, 2)
    return Night(series.id, number, clock.isoformat(onset), clock.isoformat(wakeup), onset, wakeup, *minutes)
