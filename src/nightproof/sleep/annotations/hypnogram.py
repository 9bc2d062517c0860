"""Recorded labels: sleep stages in a column of the recording, or in a table of their own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.files.names import simplified
from nightproof.files.tables import Rows, Table
from nightproof.files.tables.times import TimeReader
from nightproof.sleep.annotations.columns import NAME_IT
from nightproof.sleep.annotations.moments import Moments, timestamps
from nightproof.sleep.annotations.policy import DerivedLabels, Reference
from nightproof.sleep.ids import by_series
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import DAY_SECONDS, Clock
from nightproof.sleep.spans import as_spans, bridged, runs_of
from nightproof.sleep.stages import SLEEP, UNSCORED, WAKE, Codes, code_of

HYPNOGRAM_ROLES = {
    "stage": (
        "stage",
        "sleep_stage",
        "label",
        "asleep",
        "hypnogram",
        "sleep_wake",
        "description",
        "annotation",
        "state",
        "level",
    ),
    "duration": ("duration", "duration_s", "duration_seconds", "duration_min", "duration_minutes", "seconds"),
    "date": ("date", "study_date", "recording_date", "night_of"),
    "end": ("end", "end_time", "stop", "stop_time"),
    "epoch": ("epoch", "epoch_number", "epoch_no", "epoch_index", "epoch_idx"),
}
USUAL_EPOCH_SECONDS = 30
_LATEST_ELAPSED = 20_000
"""A night that is timed in seconds from its start begins before this. A spreadsheet's dates are over it."""
_MOST_EPOCHS = 1_000_000
_LONGEST_EPOCH_SECONDS = 60
_LONGEST_WAKE_HOURS = 4

_Positions = Mapping[str, NDArray[np.intp]]
"""The rows of each series."""


@dataclass(frozen=True, eq=False)
class StageRows:
    """The rows of one series: when each begins, how many seconds it lasts at most, and its stage.

    Rows without a time of day are `stepped`: they count in a `unit` of so many seconds, from 0.
    """

    starts: Moments
    seconds: NDArray[np.float64]
    codes: Codes
    unit: int = 1

    def spans(self, clock: Clock) -> tuple[NDArray[np.float64], Codes]:
        """The steps that each row covers, in order and shaped [k, 2], with its stage."""
        starts = self._steps(clock)
        order = np.argsort(starts, kind="stable")
        starts, codes = starts[order], self.codes[order]
        if (clash := (np.diff(starts) == 0) & (np.diff(codes) != 0)).any():
            self.starts.refuse(
                order[clash.argmax() + 1], "has two different stages. Remove one row, or give each night its own id."
            )
        ends = np.minimum(starts + self.seconds[order] / clock.sample_seconds, np.append(starts[1:], np.inf))
        return np.column_stack([starts, ends]), codes

    def _steps(self, clock: Clock) -> NDArray[np.float64]:
        if self.starts.stepped and clock.is_dated:
            self.starts.refuse(0, "is no date and time, and its recording has those. Add a column named timestamp.")
        if not self.starts.stepped and not clock.is_dated:
            self.starts.refuse(0, "is a time, and the reference only numbers its epochs. Number these as it does.")
        if not self.starts.stepped:
            return self.starts.steps(clock)
        if self.starts.wall.min() == 0 and clock.start == self.unit:
            self.starts.refuse(0, "counts from 0, and the reference from 1. Number them alike.")
        if self.starts.wall.min() == 1 and clock.start == 0 and self.unit > 1:
            self.starts.refuse(0, "counts from 1, and the reference from 0. Number them alike.")
        return (self.unit * self.starts.wall - clock.start) / clock.sample_seconds


@dataclass(frozen=True, eq=False)
class Hypnogram:
    """The stages of one series, from each sheet that has some."""

    parts: Sequence[StageRows]

    @property
    def moments(self) -> list[Moments]:
        return [part.starts for part in self.parts]

    def edges(self, clock: Clock) -> NDArray[np.float64]:
        spans, codes = self.spans(clock)
        asleep = as_spans(spans[codes > WAKE])
        return bridged(asleep[np.argsort(asleep[:, 0])], _LONGEST_WAKE_HOURS * clock.hour).astype(float)

    def derive_labels(self, clock: Clock, samples: int) -> DerivedLabels:
        """Label each sample whose instant lies in an epoch."""
        spans, each = self.spans(clock)[0], self.at(np.arange(samples), clock)
        beyond = int(((spans[:, 1] <= 0) | (spans[:, 0] >= samples)).sum())
        inside, outside = (tuple(map(tuple, runs_of(mask).tolist())) for mask in (each > WAKE, each == WAKE))
        staged = [code for code in np.unique(each).tolist() if code > SLEEP]
        stages = tuple((start, end, code) for code in staged for start, end in runs_of(each == code).tolist())
        issues = {"epochs_outside_the_recording": beyond} if beyond else {}
        return DerivedLabels(Reference(inside, outside, stages=stages), (), issues)

    def at(self, steps: NDArray[Any], clock: Clock) -> Codes:
        """The stage at some instants, which are counted in samples."""
        found = np.full(len(steps), UNSCORED, np.int8)
        for part in self.parts:
            spans, codes = part.spans(clock)
            starts, ends = spans.round(6).T
            row = np.searchsorted(starts, steps, side="right") - 1
            own = np.where((row >= 0) & (steps < ends[row]), codes[row], UNSCORED)
            if ((own != found) & (own != UNSCORED) & (found != UNSCORED)).any():
                part.starts.refuse(0, "begins stages that another sheet scores otherwise. Keep one of them.")
            found = np.maximum(found, own)
        return found

    def spans(self, clock: Clock) -> tuple[NDArray[np.float64], Codes]:
        """The steps that each row covers, shaped [k, 2], with its stage."""
        spans, codes = zip(*(part.spans(clock) for part in self.parts), strict=True)
        return np.concatenate(spans), np.concatenate(codes)


def read_hypnogram(table: Table, reading: Reading) -> tuple[dict[str, StageRows], str]:
    """Read the rows of every series, and say how."""
    table.require("id", "stage", advice=NAME_IT)
    if "epoch" not in table and "duration" not in table:
        table.require("time", advice="Add one, or a column named epoch that numbers the rows.")
    rows = table.read()
    series, codes = dict(by_series(rows)), stage_codes(rows, "stage", reading.stages)
    is_timed = _has_dates(table, rows)
    starts, seconds, unit, how = _timed(table, rows, series, reading) if is_timed else _counted(rows, series, reading)
    parts = {id_: StageRows(starts.take(at), seconds[at], codes[at], unit) for id_, at in series.items()}
    return parts, f"each {quoted(rows.names['stage'])} {how}"


class _Placed(NamedTuple):
    starts: Moments
    seconds: NDArray[np.float64]
    unit: int
    how: str


def _has_dates(table: Table, rows: Rows) -> bool:
    """Whether rows are placed by a clock, and not by their number or by the seconds since the start."""
    if "time" not in rows:
        return False
    texts = [text for text in table.first_texts(rows.names["time"]) if text]
    if texts and all(re.fullmatch(r"\d+([.,]\d*)?", text) for text in texts):
        return not (("epoch" in rows or "duration" in rows) and np.nanmin(rows.numbers("time")) < _LATEST_ELAPSED)
    is_time_of_day = all(re.fullmatch(r"(?i)[\d:.]+ ?([ap]m)?", text) for text in texts) and "date" not in rows
    return not (is_time_of_day and "epoch" in rows)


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
    return _Placed(Moments.of_steps(rows, "duration", elapsed), seconds, 1, f"after the row before, {lasting}")


def _timed(table: Table, rows: Rows, series: _Positions, reading: Reading) -> _Placed:
    reader = TimeReader(table, ("time", "date", "end"), reading.date_format)
    times = timestamps(rows, reader)
    rows.refuse_any(times.blank, "time", "is blank. Every epoch needs its time.")
    if any(_stays_past_midnight(times.wall[at]) for at in series.values()):
        times = times._replace(wall=_on_their_own_dates(rows, times.wall, reading.diary_date))
    if "duration" in rows:
        seconds, lasting = _durations(rows, np.diff(times.wall)), f"for its {quoted(rows.names['duration'])}"
    elif "end" in rows:
        ends, lasting = reader.read(rows, "end"), f"to its {quoted(rows.names['end'])}"
        seconds = ((ends.wall - times.wall) % DAY_SECONDS).astype(float)
        rows.refuse_any(~ends.timed | (seconds == 0), "end", "must be a time after its row's start.")
    else:
        seconds = np.empty(len(rows))
        for at in series.values():
            seconds[at] = _epoch_seconds(rows, times.wall[at])
        lasting = f"for {' or '.join(f'{length:g}' for length in np.unique(seconds))} s"
    return _Placed(
        Moments.of_times(rows, "time", times), seconds, 1, f"from its {quoted(rows.names['time'])} {lasting}"
    )


def _durations(rows: Rows, gaps: NDArray[np.int64] | None = None) -> NDArray[np.float64]:
    """The seconds of each row. The `gaps` between rows, where they are known, show a column that is in minutes."""
    seconds = rows.numbers("duration") * _seconds_per_unit(rows)
    if gaps is not None and np.isclose(gaps, 60 * seconds[:-1], rtol=0.1).sum() > max(len(rows) / 2, 1):
        rows.refuse(0, "duration", "seems to be in minutes. If it is, name the column duration (min).")
    if gaps is None and (seconds % 5).any():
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
    meets_itself = first_date[0] + DAY_SECONDS - first_date[-1] <= _LONGEST_EPOCH_SECONDS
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


def stage_codes(rows: Rows, role: str, named: Mapping[str, str] | None = None) -> Codes:
    """The codes of a column of stages, or of 1 (asleep) and 0. Any other number must be `named`."""
    texts, positions = rows.distinct(role)
    known = [code_of(text, named) for text in texts]
    rows.refuse_any(
        np.array([code is None for code in known])[positions],
        role,
        "is no known stage. Tools number their stages differently, so name each code with --stages, as in "
        "0=wake,1=light,2=deep,3=rem. Or write W, N1, N2, N3 and REM; or 1 (asleep) and 0.",
    )
    codes = np.array(known, np.int8)
    if simplified(rows.names[role]) in ("wake", "awake", "iswake", "isawake") and not named:
        is_flag = np.array([bool(re.fullmatch(r"(?i)[01]([.,]0*)?|true|false", text)) for text in texts], bool)
        codes[is_flag] = 1 - codes[is_flag]
    return np.asarray(codes[positions])


def _seconds_per_unit(rows: Rows) -> int:
    unit = re.sub(r"duration|[\W_]", "", rows.names["duration"].lower())
    if not re.fullmatch(r"|s|sec(ond)?s?|min(ute)?s?", unit):
        raise InputError(f"{rows.path}: give {quoted(rows.names['duration'])} in seconds or minutes.")
    return 60 if unit.startswith("min") else 1


def _epoch_seconds(rows: Rows, wall: NDArray[np.int64]) -> int:
    gaps, counts = np.unique(np.diff(np.unique(wall)), return_counts=True)
    if not len(gaps):
        return USUAL_EPOCH_SECONDS
    if gaps[0] > _LONGEST_EPOCH_SECONDS or 2 * counts[0] < counts.sum():
        raise InputError(
            f"{rows.path}: its rows are not regular epochs of up to {_LONGEST_EPOCH_SECONDS} s. "
            "Give a row for each epoch, or add a column named duration, in seconds."
        )
    return int(gaps[0])
