"""What every reader gives: all that a file holds, with nothing chosen."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nightproof.stats.jackknife import Floats

Positions = NDArray[np.intp]
Flags = NDArray[np.bool_]
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


class Labels(NamedTuple):
    """A column as text: its distinct `texts`, and the position of each row's among them. A blank is the empty text."""

    texts: list[str]
    codes: Positions

    @classmethod
    def of(cls, each: Iterable[str]) -> Self:
        """From the text of each row."""
        positions: dict[str, int] = {}
        codes = np.array([positions.setdefault(text, len(positions)) for text in each], np.intp)
        return cls(list(positions), codes)

    def each(self) -> list[str]:
        """The text of each row."""
        return list(map(self.texts.__getitem__, self.codes.tolist()))

    def take(self, rows: Positions) -> "Labels":
        """These rows, which are in rising order, with only the texts that they have."""
        if len(rows) == len(self.codes):
            return self
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Labels(list(map(self.texts.__getitem__, used.tolist())), codes)

    def where(self, holds: Callable[[str], object]) -> Flags:
        """Whether something holds of each row's text."""
        return np.fromiter(map(bool, map(holds, self.texts)), bool, len(self.texts))[self.codes]

    def values_in_each(self, other: "Labels") -> Positions:
        """For each of these texts, the number of distinct texts that its rows have in another column."""
        pairs = np.sort(self.codes.astype(np.int64) * len(other.texts) + other.codes)
        distinct = pairs[np.diff(pairs, prepend=-1) > 0]
        return np.bincount(distinct // len(other.texts), minlength=len(self.texts))


def joined(columns: Sequence[Labels]) -> Labels:
    """Several columns as one, with slashes between their texts."""
    if len(columns) == 1:
        return columns[0]
    return Labels.of(map("/".join, zip(*(column.each() for column in columns), strict=True)))


class Scores(NamedTuple):
    """A column as scores. A value is NaN where the row is unscored, and infinite where its cell is no score at all."""

    values: Floats
    are_verdicts: bool = False
    """Whether they were words such as `pass` and `failed`, which say which way is better."""
    are_shares: bool = False
    """Whether they were written as percentages or fractions, and so read as shares of 1."""
    unit: str | None = None
    """The unit that was written beside them, such as `$`."""


class Column:
    """One value for each row, which is read as text or as scores only when that is asked for."""

    def __init__(self, labels: Callable[[], Labels], scores: Callable[[], Scores]) -> None:
        self._labels, self._scores = labels, scores

    @cached_property
    def labels(self) -> Labels:
        return self._labels()

    @cached_property
    def scores(self) -> Scores:
        return self._scores()


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """For each role, the columns that could play it, the likeliest first. Only `score` names metrics."""

    task: Sequence[str]
    score: Sequence[str]
    doubt: str = ""
    """Why even a lone candidate for the score should be confirmed."""
    condition: Sequence[str] = ()
    repeat: Sequence[str] = ()
    benchmark: Sequence[str] = ()
    filter: Sequence[str] = ()
    metric: Sequence[str] = ()
    """A column that names each row's metric, where one column holds the values of several."""
    question: Sequence[str] = ()
    answer: Sequence[str] = ()


class StatedTotal(NamedTuple):
    """A total that a log states for one metric over some benchmarks, and how the tool worked it out."""

    metric: str
    filter: str | None
    benchmarks: frozenset[str]
    value: float
    method: str


class Transcript(NamedTuple):
    """What one attempt was given, and what it answered. Either is empty where the log does not have it."""

    input: object = ""
    output: object = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class LongTable:
    """A row for each attempt: one task, under one condition, in one repeat.

    `fields` say which attempt a row is, and what else is known of it. `metrics` hold its scores.
    """

    where: str
    format: str
    fields: Mapping[str, Column]
    metrics: Mapping[str, Column]
    candidates: Candidates
    title: str = ""
    """Its name, where its file holds several tables."""
    row_numbers: NDArray[np.int64] | None = None
    """How its user counts the rows, in a table that people laid out themselves. A tool's log has none."""
    errors: Mapping[str, Flags] = field(default_factory=dict)
    """The rows that each column of errors or statuses marks as gone wrong."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names for its conditions."""
    lower_is_better: Mapping[str, bool] = field(default_factory=dict)
    """The direction of each metric for which the tool records one."""
    scores_are_merits: bool = False
    """Whether higher is better by the tool's custom, so that only a name such as `toxicity` raises a doubt."""
    has_common_repeats: bool = False
    """Whether every task should have every repeat, so that one that it lacks is unscored."""
    unlisted_fail: bool = False
    """Whether it lists only the tasks that passed."""
    unscored_fail: bool = False
    """Whether its tool counts an attempt without its usual score as failed."""
    transcript: Callable[[int], Transcript] = lambda _: Transcript()
    """That of a row. It is read only when it is asked for."""
    competitors: Sequence[str] = ()
    """The conditions among which its column of winners chooses."""
    occasions: Sequence[str] = ()
    """The columns that say who judged those, and in which order they were shown."""
    totals: Sequence[StatedTotal] = ()
    cautions: Sequence[str] = ()
    """What the reader left out or had to interpret, which belongs beside the answer."""
    remarks: str = ""
    """What stands above its header."""
    has_sections: bool = False
    """Whether its header comes again further down."""
    derived: Mapping[str, str] = field(default_factory=dict)
    """How each metric that is no column of the file was worked out."""
    _joined: dict[tuple[str, ...], Labels] = field(default_factory=dict)

    @property
    def is_users_own(self) -> bool:
        """Whether people laid it out, so that it may hold totals, notes and reruns."""
        return self.row_numbers is not None

    def labels(self, names: Sequence[str], rows: Positions) -> Labels:
        """These rows of some fields, joined as one."""
        if (key := tuple(names)) not in self._joined:
            self._joined[key] = joined([self.fields[name].labels for name in names])
        return self._joined[key].take(rows)

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(next(iter(self.fields.values())).labels.codes)

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return self.where if self.row_numbers is None else f"{self.where}, row {self.row_numbers[row]}"


def columns_of(rows: Sequence[Mapping[str, object]], always: Sequence[str] = ()) -> dict[str, Column]:
    """A column for each member that any of these rows has, and for the names that there should `always` be."""

    def column(name: str) -> Column:
        return Column(
            lambda: Labels.of(_text(row.get(name)) for row in rows),
            lambda: Scores(np.array([as_score(row.get(name)) for row in rows], float)),
        )

    return {name: column(name) for name in dict.fromkeys(chain(always, *rows))}


def as_score(value: object) -> float:
    """The score that a tool means by a value: NaN for null, and infinity for what is no score."""
    if value is None:
        return math.nan
    if not isinstance(value, int | float | str):
        return math.inf
    try:
        return float(_WORDS.get(value.lower(), value) if isinstance(value, str) else value)
    except (ValueError, OverflowError):
        return math.inf


def _text(value: object) -> str:
    return str(value).encode(errors="backslashreplace").decode() if isinstance(value, str | int | float) else ""
