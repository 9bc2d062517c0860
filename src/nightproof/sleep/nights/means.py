"""Each person's means over their valid nights."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from statistics import fmean

import numpy as np

from nightproof.files.evidence import Record
from nightproof.sleep.nights.table import Night

_MINUTES_A_DAY = 24 * 60


class Means(Record, frozen=True, kw_only=True):
    """`onset` and `wakeup` are times of day. Every mean is None for someone without a valid night."""

    person: str
    nights: int
    valid_nights: int
    onset: str | None
    wakeup: str | None
    minutes: float | None
    total_sleep_time: float | None
    wake_after_sleep_onset: float | None
    awakenings: float | None
    sleep_efficiency: float | None
    sleep_onset_latency: float | None


def means_of(nights: Iterable[Night], people: Mapping[str, str]) -> tuple[Means, ...]:
    """The means of each person. `people` says whose each series is."""
    by_person = defaultdict(list)
    for night in nights:
        by_person[people[night.series_id]].append(night)
    return tuple(_means(person, own) for person, own in sorted(by_person.items()))


def _means(person: str, nights: Sequence[Night]) -> Means:
    valid = [night for night in nights if night.valid]
    return Means(
        person=person,
        nights=len(nights),
        valid_nights=len(valid),
        onset=_mean_time([night.onset for night in valid if night.onset]),
        wakeup=_mean_time([night.wakeup for night in valid if night.wakeup]),
        minutes=_mean(night.minutes for night in valid),
        total_sleep_time=_mean(night.total_sleep_time for night in valid),
        wake_after_sleep_onset=_mean(night.wake_after_sleep_onset for night in valid),
        awakenings=_mean(night.awakenings for night in valid),
        sleep_efficiency=_mean(night.sleep_efficiency for night in valid),
        sleep_onset_latency=_mean(night.sleep_onset_latency for night in valid),
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 2) if known else None


def _mean_time(times: Sequence[str]) -> str | None:
    """The mean of local times of day, on a clock that is cut open where they are furthest apart.

    >>> _mean_time(["2020-01-01T23:00:00", "2020-01-03T01:30:00"])
    '00:15'
    """
    if not times:
        return None
    minutes = np.sort([time.hour * 60 + time.minute + time.second / 60 for time in map(datetime.fromisoformat, times)])
    after_midnight = (np.diff(minutes, append=minutes[0] + _MINUTES_A_DAY).argmax() + 1) % len(minutes)
    minutes[:after_midnight] += _MINUTES_A_DAY
    hour, minute = divmod(round(minutes.mean()) % _MINUTES_A_DAY, 60)
    return f"{hour:02}:{minute:02}"
