"""Recorded labels: sleep stages in a column of the recording, or in a table of their own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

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
from nightproof.sleep.spans import as_spans, bridged, painted, runs_of

HYPNOGRAM_ROLES = {
    "stage": ("stage", "sleep_stage", "label", "asleep", "hypnogram", "sleep_wake", "description", "annotation"),
    "duration": ("duration", "duration_s", "duration_seconds", "duration_min", "duration_minutes"),
    "date": ("date", "study_date", "recording_date", "night_of"),
    "end": ("end", "end_time", "stop", "stop_time"),
}
_STAGES = {
    1: "true s sleep asleep n n1 n2 n3 n4 s1 s2 s3 s4 r rem nrem nrem1 nrem2 nrem3 nrem4 light deep core sws",
    0: "false w wake awake wk s0 wach",
    -1: "na nan null none u unscored unknown undefined m mt movement movementtime a art artifact artefact artefakt",
}
_LABELS = {name: label for label, names in _STAGES.items() for name in names.split()} | {"": -1}
_LONGEST_EPOCH_SECONDS = 60
_LONGEST_WAKE_HOURS = 4


@dataclass(frozen=True, eq=False)
class StageRows:
    """The rows of one series: when each begins, how many seconds it lasts at most, and its label."""

    starts: Moments
    seconds: NDArray[np.float64]
    labels: NDArray[np.int8]

    def spans(self, clock: Clock) -> tuple[NDArray[np.float64], NDArray[np.int8]]:
        """The steps that each row covers, in order and shaped [k, 2], with its label."""
        starts = self.starts.steps(clock)
        order = np.argsort(starts, kind="stable")
        starts, labels = starts[order], self.labels[order]
        if (clash := (np.diff(starts) == 0) & (np.diff(labels) != 0)).any():
            self.starts.refuse(order[clash.argmax() + 1], "has two different stages. Remove one row.")
        ends = np.minimum(starts + self.seconds[order] / clock.sample_seconds, np.append(starts[1:], np.inf))
        return np.column_stack([starts, ends]), labels


@dataclass(frozen=True, eq=False)
class Hypnogram:
    """The stages of one series, from each sheet that has some."""

    parts: Sequence[StageRows]

    @property
    def moments(self) -> list[Moments]:
        return [part.starts for part in self.parts]

    def edges(self, clock: Clock) -> NDArray[np.float64]:
        spans, labels = self._spans(clock)
        asleep = as_spans(spans[labels == 1])
        return bridged(asleep[np.argsort(asleep[:, 0])], _LONGEST_WAKE_HOURS * clock.hour).astype(float)

    def derive_labels(self, clock: Clock, samples: int) -> DerivedLabels:
        """Label each sample whose instant lies in an epoch."""
        spans, labels = self._spans(clock)
        beyond = int(((spans[:, 1] <= 0) | (spans[:, 0] >= samples)).sum())
        spans = np.ceil(spans.round(6)).clip(0, samples)
        each = painted(samples, inside=spans[labels == 1], outside=spans[labels == 0])
        if len(self.parts) > 1 and (each[painted(samples, inside=spans[labels == 0], outside=()) == 1] == 1).any():
            self.parts[-1].starts.refuse(0, "begins stages that another sheet scores otherwise. Keep one of them.")
        inside, outside = (tuple(map(tuple, runs_of(each == label).tolist())) for label in (1, 0))
        return DerivedLabels(Reference(inside, outside), (), {"epochs_outside_the_recording": beyond} if beyond else {})

    def _spans(self, clock: Clock) -> tuple[NDArray[np.float64], NDArray[np.int8]]:
        spans, labels = zip(*(part.spans(clock) for part in self.parts), strict=True)
        return np.concatenate(spans), np.concatenate(labels)


def read_hypnogram(table: Table, reading: Reading) -> tuple[dict[str, StageRows], str]:
    """Read the rows of every series, and say how."""
    table.require("id", "time", "stage", advice=NAME_IT)
    rows, reader = table.read(), TimeReader(table, ("time", "date", "end"), reading.date_format)
    times = timestamps(rows, reader)
    rows.refuse_any(times.blank, "time", "is blank. Every epoch needs its time.")
    series = dict(by_series(rows))
    if any(_stays_past_midnight(times.wall[at]) for at in series.values()):
        times = times._replace(wall=_on_their_own_dates(rows, times.wall, reading.diary_date))
    starts, labels = Moments.of_times(rows, "time", times), stage_labels(rows, "stage")
    if "duration" in rows:
        seconds, lasting = (
            rows.numbers("duration") * _seconds_per_unit(rows),
            f"for its {quoted(rows.names['duration'])}",
        )
        if np.isclose(np.diff(times.wall), 60 * seconds[:-1], rtol=0.1).sum() > max(len(rows) / 2, 1):
            rows.refuse(0, "duration", "seems to be in minutes. If it is, name the column duration (min).")
        rows.refuse_any(~(seconds >= 1), "duration", "must be a number of seconds, 1 or more.")
    elif "end" in rows:
        ends, lasting = reader.read(rows, "end"), f"to its {quoted(rows.names['end'])}"
        seconds = ((ends.wall - times.wall) % DAY_SECONDS).astype(float)
        rows.refuse_any(~ends.timed | (seconds == 0), "end", "must be a time after its row's start.")
    else:
        seconds = np.empty(len(rows))
        for at in series.values():
            seconds[at] = _epoch_seconds(rows, times.wall[at])
        lasting = f"for {' or '.join(f'{length:g}' for length in np.unique(seconds))} s"
    how = f"each {quoted(rows.names['stage'])} from its {quoted(rows.names['time'])} {lasting}"
    return {id_: StageRows(starts.take(at), seconds[at], labels[at]) for id_, at in series.items()}, how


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


def stage_labels(rows: Rows, role: str) -> NDArray[np.int8]:
    """A column of stages, or of 1 and 0, as 1 (asleep), 0 (awake) and -1 (unknown)."""
    texts, codes = rows.distinct(role)
    labels = np.array(list(map(_label, texts)), np.int8)
    if simplified(rows.names[role]) in ("wake", "awake", "iswake", "isawake"):
        is_flag = np.array([bool(re.fullmatch(r"(?i)[01]([.,]0*)?|true|false", text)) for text in texts], bool)
        labels[is_flag] = 1 - labels[is_flag]
    labels = labels[codes]
    rows.refuse_any(
        labels > 1,
        role,
        "is no known stage. Use 1 (asleep) and 0, or W, N1, N2, N3 and REM: tools number their stages differently.",
    )
    return np.asarray(labels)


def _label(text: str) -> int:
    try:
        return {1.0: 1, 0.0: 0, -1.0: -1}[float(text.replace(",", "."))]
    except (ValueError, KeyError):
        name = simplified(text)
    if (named := name.removeprefix("sleepstage").removeprefix("stage")) != name and named in ("1", "2", "3", "4"):
        return 1
    return _LABELS.get(named, _LABELS.get(named.removeprefix("sleep"), 2))


def _seconds_per_unit(rows: Rows) -> int:
    unit = re.sub(r"duration|[\W_]", "", rows.names["duration"].lower())
    if not re.fullmatch(r"|s|sec(ond)?s?|min(ute)?s?", unit):
        raise InputError(f"{rows.path}: give {quoted(rows.names['duration'])} in seconds or minutes.")
    return 60 if unit.startswith("min") else 1


def _epoch_seconds(rows: Rows, wall: NDArray[np.int64]) -> int:
    gaps, counts = np.unique(np.diff(np.unique(wall)), return_counts=True)
    if not len(gaps):
        return 30
    if gaps[0] > _LONGEST_EPOCH_SECONDS or 2 * counts[0] < counts.sum():
        raise InputError(
            f"{rows.path}: its rows are not regular epochs of up to {_LONGEST_EPOCH_SECONDS} s. "
            "Give a row for each epoch, or add a column named duration, in seconds."
        )
    return int(gaps[0])
