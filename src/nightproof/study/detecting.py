"""Apply a detector to new recordings, and write a row for each night."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from operator import call
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from nightproof.errors import InputError, some
from nightproof.files.evidence import Record
from nightproof.files.publishing import publishing
from nightproof.files.tables.writing import write_parts, write_records
from nightproof.protocol.grouping import GroupsSource, read_grouping
from nightproof.sleep.annotations import Annotations, read_nights
from nightproof.sleep.annotations.cohort_rows import CohortRows
from nightproof.sleep.nights.epochs import EPOCHS
from nightproof.sleep.nights.means import Means, means_of
from nightproof.sleep.nights.table import Night
from nightproof.sleep.reading import Reading
from nightproof.sleep.sources.finding import CohortSource
from nightproof.sleep.targets import Target
from nightproof.sleep.traces import Trace
from nightproof.study.bundles import OpenBundle
from nightproof.study.cohort import require_clocks, series_loaders, suited_to, what_was_read
from nightproof.study.detecting_one import Detected, DetectOne, DetectorChoice
from nightproof.study.labelling import summed
from nightproof.study.night_files import Outputs
from nightproof.study.summary import noted
from nightproof.workers import Workers


class Nights(Record, frozen=True, kw_only=True):
    """What a detector found in new recordings: every day's night, and each person's `means` over the valid ones."""

    detector: str
    target: Target
    series: int
    nights: tuple[Night, ...]
    means: tuple[Means, ...]
    issues: dict[str, int]
    read: tuple[str, ...]
    notes: tuple[str, ...]
    traces: dict[str, Trace]
    """What an actogram of each series needs."""

    def to_dict(self) -> dict[str, Any]:
        plain = Record.to_dict(msgspec.structs.replace(self, traces={}))
        del plain["traces"]
        return plain


@dataclass(frozen=True, kw_only=True)
class Search:
    """Where to look for nights, and with what. A `diary` guides the search, and `groups` say whose each series is."""

    source: CohortSource
    detector: str | OpenBundle | None
    diary: Path | None
    groups: GroupsSource
    reading: Reading


def detect_nights(search: Search, outputs: Outputs, page: Callable[[Nights], str], workers: Workers) -> Nights:
    """Write all the outputs, or none. `score --predictions` can read the table of nights back."""
    outputs.check(inputs=[path for path in (search.diary, search.groups) if isinstance(path, Path)])
    require_clocks(search.source)
    with ExitStack() as stack:
        drafts = {path: stack.enter_context(publishing(path, replace=outputs.overwrite)) for path in outputs.paths}
        scratch = drafts[outputs.nights].parent
        found = _search(search, scratch, workers, keeps_epochs=outputs.epochs is not None)
        write_records(drafts[outputs.nights], Night, found.nights)
        if outputs.means:
            write_records(drafts[outputs.means], Means, found.means)
        if outputs.epochs:
            parts = (pa.ipc.open_stream((scratch / f"epochs-{id_}").read_bytes()).read_all() for id_ in found.traces)
            write_parts(drafts[outputs.epochs], EPOCHS, parts)
        if outputs.page:
            drafts[outputs.page].write_bytes(page(found).encode())
    return found


def _search(search: Search, scratch: Path, workers: Workers, *, keeps_epochs: bool) -> Nights:
    choice = DetectorChoice.of(search.detector)
    channels = tuple(choice.learned_on.further_channels) if choice.learned_on else None
    reading = msgspec.structs.replace(search.reading, channels=channels)
    diary = read_nights(search.diary, search.reading, from_bedtime=True) if search.diary else Annotations({})
    series = series_loaders(search.source, reading, workers, scratch=scratch)
    people = read_grouping(search.groups, series, exact=False).groups
    annotated = CohortRows.of(diary, search.diary, people)
    work = [
        DetectOne(
            member=member,
            choice=choice,
            reading=search.reading,
            diary=annotated.rows.get(id_),
            is_time_in_bed=diary.is_time_in_bed,
            scratch=scratch if keeps_epochs else None,
        )
        for id_, member in series.items()
    ]
    results = dict(zip(series, suited_to(series, workers).map(call, work, "Detecting"), strict=True))
    nights = tuple(night for result in results.values() for night in result.nights)
    names = sorted({result.detector for result in results.values()})
    used = ((id_, [f"Its detector is {result.detector}."]) for id_, result in results.items())
    return Nights(
        detector=" and ".join(names),
        target=choice.target,
        series=len(series),
        nights=nights,
        means=means_of(nights, people),
        issues=summed(result.issues for result in results.values()),
        read=(*what_was_read(series), *search.source.notes, *diary.read),
        notes=(
            *(_notes_on_the_diary(search, diary, annotated, results) if search.diary else ()),
            *(noted(used) if len(names) > 1 else ()),
            *noted((id_, result.notes) for id_, result in results.items()),
        ),
        traces={id_: result.trace for id_, result in results.items()},
    )


def _notes_on_the_diary(
    search: Search, diary: Annotations, annotated: CohortRows, results: Mapping[str, Detected]
) -> list[str]:
    notes = annotated.checked_against(
        {id_: result.contrasts for id_, result in results.items()},
        {id_: (result.trace.clock, result.trace.samples) for id_, result in results.items()},
        trust_clock=search.reading.trust_clock,
    )
    if not summed(result.issues for result in results.values()).keys() & {"guided_nights", "diary_nonwear"}:
        raise InputError(f"{search.diary} has no whole night within these recordings. Check its ids and dates.")
    if lacking := [id_ for id_, result in results.items() if not result.issues.get("guided_nights")]:
        notes.append(f"The diary has no night for {some(lacking)}, whose nights were found without it.")
    if not diary.is_time_in_bed:
        notes.append("There is no sleep latency, as no column of the diary says when people went to bed.")
    return notes
