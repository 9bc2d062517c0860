"""A judge's column of winners, as a score for each competitor: 1 for a win, 0 for a loss and a half for a tie."""

import re
import unicodedata
from functools import cached_property

import numpy as np

from nightproof.errors import InputError, quoted, some
from nightproof.files.tables import Rows
from nightproof.tasks.long_table import Scores
from nightproof.tasks.names import named, words_of

_TIE = re.compile(r"(?i)(tie|tied|draw|equal|same|both|neither|=)([ _(].*)?")
_SEAT = re.compile(
    r"(?i)\[*(?:(?:model|response|answer|system|output|assistant)[ _]?)?(?:(a|1|first|left)|b|2|second|right)\]*"
)
_SEATS = ("model_a system_a model_1 system_1 first left", "model_b system_b model_2 system_2 second right")
_ORDERS = {"swapped", "swap", "flipped", "reversed", "order", "position", "shown", "first", "seat"}
_JUDGES = "judge judge_model judge_id annotator annotator_id rater rater_id"
_USUAL_PAIRS = ("baseline candidate", "control treatment", "old new", "before after")


def winner_column(rows: Rows) -> str | None:
    """The column that names each task's winner, if there is one."""
    return next(iter(named(list(rows.cells), "winner")), None)


class Judgements:
    """A column of winners. Among its `competitors`, the baseline is first where their names say which that is."""

    def __init__(self, rows: Rows, column: str) -> None:
        self._rows, self._column, self._seats = rows, column, _seats(rows)
        self._winners = _winners(rows.strings(column), self._seats)
        seated = {name for seat in self._seats.values() for name in seat}
        self.competitors = _in_order(seated or set(self._winners) - {"", "tie"})

    @property
    def occasions(self) -> list[str]:
        """The columns that only say who judged, or who was shown where. However often it is judged, a task is one."""
        return [*named(list(self._rows.cells), " ".join([*_SEATS, _JUDGES])), *self._orders]

    @cached_property
    def _orders(self) -> list[str]:
        """The columns such as `swapped` or `shown_first`, in which the order of the two varies."""
        about_order = (name for name in self._rows.cells if not _ORDERS.isdisjoint(words_of(name)))
        return [name for name in about_order if 1 < len(self._rows.distinct(name)[0]) < 4]

    def wins_of(self, competitor: str) -> Scores:
        """One competitor's scores. A blank is unscored."""
        self._check_one_pair()
        scores = {competitor: 1.0, "tie": 0.5, "": np.nan}
        return Scores(np.array([scores.get(winner, 0.0) for winner in self._winners]), are_verdicts=True)

    def _check_one_pair(self) -> None:
        rows = self._rows
        if len(names := {*self.competitors, *self._winners} - {"", "tie"}) > 2:
            raise InputError(
                f"{rows.path}: its {self._column} chooses among {some(sorted(names))}. Keep the rows of one pair."
            )
        names_a_seat = (
            any(_SEAT.fullmatch(name) for name in self.competitors) and len(set(self._seats.get("A", ()))) > 1
        )
        if names_a_seat and not set(self.competitors).isdisjoint(rows.distinct(self._column)[0]):
            raise InputError(
                f"{rows.path}: in its {self._column}, {some(self.competitors)} may be the models or the places "
                "in which they were shown. Give the models other names, such as old and new."
            )
        if self.competitors == ["A", "B"] and not self._seats and (orders := self._orders):
            raise InputError(
                f"{rows.path}: its {quoted(orders[0])} leaves open whether A is a model or a place. "
                "Say who was shown where, in columns model_a and model_b; "
                "or remove that column, if the winners already allow for it."
            )


def says_which_is_first(competitors: list[str]) -> bool:
    """Whether the names of two competitors say which is the baseline."""
    return " ".join(competitors).casefold() in ("a b", *_USUAL_PAIRS)


def _in_order(names: set[str]) -> list[str]:
    if names <= {"A", "B"}:
        return ["A", "B"]
    for pair in map(str.split, _USUAL_PAIRS):
        if {name.casefold() for name in names} <= set(pair):
            return [next((name for name in names if name.casefold() == role), role) for role in pair]
    return sorted(names)


def _seats(rows: Rows) -> dict[str, list[str]]:
    """Who was shown as A and as B in each row, where columns say so. Judges are often given them in either order."""
    columns = {letter: named(list(rows.cells), usual) for letter, usual in zip("AB", _SEATS, strict=True)}
    return {letter: rows.strings(names[0]) for letter, names in columns.items()} if all(columns.values()) else {}


def _winners(cells: list[str], seats: dict[str, list[str]]) -> list[str]:
    winners = []
    for row, cell in enumerate(cells):
        text = unicodedata.normalize("NFKC", cell).rstrip(".")
        if seat := _SEAT.fullmatch(text):
            letter = "A" if seat[1] else "B"
            winners.append(seats[letter][row] if seats else letter)
        else:
            winners.append("tie" if _TIE.fullmatch(text) else text)
    return winners
