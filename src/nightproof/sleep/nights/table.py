"""The row for each day of a recording: its period, whether that is a valid night, and its measures."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray

from nightproof.files.evidence import Record
from nightproof.sleep.detectors.periods import longest_of_each_day
from nightproof.sleep.series import HOUR, MINUTE, STRIDE, Series
from nightproof.sleep.spans import Spans, lengths, runs_of
from nightproof.sleep.stillness import POSTURE_DEGREES
from nightproof.sleep.wear import USUAL_MINUTES, Wear

NOT_WORN, GAP, EDGE, NO_PERIOD = "not worn", "gap in the data", "reaches the edge of the recording", "no period found"
_SHORTEST_GAP = 15 * MINUTE
_ALWAYS_TOUCHING, _NEVER_TOUCHING, _TURNS_OF_WAKING = 5 * MINUTE, 6 * HOUR, 15
_LONGEST_NAP = 3 * HOUR


class Night(Record, frozen=True, kw_only=True):
    """One noon-to-noon day, counted from 1. Only a `valid` night has `minutes` and measures; others have a `problem`.

    Durations are in minutes. `sleep_efficiency` is the percentage of the period that is sleep.
    """

    series_id: str
    night: int
    onset: str | None = None
    wakeup: str | None = None
    onset_step: int | None = None
    wakeup_step: int | None = None
    minutes: float | None = None
    missing_minutes: float | None = None
    valid: bool = False
    problem: str | None = None
    nonwear_minutes: float
    total_sleep_time: float | None = None
    wake_after_sleep_onset: float | None = None
    awakenings: int | None = None
    sleep_efficiency: float | None = None
    sleep_onset_latency: float | None = None


def nights_of(
    series: Series,
    wear: Wear,
    periods: Spans,
    asleep: NDArray[np.bool_],
    *,
    unworn: Collection[int],
    bedtimes: Mapping[int, int],
) -> list[Night]:
    """A row for every day. `asleep` is by frame; `unworn` and `bedtimes` are by the days' numbers since 1970."""
    days, judge = series.clock.days(len(series)), _Judge(series, wear, asleep)
    numbers = series.clock.day_of(days[:, 0]).tolist()

    def day_of(periods: Spans) -> NDArray[np.int64]:
        return wear.day_of(periods[:, 0]).clip(numbers[0], numbers[-1])

    periods = longest_of_each_day(periods, day_of(periods))
    period_of = dict(zip(day_of(periods).tolist(), periods.tolist(), strict=True))
    nights = []
    for day, (start, end) in zip(numbers, days.tolist(), strict=True):
        nonwear = _minutes(int(wear.nonwear[start:end].sum()))
        night = Night(series_id=series.id, night=day - numbers[0] + 1, nonwear_minutes=nonwear)
        if day in unworn:
            nights.append(msgspec.structs.replace(night, problem=NOT_WORN))
        elif day not in period_of or judge.is_a_nap_beside_an_unseen_night(day, *period_of[day]):
            nights.append(msgspec.structs.replace(night, problem=GAP if judge.has_mostly_gap(day) else NO_PERIOD))
        else:
            nights.append(judge.with_period(night, *period_of[day], bedtime=bedtimes.get(day)))
    return nights


@dataclass(frozen=True, eq=False)
class _Judge:
    series: Series
    wear: Wear
    asleep: NDArray[np.bool_]

    def has_mostly_gap(self, day: int) -> bool:
        """Whether samples are missing for over half of the usual hours of sleep."""
        return 2 * self._usual_missing.get(day, 0) > USUAL_MINUTES

    def is_a_nap_beside_an_unseen_night(self, day: int, onset: int, wakeup: int) -> bool:
        """Whether a period is the day's longest only because the recording lacks its usual hours of sleep."""
        is_elsewhere = not self.wear.is_usual[onset // MINUTE : wakeup // MINUTE].any()
        is_unseen = 2 * self._usual_seen.get(day, 0) < USUAL_MINUTES
        return wakeup - onset < _LONGEST_NAP and is_elsewhere and is_unseen

    def with_period(self, night: Night, onset: int, wakeup: int, *, bedtime: int | None) -> Night:
        """Give a night its times, and either its problem or its measures."""
        clock, first, last = self.series.clock, onset, wakeup
        gaps = self._gaps_touching(onset, wakeup)
        if gaps:
            first, last = min(onset, gaps[0][0]), max(wakeup, gaps[-1][1])
        night = msgspec.structs.replace(
            night,
            onset=clock.isoformat(onset),
            wakeup=clock.isoformat(wakeup),
            onset_step=onset,
            wakeup_step=wakeup,
            missing_minutes=_minutes(int(self._missing[first:last].sum())),
        )
        if gaps:
            return msgspec.structs.replace(night, problem=GAP)
        if self._touches(0, onset) or self._touches(wakeup, len(self.series)):
            return msgspec.structs.replace(night, problem=EDGE)
        return self._measured(night, onset, wakeup, bedtime)

    def _measured(self, night: Night, onset: int, wakeup: int, bedtime: int | None) -> Night:
        frames = slice(*np.searchsorted(self.series.frame_steps, [onset, wakeup]))
        is_unknown = self._missing[onset:wakeup] | self.wear.nonwear[onset:wakeup]
        known, asleep = wakeup - onset - int(is_unknown.sum()), self.asleep[frames]
        sleep = min(STRIDE * int(asleep.sum()), known)
        # Time that is missing or not worn parts no two stretches of sleep.
        stretches = runs_of(asleep[~is_unknown[self.series.frame_steps[frames] - onset]])
        return msgspec.structs.replace(
            night,
            valid=True,
            minutes=_minutes(wakeup - onset),
            total_sleep_time=_minutes(sleep),
            wake_after_sleep_onset=_minutes(known - sleep),
            awakenings=max(len(stretches) - 1, 0),
            sleep_efficiency=round(100 * sleep / max(known, 1), 2),
            sleep_onset_latency=None if bedtime is None else _minutes(onset - bedtime),
        )

    def _gaps_touching(self, onset: int, wakeup: int) -> list[list[int]]:
        near = self._gaps[(self._gaps[:, 1] > onset - _NEVER_TOUCHING) & (self._gaps[:, 0] < wakeup + _NEVER_TOUCHING)]
        return [gap for gap in near.tolist() if self._touches(gap[1], onset) and self._touches(wakeup, gap[0])]

    def _touches(self, end: int, start: int) -> bool:
        """Whether nothing shows that the wearer was awake between the end of one stretch and the start of another."""
        if not _ALWAYS_TOUCHING < start - end < _NEVER_TOUCHING:
            return start - end <= _ALWAYS_TOUCHING
        turns = self.series.turns[end:start][~self._missing[end:start][: len(self.series) - 1 - end]]
        return (turns > POSTURE_DEGREES).sum() < _TURNS_OF_WAKING and not self.wear.nonwear[end:start].any()

    @cached_property
    def _missing(self) -> NDArray[np.bool_]:
        return ~self.series.present & ~self.wear.nonwear

    @cached_property
    def _gaps(self) -> Spans:
        gaps = runs_of(self._missing)
        return gaps[lengths(gaps) >= _SHORTEST_GAP]

    @cached_property
    def _usual_missing(self) -> dict[int, int]:
        return self.wear.usual_minutes(self._missing)

    @cached_property
    def _usual_seen(self) -> dict[int, int]:
        return self.wear.usual_minutes(self.series.present)


def _minutes(samples: int) -> float:
    return round(samples / MINUTE, 2)
