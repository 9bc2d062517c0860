"""A diary that names people, of whom each may have several recordings."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import counted
from nightproof.sleep.annotations import Annotated
from nightproof.sleep.annotations.diary import Diary
from nightproof.sleep.annotations.moments import Moments
from nightproof.sleep.ids import by_recording
from nightproof.sleep.series import Clock

_MOST_ROWS_NAMED = 10


def rows_of_recordings(
    series: Mapping[str, Annotated], people: Mapping[str, str], where: object
) -> dict[str, Annotated]:
    """The rows under the ids of the recordings, of which `people` says whose each is.

    A diary with dates may name the person instead. Its rows then go to each of that person's recordings.
    """
    rows, served = by_recording(series, people, where), set()
    for id_, person in people.items():
        own, shared = rows.get(id_, Diary([])), None if person in people else rows.get(person)
        if isinstance(own, Diary) and isinstance(shared, Diary) and shared.is_dated:
            # The rows that were set aside, such as naps, are counted with the first recording alone.
            parts = [replace(part, set_aside=Counter()) for part in shared.parts] if person in served else shared.parts
            rows[id_] = Diary(own.parts, of_its_person=parts)
            served.add(person)
    return {name: own for name, own in rows.items() if name not in served}


def notes_on_unused_nights(rows: Mapping[str, Annotated], extents: Mapping[str, tuple[Clock, int]]) -> Iterator[str]:
    """Name the nights that lie in none of their person's recordings. Each recording has a clock and so many samples."""
    is_used: dict[Moments, NDArray[np.bool_]] = {}
    for id_, own in rows.items():
        for part in own.of_its_person if isinstance(own, Diary) else ():
            is_used[part.onsets] = is_used.get(part.onsets, False) | part.are_within(*extents[id_])
    if numbers := sorted(number for onsets, used in is_used.items() for number in onsets.row_numbers[~used].tolist()):
        first = ", ".join(map(str, numbers[:_MOST_ROWS_NAMED])) + (", ..." if len(numbers) > _MOST_ROWS_NAMED else "")
        nights = counted(len(numbers), "night lies", "nights lie")
        yield f"In the diary, {nights} in none of that person's recordings, and went unused. See row {first}."
