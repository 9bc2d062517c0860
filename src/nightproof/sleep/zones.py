"""UTC offsets from a named time zone, for recordings that came without their own."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.files.tables.spellings import utc_offset
from nightproof.sleep.spans import runs_of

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


def offsets_at_wall_times(wall: Seconds, zone: tzinfo, where: str) -> Seconds:
    """The offset of each reading of a clock that was set to the zone's time.

    A clock that follows the zone skips one hour and repeats another, whose two passes the order of the rows tells
    apart. One that shows the skipped hour has kept the offset that it began with.
    """
    early = _offsets(wall, lambda moment: moment.replace(tzinfo=zone))
    late = _offsets(wall, lambda moment: moment.replace(tzinfo=zone, fold=1))
    for start, end in runs_of(early != late).tolist():
        if early[start] < late[start]:
            return np.full(len(wall), early[wall.argmin()])
        if len(back := np.flatnonzero(np.diff(wall[start:end]) < -60)) != 1:
            raise InputError(
                f"{where}: {np.datetime64(int(wall[start]), 's')} occurs twice in {zone}, and once here. If the device "
                "kept one offset through the change, write it in the timestamps, or give it as in --timezone -04:00."
            )
        early[start + back[0] + 1 : end] = late[start]
    return early


def offset_when_set(wall: int, zone: tzinfo) -> int:
    """The offset of a device that was set to the zone's time, and never follows a change."""
    return int(_offsets(np.array([wall]), lambda moment: moment.replace(tzinfo=zone))[0])


def _offsets(seconds: Seconds, localise: Callable[[datetime], datetime]) -> Seconds:
    quarters, inverse = np.unique(seconds // _QUARTER, return_inverse=True)
    moments = (localise(_EPOCH + timedelta(seconds=_QUARTER * quarter)) for quarter in quarters.tolist())
    return np.array([(moment.utcoffset() or timedelta()).total_seconds() for moment in moments], np.int64)[inverse]
