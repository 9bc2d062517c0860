"""From events, diaries and hypnograms to the labels of a series."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from nightproof.files.tables import open_table
from nightproof.sleep.annotations.diary import DIARY_ROLES, read_periods
from nightproof.sleep.annotations.events import EVENT_COLUMNS, read_events
from nightproof.sleep.annotations.hypnogram import HYPNOGRAM_ROLES, read_hypnogram
from nightproof.sleep.annotations.moments import STEP_COLUMNS, TIME_COLUMNS
from nightproof.sleep.annotations.policy import Ruling
from nightproof.sleep.ids import ID_COLUMNS
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock


class Annotated(Protocol):
    """The annotation rows of one series."""

    def ruling(self, clock: Clock, samples: int) -> Ruling:
        """Place the rows on their series, and derive its labels."""


def read_nights(path: Path, reading: Reading) -> Mapping[str, Annotated]:
    """Read a table of events, or a diary."""
    events = {"night": ("night", "night_number"), "event": EVENT_COLUMNS, "step": STEP_COLUMNS, "time": TIME_COLUMNS}
    table = open_table(path, {"id": ID_COLUMNS, **events, **DIARY_ROLES})
    if "onset" in table or "wakeup" in table or not ("event" in table or "step" in table):
        return read_periods(table, reading)
    return read_events(table, reading)


def read_stages(path: Path, reading: Reading) -> Mapping[str, Annotated]:
    """Read a hypnogram."""
    return read_hypnogram(open_table(path, {"id": ID_COLUMNS, "time": TIME_COLUMNS, **HYPNOGRAM_ROLES}), reading)
