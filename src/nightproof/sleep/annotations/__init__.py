"""From events, diaries and hypnograms to the labels of a series."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted, some
from nightproof.files.tables import Table, open_tables
from nightproof.sleep.annotations.columns import DIARY_ROLES, candidates, find_diary_columns, use_named_columns
from nightproof.sleep.annotations.diary import Diary, read_periods
from nightproof.sleep.annotations.events import EVENT_COLUMNS, read_events
from nightproof.sleep.annotations.hypnogram import HYPNOGRAM_ROLES, Hypnogram, read_hypnogram
from nightproof.sleep.annotations.moments import STEP_COLUMNS, TIME_COLUMNS, Moments
from nightproof.sleep.annotations.policy import Ruling
from nightproof.sleep.annotations.wide import NIGHT_NUMBER, unfolded
from nightproof.sleep.ids import ID_COLUMNS
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock

T = TypeVar("T")
_IDS = (*ID_COLUMNS, "study_id", "record_id", "subject_code", "participant_code", "ppt", "subj", "proband")
_NIGHT_ROLES = {
    "id": _IDS,
    "night": ("night", "night_number"),
    "night number": (NIGHT_NUMBER,),
    "event": EVENT_COLUMNS,
    "step": STEP_COLUMNS,
    "time": TIME_COLUMNS,
    **DIARY_ROLES,
}


class Annotated(Protocol):
    """The annotation rows of one series."""

    @property
    def moments(self) -> Sequence[Moments]:
        """The times by which its rows are placed."""

    def edges(self, clock: Clock) -> NDArray[np.float64]:
        """The steps of each night's onset and wakeup, shaped [k, 2], even outside the recording. NaN is unknown."""

    def ruling(self, clock: Clock, samples: int) -> Ruling:
        """Place the rows on their series, and derive its labels."""


class Annotations(NamedTuple):
    """The rows of each series, and sentences that say what was `read`."""

    series: Mapping[str, Annotated]
    read: tuple[str, ...] = ()


def read_nights(path: Path, reading: Reading) -> Annotations:
    """Read a table of events, or a diary on any number of sheets."""
    given = reading.columns or {}

    def is_diary(table: Table) -> bool:
        has_ends = [role in given or candidates(table.header, role) for role in ("onset", "wakeup")]
        return all(has_ends) or (any(has_ends) and not ("event" in table and "night" in table))

    def has_events(table: Table) -> bool:
        return ("event" in table or "step" in table) and not is_diary(table)

    tables, passed_over = _fitting(open_tables(path, _NIGHT_ROLES), lambda table: is_diary(table) or has_events(table))
    if events := list(filter(has_events, tables)):
        if len(tables) > 1:
            raise InputError(
                f"{path}: the sheets {some([table.title for table in tables])} each hold nights. Join them."
            )
        use_named_columns(events[0], given)
        series, how = read_events(events[0], reading)
        return Annotations(series, (f"Annotations: {how}.", *passed_over))

    parts, read = _read_sheets(
        [_as_diary(table, given) for table in tables], lambda table: read_periods(table, reading)
    )
    return Annotations(
        {id_: Diary(own) for id_, own in parts.items()}, (*(f"Diary: {how}." for how in read), *passed_over)
    )


def read_stages(path: Path, reading: Reading) -> Annotations:
    """Read a hypnogram on any number of sheets."""
    given = reading.columns or {}
    every = open_tables(path, {"id": _IDS, "time": (*TIME_COLUMNS, "onset", "epoch_start", "clock"), **HYPNOGRAM_ROLES})
    tables, passed_over = _fitting(every, lambda table: "stage" in table or given.get("stage") in table.header)
    for table in tables:
        use_named_columns(table, given)
    parts, read = _read_sheets(list(map(_with_ids, tables)), lambda table: read_hypnogram(table, reading))
    series = {id_: Hypnogram(own) for id_, own in parts.items()}
    return Annotations(series, (*(f"Hypnogram: {how}." for how in read), *passed_over))


def _fitting(tables: list[Table], fits: Callable[[Table], bool]) -> tuple[list[Table], list[str]]:
    """The sheets that fit, and a sentence that names the others. If none does, the likeliest says what it lacks."""
    if len(tables) == 1:
        return tables, []
    fitting = [table for table in tables if fits(table) and table.has_rows()]
    fitting = fitting or [max(tables, key=lambda table: len(table.matches))]
    others = [table.title for table in tables if table not in fitting]
    return fitting, [f"Passed over the {'sheets' if len(others) > 1 else 'sheet'} {some(others)}."] if others else []


def _as_diary(table: Table, given: Mapping[str, str]) -> Table:
    use_named_columns(table, {role: name for role, name in given.items() if role == "id"})
    table = unfolded(table) or table
    find_diary_columns(table, given)
    return _with_ids(table)


def _with_ids(table: Table) -> Table:
    """A sheet without a column of ids is the person's whose id is its title."""
    if "id" not in table and table.title:
        table.constants["id"] = table.title
    return table


def _read_sheets(
    tables: Sequence[Table], read: Callable[[Table], tuple[Mapping[str, T], str]]
) -> tuple[dict[str, list[T]], list[str]]:
    """Each series' part of each sheet, and each distinct way in which sheets were read."""
    parts: dict[str, list[T]] = defaultdict(list)
    titles: dict[str, list[str]] = defaultdict(list)
    for table in tables:
        series, how = read(table)
        whose = f"for each {quoted(table.matches['id'][0])}" if "id" in table.matches else "for the id in its title"
        titles[f"{whose}, {how}"].append(table.title)
        for id_, part in series.items():
            parts[id_].append(part)
    return parts, [f"in {some(own, 3)}, {how}" if len(tables) > 1 else how for how, own in titles.items()]
