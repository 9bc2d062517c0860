"""The work of `detect` on one recording: its detector, its guide, its nights, and what to say of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from nightproof.errors import InputError, quoted
from nightproof.files.publishing import writing_whole
from nightproof.sleep.annotations import Annotated, check_zone_is_known
from nightproof.sleep.annotations.clock_check import Contrasts, contrasts_of
from nightproof.sleep.annotations.diary import Diary
from nightproof.sleep.detectors.base import BuiltIn
from nightproof.sleep.detectors.builtin import built_in, check_applies, misfit, usual_rule
from nightproof.sleep.detectors.protocol import Trainable
from nightproof.sleep.detectors.trees import Trees
from nightproof.sleep.nights import find_nights
from nightproof.sleep.nights.epochs import EPOCHS, epochs_of
from nightproof.sleep.nights.guiding import LONGEST_HOURS, Guide, guide_of_device
from nightproof.sleep.nights.notes import notes_on_guides, notes_on_nights
from nightproof.sleep.nights.table import Night
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Layout, Series
from nightproof.sleep.spans import Spans, as_spans, bridged
from nightproof.sleep.targets import ANNOTATED, Target
from nightproof.sleep.traces import Trace
from nightproof.sleep.wear import Wear
from nightproof.study.bundles import OpenBundle
from nightproof.study.cohort import SeriesLoader
from nightproof.study.labelling import issues_of


@dataclass(frozen=True, eq=False)
class DetectorChoice:
    """The detector that was asked for, if any, with the recordings that it `learned_on`."""

    name: str | None = None
    detector: BuiltIn | None = None
    target: Target = ANNOTATED
    learned_on: Layout | None = None

    @classmethod
    def of(cls, asked: str | OpenBundle | None) -> Self:
        """From a name or a bundle."""
        if isinstance(asked, OpenBundle):
            detector = asked.detector()
            learned_on = asked.layout if isinstance(detector, Trees) else None
            return cls(asked.public.name, detector, asked.public.target, learned_on)
        if asked is not None and isinstance(built_in(asked, ANNOTATED), Trainable):
            raise InputError(f"{asked} has to learn first. Score it in a study, bundle that run, and give --bundle.")
        return cls(asked)

    def for_series(self, series: Series) -> tuple[str, BuiltIn]:
        """That detector, or else the usual rule for this kind of recording."""
        name, own, learned = self.name or usual_rule(series.layout), series.layout, self.learned_on
        detector = self.detector or built_in(name, self.target)
        check_applies(name, detector, own, quoted(series.id), can_learn=False)
        if learned and (own.seconds, set(own.sensors)) != (learned.seconds, set(learned.sensors)):
            raise InputError(f"{name} learned from {learned}, and {quoted(series.id)} has {own}. Train it on such.")
        if learned and learned.makers and not set(own.makers) <= set(learned.makers):
            raise InputError(
                f"{name} learned from {learned.makers[0]}'s counts, and {quoted(series.id)} has {series.maker}'s, "
                "which are another unit. Train it on those."
            )
        return name, detector


class Detected(NamedTuple):
    """What comes back from a worker."""

    detector: str
    nights: list[Night]
    trace: Trace
    issues: dict[str, int]
    notes: tuple[str, ...]
    contrasts: Contrasts | None


@dataclass(frozen=True, eq=False)
class DetectOne:
    """The work on one series. Its epochs are left in `scratch`, if that is given."""

    member: SeriesLoader
    choice: DetectorChoice
    reading: Reading
    diary: Annotated | None
    is_time_in_bed: bool
    scratch: Path | None

    def __call__(self) -> Detected:
        recording, _ = self.member.load()
        series, issues, contrasts = self._with_the_diarys_nonwear(recording.series), issues_of(recording), None
        (name, detector), wear = self.choice.for_series(series), Wear.of(series)
        notes = (*recording.notes, *filter(None, [misfit(name, series.layout)]))
        guides = []
        if self.diary is not None:
            check_zone_is_known(series.clock, self.diary, self.reading)
            hours, counts = _hours_in(self.diary, series)
            guides = [Guide(hours, self.is_time_in_bed, is_trusted=self.reading.trust_clock)] if len(hours) else []
            issues |= counts
            contrasts = contrasts_of(series, np.unique(self.diary.edges(series.clock), axis=0))
        guides += filter(None, [guide_of_device(series, wear)])
        found = find_nights(series, wear, detector, guides)
        notes += (*notes_on_guides(found.guide_of), *notes_on_nights(series, found.nights))
        if self.scratch is not None:
            epochs = epochs_of(series, wear.nonwear, found.asleep, detector.alone(series)[0])
            with (
                writing_whole(self.scratch, self.scratch / f"epochs-{series.id}") as file,
                pa.ipc.new_stream(file, EPOCHS) as stream,
            ):
                stream.write_table(epochs)
        trace = replace(Trace.of(series, wear.nonwear), guide=_hours_shown(guides, found.guide_of, wear))
        return Detected(name, found.nights, trace, issues, notes, contrasts)

    def _with_the_diarys_nonwear(self, series: Series) -> Series:
        if not isinstance(self.diary, Diary) or not len(off := self.diary.nonwear(series.clock, len(series))):
            return series
        marked = bridged(as_spans(sorted([*series.marked_nonwear, *map(tuple, off.tolist())])), 0)
        return replace(series, marked_nonwear=tuple(map(tuple, marked.tolist())))


def _hours_in(rows: Annotated, series: Series) -> tuple[Spans, dict[str, int]]:
    """The hours that can guide the search, and how many rows did and did not, by cause."""
    clock, samples = series.clock, len(series)
    set_aside = rows.derive_labels(clock, samples).issues  # It refuses what no night can be.
    own = rows.of_recording(clock, samples) if isinstance(rows, Diary) else rows
    edges = np.unique(own.edges(clock), axis=0)
    hours = np.diff(edges)[:, 0] / clock.hour
    is_usable = (hours > 0) & (hours <= LONGEST_HOURS) & (edges[:, 1] > 0) & (edges[:, 0] < samples)
    counts = {"guided_nights": int(is_usable.sum()), "unusable_diary_rows": int((~is_usable).sum())}
    unworn = len(rows.nonwear(clock, samples)) if isinstance(rows, Diary) else 0
    return as_spans(edges[is_usable]), counts | {"other_rows": set_aside.get("other_rows", 0), "diary_nonwear": unworn}


def _hours_shown(guides: Sequence[Guide], guide_of: Mapping[int, Guide], wear: Wear) -> Spans:
    """The hours of each guide, on the days that no earlier one has."""
    return as_spans(
        [
            span
            for guide in guides
            for span in guide.hours.tolist()
            if guide_of.get(int(wear.day_of(span[0])), guide) is guide
        ]
    )
