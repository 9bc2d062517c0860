"""A recording's clock in a named time zone, where the device may or may not have followed the zone's changes."""

from datetime import tzinfo

import numpy as np

from nightproof.errors import InputError
from nightproof.files.zones import Seconds, offsets_at_instants, offsets_at_wall_times
from nightproof.sleep.series import DAY_SECONDS, Clock
from nightproof.sleep.spans import runs_of

_DAYS_SINCE_SET_UP = 45


def offsets_of_a_clock(wall: Seconds, sample_seconds: int, zone: tzinfo, where: str) -> Seconds:
    """The offset of each reading of a clock that was set to the zone's time.

    A clock that follows the zone skips one hour and repeats another, whose two passes the order of the rows tells
    apart. One that shows the skipped hour, or runs straight through the repeated one, has kept its first offset.
    """
    early, late = (offsets_at_wall_times(wall, zone, fold=fold) for fold in (0, 1))
    for start, end in runs_of(early != late).tolist():
        around = np.diff(wall[max(start - 1, 0) : end + 1])
        runs_through = start > 0 and end < len(wall) and (around == sample_seconds).all()
        if early[start] < late[start] or runs_through:
            return np.full(len(wall), early[wall.argmin()])
        if len(back := np.flatnonzero(np.diff(wall[start:end]) < -60)) != 1:
            raise InputError(
                f"{where}: {np.datetime64(int(wall[start]), 's')} occurs twice in {zone}, and once here. If the device "
                "kept one offset through the change, write it in the timestamps."
            )
        early[start + back[0] + 1 : end] = late[start]
    return early


def offset_when_set(wall: int, zone: tzinfo) -> int:
    """The offset of a device that was set to the zone's time at this moment, and never follows a change."""
    return int(offsets_at_wall_times(np.array([wall]), zone)[0])


def is_in_zone(clock: Clock, zone: tzinfo) -> bool:
    """Whether a recording's clock starts as the zone's does."""
    return clock.zoned and clock.offsets[0][1] == int(offsets_at_instants(np.array([clock.start]), zone)[0])


def was_set_in(zone: tzinfo, offset: int, start: int) -> bool:
    """Whether a fixed offset is the zone's at the start of a recording, or when its device may have been set up."""
    return offset in offsets_at_instants(start - DAY_SECONDS * np.array([0, _DAYS_SINCE_SET_UP]), zone)
