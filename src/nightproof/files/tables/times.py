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
from nightproof.files.tables.rows import Rows, flags, is_text, matching
from nightproof.files.tables.spellings import ORDERS, YEARS, date_order, readings, seconds_of_day, utc_offset
from nightproof.files.tables.table import Table

NO_OFFSET = 1 << 20
UNIX_FROM = 1e8
"""Numbers from here up are Unix times. No series has this many samples."""

_FIELDS = (
    r"(?is)^(?P<date>.*?)(?:(?:^|[T_\s,]+)"
    r"(?P<clock>\d{1,2}(?:[:h]\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\.?)?|\s*[ap]\.?m\.?))"
    r"\s*(?P<offset>Z|UTC|GMT|(?:UTC|GMT)?[+-][\d:]+)?)?$"
)
_UNREADABLE = f"is not a date and time from {YEARS[0]} to {YEARS[-1]}. Write it like 2018-08-14T22:30:00-04:00."
_FIRST, _LAST = (np.datetime64(str(year), "s").astype(np.int64) for year in (YEARS.start, YEARS.stop))
_SEXAGESIMAL = np.full(1 << 16, -10_000, np.int32)
_SEXAGESIMAL[np.frombuffer("".join(f"{number:02}" for number in range(60)).encode(), np.uint16)] = np.arange(60)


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


class TimeReader:
    """Reads the time columns of one table. An order of day and month must fit all of them, in the whole file."""

    def __init__(self, table: Table, roles: tuple[str, ...], date_format: str | None) -> None:
        self._table, self._roles = table, roles
        self._asked = date_order(date_format) if date_format is not None else None

    def read(self, rows: Rows, role: str) -> Times:
        """Read one column of a batch."""
        cells = rows.cells[role]
        if pa.types.is_timestamp(cells.type):
            return _typed(rows, role)
        return self._by_the_hour(rows, role) or _unix(rows, role) or self._spelled(rows, role)

    def _by_the_hour(self, rows: Rows, role: str) -> Times | None:
        """Where texts have one width, parse only those that differ from the last in more than minutes and seconds."""
        cells, n = rows.cells[role], len(rows)
        if not is_text(cells) or cells.null_count or n < 1000:
            return None
        ends = np.frombuffer(cells.buffers()[1], "i8" if cells.type == pa.large_string() else "i4")[cells.offset :]
        text, width = np.frombuffer(cells.buffers()[2], np.uint8)[ends[0] : ends[n]], int(ends[1] - ends[0])
        clock = re.search(rb":\d\d:\d\d", text[:width].tobytes())
        if not clock or (np.diff(ends[: n + 1]) != width).any():
            return None
        at = clock.start()
        changed = text[width:] != text[:-width]
        minutes, seconds = (np.ndarray(n, np.uint16, text, at + skip, (width,)) for skip in (1, 4))
        np.ndarray(n - 1, np.uint16, changed, at + 1, (width,)).fill(0)
        np.ndarray(n - 1, np.uint16, changed, at + 4, (width,)).fill(0)
        heads = np.append(0, np.unique(np.flatnonzero(changed) // width) + 1)
        within = 60 * _SEXAGESIMAL.take(minutes) + _SEXAGESIMAL.take(seconds)
        if within.min() < 0 or (text.reshape(n, width)[heads][:, [at, at + 3]] != ord(":")).any():
            return None
        first, repeats = self._spelled(rows.take(heads), role), np.diff(heads, append=n)
        wall = np.repeat(first.wall - within[heads], repeats)
        wall += within
        return Times(wall, first.offset.repeat(repeats), first.dated.repeat(repeats), first.timed.repeat(repeats))

    def _spelled(self, rows: Rows, role: str) -> Times:
        fields = pc.extract_regex(rows.text(role).fill_null(""), _FIELDS)
        day, dated = _each(rows, role, fields.field("date"), self._day)
        seconds, timed = _each(rows, role, fields.field("clock"), seconds_of_day)
        offset, zoned = _each(rows, role, fields.field("offset"), utc_offset)
        return Times(86_400 * day + seconds, np.where(zoned, offset, NO_OFFSET).astype(np.int32), dated, timed)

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
                texts = pc.extract_regex(rows.text(role).fill_null(""), _FIELDS).field("date").unique().tolist()
                dates |= {text: days for text in texts if text not in dates and (days := readings(text))}
        # A two-digit year comes first only where it is set off by hyphens, as in ISO 8601.
        orders = ORDERS if any("-" in text for text in dates) else ORDERS[:2]
        fits = [order for order in orders if all(order in days for days in dates.values())]
        if not fits:
            raise InputError(
                f"{self._table.path}: no one order of day and month fits all its dates. Spell them one way."
            )
        for text, days in dates.items():
            if len({days[order] for order in fits}) > 1:
                options = " or ".join(f"--date-format {order}" for order in fits)
                raise InputError(f"{self._table.path}: the date {quoted(text)} can be read in two ways. Add {options}.")
        return fits[0]


def _each(
    rows: Rows, role: str, texts: pa.Array, parse: Callable[[str], int | None]
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Parse each distinct text once. Give each row's value, and whether it has one."""
    encoded = texts.dictionary_encode()
    distinct, codes = encoded.dictionary.tolist(), encoded.indices.to_numpy()
    values = np.array([parse(text) if text else 0 for text in distinct], float)[codes]
    rows.refuse_any(np.isnan(values), role, _UNREADABLE)
    return values.astype(np.int64), np.array(distinct, object).astype(bool)[codes]


def _typed(rows: Rows, role: str) -> Times:
    cells = rows.cells[role]
    ticks = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[cells.type.unit]
    present = flags(cells.is_valid())
    utc = (cells.cast(pa.int64()).fill_null(0).to_numpy() + ticks // 2) // ticks
    rows.refuse_any((utc < _FIRST) | (utc >= _LAST), role, _UNREADABLE)
    if cells.type.tz is None:
        return Times(utc, np.full(len(utc), NO_OFFSET, np.int32), present, present)
    try:
        wall = pc.local_timestamp(pa.array(utc, pa.timestamp("s", cells.type.tz))).cast(pa.int64()).to_numpy()
    except pa.ArrowException:
        raise InputError(f"{rows.path}: its time zone {quoted(cells.type.tz)} is unknown.") from None
    return Times(wall, (wall - utc).astype(np.int32), present, present)


def _unix(rows: Rows, role: str) -> Times | None:
    """Read Unix times, in seconds or down to nanoseconds, if the column holds them."""
    if not matching(rows.text(role).drop_null()[:1], r"^(\d{9,19}([.,]\d*)?|\d(\.\d+)?e\+?(0?9|1\d))$").any():
        return None
    numbers = rows.numbers(role)
    present = ~np.isnan(numbers)
    seconds = np.nan_to_num(numbers) / 1000.0 ** np.digitize(numbers[present][0], [1e11, 1e14, 1e17])
    rows.refuse_any(present & ((seconds < UNIX_FROM) | (seconds >= _LAST)), role, _UNREADABLE)
    return Times(np.floor(seconds + 0.5).astype(np.int64), np.zeros(len(rows), np.int32), present, present, unix=True)
