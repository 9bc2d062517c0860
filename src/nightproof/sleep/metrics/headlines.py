"""The metrics by which runs are compared."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from nightproof.errors import InputError, quoted
from nightproof.sleep.metrics.agreement import (
    Agreement,
    absolute_error,
)
from nightproof.sleep.metrics.estimates import Estimate
from nightproof.sleep.metrics.events import EventAP, EventMetrics
from nightproof.sleep.metrics.frames import (
    FORMULAS,
    FrameMetrics,
    pooled_frames,
)
from nightproof.sleep.metrics.measures import MEASURES, unit_of
from nightproof.sleep.metrics.stages import OVERALL, StageMetrics
from nightproof.stats.jackknife import Pooled
from nightproof.stats.metric import Metric

if TYPE_CHECKING:
    from nightproof.sleep.metrics.tallies import Grouped


class Sections(Protocol):
    """The pooled metrics of a run, or of its bundle."""

    @property
    def frames(self) -> FrameMetrics | None: ...
    @property
    def events(self) -> EventMetrics | None: ...
    @property
    def stages(self) -> StageMetrics | None: ...
    @property
    def agreement(self) -> Agreement | None: ...


@dataclass(frozen=True, kw_only=True)
class Headline(Metric):
    """A metric by which runs are compared: how to `pool` it over people, and where its `estimate` stands."""

    pool: Callable[["Grouped"], Pooled | None]
    estimate: Callable[[Sections], Estimate | None]
    measure: str | None = None
    """The measure whose absolute error it is. Those are shown with their limits of agreement."""


def _of_frames(name: str) -> Headline:
    return Headline(
        **vars(FORMULAS[name].metric),
        pool=lambda grouped: pooled_frames(grouped.frames, name) if grouped.frames else None,
        estimate=lambda sections: getattr(sections.frames, name, None),
    )


def _of_stages(name: str) -> Headline:
    return Headline(
        **vars(OVERALL[name][0]),
        pool=lambda grouped: grouped.matrices.overall(name) if grouped.matrices else None,
        estimate=lambda sections: getattr(sections.stages, name, None),
    )


def _of_measure(name: str) -> Headline:
    def found_in(sections: Sections) -> Estimate | None:
        limits = sections.agreement.measures.get(name) if sections.agreement else None
        return limits.absolute_error if limits else None

    is_a_share = unit_of(name) == "percent"
    return Headline(
        f"absolute error of {MEASURES[name]} ({'points' if is_a_share else 'minutes'})",
        bounds=(0.0, math.inf),
        lower_is_better=True,
        largest=100 if is_a_share else 24 * 60,
        pool=lambda grouped: absolute_error(grouped.agreement, name) if grouped.agreement else None,
        estimate=found_in,
        measure=name,
    )


def metric_named(name: str) -> str:
    """The name of a headline metric. A measure stands for its absolute error."""
    name = "event_ap" if name == "ap" else f"{name}_error" if name in MEASURES else name
    if name not in HEADLINES:
        plain = ", ".join(key for key, metric in HEADLINES.items() if not metric.measure)
        raise InputError(f"--metric must be one of {plain}, or a measure such as total_sleep_time; got {quoted(name)}.")
    return name


HEADLINES = {
    **{name: _of_frames(name) for name in FORMULAS},
    "event_ap": Headline(
        "event AP",
        pool=lambda grouped: EventAP(grouped.precisions) if grouped.precisions else None,
        estimate=lambda sections: sections.events.ap if sections.events else None,
    ),
    **{f"stage_{name}": _of_stages(name) for name in OVERALL},
    **{f"{name}_error": _of_measure(name) for name in MEASURES},
}
