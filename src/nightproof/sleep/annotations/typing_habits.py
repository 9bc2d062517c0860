"""How people type a diary: an id only on its first row, -99 for a blank, and times such as 2330 or 25:10."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from nightproof.files.tables import Rows
from nightproof.files.tables.rows import matching

_WITH_A_POINT = re.compile(r"(\d\d?)[.,](\d\d)")
_WITHOUT_A_MARK = re.compile(r"(\d{0,2}?)(\d\d?)")
_LATE = re.compile(r"^(2[4-9]|3[0-3]):")
_ENOUGH_MINUTES = 12
"""Among so many different fractions of an hour, some would be over .59."""


def with_ids_carried_down(rows: Rows) -> Rows:
    """Give each row without an id the one above it, provided that no id is written twice."""
    ids = rows.strings("id")
    written = list(filter(None, ids))
    if all(ids) or not ids[0] or len(set(written)) < len(written):
        return rows
    carried = pc.fill_null_forward(pa.array([id_ or None for id_ in ids], pa.string()))
    return replace(rows, cells={**rows.cells, "id": carried})


def without_codes_for_missing(rows: Rows, *roles: str) -> Rows:
    """Make blanks of question marks, and of -9, -99 and -999, which no time or latency can be."""
    texts = {role: rows.text(role) for role in roles if role in rows}
    are_codes = {role: matching(text, r"^(-9{1,4}|\?+)$") for role, text in texts.items()}
    cells = {role: pc.if_else(codes, None, texts[role]) for role, codes in are_codes.items() if codes.any()}
    return replace(rows, cells={**rows.cells, **cells})


def within_24_hours(rows: Rows, *roles: str) -> Rows:
    """Read the hours from 24 to 33, by which some count on through a night, as those after midnight."""
    late = [role for role in roles if role in rows and matching(rows.text(role), _LATE.pattern).any()]
    cells = {
        role: pa.array([_LATE.sub(lambda hour: f"{int(hour[1]) - 24}:", text) for text in rows.strings(role)])
        for role in late
    }
    return replace(rows, cells={**rows.cells, **cells})


def with_colons(rows: Rows, *roles: str) -> Rows:
    """Read columns of times such as `2330` or `23.30`. The second are refused where they may be decimal hours."""
    columns = {role: rows.text(role).to_pylist() for role in roles if role in rows}
    texts = {text for column in columns.values() for text in column if text}
    pattern = next((each for each in (_WITH_A_POINT, _WITHOUT_A_MARK) if all(map(each.fullmatch, texts))), None)
    if pattern is _WITHOUT_A_MARK and not any(len(text) == 4 for text in texts):
        return rows
    matches = [match for text in sorted(texts) if (match := (pattern or _WITH_A_POINT).fullmatch(text))]
    if not matches:
        return rows
    if pattern is None or (pattern is _WITH_A_POINT and not _are_minutes(matches)):
        fault = "may be a time of day or decimal hours. Write each time with a colon, as in 23:30."
        rows.refuse_cells({role: matching(rows.text(role), f"^{_WITH_A_POINT.pattern}$") for role in columns}, fault)
    times = {match.string: f"{match[1] or 0}:{match[2]:0>2}" for match in matches}
    cells = {role: pa.array(list(map(times.get, column)), pa.string()) for role, column in columns.items()}
    return replace(rows, cells={**rows.cells, **cells})


def _are_minutes(matches: list[re.Match[str]]) -> bool:
    minutes = {int(match[2]) for match in matches}
    has_leading_zeros = any(len(match[1]) == 2 and match[1].startswith("0") for match in matches)
    is_to_five_minutes = all(minute % 5 == 0 for minute in minutes) and bool(minutes & {5, 15, 35, 45, 55})
    return max(minutes) < 60 and (has_leading_zeros or is_to_five_minutes or len(minutes) >= _ENOUGH_MINUTES)
