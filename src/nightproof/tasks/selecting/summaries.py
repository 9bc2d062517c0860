"""The rows of a user's table that are no tasks: totals, averages, headings and notes."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from nightproof.errors import InputError, counted, quoted, some
from nightproof.tasks.long_table import Flags, LongTable, Positions
from nightproof.tasks.names import is_merit, words_of

_TOTAL = re.compile(r"(sub|grand)?totals?|overall|gesamt\w*|summe|totale?s?|合计|总计|合計")
_STATISTIC = re.compile(
    "summary|mean|averages?|avg|sum|all|median|std|sd|stdev|stddev|stderr|count|min|max|accuracy|aggregate|macro|micro|"
    "combined|weighted|whole|rate|passrate|percent|percentage|mittelwert|durchschnitt|moyenne|promedio|media|平均"
)
_FILLER = re.compile("grand|sub|of|the|per|across|final|n|tasks?|tests?|cases|rows|results?|value|dev|failed|suite")
_NOTE = re.compile(r"(?i)[#*†]+ |\*\w|(notes?|source|generated|exported|created|last updated|legend)\b.*[\s:]")
_PLAIN_ID = re.compile(r"[^\s\d]*\d\S*")
_MOST_FOOTER_ROWS = 8


class TaskRows(NamedTuple):
    """The `rows` that are tasks, the `labels` of the others, and whether any of those stands between tasks."""

    rows: Positions
    labels: list[str]
    has_sections: bool = False

    @property
    def cautions(self) -> list[str]:
        """What to say of the rows that were left out."""
        if not self.labels:
            return []
        names = dict.fromkeys(filter(None, self.labels))
        are = "is no task" if len(self.labels) == 1 else "are no tasks"
        return [f"left out {counted(len(self.labels), 'row')} that {are}{f' ({some(names, 3)})' if names else ''}."]


def task_rows(table: LongTable, id_column: str, score_column: str, listed: Collection[str]) -> TaskRows:
    """Leave out what only sums up or annotates the tasks, unless it is `listed` in a manifest."""
    if not table.is_users_own:
        return TaskRows(np.arange(table.size), [])
    rows = _Rows(table, id_column, score_column)
    is_other = rows.summaries() | rows.notes()
    is_other |= rows.footer(is_other)
    if listed and is_other.any():
        is_other &= ~rows.ids.where(frozenset(listed).__contains__)
    if (lacks_id := rows.is_blank & ~is_other).any():
        raise InputError(
            f"{table.place(int(lacks_id.argmax()))}: {quoted(id_column)} is blank. "
            "Give the task an id, or remove the row if it is a total."
        )
    if is_other.all():
        raise InputError(f"{table.where}: there are no tasks.")
    tasks = np.flatnonzero(~is_other)
    labels = [rows.labels.get(row, "") for row in np.flatnonzero(is_other).tolist()]
    return TaskRows(tasks, labels, has_sections=bool(tasks[-1] - tasks[0] >= len(tasks)))


class _Rows:
    """Most ids have a number and no space. Only the other rows, the suspects, have `labels` and get a closer look."""

    def __init__(self, table: LongTable, id_column: str, score_column: str) -> None:
        self._table, self._id_column = table, id_column
        self.ids, self._scores = table.fields[id_column].labels, table.metrics[score_column].scores
        self._is_suspect = ~self.ids.where(_PLAIN_ID.fullmatch)
        self.is_blank = self.ids.where("".__eq__)
        self._is_odd = self._unlike_the_others() | self.is_blank
        self._has_score = np.isfinite(self._scores.values)
        self._is_pass_or_fail = np.isin(self._scores.values, (0, 1))
        self.labels = self._labels()

    def summaries(self) -> Flags:
        """The rows that are named for a total or a statistic."""
        is_total, is_statistic = np.zeros(len(self._is_odd), bool), np.zeros(len(self._is_odd), bool)
        for row, label in self.labels.items():
            words = words_of(label)
            has_total, has_statistic = (any(map(pattern.fullmatch, words)) for pattern in (_TOTAL, _STATISTIC))
            if (has_total or has_statistic) and ((self._is_odd[row] and len(words) <= 6) or self._only_sums_up(label)):
                is_total[row], is_statistic[row] = has_total, not has_total
        # A task may be named `sum` or `total`. It stays if it is a pass or a fail, and ordinary tasks follow it.
        # Several totals with scores of 0 or 1 are rather those of sections.
        ordinary = np.flatnonzero(~is_total & ~is_statistic & ~self._is_odd & self._has_score)
        is_followed = np.arange(len(is_total)) < (ordinary[-1] if len(ordinary) else 0)
        may_be_a_task = is_statistic | (is_total & (self._scores.are_verdicts or is_total.sum() == 1))
        is_task = may_be_a_task & is_followed & (self._is_pass_or_fail | np.isnan(self._scores.values)) & ~self.is_blank
        return (is_total | is_statistic) & ~is_task

    def notes(self) -> Flags:
        """The rows without a score that have no id, begin as notes do, or hold nothing but an odd label."""
        is_note = self.is_blank.copy()
        is_note[[row for row, label in self.labels.items() if _NOTE.match(label)]] = True
        return ~self._has_score & (is_note | self._hold_only_a_label(self._is_odd & ~self._has_score))

    def footer(self, is_other: Flags) -> Flags:
        """The last few rows, whatever they are called, where something sets them apart from the tasks above."""
        count, found = len(is_other), np.zeros(len(is_other), bool)
        for start in range(max(count - _MOST_FOOTER_ROWS, 3), count):
            above = np.flatnonzero(~is_other[:start] & self._has_score[:start])
            if len(above) >= 3 and self._is_suspect[start:].all() and self._is_footer(start, above, is_other):
                found[start:] = True
                break
        return found

    def _is_footer(self, start: int, above: Positions, is_other: Flags) -> bool:
        values, numbers = self._scores.values, self._table.row_numbers
        follows_a_gap = numbers is not None and numbers[start] - numbers[start - 1] > 1
        is_set_off = is_other[start] or (follows_a_gap and not self._is_pass_or_fail[start])
        if is_set_off and (self._is_odd | is_other)[start:].all():
            return True
        rest = start + np.flatnonzero(~is_other[start:])
        if not len(rest) or rest[0] != start:
            return False
        # Counts below passes and fails, as in `Solved, 3` and `Out of, 4`.
        is_figure = self._has_score & ~self._is_pass_or_fail & (self._scores.are_verdicts | (values > 1))
        is_figure &= self._is_pass_or_fail[above].all()
        figures = np.array([values[above].mean(), 100 * values[above].mean(), values[above].sum()])
        holds_mean_or_sum = np.isclose(values[rest, None], figures, rtol=0.001, atol=0.0051).any(axis=1)
        is_figure[rest] |= (
            holds_mean_or_sum & ~self._is_pass_or_fail[rest] & (self._is_odd[rest] | self._is_pass_or_fail[above].all())
        )
        most_spaces = max(self.ids.texts[code].count(" ") for code in self.ids.codes[above[-200:]].tolist())
        is_remark = np.zeros(len(values), bool)
        is_remark[rest] = [
            follows_a_gap or is_other[start - 1] or self.labels[row].count(" ") > most_spaces + 1
            for row in rest.tolist()
        ]
        return bool((is_figure | self._hold_only_a_label(is_remark & ~self._has_score))[rest].all())

    def _labels(self) -> dict[int, str]:
        """What each suspect is called: by its id, or by the first words beside a blank one."""
        rows = np.flatnonzero(self._is_suspect)
        labels = dict(zip(rows.tolist(), self.ids.take(rows).each(), strict=True))
        unlabelled = [row for row, label in labels.items() if not label]
        for column in self._table.fields.values():
            if unlabelled := [row for row in unlabelled if not words_of(labels[row])]:
                labels |= {row: column.labels.texts[column.labels.codes[row]] for row in unlabelled}
        return labels | {row: "" for row in unlabelled if not words_of(labels[row])}

    def _unlike_the_others(self) -> Flags:
        """Whether each id is without a number as nearly all others have, or with a space as they lack."""
        if self._is_suspect.mean() <= 0.3:
            return self._is_suspect
        if (has_space := self.ids.where(lambda text: " " in text)).mean() <= 0.2:
            return has_space
        has_number = self.ids.where(re.compile(r"\d").search)
        return ~has_number & bool(has_number.mean() >= 0.7)

    def _only_sums_up(self, label: str) -> bool:
        """Whether a label such as `Average score (n = 60)` has no word that could make it the name of a task."""
        known = {word for name in self._table.fields for word in words_of(name)}
        is_identifier = bool(re.fullmatch(r"[a-z]+(_[a-z\d]+)+", label)) and not re.search("score|overall|grand", label)
        return not is_identifier and all(
            word in known or is_merit(word) or any(pattern.fullmatch(word) for pattern in (_TOTAL, _STATISTIC, _FILLER))
            for word in words_of(label)
        )

    def _hold_only_a_label(self, among: Flags) -> Flags:
        for name, column in self._table.fields.items():
            if among.any() and name != self._id_column:
                among = among & column.labels.where("".__eq__)
        return among
