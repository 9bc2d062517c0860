"""UTC offsets from a named time zone. Python's own database is used, since Windows has none for Arrow."""

from bisect import bisect
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.files.spellings import utc_offset

Seconds = NDArray[np.int64]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY = 86_400


def zone_named(name: str) -> tzinfo:
    """A zone such as `Europe/Berlin`, or a fixed offset such as `-05:00`."""
    if (offset := utc_offset(name)) is not None:
        return timezone(timedelta(seconds=offset))
    try:
        if name != "localtime":  # That would be the machine's zone.
            return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        pass
    raise InputError(
        f"--timezone must be a name such as America/New_York or an offset such as -05:00; got {quoted(name)}."
    )


def offsets_at_instants(utc: Seconds, zone: tzinfo) -> Seconds:
    """The zone's offset at each instant."""
    return _offsets(utc, lambda moment: moment.astimezone(zone))


def offsets_at_wall_times(wall: Seconds, zone: tzinfo, *, fold: int = 0) -> Seconds:
    """The zone's offset at each reading of its clock. Around a change, `fold` 0 is the old offset and 1 the new."""
    return _offsets(wall, lambda moment: moment.replace(tzinfo=zone, fold=fold))


def _offsets(seconds: Seconds, localise: Callable[[datetime], datetime]) -> Seconds:
    """Look at the zone once a day, and where its offset has changed, search for the second at which it did."""

    def offset_at(second: int) -> int:
        return int((localise(_EPOCH + timedelta(seconds=second)).utcoffset() or timedelta()).total_seconds())

    if not len(seconds):
        return np.empty(0, np.int64)
    first, last = int(seconds.min()), int(seconds.max())
    changes, offsets = [], [offset_at(first)]
    for day in range(first, last, _DAY):
        if (offset := offset_at(day + _DAY)) != offsets[-1]:
            changes.append(day + bisect(range(day, day + _DAY), False, key=lambda at: offset_at(at) != offsets[-1]))
            offsets.append(offset)
    if not changes:
        return np.full(len(seconds), offsets[0], np.int64)
    return np.array(offsets, np.int64)[np.searchsorted(changes, seconds, side="right")]
