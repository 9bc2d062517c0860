"""What the cells of a table of outcomes mean: scores, verdicts, amounts and errors."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nightproof.files.tables import Rows
from nightproof.files.tables.rows import flags, floats, matching
from nightproof.tasks.long_table import Flags, Scores
from nightproof.tasks.names import is_amount
from nightproof.tasks.verdict_words import FAILED, INSPECT_GRADES, NO, PASSED, RAN, UNSCORED, YES

_NO_ERROR = (
    r"false|no|nil|ok|success|no[ _-]?(error|exception)s?\.?|(none|no errors?) \w+|\[\]|\{\}|—|–|0|"
    r"-?\d*[.,]\d+(e-?\d+)?"  # A fraction is a measured error, not a fault.
)
_FAILED_CHECK = r"(assert|expected |wrong answer|mismatch)(?s:.*)"
_WHOLE, _FRACTION = r"[1-9]\d*[.,]0+", r"-?\d*[.,]\d*[1-9]\d*(e-?\d+)?"
_MARK_BESIDE_A_WORD = r"^[^\pL\pN\s#=]+\s*(\pL.*)$|^(\pL.*?)\s+[^\pL\pN\s]+$"
_LETTERS = (INSPECT_GRADES, {"P": 1.0, "F": 0.0}, {"T": 1.0, "F": 0.0})
"""Inspect's grades, and the initials of pass and fail, and of true and false."""
_RATIO = r"^(?P<part>\d+(?:\.\d+)?) ?/ ?(?P<whole>[1-9]\d*)$"
_WITH_UNIT = r"(?i)^(?P<before>[$€£¥]?)\s*(?P<number>[\d.,]*\d)\s*(?P<after>[$€£]|usd|eur|ms|s|secs?|seconds|min|)$"
_UNITS = {"usd": ("$", 1.0), "eur": ("€", 1.0), "ms": ("s", 0.001), "min": ("s", 60.0)} | dict.fromkeys(
    ("s", "sec", "secs", "seconds"), ("s", 1.0)
)


def scores_in(rows: Rows, name: str) -> Scores:
    """A column's numbers and verdicts as scores. A blank, an error and a skip are unscored."""
    try:
        return Scores(floats(rows.cells[name].cast(pa.float64(), safe=False)))
    except pa.ArrowException:
        text = words_in(rows, name)
    are_verdicts = bool(is_any(text, f"{RAN}|{PASSED}").any() or is_any(text, FAILED).any())
    are_verdicts &= not is_any(text, f"{YES}|{NO}").any()  # German has one word for false and wrong.
    letters = set(pc.unique(pc.ascii_upper(text)).drop_null()[:5].to_pylist())
    for grades in _LETTERS:
        if letters <= grades.keys() and letters - {"N", "P"}:
            are_verdicts |= "P" in letters and "F" in letters
            for letter, number in grades.items():
                text = pc.if_else(pc.equal(pc.ascii_upper(text), letter), pa.scalar(f"{number:g}", text.type), text)
    for words, spelled in ((f"{RAN}|{PASSED}|{YES}", "1"), (f"{FAILED}|{NO}", "0"), (UNSCORED, None)):
        text = pc.if_else(is_any(text, words), pa.scalar(spelled, text.type), text)
    are_shares = bool(matching(text, f"%$|{_RATIO}").any())
    text, factors, unit = _without_units(_with_ratios_worked_out(text))
    if matching(text, r"^\d{1,3}(,\d{3})+\.\d+$").any():
        text = pc.replace_substring(text, ",", "")
    is_whole = (
        is_amount(name)
        and not matching(text, r"\.|^0,").any()
        and (matching(text, r"^\d{3}$").any() or "token" in name.lower())
    )
    values = replace(rows, cells={name: text}).numbers(name, whole=bool(is_whole), junk="inf") * factors
    return Scores(values, are_verdicts, are_shares, unit)


def words_in(rows: Rows, name: str) -> pa.Array:
    """A column's text, without the ticks and crosses that stand beside its words."""
    text = rows.text(name)
    if flags(pc.string_is_ascii(text), blank=True).all():
        return text
    return pc.replace_substring_regex(pc.replace_substring(text, "\ufe0f", ""), _MARK_BESIDE_A_WORD, r"\1\2")


def errors_in(rows: Rows, name: str) -> Flags:
    """Which rows a column of error messages, codes or flags marks. A check that failed is a failure, and no error."""
    text = rows.text(name)
    marked = matching(text, "") & ~is_any(text, _NO_ERROR) & ~is_any(text, _FAILED_CHECK)
    if not is_any(text, _FRACTION).any():  # Flags and codes, in a column that pandas made float.
        marked |= is_any(text, _WHOLE)
    return marked


def errors_among_statuses(rows: Rows, name: str) -> Flags:
    """Which rows a column of statuses marks as not scored."""
    return is_any(words_in(rows, name), UNSCORED)


def is_any(text: pa.Array, words: str) -> Flags:
    """Whether each text is one of these, in any letter case."""
    return matching(text, f"(?i)^({words})$")


def _with_ratios_worked_out(text: pa.Array) -> pa.Array:
    if not (is_ratio := matching(text, _RATIO)).any():
        return text
    part, whole = (numbers.cast(pa.float64()) for numbers in pc.extract_regex(text, _RATIO).flatten())
    return pc.if_else(is_ratio, pc.divide(part, whole).cast(text.type), text)


def _without_units(text: pa.Array) -> tuple[pa.Array, np.ndarray | float, str | None]:
    """Amounts such as `$0.02` and `850 ms` as bare numbers, the factors that put them in one unit, and that unit."""
    before, number, after = pc.extract_regex(text, _WITH_UNIT).flatten()
    written = [
        f"{first or ''}{last or ''}".lower() for first, last in zip(before.tolist(), after.tolist(), strict=True)
    ]
    meanings = {unit: _UNITS.get(unit, (unit, 1.0)) for unit in set(written) - {""}}
    if len(units := {unit for unit, _ in meanings.values()}) != 1:
        return text, 1.0, None
    bare_factor = 1.0 if all(factor == 1 for _, factor in meanings.values()) else math.inf  # Seconds, or not?
    factors = np.array([meanings[unit][1] if unit else bare_factor for unit in written])
    is_zero = matching(text, r"^0([.,]0*)?$")
    return pc.coalesce(number, text), np.where(is_zero, 1.0, factors), units.pop()
