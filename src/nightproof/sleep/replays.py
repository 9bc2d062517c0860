"""One series' part of another tool's predictions, given back as a detector would give it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn, Protocol

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.sleep.annotations.diary import PeriodRows
from nightproof.sleep.annotations.hypnogram import Hypnogram
from nightproof.sleep.annotations.moments import Moments
from nightproof.sleep.detectors.periods import events_at_ends
from nightproof.sleep.detectors.protocol import Detection, Event
from nightproof.sleep.frames import valid_frames
from nightproof.sleep.series import Series
from nightproof.sleep.spans import as_spans, covered
from nightproof.sleep.stages import NAMES, UNSCORED, WAKE

_MOST_STRETCH = 1.4
ROW = np.dtype([("frame", "i8"), ("probability", "f8")])


class Uncovered(NamedTuple):
    """The steps of one series' eligible frames that have no row, and of those that have several."""

    missing: NDArray[np.int64]
    doubled: NDArray[np.int64]


class FilledIn(NamedTuple):
    """An answer in which so many `epochs` without a stage were taken for wake."""

    detection: Detection
    epochs: int


class Replay(Protocol):
    """One series' part of a table."""

    def replay(self, series: Series, eligible: NDArray[np.bool_]) -> Detection | Uncovered | FilledIn:
        """The answer that the table gives."""


@dataclass(frozen=True, eq=False)
class Probabilities:
    """Rows that were set aside in a scratch file."""

    scratch: Path

    def replay(self, series: Series, eligible: NDArray[np.bool_]) -> Detection | Uncovered:
        rows = np.fromfile(self.scratch, ROW) if self.scratch.exists() else np.empty(0, ROW)
        rows = rows[rows["frame"] < len(eligible)]
        probability, seen = np.full(len(eligible), np.nan), np.bincount(rows["frame"], minlength=len(eligible))
        probability[rows["frame"]] = rows["probability"]
        missing, doubled = eligible & np.isnan(probability) & (seen < 2), eligible & (seen > 1)
        if missing.any() or doubled.any():
            return Uncovered(series.frame_steps[missing], series.frame_steps[doubled])
        probability[seen > 1] = np.nan
        is_everywhere = not np.isnan(probability[valid_frames(series)]).any()
        return Detection(np.nan_to_num(probability) if is_everywhere else np.where(eligible, probability, np.nan))


@dataclass(frozen=True, eq=False)
class Periods:
    """A row for each period."""

    rows: PeriodRows

    @property
    def is_timed(self) -> bool:
        """Whether they are given as times, and not as steps."""
        return not self.rows.onsets.stepped

    def replay(self, series: Series, eligible: NDArray[np.bool_]) -> Detection:
        steps = self.rows.steps(series.clock)
        blank = np.isnan(steps)
        if (half := blank[:, 0] != blank[:, 1]).any():
            given = self.rows.onsets if blank[half.argmax(), 1] else self.rows.wakeups
            given.refuse_any(half, "has no other end. Give both, or neither.")
        self.rows.wakeups.refuse_any(steps[:, 1] <= steps[:, 0], "is not after its onset.")
        self.rows.onsets.refuse_any(
            (steps[:, 1] <= 0) | (steps[:, 0] >= len(series)),
            f"begins a period outside the recording, which starts at {series.clock.isoformat(0)}. "
            "Correct it; or if each row has the date of its morning, add --diary-date wakeup.",
        )
        distinct, rows = np.unique(steps[~blank[:, 0]], axis=0, return_index=True)
        if (overlaps := distinct[1:, 0] < distinct[:-1, 1]).any():
            row = int(np.flatnonzero(~blank[:, 0])[rows[1:][overlaps.argmax()]])
            self.rows.onsets.refuse(
                row, "begins a period that overlaps another. Give one model's periods in each file."
            )
        is_shrunk = (
            len(distinct) > 2
            and np.diff(distinct).max() < 2.5 * series.clock.hour
            and 30 / series.clock.sample_seconds * distinct.max() <= len(series)
        )
        if is_shrunk and not self.is_timed and series.clock.sample_seconds < 30:
            self.rows.onsets.refuse(0, "seems to count 30 s epochs. Give steps that count samples, or dates and times.")
        periods = as_spans(distinct.clip(0, len(series)))
        return Detection(covered(periods, series.frame_steps), events_at_ends(periods), periods)


@dataclass(frozen=True, eq=False)
class Stages:
    """A hypnogram. A frame takes the stage at its last sample, or if it is a whole epoch that at its middle."""

    hypnogram: Hypnogram
    is_wake_where_unscored: bool = False

    def replay(self, series: Series, eligible: NDArray[np.bool_]) -> FilledIn:
        clock = series.clock
        if not clock.is_dated:
            self._check_length(series)
        codes = self.hypnogram.at(series.frame_steps + clock.instant, clock)
        missing = eligible & (codes == UNSCORED)
        is_mostly_missing = 2 * missing.sum() > eligible.sum()
        if self.is_wake_where_unscored and not is_mostly_missing:
            codes[missing] = WAKE
        elif missing.any():
            step, rows = int(series.frame_steps[missing.argmax()]), self.hypnogram.moments[0]
            advice = (
                "Check its dates, times and ids. If its times are in UTC, end the name of their column with (UTC)."
                if is_mostly_missing
                else "Every run is scored on the same epochs. If the device means wake there, add --unscored wake; "
                "or leave the reference blank there."
            )
            raise InputError(
                f"{rows.path}: {quoted(series.id)} has no stage in {missing.sum():,} of the {eligible.sum():,} epochs "
                f"that the reference scores, first at {clock.in_words(step)}. {advice}"
            )
        return FilledIn(Detection(None, stages=NAMES[codes]), int(missing.sum()))

    def _check_length(self, series: Series) -> None:
        """Without times, only a night's length can show that its rows were read in the wrong unit."""
        ratio = self.hypnogram.spans(series.clock)[0][:, 1].max() / len(series)
        if not 1 / _MOST_STRETCH < ratio < _MOST_STRETCH:
            raise InputError(
                f"{self.hypnogram.moments[0].path}: the night of {quoted(series.id)} is {ratio:,.2f} times as long as "
                "the reference's. Give durations in seconds. Epochs of another length need a score command of their "
                "own, with --epoch-seconds. If the night really is that long, cut it to the reference's."
            )


@dataclass(frozen=True, eq=False)
class Absent:
    """A series that the table lacks. It is refused in its turn, so that the faults of the others show beside it."""

    message: str

    def replay(self, series: Series, eligible: NDArray[np.bool_]) -> NoReturn:
        raise InputError(self.message)


@dataclass(frozen=True, eq=False)
class Submission:
    """Events with their scores, as Kaggle takes them."""

    events: list[Event]
    steps: Moments | None

    def replay(self, series: Series, eligible: NDArray[np.bool_]) -> Detection:
        if self.steps is not None:
            self.steps.refuse_any(
                (self.steps.wall < -24 * series.clock.hour) | (self.steps.wall > len(series) + 24 * series.clock.hour),
                f"is over a day outside its recording of {len(series):,} samples. Steps count samples from 0.",
            )
        return Detection(None, self.events)
