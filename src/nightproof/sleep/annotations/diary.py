"""Tables with a row per period: a diary, or the periods that another tool found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted, some
from nightproof.files.tables import Rows, Table
from nightproof.files.tables.rows import matching
from nightproof.files.tables.times import TimeReader
from nightproof.sleep.annotations.columns import DIARY_ROLES, NAME_IT, PERIOD_ROLES, is_bedtime
from nightproof.sleep.annotations.dating import dated
from nightproof.sleep.annotations.kinds import kinds_of
from nightproof.sleep.annotations.moments import Moments
from nightproof.sleep.annotations.policy import DerivedLabels, PlacedEvent, apply_policy
from nightproof.sleep.annotations.typing_habits import (
    with_colons,
    with_ids_carried_down,
    within_24_hours,
    without_codes_for_missing,
)
from nightproof.sleep.ids import by_series
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import DAY_SECONDS, Clock

_LONGEST_HOURS, _LONGEST_NAP_HOURS = 24, 3
_MEANINGS = {
    "night": "that of the evening",
    "onset": "that of the onset",
    "wakeup": "that of the morning",
    "calendar": "that of the evening, and the wakeup from the next day's row",
}


@dataclass(frozen=True, eq=False)
class PeriodRows:
    """The nights of one series in one table, and the number of its rows that were `set_aside`, by cause."""

    onsets: Moments
    wakeups: Moments
    counts_from_first_day: bool = False
    """Whether the times count from the midnight before the recording began, as in a log that numbers its nights."""
    set_aside: Counter[str] = field(default_factory=Counter)

    def steps(self, clock: Clock) -> NDArray[np.float64]:
        """Onset and wakeup of each row, shaped [k, 2] and moved to the next sample. NaN is blank."""
        origin = int(clock.local(0)) // DAY_SECONDS * DAY_SECONDS if self.counts_from_first_day else 0
        ends = (replace(moments, wall=moments.wall + origin).steps(clock) for moments in (self.onsets, self.wakeups))
        steps: NDArray[np.float64] = np.ceil(np.column_stack(list(ends)))
        return steps

    def are_within(self, clock: Clock, samples: int) -> NDArray[np.bool_]:
        """Whether each night begins or ends within a recording."""
        steps = self.steps(clock)
        return np.asarray(((steps >= 0) & (steps < samples)).any(axis=1))

    def take(self, positions: NDArray[np.intp]) -> Self:
        """The nights at these positions."""
        return replace(self, onsets=self.onsets.take(positions), wakeups=self.wakeups.take(positions))


@dataclass(frozen=True, eq=False)
class Diary:
    """The nights of one series, from each sheet that has some.

    The nights `of_its_person` name the person and not the recording, so only some of them may be this one's.
    """

    parts: Sequence[PeriodRows]
    of_its_person: Sequence[PeriodRows] = ()

    def of_recording(self, clock: Clock, samples: int) -> "Diary":
        """Without its person's nights that lie outside this recording."""
        own = [part.take(np.flatnonzero(part.are_within(clock, samples))) for part in self.of_its_person]
        return Diary([*self.parts, *own])

    @property
    def is_dated(self) -> bool:
        """Whether its nights have dates, and so mean the same for any recording."""
        return not any(part.counts_from_first_day for part in self.parts)

    @property
    def moments(self) -> list[Moments]:
        return [moments for part in (*self.parts, *self.of_its_person) for moments in (part.onsets, part.wakeups)]

    def edges(self, clock: Clock) -> NDArray[np.float64]:
        return np.concatenate([part.steps(clock) for part in (*self.parts, *self.of_its_person)])

    def derive_labels(self, clock: Clock, samples: int) -> DerivedLabels:
        """Number the nights by their noon-to-noon day, and apply the policy."""
        if self.of_its_person:
            return self.of_recording(clock, samples).derive_labels(clock, samples)
        for part in self.parts:
            steps = part.steps(clock)
            is_too_long = (
                (np.diff(steps)[:, 0] > _LONGEST_HOURS * clock.hour) & (steps[:, 0] >= 0) & (steps[:, 1] < samples)
            )
            part.wakeups.refuse_any(is_too_long, f"is over {_LONGEST_HOURS} hours after its onset. Check both dates.")
        steps = self.edges(clock)
        distinct = steps[np.unique(steps, axis=0, return_index=True)[1]]
        hours = np.diff(distinct)[:, 0] / clock.hour
        issues = sum((part.set_aside for part in self.parts), Counter[str]())
        issues["repeated_rows"] = len(steps) - len(distinct)
        is_nap = _are_naps(distinct, clock)
        issues["naps"] += int(is_nap.sum())
        issues["unusual_lengths"] = int(((hours > 14) | ((hours > 0) & (hours < 2)))[~is_nap].sum())
        marks: list[PlacedEvent] = []
        for onset, wakeup in distinct[~is_nap].tolist():
            located = [step for step in (onset, wakeup) if not np.isnan(step)]
            if not located or min(located) < 0 or max(located) >= samples:
                issues["outside_the_recording" if located else "missing_step_or_timestamp"] += 1
                continue
            # A wakeup alone belongs to the night before, even when it comes in the afternoon.
            night = (
                int(clock.day_of(int(wakeup) - 6 * clock.hour if np.isnan(onset) else int(onset)) - clock.day_of(0)) + 1
            )
            for event, step in (("onset", onset), ("wakeup", wakeup)):
                marks.append(PlacedEvent(night, event, None if np.isnan(step) else int(step), not np.isnan(step)))
        derived = apply_policy(marks)
        return derived._replace(issues=dict(issues + Counter(derived.issues)))


def _are_naps(periods: NDArray[np.float64], clock: Clock) -> NDArray[np.bool_]:
    """Which periods are short, by day, and on the same noon-to-noon day as a longer one."""
    hours, onsets = np.diff(periods)[:, 0] / clock.hour, np.nan_to_num(periods[:, 0]).astype(np.int64)
    days, hour_of_day = clock.day_of(onsets), clock.local(onsets) % DAY_SECONDS / 3600
    is_short_by_day = (hours > 0) & (hours < _LONGEST_NAP_HOURS) & (hour_of_day >= 9) & (hour_of_day < 20)
    return np.asarray(is_short_by_day & np.isin(days, days[hours >= _LONGEST_NAP_HOURS]))


def read_periods(table: Table, reading: Reading, *, allow_steps: bool = False) -> tuple[dict[str, PeriodRows], str]:
    """Read the rows of every series, and say how. Their times are timestamps, or times of day beside a date."""
    table.require("id", "onset", "wakeup", advice=NAME_IT)
    as_typed = table.read("id", "night number", "bedtime on the date", *PERIOD_ROLES)
    every = with_ids_carried_down(as_typed)
    kinds, series = kinds_of(every), dict(by_series(every))
    if not len(rows := every.take(np.flatnonzero(kinds.is_night))):
        held = (
            f"its {quoted(every.names['kind'])} has {some(every.distinct('kind')[0])}"
            if "kind" in every
            else "all are naps"
        )
        raise InputError(f"{table.where}: no row is a night: {held}. To read every row as one, add --column kind=")
    if allow_steps and all(_holds_steps(rows, role) for role in ("onset", "wakeup")):
        onsets, wakeups, meaning = _steps(rows, "onset"), _steps(rows, "wakeup"), None
    else:
        times = ("onset", "wakeup", "bedtime on the date")
        rows = without_codes_for_missing(rows, *times, "latency")
        rows = within_24_hours(with_colons(rows, *times), *times)
        onsets, wakeups, meaning = dated(rows, TimeReader(table, tuple(DIARY_ROLES), reading.date_format), reading)
    nights, found = dict(by_series(rows)), {}
    for id_, own in series.items():
        at = nights.get(id_, np.arange(0))
        naps, others = int(kinds.is_nap[own].sum()), int((~kinds.is_night & ~kinds.is_nap)[own].sum())
        found[id_] = PeriodRows(
            onsets.take(at), wakeups.take(at), "night number" in rows, Counter(naps=naps, other_rows=others)
        )
    carried = "" if every is as_typed else ", and each id for the rows under it too"
    return found, _how_read(table, rows, meaning) + carried


def _how_read(table: Table, rows: Rows, meaning: str | None) -> str:
    onset, wakeup = quoted(rows.names["onset"]), quoted(rows.names["wakeup"])
    if "latency" in rows:
        onset += f" plus {quoted(rows.names['latency'])}"
    elif is_bedtime(table) and not onset.lower().startswith(('"start', '"sleep')):
        onset += " (a bedtime, and not the onset of sleep)"
    how = f"nights from {onset} to {wakeup}"
    if "night number" in rows:
        return f"{how}, the first on the evening of the day that each recording began"
    if meaning is not None and "bedtime on the date" in rows:
        return f"{how}, where {quoted(rows.names['date'])} is the date of {quoted(rows.names['bedtime on the date'])}"
    if meaning is not None:
        return f"{how}, with {quoted(rows.names['date'])} as {_MEANINGS[meaning]}"
    if dates := [rows.names[role] for role in ("onset date", "wakeup date") if role in rows]:
        return f"{how}, on the dates in {some(dates)}"
    return how


def _steps(rows: Rows, role: str) -> Moments:
    steps = rows.numbers(role)
    hours = role == "wakeup" and not (steps > 48).any()
    rows.refuse_any(
        (steps % 1 > 0) | (hours & (steps > 0)), role, "looks like hours. Give whole steps, or dates and times."
    )
    return Moments.of_steps(rows, role, steps)


def _holds_steps(rows: Rows, role: str) -> bool:
    return bool(matching(rows.text(role).drop_null(), r"^-?\d{1,8}([.,]\d+)?$").all())
