"""The row for each day of a recording: its period, whether that is a valid night, and its measures."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray

from nightproof.files.evidence import Record
from nightproof.sleep.detectors.periods import longest_of_each_day
from nightproof.sleep.nights.guiding import Guide
from nightproof.sleep.nights.validity import BEYOND_THE_DIARY, FRAGMENT, NOT_WORN, PARTLY_WORN, Judge, Span
from nightproof.sleep.series import Series
from nightproof.sleep.spans import Spans, runs_of
from nightproof.sleep.wear import Wear

_MOSTLY, _FARTHEST_HOURS = 0.8, 6
_MUCH_SLEEP_MINUTES = 120
"""So much sleep beyond a diary's times suggests that one of them was mistyped."""
_MINUTES_BEYOND_NONWEAR = 60
"""With so much sleep outside it, a period that touches non-wear is only a part of its night."""


class Night(Record, frozen=True, kw_only=True):
    """One noon-to-noon day, counted from 1. Only a `valid` night has `minutes` and measures; others have a `problem`.

    Durations are in minutes. `sleep_efficiency` is the percentage of the period that is sleep. A night is `guided`
    if it was sought within the hours of a diary, or of a device's own interval of rest.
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
    sleep_outside_period: float | None = None
    night_of: str
    guided: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Sleeper:
    """One series, with the frames in which it `looks_asleep` and those in which the detector has it `asleep`.

    `diary` has the hours of each day that has a guide, by the day's number since 1970.
    """

    series: Series
    wear: Wear
    looks_asleep: NDArray[np.bool_]
    asleep: NDArray[np.bool_]
    diary: Mapping[int, Span]
    guide_of: Mapping[int, Guide]
    unguided: Spans
    """The periods that the detector finds without any diary. They show where a mistyped one has cut a night short."""

    def nights(self, periods: Spans) -> list[Night]:
        """A row for every day."""
        days = self.series.clock.days(len(self.series))
        numbers = self.series.clock.day_of(days[:, 0]).tolist()

        def day_of(periods: Spans) -> NDArray[np.int64]:
            return self.wear.day_of(periods[:, 0]).clip(numbers[0], numbers[-1])

        periods = longest_of_each_day(periods, day_of(periods))
        period_of = dict(zip(day_of(periods).tolist(), map(tuple, periods.tolist()), strict=True))
        nights = []
        for day, (start, end) in zip(numbers, days.tolist(), strict=True):
            night = Night(
                series_id=self.series.id,
                night=day - numbers[0] + 1,
                night_of=str(np.datetime64(day, "D")),
                guided=day in self.diary,
                nonwear_minutes=self._minutes(self.wear.nonwear[start:end].sum()),
            )
            nights.append(self._judged(night, day, period_of.get(day)))
        return nights

    def _judged(self, night: Night, day: int, period: Span | None) -> Night:
        hours = self.diary.get(day) or self.wear.usual_hours(day)
        if self.wear.is_mostly_off(*hours):
            return msgspec.structs.replace(night, problem=NOT_WORN)
        if period is None or self._judge.is_a_nap(period, hours):
            return msgspec.structs.replace(night, problem=self._judge.why_no_period(hours))
        (onset, wakeup), clock = period, self.series.clock
        reach = [step for span in (period, *self._judge.gaps_at(period, hours)) for step in span]
        night = msgspec.structs.replace(
            night,
            onset=clock.isoformat(onset),
            wakeup=clock.isoformat(wakeup),
            onset_step=onset,
            wakeup_step=wakeup,
            missing_minutes=self._minutes(self._judge.missing[min(reach) : max(reach)].sum()),
        )
        if problem := self._problem(day, period):
            return msgspec.structs.replace(night, problem=problem)
        has_bedtime = day in self.diary and self.guide_of[day].is_time_in_bed and hours[0] >= 0
        return self._measured(night, day, period, hours, latency=max(onset - hours[0], 0) if has_bedtime else None)

    def _problem(self, day: int, period: Span) -> str | None:
        judge, usual = self._judge, self.wear.usual_hours(day)
        if (hours := self.diary.get(day)) is None:
            return judge.problem(period, judge.expected_hours(period, usual))
        problem = judge.problem(period, hours)
        if problem is None and self.guide_of[day].is_the_devices:
            return judge.problem_of_rest(hours, judge.expected_hours(hours, usual))
        return problem

    def _measured(self, night: Night, day: int, period: Span, hours: Span, *, latency: int | None) -> Night:
        (onset, wakeup), stride, frames = period, self.series.clock.stride, self._frames(*period)
        is_unknown = self._judge.missing[onset:wakeup] | self.wear.nonwear[onset:wakeup]
        known, asleep = wakeup - onset - int(is_unknown.sum()), self.asleep[frames]
        sleep = min(stride * int(asleep.sum()), known)
        reach = self._reach(day, period, hours)
        outside = self._sleep_outside(day, period, hours, reach)
        if outside > sleep:
            return msgspec.structs.replace(night, problem=FRAGMENT)
        if self._outlasts_the_diary(day, period, hours, reach):
            return msgspec.structs.replace(night, problem=BEYOND_THE_DIARY)
        if self._minutes(outside) >= _MINUTES_BEYOND_NONWEAR and self._judge.touches_nonwear(period):
            return msgspec.structs.replace(night, problem=PARTLY_WORN)
        # Time that is missing or not worn parts no two stretches of sleep.
        stretches = runs_of(asleep[~is_unknown[self.series.frame_steps[frames] - onset]])
        return msgspec.structs.replace(
            night,
            valid=True,
            minutes=self._minutes(wakeup - onset),
            total_sleep_time=self._minutes(sleep),
            wake_after_sleep_onset=self._minutes(known - sleep),
            awakenings=max(len(stretches) - 1, 0),
            sleep_efficiency=round(100 * sleep / max(known, 1), 2),
            sleep_onset_latency=None if latency is None else self._minutes(latency),
            sleep_outside_period=self._minutes(outside),
        )

    def _sleep_outside(self, day: int, period: Span, hours: Span, reach: Span) -> int:
        """The samples of that night's sleep that lie before or after its period."""
        (onset, wakeup), (first, last) = period, reach
        before = (first if first < min(onset, hours[0]) else hours[0], min(onset, hours[1]))
        after = (max(wakeup, hours[0]), last if last > max(wakeup, hours[1]) else hours[1])
        others = [other for other in self._other_hours(day) if other[1] <= first or other[0] >= last]
        return sum(map(self._sleep_in, (before, after, *others)))

    def _outlasts_the_diary(self, day: int, period: Span, hours: Span, reach: Span) -> bool:
        """Whether the same sleep goes on for hours before or after the times that someone typed."""
        if day not in self.diary or self.guide_of[day].is_trusted:
            return False
        return any(
            self._minutes(self._sleep_in(beyond)) >= _MUCH_SLEEP_MINUTES and self._judge.is_as_still(beyond, period)
            for beyond in ((reach[0], hours[0]), (hours[1], reach[1]))
        )

    def _reach(self, day: int, period: Span, hours: Span) -> Span:
        """The hours, widened to the periods that would overlap this one without a diary, and to sleep next to them."""
        overlapping = self.unguided[(self.unguided[:, 0] < period[1]) & (self.unguided[:, 1] > period[0])]
        first, last = overlapping.min(initial=hours[0]), overlapping.max(initial=hours[1])
        if day not in self.diary or self.guide_of[day].is_the_devices:
            return first, last
        far, stride = _FARTHEST_HOURS * self.series.clock.hour, self.series.clock.stride
        before = self.looks_asleep[self._frames(hours[0] - far, hours[0])][::-1]
        after = self.looks_asleep[self._frames(hours[1], hours[1] + far)]
        earliest, latest = hours[0] - stride * _mostly_asleep(before), hours[1] + stride * _mostly_asleep(after)
        return min(first, earliest), max(last, latest)

    def _sleep_in(self, span: Span) -> int:
        return self.series.clock.stride * int(self.looks_asleep[self._frames(*span)].sum())

    def _other_hours(self, day: int) -> list[Span]:
        """Where the guide has a night in several parts, those that lie in the usual hours of sleep."""
        if day not in self._parts_by_day:
            return []
        start, end = self.wear.usual_hours(day)
        return [(first, last) for first, last in self._parts_by_day[day] if first < end and last > start]

    @cached_property
    def _parts_by_day(self) -> dict[int, list[Span]]:
        parts: dict[int, list[Span]] = {}
        for guide in dict.fromkeys(self.guide_of.values()):
            for first, last in guide.joined(self.series.clock).tolist():
                if self.guide_of.get(day := int(self.wear.day_of(first))) is guide:
                    parts.setdefault(day, []).append((first, last))
        return parts

    def _frames(self, start: int, end: int) -> slice:
        return slice(*np.searchsorted(self.series.frame_steps, [start, end]))

    def _minutes(self, samples: int) -> float:
        return round(self.series.clock.minutes(int(samples)), 2)

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.series, self.wear.nonwear)


def _mostly_asleep(asleep: NDArray[np.bool_]) -> int:
    """How many frames sleep goes on for, through any waking that is short beside the sleep after it."""
    return int(np.append(0, (asleep - _MOSTLY).cumsum()).argmax())
