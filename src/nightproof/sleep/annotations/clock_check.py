"""Hold the annotated nights against the movement in the recordings, to catch nights that are hours or a day off.

Movement falls at a true onset, and rises at a true wakeup. So each such edge has a contrast: the share of samples that
turn in the hour outside it, less the share in the hour inside. The check never changes a label.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, counted, some
from nightproof.sleep.series import DAY_SECONDS, SAMPLE_SECONDS, Series

_SHIFTS = np.array([0, -24, 24, *range(-14, 0), *range(1, 15)])
"""The hours by which the nights are moved, on trial."""
_TURN_DEGREES = 2
_EVERY = 4
"""Of 5 s samples, only one in so many is looked at."""
_MOST_NIGHTS, _FEWEST_LOOKS = 40, 720
_MONTHS_OF_CLOCK_CHANGES = (3, 4, 9, 10, 11)
_THURSDAY_TO_SUNDAY = 3


class Contrasts(NamedTuple):
    """For each edge of one series: its contrast at each of the shifts, whether it is a wakeup, and its local day."""

    values: NDArray[np.float32]
    is_wakeup: NDArray[np.bool_]
    days: NDArray[np.int64]
    first_day: int


def contrasts_of(series: Series, nights: NDArray[np.float64]) -> Contrasts:
    """Measure a bounded sample of the nights. An edge with under a quarter of an hour of data on a side has none."""
    nights = nights[:: max(1, -(-len(nights) // _MOST_NIGHTS))]
    hour, (is_moving, is_measured, every) = series.clock.hour, _movement(series)
    is_near = (nights > -25 * hour) & (nights < len(series) + 25 * hour)
    steps, is_wakeup = nights[is_near].astype(np.int64), np.nonzero(is_near)[1] == 1
    hours = steps[:, None, None] + hour * (_SHIFTS[:, None] + np.array([-1, 0, 1]))
    bounds = (hours // every).clip(0, len(is_moving))
    present = np.diff(bounds) - np.diff(np.searchsorted(np.flatnonzero(~is_measured), bounds))
    shares = np.diff(np.searchsorted(np.flatnonzero(is_moving), bounds)) / np.maximum(present, 1)
    falls = np.where(present.min(axis=2) >= hour / 4 / every, shares[..., 0] - shares[..., 1], 0)
    days = series.clock.local(np.append(steps, 0)) // DAY_SECONDS
    return Contrasts(
        np.where(is_wakeup[:, None], -falls, falls).astype(np.float32), is_wakeup, days[:-1], int(days[-1])
    )


def check_clock(series: Mapping[str, Contrasts], where: object, *, is_trusted: bool) -> list[str]:
    """Refuse a cohort's nights if they clearly fit better when moved, and name single series whose nights do."""
    if not series:
        return []
    alone = {
        id_: shift
        for id_, own in series.items()
        if len(series) > 1 and (shift := _better_shift(own.values, strict=True))
    }
    if fault := next(_faults(series, alone), None):
        if not is_trusted:
            raise InputError(f"{where}: {fault} If they are right as they are, add --trust-clock.")
        return [f"Kept as they are, as you asked: {fault.partition('. ')[0]}."]
    return [
        f"Check the times of {some([id_ for id_ in alone if alone[id_] == shift])}: {_fit(shift)}."
        for shift in sorted(set(alone.values()))
    ]


def check_for_large_shift(series: Sequence[Contrasts], where: object) -> None:
    """Refuse only nights that clearly fit better when moved by more than an hour."""
    if series and abs(shift := _better_shift(np.concatenate([own.values for own in series]))) > 1:
        raise InputError(f"{where}: {_fit(shift)}. {_cause(shift)} If they are right as they are, add --trust-clock.")


def turning_by_label(series: Series, labels: NDArray[np.int8]) -> NDArray[np.intp]:
    """How many samples of wake, and of sleep, hold still and how many turn, shaped [2, 2]."""
    is_moving, is_measured, every = _movement(series)
    labels = labels[1::every]
    cells = (2 * labels + is_moving)[(labels >= 0) & is_measured]
    return np.bincount(cells, minlength=4).reshape(2, 2)


def check_not_swapped(turning: NDArray[np.intp], where: object) -> None:
    """Refuse recorded labels whose sleep has far more movement than their wake."""
    wake, sleep = turning[:, 1] / np.maximum(turning.sum(axis=1), 1)
    if turning.sum(axis=1).min() > _FEWEST_LOOKS and sleep > 2 * wake + 0.02:
        raise InputError(
            f"{where}: the wrist moves in {sleep:.0%} of its sleep and {wake:.0%} of its wake, so 1 seems to mean "
            "awake. Write W and S for them, or 1 for asleep. If they are right as they are, add --trust-clock."
        )


def _movement(series: Series) -> tuple[NDArray[np.bool_], NDArray[np.bool_], int]:
    """Whether the wrist moves, and whether that was measured, at every so many samples from the second on."""
    every = _EVERY if series.clock.sample_seconds == SAMPLE_SECONDS else 1
    if not series.layout.has_angles:
        return series.is_lively[1::every], series.present[1::every], every
    change = np.abs(series.anglez[1::every] - series.anglez[:-1:every])
    return change > _TURN_DEGREES, ~np.isnan(change), every


def _faults(series: Mapping[str, Contrasts], alone: Mapping[str, int]) -> Iterator[str]:
    values = np.concatenate([own.values for own in series.values()])
    is_wakeup = np.concatenate([own.is_wakeup for own in series.values()])
    if _better_shift(values[is_wakeup], (-24,)) and _gain(values[~is_wakeup], -24) < 0:
        yield (
            "the wakeups fit the movement in the recordings clearly better a day earlier. If each row has one "
            "morning's wakeup and that evening's onset, add --diary-date calendar."
        )
    if shift := _better_shift(values):
        yield f"{_fit(shift)}. {_cause(shift)}"
    for sunday, crossing in _after_each_sunday(series):
        if len(crossing) >= min(2, len(series)) and (
            shift := _better_shift(np.concatenate(crossing), (-1, 1), strict=True)
        ):
            yield (
                f"from about {np.datetime64(sunday, 'D')} on, {_fit(shift)}. The devices seem to have run straight "
                "through a clock change. Say where they were, with --timezone."
            )
    for shift in set(alone.values()):
        if len(ids := [id_ for id_ in alone if alone[id_] == shift]) >= max(2, len(series) / 4):
            yield (
                f"in {counted(len(ids), 'recording')} ({some(ids, 3)}), {_fit(shift)}. "
                "Their dates or times seem to follow another rule than the others'. Correct them."
            )


def _after_each_sunday(series: Mapping[str, Contrasts]) -> Iterator[tuple[int, list[NDArray[np.float32]]]]:
    """For each Sunday on which clocks may have changed, the later edges of each series that began before it."""
    after: dict[int, list[NDArray[np.float32]]] = {}
    for own in series.values():
        first_sunday = own.first_day + 1 + (_THURSDAY_TO_SUNDAY - own.first_day - 1) % 7
        for sunday in range(first_sunday, int(own.days.max(initial=0)) + 1, 7):
            if np.datetime64(sunday, "D").item().month in _MONTHS_OF_CLOCK_CHANGES:
                after.setdefault(sunday, []).append(own.values[own.days >= sunday])
    return iter(sorted(after.items()))


def _better_shift(values: NDArray[np.float32], among: tuple[int, ...] | None = None, *, strict: bool = False) -> int:
    """The shift in hours that fits these edges clearly better than none, or 0. Where many are tried, be `strict`."""
    if len(values) < 4:
        return 0
    means = values.mean(axis=0)
    best = int(np.where(np.isin(_SHIFTS, among), means, -1).argmax() if among else means.argmax())
    gain, gains = float(means[best] - means[0]), values[:, best] - values[:, 0]
    if gain <= 0:
        return 0
    is_sure = gain > (4 if strict else 3.3) * max(float(gains.std(ddof=1)), 0.05) / np.sqrt(len(gains))
    # A diary that is honestly half an hour off gains nothing from a whole day, but may gain a little from an hour.
    if abs(_SHIFTS[best]) == 24:
        is_large = gain > (0.15 if strict else 0.02)
    else:
        is_large = gain > max(0.2 if strict else 0.1, 0.5 * means[best])
    return int(_SHIFTS[best]) if is_sure and is_large else 0


def _gain(values: NDArray[np.float32], shift: int) -> float:
    return float((values[:, shift == _SHIFTS][:, 0] - values[:, 0]).sum())


def _fit(shift: int) -> str:
    amount = "a day" if abs(shift) == 24 else counted(abs(shift), "hour")
    return (
        f"the nights fit the movement in the recordings clearly better {amount} {'later' if shift > 0 else 'earlier'}"
    )


def _cause(shift: int) -> str:
    if shift == -24:
        return "If the date in each row is that of the morning, add --diary-date wakeup; otherwise correct the dates."
    if shift == 24:
        return "If the date in each row is that of the evening, add --diary-date night; otherwise correct the dates."
    return (
        "One of the two may be in UTC or in another time zone. Write the offset into its timestamps, or "
        "(UTC) into their header; for a recording, also say with --timezone where it was made."
    )
