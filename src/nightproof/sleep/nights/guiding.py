"""A diary, or a device's intervals of rest, as the guide to each night."""

from dataclasses import dataclass

from nightproof.sleep.detectors.periods import longest_of_each_day
from nightproof.sleep.device_intervals import intervals_of
from nightproof.sleep.nights.validity import Judge, Span
from nightproof.sleep.series import AT_REST, Clock, Series
from nightproof.sleep.spans import Spans, as_spans
from nightproof.sleep.wear import Wear

LONGEST_HOURS = 16


@dataclass(frozen=True, eq=False)
class Guide:
    """The hours of each of a diary's nights, in steps, and whether they begin with going to bed."""

    hours: Spans
    is_time_in_bed: bool
    is_the_devices: bool = False
    is_trusted: bool = False
    """Whether the hours hold even where sleep runs on far beyond them."""

    def joined(self, clock: Clock) -> Spans:
        """The hours in order. Two with under an hour between them are one night, unless none could be so long."""
        nights: list[list[int]] = []
        for start, end in sorted(self.hours.tolist()):
            if nights and start - nights[-1][1] < clock.hour and end - nights[-1][0] <= LONGEST_HOURS * clock.hour:
                nights[-1][1] = max(nights[-1][1], end)
            else:
                nights.append([start, end])
        return as_spans(nights)

    def by_day(self, wear: Wear) -> dict[int, Span]:
        """The longest hours of each day."""
        hours = self.joined(wear.clock)
        hours = longest_of_each_day(hours, wear.day_of(hours[:, 0]))
        return dict(zip(wear.day_of(hours[:, 0]).tolist(), map(tuple, hours.tolist()), strict=True))


def guide_of_device(series: Series, wear: Wear) -> Guide | None:
    """The intervals of rest in a device's own export, if it has any but naps."""
    judge = Judge(series, wear.nonwear)
    nights = [
        (start, end)
        for start, end in intervals_of(series, AT_REST).tolist()
        if not judge.is_a_nap((start, end), wear.usual_hours(int(wear.day_of(start))))
    ]
    return Guide(as_spans(nights), is_time_in_bed=True, is_the_devices=True, is_trusted=True) if nights else None


def with_unguided(guided: Spans, unguided: Spans) -> Spans:
    """The guided periods, and those of the others that overlap none of them."""
    overlaps = ((unguided[:, None, 0] < guided[:, 1]) & (unguided[:, None, 1] > guided[:, 0])).any(axis=1)
    return as_spans(sorted([*guided.tolist(), *unguided[~overlaps].tolist()]))
