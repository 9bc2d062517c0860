"""Two series that are one person's, which a split must not put on both sides."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted, some
from nightproof.files.hashing import sha256
from nightproof.protocol.grouping import Grouping
from nightproof.sleep.store import Recording
from nightproof.study.coverage import Audit, SeriesAudit

_SAMPLES = 4096
_VISIT = re.compile(
    r"(?i)(.*\d)[_-]?((v|visit|w|wave|week|n|night|t|ses|session)[_-]?\d{1,2}|"
    r"pre|post|baseline|follow[_-]?up|left|right)"
)


def fingerprint_of(recording: Recording) -> str | None:
    """A hash of a recording's values that its name, clock and format do not change. A flat one has none."""
    series = recording.series
    every = max(1, len(series) // _SAMPLES)
    columns: list[NDArray[Any]] = [*series.channels.values(), *([] if recording.labels is None else [recording.labels])]
    if all(_is_flat(column[::every]) for column in list(series.channels.values()) or columns):
        return None
    total = int(columns[0].view(f"u{columns[0].itemsize}").sum(dtype=np.uint32))
    return sha256(f"{len(series)} {total}".encode(), *(column[::every].tobytes() for column in columns))


def _is_flat(values: NDArray[Any]) -> bool:
    return bool((values == values[0]).all() or np.isnan(values).all())


def copies_in(audit: Audit, groups: Mapping[str, str]) -> list[str]:
    """The series that hold the same values as one in another group."""
    holders = defaultdict(list)
    for id_, subject in audit.subjects.items():
        holders[(isinstance(subject, SeriesAudit) and subject.fingerprint) or subject.source_h5_sha256].append(id_)
    return [id_ for ids in holders.values() if len(set(map(groups.get, ids))) > 1 for id_ in ids]


def check_one_person_is_one_group(audit: Audit, grouping: Grouping) -> None:
    """Refuse copies in different groups, and recordings that are named for one person unless groups were given."""
    if copies := copies_in(audit, grouping.groups):
        raise InputError(
            f"the recordings {some(copies, 6)} are copies of one another, which could put one person in both training "
            "and test. Remove the copies, or give them one group with --groups."
        )
    codes = {id_: subject.namesake for id_, subject in audit.subjects.items() if isinstance(subject, SeriesAudit)}
    visits = defaultdict(list)
    for match in filter(None, map(_VISIT.fullmatch, audit.subjects)):
        visits[match[1]].append(match[0])
    if grouping.supplied_sha256 is None and (ids := next((ids for ids in visits.values() if len(ids) > 1), None)):
        raise InputError(
            f"{some(ids)} look like visits of one person, who would then be in both training and test. "
            "Say whose each recording is, with --groups."
        )
    if grouping.supplied_sha256 is None and (code := next(filter(None, codes.values()), None)):
        ids = [id_ for id_ in audit.subjects if code in (codes.get(id_), id_)]
        raise InputError(
            f"the files of {some(ids)} are all named for {quoted(code)}. Say whose each is, with --groups."
        )
