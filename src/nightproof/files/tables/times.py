"""Columns of timestamps, as a wall clock and a UTC offset for each row."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.files.spellings import ORDERS, YEARS, ZONE_HOURS, date_order, readings, seconds_of_day, utc_offset
from nightproof.files.tables.hours import split_hours
from nightproof.files.tables.rows import Rows, flags, is_text, matching
from nightproof.files.tables.table import Table
from nightproof.files.zones import offsets_at_instants, zone_named

NO_OFFSET = 1 << 20
_ISO_WIDTH = len("2018-08-14T22:30:00")
_SPREADSHEET_1970 = 25_569

_FIELDS = (
    r"(?is)^(?P<date>.*?)(?:(?:^|[T_\s,]+)"
    r"(?P<clock>\d{1,2}(?:[:h]\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\.?)?|(?:\.\d\d)?\s*[ap]\.?m\.?|h))"
    r"\s*(?:uhr)?(?P<offset>Z|UTC|GMT|(?:UTC|GMT)?[+-][\d:]+|[A-Z]{2,3}[TZ])?)?$"
)
_UNREADABLE = (
    f"is not a date and time from {YEARS[0]} to {YEARS[-1]}. Write a date like 2018-08-14, and a time like 22:30."
)
_OR_BLANK = " Leave an unknown one blank."
_UNKNOWN_ZONE = "has a zone that is unknown, or whose name means several. Write its offset, as in -06:00."
_FIRST, _LAST = (np.datetime64(str(year), "s").astype(np.int64) for year in (YEARS.start, YEARS.stop))


class Times(NamedTuple):
    """`wall` is the clock as written, in whole seconds since 1970; for a row that is not `dated`, since midnight."""

    wall: NDArray[np.int64]
    offset: NDArray[np.int32]
    dated: NDArray[np.bool_]
    timed: NDArray[np.bool_]
    unix: bool = False

    @property
    def blank(self) -> NDArray[np.bool_]:
        """Whether each cell is empty."""
        return ~(self.dated | self.timed)


class _Part(NamedTuple):
    """One part of each row's text. Its value is 0 where it is not given, and NaN where it cannot be read."""

    values: NDArray[np.float64]
    is_given: NDArray[np.bool_]


class _Parts(NamedTuple):
    day: _Part
    seconds: _Part
    offset: _Part

    @property
    def unreadable(self) -> NDArray[np.bool_]:
        return np.isnan(self.day.values + self.seconds.values)


class TimeReader:
    """Reads the time columns of one table. An order of day and month must fit all of them, in the whole file."""

    def __init__(self, table: Table, roles: tuple[str, ...], date_format: str | None) -> None:
        self._table, self._roles = table, roles
        self._asked = date_order(date_format) if date_format is not None else None

    def read(self, rows: Rows, role: str) -> Times:
        """Read one column of a batch."""
        if pa.types.is_timestamp(rows.cells[role].type):
            times = _typed(rows, role)
        else:
            quickly = self._by_the_hour(rows, role) or _numbered(rows, role) or _iso(rows, role)
            times = quickly or self._spelled(rows, role)
        if (named := _offset_in(rows.names[role])) is None:
            return times
        return times._replace(offset=np.where(times.offset == NO_OFFSET, named, times.offset).astype(np.int32))

    def _by_the_hour(self, rows: Rows, role: str) -> Times | None:
        """Parse only one text of each hour."""
        if not is_text(rows.cells[role]) or not (hours := split_hours(rows.cells[role])):
            return None
        first = self._spelled(rows.take(hours.firsts), role)
        fields = (first.wall - hours.seconds[hours.firsts], first.offset, first.dated, first.timed)
        wall, offset, dated, timed = (np.repeat(np.take(field, hours.which), hours.repeats) for field in fields)
        return Times(wall + hours.seconds, offset, dated, timed)

    def check(self, rows: Rows, *roles: str) -> None:
        """Refuse the unreadable cells of several columns at once."""
        spelled = [role for role in roles if role in rows and is_text(rows.cells[role]) and not _numbered(rows, role)]
        rows.refuse_cells({role: self._parts(rows, role).unreadable for role in spelled}, _UNREADABLE + _OR_BLANK)

    def _spelled(self, rows: Rows, role: str) -> Times:
        day, seconds, offset = parts = self._parts(rows, role)
        rows.refuse_any(parts.unreadable, role, _UNREADABLE)
        rows.refuse_any(np.isnan(offset.values), role, _UNKNOWN_ZONE)
        return Times(
            wall=(86_400 * day.values + seconds.values).astype(np.int64),
            offset=np.where(offset.is_given, offset.values, NO_OFFSET).astype(np.int32),
            dated=day.is_given,
            timed=seconds.is_given,
        )

    def _parts(self, rows: Rows, role: str) -> _Parts:
        fields = pc.extract_regex(rows.text(role).fill_null(""), _FIELDS)
        return _Parts(
            day=_each(fields.field("date"), self._day),
            seconds=_each(fields.field("clock"), seconds_of_day),
            offset=_each(fields.field("offset"), _offset),
        )

    def _day(self, text: str) -> int | None:
        days = readings(text)
        if len(days) == len(ORDERS) and len(set(days.values())) == 1:
            return days["ymd"]
        return days.get(self._asked or self._order) if days else None

    @cached_property
    def _order(self) -> str:
        dates: dict[str, dict[str, int]] = {}
        for rows in self._table.batches(*self._roles):
            for role in rows.cells:
                cells = rows.text(role).fill_null("").unique()
                texts = pc.extract_regex(cells, _FIELDS).field("date").unique().tolist()
                dates |= {text: days for text in texts if text not in dates and (days := readings(text))}
        # A two-digit year comes first only where it is set off by hyphens, as in ISO 8601.
        orders = ORDERS if any("-" in text for text in dates) else ORDERS[:2]
        fits = [order for order in orders if all(order in days for days in dates.values())]
        if not fits:
            raise InputError(
                f"{self._table.where}: no one order of day and month fits all its dates. Spell them one way."
            )
        if len(fits) > 1 and (midnights := self._midnights()):
            running_on = [order for order in fits if all(dates[b][order] - dates[a][order] == 1 for a, b in midnights)]
            fits = running_on or fits
        for text, days in dates.items():
            if len({days[order] for order in fits}) > 1:
                options = " or ".join(f"--date-format {order}" for order in fits)
                raise InputError(
                    f"{self._table.where}: the date {quoted(text)} can be read in two ways. Add {options}."
                )
        return fits[0]

    def _midnights(self) -> set[tuple[str, str]]:
        """The dates on both sides of each midnight that rows of epochs run through. Those must be a day apart."""
        found: set[tuple[str, str]] = set()
        for rows in self._table.batches(*self._roles) if "time" in self._table else ():
            times = pc.extract_regex(rows.text("time").fill_null(""), _FIELDS)
            dated = pc.extract_regex(rows.text("date").fill_null(""), _FIELDS) if "date" in rows else times
            dates, clocks = dated.field("date"), times.field("clock")
            for row in np.flatnonzero(flags(pc.not_equal(dates[:-1], dates[1:]))).tolist():
                before, after = (seconds_of_day(clocks[at].as_py()) for at in (row, row + 1))
                pair = dates[row].as_py(), dates[row + 1].as_py()
                if before and after is not None and 0 < after + 86_400 - before <= 120 and all(map(readings, pair)):
                    found.add(pair)
        return found


def _offset(text: str) -> int | None:
    return 3600 * ZONE_HOURS[text.upper()] if text.upper() in ZONE_HOURS else utc_offset(text)


def _offset_in(name: str) -> int | None:
    """The offset that a header such as `onset (UTC)` or `time_gmt+1` gives to its column."""
    match = re.search(r"(?i)(?<![a-z])(?:utc|gmt)(?![a-z])\s*([+-][\d:]+)?", re.sub("(?<=[a-z])(?=UTC|GMT)", " ", name))
    return match and utc_offset(match[1] or "Z")


def _each(texts: pa.Array, parse: Callable[[str], int | None]) -> _Part:
    """Parse each distinct text once."""
    encoded = texts.dictionary_encode()
    distinct, codes = encoded.dictionary.tolist(), encoded.indices.to_numpy()
    values = np.array([parse(text) if text else 0 for text in distinct], float)
    return _Part(values[codes], np.array(distinct, object).astype(bool)[codes])


def _typed(rows: Rows, role: str) -> Times:
    cells = rows.cells[role]
    ticks = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[cells.type.unit]
    present = flags(cells.is_valid())
    utc = (cells.cast(pa.int64()).fill_null(0).to_numpy() + ticks // 2) // ticks
    rows.refuse_any((utc < _FIRST) | (utc >= _LAST), role, _UNREADABLE)
    if cells.type.tz is None:
        return Times(utc, np.full(len(utc), NO_OFFSET, np.int32), present, present)
    try:
        zone = zone_named(cells.type.tz)
    except InputError:
        raise InputError(f"{rows.path}: its time zone {quoted(cells.type.tz)} is unknown.") from None
    offset = offsets_at_instants(utc, zone)
    return Times(utc + offset, offset.astype(np.int32), present, present)


def _iso(rows: Rows, role: str) -> Times | None:
    """Let Arrow read a column of whole ISO 8601 times, if it is one."""
    texts = rows.text(role)
    if texts.null_count or not len(texts) or pc.min(pc.binary_length(texts)).as_py() < _ISO_WIDTH:
        return None
    is_zoned = bool(matching(texts[:1], r":\d\d(\.\d+)?(Z|[+-][\d:]+)$")[0])
    try:
        whole_seconds = pc.utf8_slice_codeunits(texts, 0, _ISO_WIDTH).cast(pa.timestamp("s"))
        instants = texts.cast(pa.timestamp("ns", "UTC" if is_zoned else None))
    except pa.ArrowInvalid:
        return None
    wall, nanoseconds = (column.cast(pa.int64()).to_numpy() for column in (whole_seconds, instants))
    offset = wall - nanoseconds // 10**9 if is_zoned else np.full(len(wall), NO_OFFSET)
    if wall.min() < _FIRST or wall.max() >= _LAST or (is_zoned and np.abs(offset).max() > 14 * 3600):
        return None
    present = np.ones(len(wall), bool)
    return Times(wall + (nanoseconds % 10**9 >= 10**9 // 2), offset.astype(np.int32), present, present)


def _numbered(rows: Rows, role: str) -> Times | None:
    """Read Unix times, from seconds down to nanoseconds, or a spreadsheet's days, if the column holds those."""
    first = rows.text(role).drop_null()[:1]
    unix = matching(first, r"^(\d{9,19}([.,]\d*)?|\d(\.\d+)?e\+?(0?9|1\d))$").any()
    if not unix and not matching(first, r"^[3-6]\d{4}([.,]\d+)?$").any():
        return None
    numbers = rows.numbers(role)
    present = ~np.isnan(numbers)
    if unix:
        seconds = numbers / 1000.0 ** np.digitize(numbers[present][0], [1e11, 1e14, 1e17])
    else:
        seconds = (numbers.clip(0, 1e6) - _SPREADSHEET_1970) * 86_400
    rows.refuse_any((seconds < 1e8) | (seconds >= _LAST), role, _UNREADABLE)
    wall = np.floor(np.nan_to_num(seconds) + 0.5).astype(np.int64)
    offset = np.full(len(rows), 0 if unix else NO_OFFSET, np.int32)
    return Times(wall, offset, present, present & (unix | (wall % 86_400 != 0)), bool(unix))
