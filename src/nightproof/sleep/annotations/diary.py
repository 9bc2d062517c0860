"""A diary's nights on a recording's clock, and the labels that they give."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.annotations.moments import Moments
from nightproof.sleep.annotations.policy import DerivedLabels, PlacedEvent, apply_policy
from nightproof.sleep.series import DAY_SECONDS, Clock
from nightproof.sleep.spans import Spans, as_spans

_LONGEST_HOURS, _LONGEST_NAP_HOURS = 24, 3


@dataclass(frozen=True, eq=False)
class PeriodRows:
    """The nights of one series in one table, and the number of its rows that were `set_aside`, by cause."""

    onsets: Moments
    wakeups: Moments
    counts_from_first_day: bool = False
    """Whether the times count from the midnight before the recording began, as in a log that numbers its nights."""
    set_aside: Counter[str] = field(default_factory=Counter)
    nonwear: "PeriodRows | None" = None
    """The rows that say when the device was off."""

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

    @property
    def every_part(self) -> list[PeriodRows]:
        """Its own, and its person's."""
        return [*self.parts, *self.of_its_person]

    def of_recording(self, clock: Clock, samples: int) -> "Diary":
        """Without its person's nights that lie outside this recording."""
        own = [part.take(np.flatnonzero(part.are_within(clock, samples))) for part in self.of_its_person]
        return Diary([*self.parts, *own])

    def nonwear(self, clock: Clock, samples: int) -> Spans:
        """The spans of a recording in which the diary says that the device was off."""
        rows = [part.nonwear.steps(clock) for part in self.every_part if part.nonwear]
        spans = np.concatenate([np.empty((0, 2)), *rows]).clip(0, samples)
        return as_spans(spans[spans[:, 0] < spans[:, 1]])

    @property
    def is_dated(self) -> bool:
        """Whether its nights have dates, and so mean the same for any recording."""
        return not any(part.counts_from_first_day for part in self.parts)

    @property
    def moments(self) -> list[Moments]:
        return [moments for part in self.every_part for moments in (part.onsets, part.wakeups)]

    def edges(self, clock: Clock) -> NDArray[np.float64]:
        return np.concatenate([part.steps(clock) for part in self.every_part])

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
        is_nap = are_naps(distinct, clock)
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


def are_naps(periods: NDArray[np.float64], clock: Clock) -> NDArray[np.bool_]:
    """Which periods are short, by day, and on the same noon-to-noon day as a longer one."""
    hours, onsets = np.diff(periods)[:, 0] / clock.hour, np.nan_to_num(periods[:, 0]).astype(np.int64)
    days, hour_of_day = clock.day_of(onsets), clock.local(onsets) % DAY_SECONDS / 3600
    is_short_by_day = (hours > 0) & (hours < _LONGEST_NAP_HOURS) & (hour_of_day >= 9) & (hour_of_day < 20)
    return np.asarray(is_short_by_day & np.isin(days, days[hours >= _LONGEST_NAP_HOURS]))
