"""Read a table with a row per period: a diary, or the periods that another tool found."""

from collections import Counter
from dataclasses import replace

import msgspec
import numpy as np

from nightproof.errors import InputError, counted, quoted, some
from nightproof.files.tables import Rows, Table
from nightproof.files.tables.rows import matching
from nightproof.files.tables.times import TimeReader
from nightproof.sleep.annotations.columns import DIARY_ROLES, NAME_IT, PERIOD_ROLES, is_bedtime
from nightproof.sleep.annotations.dating import Dated, dated
from nightproof.sleep.annotations.diary import PeriodRows
from nightproof.sleep.annotations.kinds import kinds_of
from nightproof.sleep.annotations.moments import Moments
from nightproof.sleep.annotations.typing_habits import (
    with_colons,
    with_ids_carried_down,
    within_24_hours,
    without_codes_for_missing,
)
from nightproof.sleep.ids import by_series
from nightproof.sleep.reading import Reading

_MEANINGS = {
    "night": "that of the evening",
    "onset": "that of the onset",
    "wakeup": "that of the morning",
    "calendar": "that of the evening, and the wakeup from the next day's row",
}


def read_periods(
    table: Table, reading: Reading, *, allow_steps: bool = False, with_nonwear: bool = False
) -> tuple[dict[str, PeriodRows], str]:
    """Read the rows of every series, and say how. Their times are timestamps, or times of day beside a date.

    The rows that say when the device was off are set aside, unless they are asked for.
    """
    table.require("id", "onset", "wakeup", advice=NAME_IT)
    as_typed = table.read("id", "night number", "bedtime on the date", *PERIOD_ROLES)
    every = with_ids_carried_down(as_typed)
    kinds, series = kinds_of(every), dict(by_series(every))
    is_off = kinds.is_nonwear & with_nonwear
    if not len(rows := every.take(np.flatnonzero(kinds.is_night))) and not is_off.any():
        held = (
            f"its {quoted(every.names['kind'])} has {some(every.distinct('kind')[0])}"
            if "kind" in every
            else "all are naps"
        )
        raise InputError(f"{table.where}: no row is a night: {held}. To read every row as one, add --column kind=")
    if not len(rows) or (allow_steps and all(_holds_steps(rows, role) for role in ("onset", "wakeup"))):
        onsets, wakeups, meaning = _steps(rows, "onset"), _steps(rows, "wakeup"), None
    else:
        onsets, wakeups, meaning = _dated(rows, table, reading)
    off = _nonwear(every.take(np.flatnonzero(is_off)), table, reading, meaning) if is_off.any() else {}
    is_other = ~kinds.is_night & ~kinds.is_nap & ~is_off
    nights, found = dict(by_series(rows)) if len(rows) else {}, {}
    for id_, own in series.items():
        at = nights.get(id_, np.arange(0))
        found[id_] = PeriodRows(
            onsets=onsets.take(at),
            wakeups=wakeups.take(at),
            counts_from_first_day="night number" in rows,
            set_aside=Counter(naps=int(kinds.is_nap[own].sum()), other_rows=int(is_other[own].sum())),
            nonwear=off.get(id_),
        )
    carried = "" if every is as_typed else ", and each id for the rows under it too"
    unworn = f", with {counted(int(is_off.sum()), 'row')} of time without the device" if is_off.any() else ""
    return found, _how_read(table, rows, meaning) + carried + unworn


def _dated(rows: Rows, table: Table, reading: Reading, *, are_nights: bool = True) -> Dated:
    def read(rows: Rows) -> Dated:
        times = ("onset", "wakeup", "bedtime on the date")
        rows = without_codes_for_missing(rows, *times, "latency")
        rows = within_24_hours(with_colons(rows, *times), *times)
        return dated(rows, TimeReader(table, tuple(DIARY_ROLES), reading.date_format), reading, are_nights=are_nights)

    return rows.read_with_every_fault(read)


def _nonwear(rows: Rows, table: Table, reading: Reading, meaning: str | None) -> dict[str, PeriodRows]:
    """The times without the device. Their dates mean what those of the nights do, and they may be at any hour."""
    rows = replace(rows, cells={role: cells for role, cells in rows.cells.items() if role != "latency"})
    as_the_nights = "onset" if meaning == "calendar" else meaning or reading.diary_date
    reading = msgspec.structs.replace(reading, diary_date=as_the_nights)
    onsets, wakeups, _ = _dated(rows, table, reading, are_nights=False)
    return {id_: PeriodRows(onsets.take(at), wakeups.take(at), "night number" in rows) for id_, at in by_series(rows)}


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
