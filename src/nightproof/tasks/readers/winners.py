"""A judge's column of winners, as a score for each competitor: 1 for a win, 0 for a loss and a half for a tie."""

import re
import unicodedata

import numpy as np

from nightproof.errors import InputError, quoted, some
from nightproof.files.tables import Rows
from nightproof.tasks.long_table import Scores
from nightproof.tasks.names import named

_TIE = re.compile(r"(?i)(tie|tied|draw|equal|same|both|neither|=)([ _(].*)?")
_SEAT = re.compile(
    r"(?i)\[*(?:(?:model|response|answer|system|output|assistant)[ _]?)?(?:(a|1|first|left)|b|2|second|right)\]*"
)
_SEATS = ("model_a system_a model_1 system_1 first left", "model_b system_b model_2 system_2 second right")
_USUAL_PAIRS = ("baseline candidate", "control treatment", "old new", "before after")


def winner_column(rows: Rows) -> str | None:
    """The column that names each task's winner, if there is one."""
    return next(iter(named(list(rows.cells), "winner")), None)


def competitors_in(rows: Rows, column: str) -> list[str]:
    """The conditions that it judges. The baseline is first where their names say which that is."""
    seats = _seats(rows)
    names = {name for seat in seats.values() for name in seat} if seats else set(_winners(rows, column)) - {"", "tie"}
    if names <= {"A", "B"}:
        return ["A", "B"]
    for pair in map(str.split, _USUAL_PAIRS):
        if {name.casefold() for name in names} <= set(pair):
            return [next((name for name in names if name.casefold() == role), role) for role in pair]
    return sorted(names)


def says_which_is_first(competitors: list[str]) -> bool:
    """Whether the names of two competitors say which is the baseline."""
    return " ".join(competitors).casefold() in ("a b", *_USUAL_PAIRS)


def wins_of(rows: Rows, column: str, competitor: str) -> Scores:
    """One competitor's scores. A blank is unscored."""
    winners, competitors = _winners(rows, column), competitors_in(rows, column)
    if len(others := {*competitors, *winners} - {"", "tie"}) > 2:
        raise InputError(f"{rows.path}: its {column} chooses among {some(sorted(others))}. Keep the rows of one pair.")
    orders = named(list(rows.cells), "swapped swap flipped reversed order position is_swapped")
    if competitors == ["A", "B"] and not _seats(rows) and orders and 1 < len(rows.distinct(orders[0])[0]) < 4:
        raise InputError(
            f"{rows.path}: its {quoted(orders[0])} leaves open whether A is a model or a place. "
            "Say who was shown where, in columns model_a and model_b; "
            "or remove that column, if the winners already allow for it."
        )
    scores = {competitor: 1.0, "tie": 0.5, "": np.nan}
    return Scores(np.array([scores.get(winner, 0.0) for winner in winners]), are_verdicts=True)


def _seats(rows: Rows) -> dict[str, list[str]]:
    """Who was shown as A and as B in each row, where columns say so. Judges are often given them in either order."""
    columns = {letter: named(list(rows.cells), usual) for letter, usual in zip("AB", _SEATS, strict=True)}
    return {letter: rows.strings(names[0]) for letter, names in columns.items()} if all(columns.values()) else {}


def _winners(rows: Rows, column: str) -> list[str]:
    seats, winners = _seats(rows), []
    for row, cell in enumerate(rows.strings(column)):
        text = unicodedata.normalize("NFKC", cell).rstrip(".")
        if seat := _SEAT.fullmatch(text):
            letter = "A" if seat[1] else "B"
            winners.append(seats[letter][row] if seats else letter)
        else:
            winners.append("tie" if _TIE.fullmatch(text) else text)
    return winners
