"""Recorded labels: sleep stages in a column of the recording, or in a table of their own."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.files.names import simplified
from nightproof.files.tables import Rows, Table
from nightproof.files.tables.times import TimeReader
from nightproof.sleep.annotations.moments import Moments, timestamps
from nightproof.sleep.annotations.policy import Reference, Ruling
from nightproof.sleep.ids import by_series
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import SAMPLE_SECONDS, Clock
from nightproof.sleep.spans import painted, runs_of

HYPNOGRAM_ROLES = {
    "stage": ("stage", "sleep_stage", "label", "asleep", "hypnogram"),
    "duration": ("duration", "duration_s", "duration_seconds", "duration_min", "duration_minutes"),
    "date": ("date",),
}
_STAGES = {
    1: "true s sleep asleep n n1 n2 n3 n4 s1 s2 s3 s4 r rem nrem nrem1 nrem2 nrem3 nrem4 light deep core sws",
    0: "false w wake awake wk",
    -1: "na nan null none u unscored unknown undefined m mt movement movementtime a art artifact artefact",
}
_LABELS = {name: label for label, names in _STAGES.items() for name in names.split()} | {"": -1}
_LONGEST_EPOCH_SECONDS = 60


@dataclass(frozen=True, eq=False)
class StageRows:
    """The rows of one series: when each begins, how many seconds it lasts at most, and its label."""

    starts: Moments
    seconds: NDArray[np.float64]
    labels: NDArray[np.int8]

    def ruling(self, clock: Clock, samples: int) -> Ruling:
        """Label each sample whose instant lies in an epoch."""
        starts = self.starts.steps(clock)
        order = np.argsort(starts, kind="stable")
        starts, labels = starts[order], self.labels[order]
        if (clash := (np.diff(starts) == 0) & (np.diff(labels) != 0)).any():
            self.starts.refuse(order[clash.argmax() + 1], "has two different stages. Remove one row.")
        ends = np.minimum(starts + self.seconds[order] / SAMPLE_SECONDS, np.append(starts[1:], np.inf))
        spans = np.ceil(np.column_stack([starts, ends]).round(6)).clip(0, samples)
        each = painted(samples, inside=spans[labels == 1], outside=spans[labels == 0])
        inside, outside = (tuple(map(tuple, runs_of(each == label).tolist())) for label in (1, 0))
        beyond = int(((ends <= 0) | (starts >= samples)).sum())
        return Ruling(Reference(inside, outside), (), {"epochs_outside_the_recording": beyond} if beyond else {})


def read_hypnogram(table: Table, reading: Reading) -> dict[str, StageRows]:
    """Read the rows of every series."""
    table.require("id", "time", "stage")
    rows = table.read()
    times = timestamps(rows, TimeReader(table, ("time", "date"), reading.date_format))
    rows.refuse_any(times.blank, "time", "is blank. Every epoch needs its time.")
    starts, labels, series = Moments.of_times(rows, "time", times), stage_labels(rows, "stage"), dict(by_series(rows))
    if "duration" in rows:
        seconds = rows.numbers("duration") * _seconds_per_unit(rows)
        rows.refuse_any(~(seconds >= 1), "duration", "must be a number of seconds, 1 or more.")
    else:
        seconds = np.empty(len(rows))
        for at in series.values():
            seconds[at] = _epoch_seconds(rows, times.wall[at])
    return {id_: StageRows(starts.take(at), seconds[at], labels[at]) for id_, at in series.items()}


def stage_labels(rows: Rows, role: str) -> NDArray[np.int8]:
    """A column of stages, or of 1 and 0, as 1 (asleep), 0 (awake) and -1 (unknown)."""
    texts, codes = rows.distinct(role)
    labels = np.array(list(map(_label, texts)), np.int8)[codes]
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
    return _LABELS.get(named, 2)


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
