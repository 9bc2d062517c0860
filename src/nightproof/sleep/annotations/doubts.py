"""The rows of a diary that deserve a second look, all named at once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, listed_places
from nightproof.sleep.annotations import Annotated
from nightproof.sleep.annotations.diary import Diary, PeriodRows, are_naps
from nightproof.sleep.annotations.moments import Moments
from nightproof.sleep.series import Clock

Extents = Mapping[str, tuple[Clock, int]]
"""The clock of each recording, and its number of samples."""

_OUTSIDE = "that lie outside the recordings"
_SHORTEST_HOURS, _LONGEST_HOURS = 3, 14


def doubts_about(rows: Mapping[str, Annotated], extents: Extents) -> list[str]:
    """A sentence for each kind of doubt. A diary of which no night lies in any recording is refused."""
    diaries = {id_: own for id_, own in rows.items() if isinstance(own, Diary) and id_ in extents}
    places: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for id_, diary in diaries.items():
        for part in diary.of_recording(*extents[id_]).parts:
            for doubt, is_so in _doubts(part, *extents[id_]):
                places[doubt] += [(row, id_) for row in part.onsets.row_numbers[is_so].tolist()]
    places[_OUTSIDE] += _in_none_of_a_persons(diaries, extents)
    return [
        f"Check the diary's nights {doubt}: {listed_places([f'row {row} ({id_})' for row, id_ in sorted(found)])}."
        for doubt, found in places.items()
        if found
    ]


def _doubts(part: PeriodRows, clock: Clock, samples: int) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    steps, is_within = part.steps(clock), part.are_within(clock, samples)
    hours, is_night = np.diff(steps)[:, 0] / clock.hour, is_within & ~are_naps(steps, clock)
    yield _OUTSIDE, ~is_within & ~np.isnan(steps).all(axis=1)
    yield "that lack one of their two times", is_within & np.isnan(hours)
    is_odd = (hours < _SHORTEST_HOURS) | (hours > _LONGEST_HOURS)
    yield f"of under {_SHORTEST_HOURS} or over {_LONGEST_HOURS} hours", is_night & is_odd
    is_whole = is_night & (hours > 0)
    days, counts = np.unique(clock.day_of(np.unique(steps[is_whole], axis=0)[:, 0]), return_counts=True)
    yield (
        "that share a day with another",
        is_whole & np.isin(clock.day_of(np.nan_to_num(steps[:, 0])), days[counts > 1]),
    )


def _in_none_of_a_persons(diaries: Mapping[str, Diary], extents: Extents) -> list[tuple[int, str]]:
    """The rows that name a person and lie in none of that person's recordings, each with the first of those."""
    is_unused: dict[Moments, NDArray[np.bool_]] = {}
    whose: dict[Moments, str] = {}
    is_any_used = False
    for id_, diary in diaries.items():
        is_any_used |= any(part.are_within(*extents[id_]).any() for part in (*diary.parts, *diary.of_its_person))
        for part in diary.of_its_person:
            has_a_time = ~np.isnan(part.onsets.wall) | ~np.isnan(part.wakeups.wall)
            is_unused[part.onsets] = is_unused.get(part.onsets, has_a_time) & ~part.are_within(*extents[id_])
            whose.setdefault(part.onsets, id_)
    if is_unused and not is_any_used:
        raise InputError(f"{next(iter(is_unused)).path}: its dates lie outside the recordings. Check their years.")
    return [(row, whose[onsets]) for onsets, unused in is_unused.items() for row in onsets.row_numbers[unused].tolist()]
