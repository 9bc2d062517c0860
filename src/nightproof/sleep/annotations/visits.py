"""Whose rows a table of annotations holds. A diary may name people, of whom each may have several recordings."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from nightproof.sleep.annotations import Annotated
from nightproof.sleep.annotations.diary import Diary
from nightproof.sleep.ids import by_recording


def rows_of_recordings(
    series: Mapping[str, Annotated], people: Mapping[str, str], where: object, left_out: Collection[str] = ()
) -> dict[str, Annotated]:
    """The rows under the ids of the recordings, of which `people` says whose each is.

    The rows of a diary with dates that name a person go to each of that person's recordings.
    Those of the recordings that were `left_out` go to none.
    """
    people = {id_: id_ for id_ in left_out} | dict(people)
    recordings = defaultdict(list)
    for id_, person in people.items():
        recordings[person].append(id_)
    rows = by_recording(series, people, where)
    rows = by_recording(rows, {*people, *recordings}, where)
    for person, ids in recordings.items():
        shared = rows.get(person)
        is_a_recordings_name = ids == [person] or (person in people and person not in ids)
        if is_a_recordings_name or not isinstance(shared, Diary) or not shared.is_dated:
            continue
        del rows[person]
        # The rows that were set aside, such as naps, are counted with the first recording alone.
        uncounted = [replace(part, set_aside=Counter()) for part in shared.parts]
        for id_ in ids:
            own = rows.get(id_)
            parts = own.parts if isinstance(own, Diary) else ()
            rows[id_] = Diary(parts, of_its_person=shared.parts if id_ == ids[0] else uncounted)
    return {id_: own for id_, own in rows.items() if id_ not in left_out}
