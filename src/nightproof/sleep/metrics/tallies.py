"""What is kept of each series, and the `metrics.json` that pools it."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Protocol, TypeVar

import msgspec
import numpy as np

from nightproof.files.evidence import Evidence, Upgrade, adding
from nightproof.sleep.annotations.policy import Reference
from nightproof.sleep.detectors.answers import Answer
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.metrics.agreement import Agreement, AgreementTally, agreement, tally_nights, tally_sleep
from nightproof.sleep.metrics.estimates import Estimate
from nightproof.sleep.metrics.events import EventAP, EventMetrics, EventTally, Precisions, event_metrics, tally_events
from nightproof.sleep.metrics.frames import (
    FORMULAS,
    FrameMetrics,
    FrameTally,
    frame_metrics,
    pooled_frames,
    tally_frames,
)
from nightproof.sleep.spans import as_spans
from nightproof.sleep.targets import Target
from nightproof.stats.jackknife import Pooled
from nightproof.stats.metric import Metric

T = TypeVar("T")


class Tally(msgspec.Struct, frozen=True):
    """One series in one run. A part is None where the detector or the target does not give it."""

    group: str
    eligible_frames: int
    frames: FrameTally | None
    events: EventTally | None
    agreement: AgreementTally | None

    def counts_towards(self, metric: str) -> bool:
        """Whether the series has anything for a metric to score."""
        if metric == "event_ap":
            return any(matches.true for matches in self.events or ())
        return self.eligible_frames > 0


class Tallies(Evidence, frozen=True):
    """The part of `metrics.json` that is read back: what was scored, and the counts of each series.

    The pooled figures beside them are for people. Whatever is shown is pooled again, by today's formulae.
    """

    schema: ClassVar[str] = "nightproof.metrics/v2"
    upgrades: ClassVar[tuple[Upgrade, ...]] = (adding(),)  # Version 1 pooled the limits of agreement too widely.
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
        frames, events, agreed = Grouped(self.series).sections()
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
    series: dict[str, Tally]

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
    return Tally(group, int(labelled.eligible.sum()), frames, events, agreed)


class Grouped:
    """The tallies of a run by group. A part exists only where every series has it."""

    def __init__(self, series: Mapping[str, Tally]) -> None:
        groups: dict[str, list[Tally]] = defaultdict(list)
        for tally in series.values():
            groups[tally.group].append(tally)
        self.names = sorted(groups)
        members = [groups[name] for name in self.names]
        self.frames = _complete([[tally.frames for tally in tallies] for tallies in members])
        self._agreement = _complete([[tally.agreement for tally in tallies] for tallies in members])
        events = _complete([[tally.events for tally in tallies] for tallies in members])
        sizes = np.array([sum(tally.eligible_frames for tally in tallies) for tallies in members], float)
        self.precisions = Precisions(events, sizes) if events else None

    def pooled(self, name: str) -> Pooled | None:
        """A headline metric, if the run has it."""
        metric = HEADLINES[name].pool(self)
        return None if metric is None or math.isnan(metric.value) else metric

    def sections(self) -> tuple[FrameMetrics | None, EventMetrics | None, Agreement | None]:
        """The frame, event and agreement metrics."""
        return (
            frame_metrics(self.frames) if self.frames else None,
            event_metrics(self.precisions) if self.precisions else None,
            agreement(self._agreement) if self._agreement else None,
        )


class Sections(Protocol):
    """The pooled metrics of a run, or of its bundle."""

    @property
    def frames(self) -> FrameMetrics | None: ...
    @property
    def events(self) -> EventMetrics | None: ...


@dataclass(frozen=True, kw_only=True)
class Headline(Metric):
    """A metric by which runs are compared: how to `pool` it over people, and where its `estimate` stands."""

    pool: Callable[[Grouped], Pooled | None]
    estimate: Callable[[Sections], Estimate | None]


def _of_frames(name: str) -> Headline:
    return Headline(
        **vars(FORMULAS[name].metric),
        pool=lambda grouped: pooled_frames(grouped.frames, name) if grouped.frames else None,
        estimate=lambda sections: getattr(sections.frames, name, None),
    )


HEADLINES = {
    **{name: _of_frames(name) for name in FORMULAS},
    "event_ap": Headline(
        "event AP",
        pool=lambda grouped: EventAP(grouped.precisions) if grouped.precisions else None,
        estimate=lambda sections: sections.events.ap if sections.events else None,
    ),
}


def _complete(groups: list[list[T | None]]) -> list[list[T]] | None:
    present = [[part for part in parts if part is not None] for parts in groups]
    return present if list(map(len, present)) == list(map(len, groups)) else None
