"""A diary as the guide to each night: the period runs from the first to the last sleep that overlaps its hours."""

from collections.abc import Iterable
from dataclasses import dataclass

from nightproof.sleep.detectors.periods import longest_of_each_day
from nightproof.sleep.nights.validity import Span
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


def guided_periods(hours: Iterable[Span], sleep: Spans) -> Spans:
    """For each of these hours that has any sleep, from the first to the last that overlaps it."""
    overlapping = (sleep[(sleep[:, 1] > start) & (sleep[:, 0] < end)] for start, end in hours)
    return as_spans([(found[0, 0], found[-1, 1]) for found in overlapping if len(found)])


def with_unguided(guided: Spans, unguided: Spans) -> Spans:
    """The guided periods, and those of the others that overlap none of them."""
    overlaps = ((unguided[:, None, 0] < guided[:, 1]) & (unguided[:, None, 1] > guided[:, 0])).any(axis=1)
    return as_spans(sorted([*guided.tolist(), *unguided[~overlaps].tolist()]))
