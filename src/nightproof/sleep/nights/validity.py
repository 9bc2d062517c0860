"""Whether a day's period is a valid night, and if not, why."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.series import Series
from nightproof.sleep.spans import Spans, as_spans, lengths, runs_of
from nightproof.sleep.stillness import POSTURE_DEGREES

NOT_WORN = "not worn"
PARTLY_WORN = "not worn for part of the night"
GAP = "gap in the data"
EDGE = "reaches the edge of the recording"
NO_PERIOD = "no period found"
NOT_RECORDED = "no period found, as the night was not recorded"
FRAGMENT = "most of the sleep lies outside the period"
BEYOND_THE_DIARY = "sleep runs two hours beyond the diary's times"

_SHORTEST_GAP_MINUTES = 15
_TOUCHING_MINUTES, _MINUTES_OF_WAKING, _NEVER_TOUCHING_HOURS = 5, 1.25, 6
_HIDING_MINUTES, _NEAR_MINUTES = 100, 60
_LONGEST_NAP_HOURS = 3
_TIMES_AS_RESTLESS, _STIRRING_BY_CHANCE = 2, 0.03

Span = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Judge:
    """Judges the periods of one series, each beside the `hours` in which its sleep was expected."""

    series: Series
    nonwear: NDArray[np.bool_]

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        """The samples without data, other than those in which the device was known to be off."""
        return ~self.series.present & ~self.nonwear

    def is_a_nap(self, period: Span, hours: Span) -> bool:
        """Whether a period is short, and wholly outside the hours of sleep."""
        is_short = period[1] - period[0] < _LONGEST_NAP_HOURS * self.series.clock.hour
        return is_short and (period[1] <= hours[0] or period[0] >= hours[1])

    def why_no_period(self, hours: Span) -> str:
        """The problem of a day without a period."""
        start, end = np.clip(hours, 0, len(self.series)).tolist()
        if 2 * (end - start) < hours[1] - hours[0]:
            return NOT_RECORDED
        return GAP if 2 * self.missing[start:end].sum() > end - start else NO_PERIOD

    def gaps_at(self, period: Span, hours: Span) -> list[Span]:
        """The gaps that lie in a period, touch it, or may hide more of its night."""
        return [gap for gap in _listed(self._gaps) if self._touch(gap, period) or self._may_hide(gap, period, hours)]

    def problem(self, period: Span, hours: Span) -> str | None:
        """Why a period's ends are not known to be those of its night, if they are not."""
        if self.gaps_at(period, hours):
            return GAP
        far = 48 * self.series.clock.hour
        edges = ((-far, 0), (len(self.series), len(self.series) + far))
        if any(self._touch(edge, period) or self._may_hide(edge, period, hours) for edge in edges):
            return EDGE
        is_partly_worn = (self._breaks(off, period) or self._may_hide(off, period, hours) for off in _listed(self._off))
        return PARTLY_WORN if any(is_partly_worn) else None

    def problem_of_rest(self, rest: Span, hours: Span) -> str | None:
        """A device's interval of rest ends where its data does, so more of it may lie beyond."""
        if any(rest[0] == end or rest[1] == start for start, end in _listed(self._gaps)):
            return GAP
        beside = (off for off in _listed(self._off) if self._touch(off, rest))
        return PARTLY_WORN if any(self._may_hide(off, rest, hours) for off in beside) else None

    def expected_hours(self, period: Span, usual: Span) -> Span:
        """The usual hours, or for a sleep mostly outside them, all that a night of their length could fill."""
        length, overlap = usual[1] - usual[0], min(period[1], usual[1]) - max(period[0], usual[0])
        if 2 * overlap >= period[1] - period[0]:
            return usual
        return min(period[0], period[1] - length), max(period[1], period[0] + length)

    def touches_nonwear(self, period: Span) -> bool:
        """Whether a period begins as the device is put on, or ends as it is taken off."""
        beside = (off for off in _listed(self._off) if not _is_inside(off, period))
        return any(self._touch(off, period) for off in beside)

    def is_as_still(self, other: Span, period: Span) -> bool:
        """Whether the wrist stirs no more in another stretch than sleep would. A quiet evening has far more of that."""
        stirs = self._moving if self.series.layout.has_angles else self.series.counts > 0
        there, within = (stirs[max(start, 0) : end].mean() for start, end in (other, period))
        return bool(there <= _TIMES_AS_RESTLESS * within + _STIRRING_BY_CHANCE)

    def _breaks(self, off: Span, period: Span) -> bool:
        """Whether non-wear lies within a period, and is as long as a gap that would spoil it."""
        return _is_inside(off, period) and self.series.clock.minutes(off[1] - off[0]) >= _SHORTEST_GAP_MINUTES

    def _may_hide(self, unseen: Span, period: Span, hours: Span) -> bool:
        """Whether a stretch beside a period takes up enough of the hours of sleep to hold more of that night."""
        clock, distance = self.series.clock, max(unseen[0] - period[1], period[0] - unseen[1])
        taken = min(unseen[1], hours[1]) - max(unseen[0], hours[0])
        return clock.minutes(taken) >= _HIDING_MINUTES and clock.minutes(distance) <= _NEAR_MINUTES

    def _touch(self, one: Span, other: Span) -> bool:
        """Whether nothing shows that the wearer was awake between two stretches."""
        clock, between = self.series.clock, slice(min(one[1], other[1]), max(one[0], other[0]))
        if clock.minutes(between.stop - between.start) <= _TOUCHING_MINUTES:
            return True
        if between.stop - between.start > _NEVER_TOUCHING_HOURS * clock.hour or self.nonwear[between].any():
            return False
        return bool(clock.minutes(self._moving[between].sum()) < _MINUTES_OF_WAKING)

    @cached_property
    def _moving(self) -> NDArray[np.bool_]:
        if not self.series.layout.has_angles:
            return self.series.is_lively
        return (self.series.turns > POSTURE_DEGREES) & self.series.present[1:] & self.series.present[:-1]

    @cached_property
    def _gaps(self) -> Spans:
        gaps = runs_of(self.missing)
        return gaps[self.series.clock.minutes(lengths(gaps)) >= _SHORTEST_GAP_MINUTES]

    @cached_property
    def _off(self) -> Spans:
        return runs_of(self.nonwear)


def _is_inside(span: Span, period: Span) -> bool:
    return period[0] < span[0] and span[1] < period[1]


def _listed(spans: Spans) -> list[Span]:
    return [(start, end) for start, end in as_spans(spans).tolist()]
