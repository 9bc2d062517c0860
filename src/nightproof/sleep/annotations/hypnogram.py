"""A hypnogram: rows of sleep stages, laid on a recording's clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nightproof.files.tables.times import NO_OFFSET
from nightproof.sleep.annotations.moments import Moments
from nightproof.sleep.annotations.policy import DerivedLabels, Reference
from nightproof.sleep.series import DAY_SECONDS, Clock
from nightproof.sleep.spans import as_spans, bridged, runs_of
from nightproof.sleep.stages import SLEEP, UNSCORED, WAKE, Codes

_LONGEST_WAKE_HOURS = 4
_ROUNDING_SECONDS = 60
"""A bout may run so far into the next, as where its times are given to the minute."""
_NO_ROW = -1


@dataclass(frozen=True, eq=False, kw_only=True)
class StageRows:
    """The rows of one series: when each begins, how many seconds it lasts, and its stage.

    Rows without a time of day are `stepped`: they count in a `unit` of so many seconds, from 0.
    """

    starts: Moments
    seconds: NDArray[np.float64]
    codes: Codes
    is_in_bed: NDArray[np.bool_]
    """Whether each row only says that someone was in bed, so that any other row replaces it."""
    unit: int = 1
    lacks_dates: bool = False
    """Whether the times count from a midnight whose date is not known."""
    is_coded: bool = False
    """Whether its stages are codes that `--stages` named, and not words."""

    def spans(self, clock: Clock) -> tuple[NDArray[np.float64], Codes]:
        """The steps of each stretch of one row, in order and shaped [k, 2], with its stage."""
        starts = self._steps(clock)
        spans = np.column_stack([starts, starts + self.seconds / clock.sample_seconds]).round(6)
        if (spans[1:, 0] >= spans[:-1, 1]).all():
            return spans, self.codes
        edges = np.unique(spans)
        rows = self._row_on_top(np.searchsorted(edges, spans), np.diff(edges) * clock.sample_seconds)
        return np.column_stack([edges[:-1], edges[1:]])[rows != _NO_ROW], self.codes[rows[rows != _NO_ROW]]

    def _row_on_top(self, spans: NDArray[np.intp], seconds: NDArray[np.float64]) -> NDArray[np.intp]:
        """The row that holds for each stretch of so many seconds. Only a brief waking may lie within another bout."""
        on_top = np.full(len(seconds), _NO_ROW)
        for row in np.lexsort((-spans[:, 1], spans[:, 0], ~self.is_in_bed)).tolist():
            start, end = spans[row]
            below = on_top[start:end]
            differs = (below != _NO_ROW) & ~self.is_in_bed[below] & (self.codes[below] != self.codes[row])
            if differs.any():
                other = below[differs.argmax()]
                is_rounding = spans[other, 0] < start and seconds[start:end][differs].sum() <= _ROUNDING_SECONDS
                is_a_waking = self.codes[row] == WAKE and self.seconds[row] < self.seconds[other]
                if not is_rounding and not is_a_waking:
                    self.starts.refuse(
                        row,
                        f"has two different stages, here and in row {self.starts.row_numbers[other]}. "
                        "Keep one scorer's or app's rows, and give each night its own id. "
                        "If one of them is only the time in bed, say so, as in --stages 0=inbed.",
                    )
            on_top[start:end] = row
        return on_top

    def _steps(self, clock: Clock) -> NDArray[np.float64]:
        if self.starts.stepped and clock.has_times_of_day:
            self.starts.refuse(
                0,
                "is no time, and its recording has times. Add a column named timestamp, or a line such as "
                '"Start: 2024-03-05 22:30:00" above the header.',
            )
        if not self.starts.stepped and not clock.has_times_of_day:
            self.starts.refuse(
                0,
                "is a time, and the reference only numbers its epochs. Give the reference a line such as "
                '"Start: 2024-03-05 22:30:00" above its header, or number these epochs from that same moment.',
            )
        if self.lacks_dates or (clock.has_times_of_day and not clock.is_dated):
            return self._in_the_first_night(clock).steps(clock)
        if not self.starts.stepped:
            return self.starts.steps(clock)
        if self.starts.wall.min() == 0 and clock.start == self.unit:
            self.starts.refuse(0, "counts from 0, and the reference from 1. Number them alike.")
        if self.starts.wall.min() == 1 and clock.start == 0 and self.unit > 1:
            self.starts.refuse(0, "counts from 1, and the reference from 0. Number them alike.")
        return (self.unit * self.starts.wall - clock.start) / clock.sample_seconds

    def _in_the_first_night(self, clock: Clock) -> Moments:
        """Move the rows by whole days, until their middle is within a day after the recording's start."""
        wall = self.starts.wall
        middle = (wall.min() + (wall + self.seconds).max()) / 2
        days = np.ceil((int(clock.local(0)) - middle) / DAY_SECONDS)
        return replace(self.starts, wall=wall + DAY_SECONDS * days, offset=np.full_like(self.starts.offset, NO_OFFSET))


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
        """Label each sample whose instant lies in an epoch. That of a sample which is scored alone is its middle."""
        spans, each = self.spans(clock)[0], self.at(np.arange(samples) + clock.instant, clock)
        undated = [part for part in self.parts if part.lacks_dates]
        if undated and (spans.min() + spans.max()) / 2 + 24 * clock.hour < samples:
            undated[0].starts.refuse(
                0,
                "has no date, and its recording has several nights. Add a column named date, or a line such as "
                '"Start: 2024-03-05 22:30:00" above the header.',
            )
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
            starts, ends = spans.T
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
