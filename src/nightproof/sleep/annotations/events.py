"""Annotations with a row per onset or wakeup, as Kaggle's CMIDSS has them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import quoted
from nightproof.files.names import simplified
from nightproof.files.tables import Rows, Table
from nightproof.files.tables.times import TimeReader
from nightproof.sleep.annotations.moments import Moments, timestamps
from nightproof.sleep.annotations.policy import DerivedLabels, PlacedEvent, Reference, apply_policy
from nightproof.sleep.ids import by_series
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock

EVENT_COLUMNS = ("event", "event_type", "type")
_EVENTS = {"onset": "onset", "sleeponset": "onset", "wakeup": "wakeup", "wake": "wakeup"}


@dataclass(frozen=True, eq=False)
class EventRows:
    """The rows of one series. `steps` or `times` is None where the table has no such column."""

    nights: NDArray[np.int64]
    events: NDArray[np.str_]
    steps: NDArray[np.float64] | None
    times: Moments | None

    @property
    def moments(self) -> list[Moments]:
        return [self.times] if self.times is not None and self.steps is None else []

    def edges(self, clock: Clock) -> NDArray[np.float64]:
        steps = self.times.steps(clock) if self.times is not None and self.steps is None else np.asarray(self.steps)
        edges = np.full((len(numbers := np.unique(self.nights)), 2), np.nan)
        edges[np.searchsorted(numbers, self.nights), (self.events == "wakeup").astype(int)] = steps
        return edges

    def derive_labels(self, clock: Clock, samples: int) -> DerivedLabels:
        """Place the rows on the series and apply the policy. One row that cannot be placed discredits them all."""
        steps = self._steps(clock, samples)
        located = ~np.isnan(steps)
        timed = located if self.times is None else ~np.isnan(self.times.wall)
        if ((steps < 0) | (steps >= samples) | (steps != np.floor(steps)))[located].any():
            return _unknown("series_with_step_outside_it")
        whole = np.where(located, steps, 0).astype(np.int64)
        if self.steps is not None and self.times is not None:
            if (timed & ~located).any():
                return _unknown("series_with_timestamp_but_no_step")
            if (timed & ~self.times.are_at(whole, clock)).any():
                return _unknown("series_with_timestamp_off_its_step")
        placed = [step if known else None for step, known in zip(whole.tolist(), located, strict=True)]
        return apply_policy(list(map(PlacedEvent, self.nights.tolist(), self.events.tolist(), placed, timed.tolist())))

    def _steps(self, clock: Clock, samples: int) -> NDArray[np.float64]:
        if self.steps is not None or self.times is None:
            return np.asarray(self.steps)
        steps = np.ceil(self.times.steps(clock))
        return np.where((steps >= 0) & (steps < samples), steps, np.nan)


def read_events(table: Table, reading: Reading) -> tuple[dict[str, EventRows], str]:
    """Read the rows of every series, and say how."""
    table.require("id", "night", "event", "step" if "step" in table else "time")
    rows = table.read("id", "night", "event", "step", "time", "date")
    nights = rows.numbers("night", whole=True)
    usable = (nights >= 1) & (nights < 2**31) & (nights == np.floor(nights))
    rows.refuse_any(~usable, "night", "must be a whole number, 1 or more.")
    events = event_names(rows)
    steps = rows.numbers("step", whole=True, junk="inf") if "step" in rows else None
    reader = TimeReader(table, ("time", "date"), reading.date_format)
    times = Moments.of_times(rows, "time", timestamps(rows, reader)) if "time" in rows else None
    series = {
        id_: EventRows(
            nights[at].astype(np.int64), events[at], None if steps is None else steps[at], times and times.take(at)
        )
        for id_, at in by_series(rows)
    }
    names = {role: quoted(name) for role, name in rows.names.items()}
    place = names.get("step") or names["time"]
    return series, f"for each {names['id']}, the {names['event']} of each {names['night']} at its {place}"


def event_names(rows: Rows) -> NDArray[np.str_]:
    """The `event` column, as "onset" and "wakeup"."""
    texts, codes = rows.distinct("event")
    events = np.array([_EVENTS.get(simplified(text), "") for text in texts])[codes]
    rows.refuse_any(events == "", "event", "must be onset or wakeup.")
    return np.asarray(events)


def _unknown(cause: str) -> DerivedLabels:
    return DerivedLabels(Reference(), (), {cause: 1})
