"""Give each time of day in a diary its date."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import quoted
from nightproof.files.names import simplified
from nightproof.files.tables import Rows
from nightproof.files.tables.rows import matching
from nightproof.files.tables.times import TimeReader, Times
from nightproof.sleep.annotations.columns import spaced
from nightproof.sleep.annotations.moments import Moments, with_dates
from nightproof.sleep.ids import series_codes
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import DAY_SECONDS

_EITHER_DAY = (
    "may be on its date or the morning after. Say whose the date is, with --diary-date night (the evening's), "
    "onset (its own) or wakeup (the morning's)."
)
_HOUR, _NOON = 3600, DAY_SECONDS // 2
_LONGEST_UNDATED_HOURS, _LONGEST_ON_A_12_HOUR_CLOCK = 18, 15
_LONGEST_LATENCY_MINUTES = 300
_UNITS = {
    60: {"min", "mins", "minutes"},
    1: {"s", "sec", "secs", "seconds"},
    _HOUR: {"h", "hr", "hrs", "hour", "hours"},
}


class Dated(NamedTuple):
    """Each row's two moments, and whose its date was taken to be, if any time needed it."""

    onsets: Moments
    wakeups: Moments
    meaning: str | None


def dated(rows: Rows, reader: TimeReader, reading: Reading, *, are_nights: bool = True) -> Dated:
    """Read the onsets and wakeups. A wakeup without a date is the first such time after its onset.

    Periods that are not nights may begin at any hour, and last for any time.
    """
    reader.check(rows, "onset", "wakeup", *_dates_in_use(rows))
    onset, wakeup = (with_dates(rows, reader, role, f"{role} date") for role in ("onset", "wakeup"))
    for role, times in (("onset", onset), ("wakeup", wakeup)):
        if times.dated.any() and not times.timed.any():
            rows.refuse_any(times.dated, role, "has no time of day. Add it.")
    if are_nights and reading.twelve_hour:
        onset = _at_night(rows, onset)
    elif are_nights:
        _check_24_hour_clock(rows, onset, wakeup)
    if reading.diary_date == "calendar" and "date" in rows:
        wakeup = _of_next_day(rows, reader, wakeup)
    onsets, wakeups = Moments.of_times(rows, "onset", onset), Moments.of_times(rows, "wakeup", wakeup)
    is_bare_onset, is_bare_wakeup = onset.timed & ~onset.dated, wakeup.timed & ~wakeup.dated
    is_lone_wakeup = is_bare_wakeup & onset.blank
    start, end, meaning = onsets.wall, wakeups.wall, None
    if (is_bare_onset | is_lone_wakeup).any():
        midnight = _midnights(rows, reader, is_bare_onset, is_lone_wakeup)
        meaning = (
            "night"
            if "night number" in rows or "bedtime on the date" in rows
            else reading.diary_date or _meaning_of_date(rows, midnight, onset, is_bare_onset)
        )
        start = np.where(is_bare_onset, midnight + DAY_SECONDS * _days_after_date(start, end, meaning) + start, start)
        wakeup_day = midnight if meaning == "wakeup" else midnight + DAY_SECONDS
        end = np.where(is_lone_wakeup, wakeup_day + wakeups.wall, end)
    follows = is_bare_wakeup & ~onset.blank
    end = np.where(follows, start + (end - start) % DAY_SECONDS, end)
    if (is_too_long := follows & (end - start > _HOUR * _LONGEST_UNDATED_HOURS)).any() and are_nights:
        begun = f"{rows.names['onset']} {quoted(rows.shown(int(is_too_long.argmax()), 'onset'))}"
        advice = "Check both times, and use the 24-hour clock, or AM and PM."
        rows.refuse_any(
            is_too_long, "wakeup", f"is over {_LONGEST_UNDATED_HOURS} hours after its onset, {begun}. {advice}"
        )
    is_backwards = (end < start) & (onset.offset == wakeup.offset)
    if is_backwards.sum() > max(2, len(rows) / 4):
        fault = f"is before its onset, as in {is_backwards.sum():,} rows. Give each wakeup its own date, or no date."
        rows.refuse_any(is_backwards, "wakeup", fault)
    return Dated(replace(onsets, wall=start + _latencies(rows)), replace(wakeups, wall=end), meaning)


def _dates_in_use(rows: Rows) -> list[str]:
    """The column that dates the onsets. Where they have their own dates, any such column may hold anything."""
    if "night number" in rows or not matching(rows.text("onset"), r"^\d\d?:").any():
        return []
    return ["onset date" if "onset date" in rows else "date"]


def _of_next_day(rows: Rows, reader: TimeReader, wakeup: Times) -> Times:
    """Where a row holds one calendar day, each night ends with the wakeup in the next day's row."""
    days = list(
        zip(series_codes(rows)[1].tolist(), (reader.read(rows, "date").wall // DAY_SECONDS).tolist(), strict=True)
    )
    row_of = {day: row for row, day in enumerate(days)}
    following = np.array([row_of.get((series, day + 1), -1) for series, day in days])
    found = following >= 0
    return Times(
        wakeup.wall[following],
        wakeup.offset[following],
        wakeup.dated[following] & found,
        wakeup.timed[following] & found,
    )


def _days_after_date(start: NDArray[np.float64], end: NDArray[np.float64], meaning: str) -> NDArray[np.int64]:
    """By how many days each onset follows the date in its row."""
    if meaning in ("night", "calendar"):
        return np.where(start < _NOON, 1, 0)
    if meaning == "wakeup":
        crosses_midnight = np.where(np.isnan(end), start >= _NOON, end % DAY_SECONDS < start)
        return np.where(crosses_midnight, -1, 0)
    return np.zeros(len(start), np.int64)


def _lacks_am_or_pm(rows: Rows, onset: Times) -> NDArray[np.bool_]:
    return (
        onset.timed & ~matching(rows.text("onset"), r"(?i)\d\s*[ap]\.?m")
        if "string" in str(rows.cells["onset"].type)
        else onset.timed
    )


def _check_24_hour_clock(rows: Rows, onset: Times, wakeup: Times) -> None:
    """Refuse onsets such as 11:30 that would begin a night of twenty hours, where none has an hour above 12."""
    hour, is_both = onset.wall % DAY_SECONDS // _HOUR, onset.timed & wakeup.timed
    is_too_long = is_both & ((wakeup.wall - onset.wall) % DAY_SECONDS > _HOUR * _LONGEST_ON_A_12_HOUR_CLOCK)
    series = series_codes(rows)[1]
    knows_24_hours = np.isin(series, series[onset.timed & (hour > 12)])
    rows.refuse_any(
        is_too_long & (hour >= 6) & ~knows_24_hours & _lacks_am_or_pm(rows, onset),
        "onset",
        "looks like the 12-hour clock. Use the 24-hour clock, or AM and PM; or add --twelve-hour, which takes "
        "onsets from 6:00 to 12:59 to be in the evening or just after midnight.",
    )


def _at_night(rows: Rows, onset: Times) -> Times:
    hour, is_doubtful = onset.wall % DAY_SECONDS // _HOUR, _lacks_am_or_pm(rows, onset)
    half_days = np.select([is_doubtful & (hour >= 6) & (hour < 12), is_doubtful & (hour == 12)], [1, -1], 0)
    return onset._replace(wall=onset.wall + _NOON * half_days)


def _latencies(rows: Rows) -> NDArray[np.float64]:
    """The seconds that each took to fall asleep. Without a latency, the onset is unknown."""
    if "latency" not in rows:
        return np.zeros(len(rows))
    texts = rows.text("latency").fill_null("").to_pylist()
    if any(":" in text for text in texts):
        seconds = np.array(list(map(_seconds_on_a_clock, texts)))
    else:
        words = set(re.findall("[a-z]+", rows.names["latency"].lower()))
        seconds = rows.numbers("latency") * next((unit for unit, names in _UNITS.items() if words & names), 60)
    rows.refuse_any(
        (seconds < 0) | (seconds > 60 * _LONGEST_LATENCY_MINUTES),
        "latency",
        f"is not a number of minutes from 0 to {_LONGEST_LATENCY_MINUTES}. Leave a missing one blank. "
        "Add --column latency= to use none. If they are seconds, end the column's name with (s).",
    )
    return seconds


def _seconds_on_a_clock(text: str) -> float:
    """Of a duration such as 0:20 or 00:20:00. A blank is NaN, and anything else negative."""
    if match := re.fullmatch(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?", text):
        return _HOUR * int(match[1]) + 60 * int(match[2]) + int(match[3] or 0)
    return -1 if text else np.nan


def _midnights(
    rows: Rows, reader: TimeReader, is_bare_onset: NDArray[np.bool_], is_lone_wakeup: NDArray[np.bool_]
) -> NDArray[np.int64]:
    if "night number" in rows:
        return (rows.numbers("night number").astype(np.int64) - 1) * DAY_SECONDS
    dates = reader.read(rows, "date") if "date" in rows else None
    lacking = (is_bare_onset | is_lone_wakeup) & (True if dates is None else ~dates.dated)
    if dates is None or lacking.any():
        at = int(lacking.argmax())
        fault = (
            "has no date. Add it, in this column or in one named date; or name that with --column date=NAME. "
            "If that is when the diary was filled in, add --diary-date wakeup too."
        )
        rows.refuse(at, "onset" if is_bare_onset[at] else "wakeup", fault)
    days = dates.wall // DAY_SECONDS
    if "bedtime on the date" in rows:  # After midnight, that date is already the morning's.
        bedtimes = reader.read(rows, "bedtime on the date")
        days = days - (bedtimes.timed & (bedtimes.wall % DAY_SECONDS < _NOON))
    return days * DAY_SECONDS


def _meaning_of_date(rows: Rows, midnight: NDArray[np.int64], onset: Times, is_bare: NDArray[np.bool_]) -> str:
    """Whether a row's date is that of the night's evening, of its onset or of its wakeup.

    An evening's onset is taken to be on its date. Where that is wrong, the recordings show it: see `clock_check`.
    """
    name = spaced(rows.names["date"].replace("(", " "))
    if re.search(r"morning|wak|woke|morgen|matin|\bam$", name):
        return "wakeup"
    is_morning = is_bare & (onset.wall < _NOON)
    is_from_ggir = simplified(rows.names["onset"]) == "sleeponsetts"
    if not is_morning.any() or re.search("night|evening|abend|nacht vom|nuit du", name) or is_from_ggir:
        return "night"
    series, day = series_codes(rows)[1][is_bare], (midnight // DAY_SECONDS)[is_bare]
    # The wrong reading puts two rows in one night.
    as_night, as_onset = (len(set(zip(series, nights, strict=True))) for nights in (day, day - is_morning[is_bare]))
    if as_night == as_onset:
        rows.refuse_any(is_morning, "onset", _EITHER_DAY)
    return "night" if as_night > as_onset else "onset"
