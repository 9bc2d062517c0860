"""What is kept of each series, and the `metrics.json` that pools it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import msgspec
import numpy as np

from nightproof.files.evidence import Evidence, Upgrade
from nightproof.sleep.annotations.policy import Reference
from nightproof.sleep.detectors.answers import Answer
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.metrics.agreement import (
    Agreement,
    AgreementTally,
    agreement,
    tally_nights,
    tally_sleep,
    with_old_name,
)
from nightproof.sleep.metrics.estimates import Estimate, mean_over_groups, sd_over_groups
from nightproof.sleep.metrics.events import EventMetrics, EventTally, Precisions, event_metrics, tally_events
from nightproof.sleep.metrics.frames import (
    FrameMetrics,
    FrameTally,
    frame_metrics,
    tally_frames,
)
from nightproof.sleep.metrics.headlines import HEADLINES
from nightproof.sleep.metrics.measures import Pairs, stage_measures
from nightproof.sleep.metrics.stages import Matrices, StageMetrics, StageTally, level_of, tally_stages
from nightproof.sleep.spans import as_spans
from nightproof.sleep.stages import Level
from nightproof.sleep.targets import Target
from nightproof.stats.jackknife import Pooled, defined

T = TypeVar("T")


class Tally(msgspec.Struct, frozen=True):
    """One series in one run. A part is None where the detector or the target does not give it."""

    group: str
    eligible_frames: int
    frames: FrameTally | None
    events: EventTally | None
    agreement: AgreementTally | None
    stages: StageTally | None = None

    def measured(self, level: Level | None) -> AgreementTally | None:
        """Its measures, with those of each stage at some level."""
        if self.agreement is None or self.stages is None or level is None:
            return self.agreement
        return AgreementTally(self.agreement.pairs | stage_measures(self.stages, level))

    def counts_towards(self, metric: str) -> bool:
        """Whether the series has anything for a metric to score."""
        if metric == "event_ap":
            return any(matches.true for matches in self.events or ())
        return self.eligible_frames > 0


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    for tally in stored["series"].values():
        if tally["agreement"]:
            tally["agreement"]["pairs"] = with_old_name(tally["agreement"]["pairs"])
    return stored


class Tallies(Evidence, frozen=True):
    """The part of `metrics.json` that is read back: what was scored, and the counts of each series.

    The pooled figures beside them are for people. Whatever is shown is pooled again, by today's formulae.
    """

    schema: ClassVar[str] = "nightproof.metrics/v2"
    upgrades: ClassVar[tuple[Upgrade, ...]] = (_from_version_1,)
    target: Target
    partition: str
    exposure: str
    index_sha256: str
    simulated: bool
    series: dict[str, Tally]

    def pooled(self) -> "Metrics":
        """Pool the counts."""
        tallies = self.series.values()
        scored = [tally.group for tally in tallies if tally.counts_towards("accuracy" if tally.frames else "event_ap")]
        grouped = Grouped(self.series)
        frames, events, agreed = grouped.sections()
        return Metrics(
            target=self.target,
            partition=self.partition,
            exposure=self.exposure,
            index_sha256=self.index_sha256,
            simulated=self.simulated,
            n_series=len(scored),
            n_groups=len(set(scored)),
            frames=frames,
            events=events,
            agreement=agreed,
            stages=grouped.matrices.metrics() if grouped.matrices else None,
            series=self.series,
        )


class Metrics(Evidence, frozen=True):
    """`metrics.json`. Every interval is a 95% jackknife interval over groups."""

    schema: ClassVar[str] = Tallies.schema
    target: Target
    partition: str
    exposure: str
    index_sha256: str
    simulated: bool
    n_series: int
    n_groups: int
    frames: FrameMetrics | None
    events: EventMetrics | None
    agreement: Agreement | None
    stages: StageMetrics | None
    series: dict[str, Tally]

    def by_group(self, name: str) -> tuple[float | None, float | None]:
        """The mean and standard deviation of a headline metric over the groups, each taken alone."""
        pooled = Grouped(self.series).pooled(name)
        return (defined(mean_over_groups(pooled).value), sd_over_groups(pooled)) if pooled else (None, None)

    def by_series(self) -> "Grouped":
        """Its tallies, with each series as a group of its own."""
        return Grouped({id_: msgspec.structs.replace(tally, group=id_) for id_, tally in self.series.items()})

    def pairs(self) -> dict[str, Pairs]:
        """The measures of each series that has any."""
        level = shared_level([self.series])
        return {id_: found.pairs for id_, tally in self.series.items() if (found := tally.measured(level))}

    def headline(self, name: str) -> Estimate | None:
        """One of the metrics by which runs are compared, if this run has it."""
        found = HEADLINES[name].estimate(self)
        return found if found and found.value is not None else None


def tally_of(
    labelled: LabelledSeries, reference: Reference | None, answer: Answer, group: str, *, everywhere: bool
) -> Tally:
    """Score one series. Recorded labels have no `reference`. Answers are given `everywhere`, or where eligible."""
    frames, events, agreed = None, None, None
    if reference is not None and answer.events is not None:
        events = tally_events(reference, answer.events, labelled.series.clock.sample_seconds)
    if answer.probability is not None and answer.periods is not None:
        if reference is None:
            labels = labelled.labels
            transitions = np.flatnonzero(labels[:-1] + labels[1:] == 1) + 1
            agreed = tally_sleep(labelled, answer.probability)
        else:
            nights = as_spans(reference.inside)
            transitions = nights.ravel()
            agreed = tally_nights(labelled, nights, answer.periods, None if everywhere else labelled.eligible)
        frames = tally_frames(labelled, answer.probability, transitions)
    stages, eligible, clock = None, labelled.eligible, labelled.series.clock
    if answer.stages is not None:
        stages = tally_stages(labelled.target_codes[eligible], answer.stages[eligible], clock.minutes(clock.stride))
    return Tally(group, int(eligible.sum()), frames, events, agreed, stages)


def shared_level(runs: Iterable[Mapping[str, Tally]]) -> Level | None:
    """The finest level of stages that the reference and all these runs have. None if no run gave stages."""
    tallies = [tally.stages for series in runs for tally in series.values() if tally.stages]
    return level_of(tallies) if tallies else None


class Grouped:
    """The tallies of a run by group. A part exists only where every series has it.

    Stages are at the run's own finest level, unless it is to be compared at another.
    """

    def __init__(self, series: Mapping[str, Tally], level: Level | None = None) -> None:
        self._series, self._asked_level = series, level
        groups: dict[str, list[Tally]] = defaultdict(list)
        for tally in series.values():
            groups[tally.group].append(tally)
        self.names = sorted(groups)
        self._members = [groups[name] for name in self.names]

    @cached_property
    def frames(self) -> list[list[FrameTally]] | None:
        """The counts of sleep and wake."""
        return self._of_each(lambda tally: tally.frames)

    @cached_property
    def agreement(self) -> list[list[AgreementTally]] | None:
        """The measures."""
        return self._of_each(lambda tally: tally.measured(self._level))

    @cached_property
    def matrices(self) -> Matrices | None:
        """The counts of stages."""
        stages = self._of_each(lambda tally: tally.stages)
        return Matrices(stages, self._level) if stages and self._level else None

    @cached_property
    def precisions(self) -> Precisions | None:
        """The matches of events."""
        events = self._of_each(lambda tally: tally.events)
        sizes = np.array([sum(tally.eligible_frames for tally in tallies) for tallies in self._members], float)
        return Precisions(events, sizes) if events else None

    @cached_property
    def _level(self) -> Level | None:
        return self._asked_level or shared_level([self._series])

    def _of_each(self, part: Callable[[Tally], T | None]) -> list[list[T]] | None:
        present = [[found for found in map(part, tallies) if found is not None] for tallies in self._members]
        return present if list(map(len, present)) == list(map(len, self._members)) else None

    def pooled(self, name: str) -> Pooled | None:
        """A headline metric, if the run has it."""
        metric = HEADLINES[name].pool(self)
        return None if metric is None or math.isnan(metric.value) else metric

    def sections(self) -> tuple[FrameMetrics | None, EventMetrics | None, Agreement | None]:
        """The frame, event and agreement metrics."""
        return (
            frame_metrics(self.frames) if self.frames else None,
            event_metrics(self.precisions) if self.precisions else None,
            agreement(self.agreement) if self.agreement else None,
        )
