"""UTC offsets from a named time zone. Python's own database is used, since Windows has none for Arrow."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.files.spellings import utc_offset

Seconds = NDArray[np.int64]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_QUARTER = 900  # Zones change their offset on a quarter of an hour.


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
    quarters = seconds // _QUARTER
    firsts = np.flatnonzero(np.diff(quarters, prepend=quarters[:1] - 1))
    distinct, inverse = np.unique(quarters[firsts], return_inverse=True)
    moments = (localise(_EPOCH + timedelta(seconds=_QUARTER * quarter)) for quarter in distinct.tolist())
    offsets = np.array([(moment.utcoffset() or timedelta()).total_seconds() for moment in moments], np.int64)
    return np.repeat(offsets[inverse], np.diff(firsts, append=len(quarters)))
