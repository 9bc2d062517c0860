"""A diary, or a device's intervals of rest, as the guide to each night."""

from dataclasses import dataclass

from nightproof.sleep.detectors.periods import longest_of_each_day
from nightproof.sleep.device_intervals import intervals_of
from nightproof.sleep.nights.validity import PARTLY_WORN, Judge, Span
from nightproof.sleep.series import AT_REST, Series
from nightproof.sleep.spans import Spans, as_spans
from nightproof.sleep.wear import Wear


@dataclass(frozen=True, eq=False)
class Guide:
    """The hours of each of a diary's nights, in steps, and whether they begin with going to bed."""

    hours: Spans
    is_time_in_bed: bool

    def by_day(self, wear: Wear) -> dict[int, Span]:
        """The longest hours of each day."""
        hours = longest_of_each_day(self.hours, wear.day_of(self.hours[:, 0]))
        return dict(zip(wear.day_of(hours[:, 0]).tolist(), map(tuple, hours.tolist()), strict=True))


def guide_of_device(series: Series, wear: Wear) -> Guide | None:
    """The intervals of rest in a device's own export, but for naps and those that non-wear may have cut short."""
    judge, nights = Judge(series, wear.nonwear), []
    for start, end in intervals_of(series, AT_REST).tolist():
        rest, usual = (start, end), wear.usual_hours(int(wear.day_of(start)))
        is_cut_short = judge.touches_nonwear(rest) and judge.problem(rest, usual) == PARTLY_WORN
        if not is_cut_short and not judge.is_a_nap(rest, usual):
            nights.append(rest)
    return Guide(as_spans(nights), is_time_in_bed=True) if nights else None


def with_unguided(guided: Spans, unguided: Spans) -> Spans:
    """The guided periods, and those of the others that overlap none of them."""
    overlaps = ((unguided[:, None, 0] < guided[:, 1]) & (unguided[:, None, 1] > guided[:, 0])).any(axis=1)
    return as_spans(sorted([*guided.tolist(), *unguided[~overlaps].tolist()]))
