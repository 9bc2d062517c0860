"""Read a table of sleep stages: what each row's stage is, when it begins, and how long it lasts."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted, some
from nightproof.files.spellings import seconds_of_day
from nightproof.files.tables import Rows, Table
from nightproof.files.tables.times import NO_OFFSET, TimeReader
from nightproof.sleep.annotations.columns import NAME_IT
from nightproof.sleep.annotations.hypnogram import StageRows
from nightproof.sleep.annotations.moments import Moments, timestamps
from nightproof.sleep.annotations.preamble import Start, start_above
from nightproof.sleep.ids import by_series
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import DAY_SECONDS
from nightproof.sleep.stage_codes import stage_codes
from nightproof.sleep.stages import Codes, as_key, is_a_stage, means_in_bed

HYPNOGRAM_ROLES = {
    "stage": (
        "stage",
        "sleep_stage",
        "sleep_phase",
        "sleep_state",
        "sleep_level",
        "label",
        "asleep",
        "hypnogram",
        "sleep_wake",
        "state",
        "level",
        "stadium",
        "schlafstadium",
        "stade",
        "value",
    ),
    "event": ("event", "description", "annotation", "title", "event_type"),
    "duration": ("duration", "duration_s", "duration_seconds", "duration_min", "duration_minutes", "seconds"),
    "date": ("date", "study_date", "recording_date", "night_of", "start_date", "datum"),
    "end": ("end", "end_time", "stop", "stop_time", "end_date"),
    "epoch": ("epoch", "epoch_number", "epoch_no", "epoch_index", "epoch_idx", "epoche", "époque"),
}
USUAL_EPOCH_SECONDS = 30
_LATEST_ELAPSED = 20_000
"""A night that is timed in seconds from its start begins before this. A spreadsheet's dates are over it."""
_LONGEST_NIGHT_HOURS = 30
_MOST_EPOCHS = 1_000_000
_LONGEST_EPOCH_SECONDS, _COARSEST_SECONDS = 60, 300

_Positions = Mapping[str, NDArray[np.intp]]
"""The rows of each series."""


def read_hypnogram(table: Table, reading: Reading) -> tuple[dict[str, StageRows], str]:
    """Read the rows of every series, and say how."""
    if "stage" not in table and "event" in table:
        table.matches["stage"] = table.matches["event"]
    table.require("stage", advice=f"{NAME_IT} If each person has a column, stack them, beside a column of ids.")
    if "epoch" not in table and "duration" not in table:
        table.require("time", advice="Add one, or a column named epoch that numbers the rows.")
    rows, others = _without_other_events(table.read(), reading)
    series = dict(by_series(rows))
    codes, is_in_bed = _stages_and_time_in_bed(rows, reading)
    placed = _placed(table, rows, series, reading)
    is_coded = not set(map(as_key, reading.stages or ())).isdisjoint(map(as_key, rows.distinct("stage")[0]))
    parts = {
        id_: StageRows(
            starts=placed.starts.take(at),
            seconds=placed.seconds[at],
            codes=codes[at],
            is_in_bed=is_in_bed[at],
            unit=placed.unit,
            lacks_dates=placed.lacks_dates,
            is_coded=is_coded,
        )
        for id_, at in series.items()
    }
    in_bed = ", and time in bed without a stage as wake" if is_in_bed.any() else ""
    return parts, f"each {quoted(rows.names['stage'])} {placed.how}{in_bed}{others}"


def _without_other_events(rows: Rows, reading: Reading) -> tuple[Rows, str]:
    """A list of events has apnoeas, arousals and notes among its stages."""
    if "event" not in rows:
        return rows, ""
    texts, positions = rows.distinct("event")
    are_stages = np.array([is_a_stage(text, reading.stages) for text in texts])
    is_kept = are_stages[positions]
    # Beside a column of stages, events may only be remarks on some epochs.
    if is_kept.all() or not is_kept.any() or "" in texts:
        return rows, ""
    others = [text for text, is_stage in zip(texts, are_stages, strict=True) if not is_stage]
    return rows.take(np.flatnonzero(is_kept)), f", passing over the events {some(others, 3)}"


def _stages_and_time_in_bed(rows: Rows, reading: Reading) -> tuple[Codes, NDArray[np.bool_]]:
    """Apple Health has rows for the time in bed, which lie under those for the stages."""
    texts, positions = rows.distinct("stage")
    meanings = {as_key(code): name for code, name in (reading.stages or {}).items()}
    in_bed = [text for text in texts if means_in_bed(meanings.get(as_key(text), text))]
    if not in_bed:
        return stage_codes(rows, "stage", reading.stages), np.zeros(len(rows), bool)
    if len(in_bed) == len(texts):
        rows.refuse(0, "stage", "is the time in bed, and no row says when in it there was sleep.")
    named = {**(reading.stages or {}), **dict.fromkeys(in_bed, "wake")}
    return stage_codes(rows, "stage", named), np.isin(texts, in_bed)[positions]


class _Placed(NamedTuple):
    starts: Moments
    seconds: NDArray[np.float64]
    unit: int
    how: str
    lacks_dates: bool = False


def _placed(table: Table, rows: Rows, series: _Positions, reading: Reading) -> _Placed:
    """Rows are placed by their times if they have any, and otherwise counted from their start."""
    start = start_above(table, reading.date_format) if len(series) == 1 else Start()
    if _has_times(table, rows, series):
        return _timed(table, rows, series, reading, start)
    counted = _counted(rows, series, reading)
    if start.seconds is None:
        return counted
    first = min(counted.starts.wall.min(), 1) if "epoch" in rows else 0
    wall = DAY_SECONDS * (start.day or 0) + start.seconds + counted.unit * (counted.starts.wall - first)
    starts = Moments(rows.path, counted.starts.column, rows.row_numbers, wall, counted.starts.offset)
    how = f"{counted.how}, from the start above the rows"
    return _Placed(starts, counted.seconds, 1, how, lacks_dates=start.day is None)


def _has_times(table: Table, rows: Rows, series: _Positions) -> bool:
    """Whether rows are placed by a clock, and not by their number or by the time since the start."""
    if "time" not in rows:
        return False
    texts = [text for text in table.first_texts(rows.names["time"]) if text]
    if texts and all(re.fullmatch(r"\d+([.,]\d*)?", text) for text in texts):
        return not (("epoch" in rows or "duration" in rows) and np.nanmin(rows.numbers("time")) < _LATEST_ELAPSED)
    firsts = rows.take(np.array([at[0] for at in series.values()])).strings("time")
    is_a_stopwatch = all(seconds_of_day(text) in (0, USUAL_EPOCH_SECONDS) for text in firsts) and "date" not in rows
    return not (is_a_stopwatch and "epoch" in rows)


def _counted(rows: Rows, series: _Positions, reading: Reading) -> _Placed:
    if "epoch" in rows:
        numbers, unit = rows.numbers("epoch", whole=True), reading.epoch_seconds or USUAL_EPOCH_SECONDS
        is_a_number = (numbers >= 0) & (numbers <= _MOST_EPOCHS) & (numbers == np.floor(numbers))
        rows.refuse_any(~is_a_number, "epoch", "must number the epochs, from 0 or 1. Name a column of times timestamp.")
        seconds, how = np.full(len(rows), float(unit)), f"by its {quoted(rows.names['epoch'])}, for {unit} s"
        if "duration" in rows:
            seconds, how = _durations(rows), f"by its {quoted(rows.names['epoch'])} of {unit} s, for its duration"
        elif min(np.diff(np.unique(numbers[at])).min(initial=_MOST_EPOCHS) for at in series.values()) > 1:
            rows.refuse(0, "epoch", "does not go up by 1. Give a row for each epoch, or add a column named duration.")
        return _Placed(Moments.of_steps(rows, "epoch", numbers), seconds, unit, how)
    seconds, lasting = _durations(rows), f"for its {quoted(rows.names['duration'])}"
    if "time" in rows:
        elapsed = rows.numbers("time")
        rows.refuse_any(~(elapsed >= 0), "time", "must be the seconds since the start.")
        if np.isclose(np.diff(elapsed), seconds[:-1], atol=1).sum() < (len(rows) - len(series)) / 2:
            rows.refuse(
                0, "time", "and the durations are not both in seconds, as most bouts miss the next. Convert it."
            )
        how = f"from its {quoted(rows.names['time'])} in seconds {lasting}"
        return _Placed(Moments.of_steps(rows, "time", elapsed), seconds, 1, how)
    elapsed = np.empty(len(rows))
    for at in series.values():
        elapsed[at] = seconds[at].cumsum() - seconds[at]
    if len(series) == 1 and elapsed.max() > _LONGEST_NIGHT_HOURS * 3600:
        rows.refuse(0, "duration", "begins days of bouts. Give seconds, and name the ids with --column id=NAME.")
    return _Placed(Moments.of_steps(rows, "duration", elapsed), seconds, 1, f"after the row before, {lasting}")


def _timed(table: Table, rows: Rows, series: _Positions, reading: Reading, start: Start) -> _Placed:
    reader, how = TimeReader(table, ("time", "date", "end"), reading.date_format), ""
    times, lacks_dates = reader.read(rows, "time"), False
    rows.refuse_any(times.blank, "time", "is blank. Every epoch needs its time.")
    if times.dated.any() or "date" in rows:
        times = timestamps(rows, reader)
        if any(_stays_past_midnight(times.wall[at]) for at in series.values()):
            times = times._replace(wall=_on_their_own_dates(rows, times.wall, reading.diary_date))
    else:
        day = start.day_of(int(times.wall[0]))
        times = times._replace(wall=DAY_SECONDS * (day or 0) + _through_midnight(times.wall, series))
        lacks_dates, how = day is None, ", a time of day," if day is None else ", on the date above the rows,"
    if "duration" in rows:
        seconds, lasting = _durations(rows, np.diff(times.wall)), f"for its {quoted(rows.names['duration'])}"
    elif "end" in rows:
        ends, lasting = reader.read(rows, "end"), f"to its {quoted(rows.names['end'])}"
        seconds = ((ends.wall - ends.offset - times.wall + times.offset) % DAY_SECONDS).astype(float)
        is_backwards = ends.dated & (ends.wall - ends.offset < times.wall - times.offset)
        is_days_later = ends.dated & times.dated & (ends.wall - times.wall >= DAY_SECONDS)
        rows.refuse_any(
            ~ends.timed | is_backwards | is_days_later, "end", "must be a time after its row's start, and within a day."
        )
        rows.refuse_any(
            (ends.offset == NO_OFFSET) != (times.offset == NO_OFFSET), "end", "is not written as its start."
        )
    else:
        seconds = np.empty(len(rows))
        for at in series.values():
            seconds[at] = _epoch_seconds(rows, times.wall[at])
        lasting = f"for {' or '.join(f'{length:g}' for length in np.unique(seconds))} s"
    how = f"from its {quoted(rows.names['time'])}{how} {lasting}"
    return _Placed(Moments.of_times(rows, "time", times), seconds, 1, how, lacks_dates)


def _through_midnight(wall: NDArray[np.int64], series: _Positions) -> NDArray[np.int64]:
    """Times of day as the seconds since a night's first midnight. The night begins after their longest pause."""
    running = wall % DAY_SECONDS
    for at in series.values():
        ordered = np.sort(running[at])
        first = ordered[np.diff(ordered, prepend=ordered[-1] - DAY_SECONDS).argmax()]
        if np.count_nonzero(np.diff(running[at]) > 0) >= len(at) - 2:  # They are in order.
            first = running[at[0]]
        running[at] += DAY_SECONDS * (running[at] < first)
    return running


def _durations(rows: Rows, gaps: NDArray[np.int64] | None = None) -> NDArray[np.float64]:
    """The seconds of each row. The `gaps` between rows, where they are known, show a column that is in minutes."""
    seconds = rows.numbers("duration") * _seconds_per_unit(rows)
    if gaps is not None and np.isclose(gaps, 60 * seconds[:-1], rtol=0.1).sum() > max(len(rows) / 2, 1):
        rows.refuse(0, "duration", "seems to be in minutes. If it is, name the column duration (min).")
    if gaps is None:
        rows.refuse_any(seconds % 5 > 0, "duration", "is no whole epoch in seconds. Name minutes duration (min).")
    rows.refuse_any(~(seconds >= 1), "duration", "must be a number of seconds, 1 or more.")
    return seconds


def _stays_past_midnight(wall: NDArray[np.int64]) -> bool:
    """Whether a night's rows keep one date, so that its morning seems to come before its evening."""
    steps, is_same_date = np.diff(wall), np.diff(wall // DAY_SECONDS) == 0
    if (is_same_date & (steps < -DAY_SECONDS / 2)).any() and (steps > 0).mean() > 0.5:
        return True
    # Sorted, the earliest date both begins and ends at midnight, and has a day without rows between.
    first_date = np.sort(wall[wall // DAY_SECONDS == wall.min() // DAY_SECONDS]) % DAY_SECONDS
    meets_itself = first_date[0] + DAY_SECONDS - first_date[-1] <= _COARSEST_SECONDS
    return bool(meets_itself and np.diff(first_date).max() > DAY_SECONDS / 6)


def _on_their_own_dates(rows: Rows, wall: NDArray[np.int64], diary_date: str | None) -> NDArray[np.int64]:
    is_morning = wall % DAY_SECONDS < DAY_SECONDS / 2
    if diary_date not in ("night", "wakeup"):
        rows.refuse(
            int(is_morning.argmax()),
            "date" if "date" in rows else "time",
            "stays on the same date past midnight. Add --diary-date night if that is the evening's date, "
            "or --diary-date wakeup if it is the morning's.",
        )
    return np.asarray(wall + DAY_SECONDS * (is_morning if diary_date == "night" else is_morning - 1))


def _seconds_per_unit(rows: Rows) -> int:
    unit = re.sub(r"duration|[\W_]", "", rows.names["duration"].lower())
    if not re.fullmatch(r"|s|sec(ond)?s?|min(ute)?s?", unit):
        raise InputError(f"{rows.path}: give {quoted(rows.names['duration'])} in seconds or minutes.")
    return 60 if unit.startswith("min") else 1


def _epoch_seconds(rows: Rows, wall: NDArray[np.int64]) -> int:
    gaps, counts = np.unique(np.diff(np.unique(wall)), return_counts=True)
    if not len(gaps):
        return USUAL_EPOCH_SECONDS
    # Bouts on a coarse grid often last one step, so rows of several minutes must be many, and nearly all alike.
    needed = counts.sum() / 2 if gaps[0] <= _LONGEST_EPOCH_SECONDS else max(0.9 * counts.sum(), 10)
    if gaps[0] > _COARSEST_SECONDS or counts[0] < needed:
        raise InputError(
            f"{rows.path}: its rows are not regular epochs of up to {_COARSEST_SECONDS} s. "
            "Give a row for each epoch, or add a column named duration, in seconds."
        )
    return int(gaps[0])
