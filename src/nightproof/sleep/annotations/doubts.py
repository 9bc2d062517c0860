"""The rows of a diary that deserve a second look, all named at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, listed_places
from nightproof.sleep.annotations import Annotated
from nightproof.sleep.annotations.diary import Diary, PeriodRows, are_naps
from nightproof.sleep.annotations.moments import Moments
from nightproof.sleep.series import DAY_SECONDS, Clock

Extents = Mapping[str, tuple[Clock, int]]
"""The clock of each recording, and its number of samples."""

_Unused = Callable[[Diary, Clock, int], Iterator[tuple[Moments, NDArray[np.bool_]]]]
_SHORTEST_HOURS, _LONGEST_HOURS = 3, 14
_FEWEST_SWAPPED = 3


def doubts_about(rows: Mapping[str, Annotated], extents: Extents) -> list[str]:
    """A sentence for each kind of doubt. A diary by person of which no night lies in any recording is refused."""
    diaries = {id_: own for id_, own in rows.items() if isinstance(own, Diary) and id_ in extents}
    unused = _in_no_recording(_unused_nights, diaries, extents)
    _check_dates_are_not_swapped(unused, diaries, extents)
    _check_some_night_is_used(diaries, extents)
    places: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for id_, diary in diaries.items():
        for part in diary.of_recording(*extents[id_]).parts:
            for doubt, is_so in _doubts(part, *extents[id_]):
                places[doubt] += [(row, id_) for row in part.onsets.row_numbers[is_so].tolist()]
    places["nights that lie outside the recordings"] = unused
    places["times without the device, which mark nothing"] = _in_no_recording(_unused_nonwear, diaries, extents)
    return [
        f"Check the diary's {doubt}: {listed_places([f'row {row} ({id_})' for row, id_ in sorted(found)])}."
        for doubt, found in places.items()
        if found
    ]


def _doubts(part: PeriodRows, clock: Clock, samples: int) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    steps, is_within = part.steps(clock), part.are_within(clock, samples)
    hours, is_night = np.diff(steps)[:, 0] / clock.hour, is_within & ~are_naps(steps, clock)
    yield "nights that lack one of their two times", is_within & np.isnan(hours)
    is_odd = (hours < _SHORTEST_HOURS) | (hours > _LONGEST_HOURS)
    yield f"nights of under {_SHORTEST_HOURS} or over {_LONGEST_HOURS} hours", is_night & is_odd
    is_whole = is_night & (hours > 0)
    days, counts = np.unique(clock.day_of(np.unique(steps[is_whole], axis=0)[:, 0]), return_counts=True)
    yield (
        "nights that share a day with another",
        is_whole & np.isin(clock.day_of(np.nan_to_num(steps[:, 0])), days[counts > 1]),
    )


def _unused_nights(diary: Diary, clock: Clock, samples: int) -> Iterator[tuple[Moments, NDArray[np.bool_]]]:
    for part in diary.every_part:
        has_a_time = ~np.isnan(part.onsets.wall) | ~np.isnan(part.wakeups.wall)
        yield part.onsets, has_a_time & ~part.are_within(clock, samples)


def _unused_nonwear(diary: Diary, clock: Clock, samples: int) -> Iterator[tuple[Moments, NDArray[np.bool_]]]:
    for rows in (part.nonwear for part in diary.every_part if part.nonwear):
        start, end = rows.steps(clock).clip(0, samples).T
        yield rows.onsets, ~(start < end)


def _in_no_recording(unused_in: _Unused, diaries: Mapping[str, Diary], extents: Extents) -> list[tuple[int, str]]:
    """The rows that are unused in every recording that they could be of, each with the first of those."""
    is_unused: dict[Moments, NDArray[np.bool_]] = {}
    whose: dict[Moments, str] = {}
    for id_, diary in diaries.items():
        for onsets, is_unused_here in unused_in(diary, *extents[id_]):
            is_unused[onsets] = is_unused.get(onsets, True) & is_unused_here
            whose.setdefault(onsets, id_)
    return [(row, whose[onsets]) for onsets, unused in is_unused.items() for row in onsets.row_numbers[unused].tolist()]


def _check_some_night_is_used(diaries: Mapping[str, Diary], extents: Extents) -> None:
    """A night that names a person is not counted as rejected by the recordings that it lies outside."""
    by_person = [part for diary in diaries.values() for part in diary.of_its_person if len(part.onsets.wall)]
    parts = ((part, id_) for id_, diary in diaries.items() for part in diary.every_part)
    if by_person and not any(part.are_within(*extents[id_]).any() for part, id_ in parts):
        raise InputError(f"{by_person[0].onsets.path}: its dates lie outside the recordings. Check their years.")


def _check_dates_are_not_swapped(unused: list[tuple[int, str]], diaries: Mapping[str, Diary], extents: Extents) -> None:
    """A spreadsheet in another language takes 03/05 for the fifth of March, and leaves 13/05 as it was typed."""
    if not unused:
        return
    swapped = sorted(set(unused) - set(_in_no_recording(_unused_once_swapped, diaries, extents)))
    if len(swapped) >= max(_FEWEST_SWAPPED, len(unused) / 2):
        raise InputError(
            f"{diaries[swapped[0][1]].every_part[0].onsets.path}: {len(swapped):,} nights lie in their recordings only "
            "if day and month are swapped, as a spreadsheet in another language does: "
            f"{listed_places([f'row {row}' for row, _ in swapped])}. Write the dates as in 2024-05-03."
        )


def _unused_once_swapped(diary: Diary, clock: Clock, samples: int) -> Iterator[tuple[Moments, NDArray[np.bool_]]]:
    first, last = (int(clock.local(step)) // DAY_SECONDS for step in (0, samples - 1))
    dates = np.arange(first - 1, last + 2).astype("datetime64[D]").tolist()
    swapped = np.array(
        [each.replace(month=each.day, day=each.month) for each in dates if each.day <= 12], "datetime64[D]"
    )
    swapped = np.setdiff1d(swapped, np.array(dates, "datetime64[D]"))  # The third of March is its own swap.
    for onsets, is_unused in _unused_nights(diary, clock, samples):
        # The date that was typed may be the onset's, the evening's or the morning's.
        typed = (onsets.wall[:, None] + DAY_SECONDS / 2 * np.array([-1, 1])) // DAY_SECONDS
        yield onsets, is_unused & ~np.isin(typed, swapped.astype(np.int64)).any(axis=1)
