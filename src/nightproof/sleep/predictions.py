"""Others' predictions: a table of probabilities, periods or events, replayed series by series."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, some
from nightproof.files.tables import Rows, Table, open_table
from nightproof.files.tables.times import TimeReader
from nightproof.sleep.annotations.diary import DIARY_ROLES, PeriodRows, read_periods
from nightproof.sleep.annotations.events import EVENT_COLUMNS, event_names
from nightproof.sleep.annotations.moments import STEP_COLUMNS, TIME_COLUMNS, Moments, timestamps
from nightproof.sleep.detectors.periods import events_at_ends
from nightproof.sleep.detectors.protocol import Detection, Event
from nightproof.sleep.ids import ID_COLUMNS, by_series, refuse_misspelt
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import FRAME, STRIDE, Clock, Series
from nightproof.sleep.spans import as_spans, covered

_ROLES = {
    "id": ID_COLUMNS,
    "step": (*STEP_COLUMNS, "feature_end_sample"),
    "time": TIME_COLUMNS[:3],
    "probability": ("probability", "prob", "proba"),
    "prediction": ("prediction", "predicted", "pred"),
    "event": EVENT_COLUMNS,
    "score": ("score", "confidence"),
    **DIARY_ROLES,
}
_ROW = np.dtype([("frame", "i8"), ("probability", "f8")])


class UncoveredError(InputError):
    """The number and first steps of one series' eligible frames that have no row, then of those with several."""


class Replay(Protocol):
    """One series' part of a table."""

    def replay(self, series: Series, eligible: NDArray[np.bool_]) -> Detection:
        """The answer that the table gives."""


@dataclass(frozen=True, eq=False)
class Probabilities:
    """Rows that were set aside in a scratch file."""

    scratch: Path

    def replay(self, series: Series, eligible: NDArray[np.bool_]) -> Detection:
        rows = np.fromfile(self.scratch, _ROW) if self.scratch.exists() else np.empty(0, _ROW)
        rows = rows[rows["frame"] < len(eligible)]
        probability, seen = np.full(len(eligible), np.nan), np.bincount(rows["frame"], minlength=len(eligible))
        probability[rows["frame"]] = rows["probability"]
        missing, doubled = eligible & np.isnan(probability) & (seen < 2), eligible & (seen > 1)
        if missing.any() or doubled.any():
            raise UncoveredError(
                *((int(bad.sum()), series.frame_steps[bad][:3].tolist()) for bad in (missing, doubled))
            )
        return Detection(np.where(eligible, probability, np.nan))


@dataclass(frozen=True, eq=False)
class _Periods:
    rows: PeriodRows

    def replay(self, series: Series, eligible: NDArray[np.bool_]) -> Detection:
        steps = self.rows.steps(series.clock)
        blank = np.isnan(steps)
        if (half := blank[:, 0] != blank[:, 1]).any():
            given = self.rows.onsets if blank[half.argmax(), 1] else self.rows.wakeups
            given.refuse_any(half, "has no other end. Give both, or neither.")
        self.rows.wakeups.refuse_any(steps[:, 1] <= steps[:, 0], "is not after its onset.")
        self.rows.onsets.refuse_any(
            (steps[:, 1] <= 0) | (steps[:, 0] >= len(series)),
            f"begins a period outside the recording, which starts at {series.clock.isoformat(0)}.",
        )
        periods = as_spans(np.unique(steps[~blank[:, 0]].clip(0, len(series)), axis=0))
        return Detection(covered(periods, series.frame_steps), events_at_ends(periods), periods)


@dataclass(frozen=True, eq=False)
class _Submission:
    events: list[Event]

    def replay(self, series: Series, eligible: NDArray[np.bool_]) -> Detection:
        return Detection(None, self.events)


def read_predictions(
    path: Path, ids: Collection[str], cohort: Mapping[str, Clock], scratch: Path, reading: Reading
) -> Mapping[str, Replay]:
    """Read a table in any of the three shapes, for the series that are scored."""
    table = open_table(path, _ROLES)
    table.require("id")
    if "probability" in table or "prediction" in table:
        return _probabilities(table, ids, cohort, scratch, reading)
    if "onset" in table or "wakeup" in table:
        periods = read_periods(table, reading, allow_steps=True)
        refuse_misspelt(periods, cohort, path)
        if absent := [id_ for id_ in ids if id_ not in periods]:
            raise InputError(
                f"{path}: there is no row for {some(absent)}. A row with a blank onset and wakeup says none was found."
            )
        return {id_: _Periods(periods[id_]) for id_ in ids}
    if "event" in table:
        return _submission(table, ids, cohort)
    raise InputError(
        f"{path}: its columns are {some(table.header, 12)}. Beside series_id, predictions need "
        "step and probability; or onset and wakeup; or step, event and score."
    )


def _probabilities(
    table: Table, ids: Collection[str], cohort: Mapping[str, Clock], scratch: Path, reading: Reading
) -> Mapping[str, Replay]:
    role = "probability" if "probability" in table else "prediction"
    placing = ("time", "date") if "time" in table and "step" not in table else ("step",)
    table.require(placing[0])
    reader = TimeReader(table, placing, reading.date_format)
    replays, named = {id_: Probabilities(scratch / f"{id_}.rows") for id_ in ids}, set[str]()
    for rows in table.batches("id", *placing, role):
        values, series = rows.numbers(role), dict(by_series(rows))
        named |= series.keys()
        if "step" in rows:
            moments = Moments.of_steps(rows, "step", _steps(rows).astype(float))
        else:
            moments = Moments.of_times(rows, "time", timestamps(rows, reader))
        for id_ in filter(replays.__contains__, series):
            frames = (moments.take(series[id_]).steps(cohort[id_]) - (FRAME - 1)) / STRIDE
            ends_frame = (frames >= 0) & (frames == np.floor(frames))
            at = series[id_][ends_frame]
            _check_values(rows, role, at, values[at])
            with replays[id_].scratch.open("ab") as file:
                file.write(np.rec.fromarrays([frames[ends_frame].astype(np.int64), values[at]], _ROW).tobytes())
    refuse_misspelt(named, cohort, table.path)
    return replays


def _check_values(rows: Rows, role: str, at: NDArray[np.intp], values: NDArray[np.float64]) -> None:
    faulty = (values < 0) | (values > 1) | ((values > 0) & (values < 1) & (role == "prediction"))
    for first in at[faulty][:1].tolist():
        rows.refuse(first, role, "must be 0 or 1." if role == "prediction" else "must be from 0 to 1.")


def _submission(table: Table, ids: Collection[str], cohort: Collection[str]) -> Mapping[str, Replay]:
    table.require("step", "score")
    rows = table.read("id", "step", "event", "score")
    steps, names, scores = _steps(rows), event_names(rows), rows.numbers("score")
    rows.refuse_any(~np.isfinite(scores), "score", "must be a finite number.")
    events: dict[str, list[Event]] = defaultdict(list)
    for id_, at in by_series(rows):
        events[id_] = list(map(Event, steps[at].tolist(), names[at].tolist(), scores[at].tolist()))
    refuse_misspelt(events, cohort, table.path)
    if events.keys().isdisjoint(ids):
        raise InputError(
            f"{table.path}: none of its series is in this partition, which has {some(ids)}. Check --partition."
        )
    return {id_: _Submission(events[id_]) for id_ in ids}


def _steps(rows: Rows) -> NDArray[np.int64]:
    steps = rows.numbers("step", whole=True)
    rows.refuse_any(~((np.abs(steps) < 2**31) & (steps == np.floor(steps))), "step", "must be a whole number.")
    return steps.astype(np.int64)
