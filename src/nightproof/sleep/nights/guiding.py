"""A diary, or a device's intervals of rest, as the guide to each night."""

from dataclasses import dataclass

import numpy as np

from nightproof.sleep.detectors.periods import longest_of_each_day
from nightproof.sleep.nights.validity import Span
from nightproof.sleep.series import AT_REST, DEVICE_INTERVAL, Series
from nightproof.sleep.spans import Spans, as_spans, runs_of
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


def guide_of_device(series: Series) -> Guide | None:
    """The intervals of rest in a device's own export, if it has any."""
    rest = runs_of(series.channels.get(DEVICE_INTERVAL, np.zeros(0)) >= AT_REST)
    return Guide(rest, is_time_in_bed=True) if len(rest) else None


def with_unguided(guided: Spans, unguided: Spans) -> Spans:
    """The guided periods, and those of the others that overlap none of them."""
    overlaps = ((unguided[:, None, 0] < guided[:, 1]) & (unguided[:, None, 1] > guided[:, 0])).any(axis=1)
    return as_spans(sorted([*guided.tolist(), *unguided[~overlaps].tolist()]))
