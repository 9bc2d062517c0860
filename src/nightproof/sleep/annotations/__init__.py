"""From events, diaries and hypnograms to the labels of a series."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, counted, some
from nightproof.files.tables import Table
from nightproof.sleep.annotations.columns import (
    DIARY_ROLES,
    NOT_A_NIGHT,
    bedtime_columns,
    candidates,
    find_diary_columns,
    is_bedtime,
    spaced,
    use_named_columns,
)
from nightproof.sleep.annotations.diary import Diary
from nightproof.sleep.annotations.edf import EdfStages
from nightproof.sleep.annotations.events import EVENT_COLUMNS, read_events
from nightproof.sleep.annotations.hypnogram import Hypnogram
from nightproof.sleep.annotations.moments import STEP_COLUMNS, TIME_COLUMNS, Moments
from nightproof.sleep.annotations.period_tables import read_periods
from nightproof.sleep.annotations.policy import DerivedLabels
from nightproof.sleep.annotations.sheets import Sheet, open_sheets, read_sheets
from nightproof.sleep.annotations.stage_columns import HYPNOGRAM_ROLES, read_hypnogram
from nightproof.sleep.annotations.wide import NIGHT_NUMBER, refuse_transposed, unfolded
from nightproof.sleep.ids import ID_COLUMNS
from nightproof.sleep.naming import stem_of
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock

_IDS = (
    *ID_COLUMNS,
    "study_id",
    "record_id",
    "subject_code",
    "participant_code",
    "subject_name",
    "ppt",
    "subj",
    "proband",
)
_NIGHT_ROLES = {
    "id": _IDS,
    "night": ("night", "night_number"),
    "night number": (NIGHT_NUMBER,),
    "event": EVENT_COLUMNS,
    "step": STEP_COLUMNS,
    "time": TIME_COLUMNS,
    **DIARY_ROLES,
}
_STAGE_ROLES = {
    "id": _IDS,
    "time": (*TIME_COLUMNS, "onset", "epoch_start", "clock", "uhrzeit", "zeit", "heure"),
    **HYPNOGRAM_ROLES,
}


class Annotated(Protocol):
    """The annotation rows of one series."""

    @property
    def moments(self) -> Sequence[Moments]:
        """The times by which its rows are placed."""

    def edges(self, clock: Clock) -> NDArray[np.float64]:
        """The steps of each night's onset and wakeup, shaped [k, 2], even outside the recording. NaN is unknown."""

    def derive_labels(self, clock: Clock, samples: int) -> DerivedLabels:
        """Place the rows on their series, and derive its labels."""


class Annotations(NamedTuple):
    """The rows of each series, and sentences that say what was `read`. Nights may be each one's time in bed."""

    series: Mapping[str, Annotated]
    read: tuple[str, ...] = ()
    is_time_in_bed: bool = False


def read_nights(path: Path, reading: Reading, *, from_bedtime: bool = False) -> Annotations:
    """Read a table of events, or a diary on any number of sheets or in a folder of files.

    A diary's nights begin with sleep, as far as it says when that was; or if asked, `from_bedtime`. It is then
    a guide to the search, and its times without the device are read too.
    """
    given = reading.columns or {}

    def is_diary(table: Table) -> bool:
        has_ends = [role in given or candidates(table.header, role) for role in ("onset", "wakeup")]
        return all(has_ends) or (any(has_ends) and not ("event" in table and "night" in table))

    def has_events(table: Table) -> bool:
        return ("event" in table or "step" in table) and not is_diary(table)

    def holds_nights(table: Table) -> bool:
        is_of_another_kind = NOT_A_NIGHT.fullmatch(spaced(table.title or stem_of(table.path.name)))
        return not is_of_another_kind and (is_diary(table) or has_events(table))

    sheets, passed_over = open_sheets(path, _NIGHT_ROLES, holds_nights)
    if any(has_events(sheet.table) for sheet in sheets):
        if len(sheets) > 1:
            raise InputError(f"{path}: {some([sheet.name for sheet in sheets])} each hold nights. Join them.")
        use_named_columns(sheets[0].table, given)
        events, how = read_events(sheets[0].table, reading)
        return Annotations(events, (f"Annotations: {how}.", *passed_over))

    diaries = [Sheet(_as_diary(table, given, from_bedtime=from_bedtime), name) for table, name in sheets]
    parts, read = read_sheets(diaries, lambda table: read_periods(table, reading, with_nonwear=from_bedtime))
    series = {id_: Diary(own) for id_, own in parts.items()}
    is_time_in_bed = all(is_bedtime(sheet.table) and "latency" not in sheet.table for sheet in diaries)
    return Annotations(series, (*(f"Diary: {how}." for how in read), *passed_over), is_time_in_bed)


def read_stages(path: Path, reading: Reading, name: str | None = None) -> Annotations:
    """Read a hypnogram on any number of sheets, or in a folder of files."""
    series, read = read_hypnograms(path, reading, name)
    return Annotations(series, read)


def read_hypnograms(path: Path, reading: Reading, name: str | None) -> tuple[dict[str, Hypnogram], tuple[str, ...]]:
    """Each series' hypnogram, and what was read. A `name` picks one of several: a column, or a word in files' names."""
    given = reading.columns or {}

    def is_hypnogram(table: Table) -> bool:
        def has(role: str) -> bool:
            return role in table or given.get(role) in table.header

        return any(map(has, ("stage", "named", "event"))) and any(map(has, ("time", "date", "epoch", "duration")))

    sheets, passed_over = open_sheets(path, _STAGE_ROLES | {"named": (name,) if name else ()}, is_hypnogram)
    is_a_column = any("named" in sheet.table for sheet in sheets)
    if name and not is_a_column and (own := _named_for(sheets, name)):
        sheets = own
    elif name and (is_a_column or name != "stage"):  # That name alone stands for any usual one.
        given = {**given, "stage": name}
    for sheet in sheets:
        use_named_columns(sheet.table, given)
        if "time" not in sheet.table and "date" in sheet.table and "epoch" not in sheet.table:
            sheet.table.matches["time"] = sheet.table.matches.pop("date")
    parts, read = read_sheets(sheets, lambda table: read_hypnogram(table, reading))
    if others := sum(sheet.table.other_annotations for sheet in sheets if isinstance(sheet.table, EdfStages)):
        passed_over.append(f"Passed over {counted(others, 'annotation')} of other things than stages.")
    series = {id_: Hypnogram(own) for id_, own in parts.items()}
    return series, (*(f"Hypnogram: {how}." for how in read), *passed_over)


def _named_for(sheets: Sequence[Sheet], word: str) -> list[Sheet]:
    """The files such as `p01_oura.csv`, each under the name that is left without that word."""
    pattern = re.compile(rf"(?i)^{re.escape(word)}(?:[ _.-]+(?=.*\.)|$)|[ _.-]+{re.escape(word)}(?![^ _.-])")
    return [Sheet(table, pattern.sub("", name, count=1)) for table, name in sheets if pattern.search(name)]


def check_zone_is_known(clock: Clock, rows: Annotated, reading: Reading) -> None:
    """Refuse times without an offset beside a recording in UTC, which is seldom its wearer's clock."""
    if reading.timezone is not None or not clock.zoned or clock.offsets != ((0, 0),):
        return
    for moments in rows.moments:
        if moments.lack_offsets:
            raise InputError(
                f"{moments.path}: its times have no UTC offset, and the recordings are in UTC. Say on whose clock they "
                "were written, as in --timezone Europe/Berlin. If that is UTC too, add --timezone UTC."
            )


def _as_diary(table: Table, given: Mapping[str, str], *, from_bedtime: bool) -> Table:
    use_named_columns(table, {role: name for role, name in given.items() if role == "id"})
    table = unfolded(table) or table
    if from_bedtime:
        given = {**bedtime_columns(table), **given}
    find_diary_columns(table, given)
    if "onset" not in table or "wakeup" not in table:
        refuse_transposed(table)
    return table
