"""Rows that share an id: whether they are repeats of one task, and in which order."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from nightproof.errors import InputError, counted, quoted, some
from nightproof.files.names import simplified
from nightproof.tasks.long_table import Labels, LongTable, Positions, as_score, joined
from nightproof.tasks.names import words_of
from nightproof.tasks.selecting.choices import Choices
from nightproof.tasks.selecting.columns import counts_rows, is_generic, named_fields

_FREE_GAPS = 1_000_000
_GAPS_PER_SCORE = 20
_SCOPES = ("task", "taskname", "benchmark", "dataset", "suite", "subset", "subject", "split", "category", "language")
_ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d+)?E\+\d\d")
_MOMENT = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}([T ,].*)?|\w{3,9} \d\d?,? \d{4}.*|\d\d?:\d\d:\d\d.*")
_TIME_WORDS = {"timestamp", "date", "datetime", "created", "started", "finished", "ts"}
_WAYS_OUT = "--duplicates last or first keeps one row of each by its place, and --duplicates repeats averages them"


class Arrangement(NamedTuple):
    """The `rows`, task after task, and each task's number of `repeats`. Row -1 is a repeat that its task lacks."""

    rows: Positions
    repeats: Positions
    cautions: Sequence[str] = ()


class Repeats:
    """The chosen `rows` of a table, with the task of each. Columns that are `taken` already have another role."""

    def __init__(
        self, table: LongTable, rows: Positions, tasks: Labels, id_columns: Sequence[str], taken: Sequence[str]
    ) -> None:
        self._table, self._rows, self._tasks, self._id_columns = table, rows, tasks, id_columns
        self._others = [name for name in table.fields if name not in (*id_columns, *taken, *table.occasions)]
        self._counts = np.bincount(tasks.codes, minlength=len(tasks.texts))

    def arranged(self, choices: Choices, *, has_sections: bool) -> Arrangement:
        """Shared ids are repeats if a column or a flag says so, or if all have as many and nothing tells them apart."""
        was_named = choices.repeat_column is not None and self._table.is_users_own
        columns = named_fields(self._table, choices.repeat_column or "") if was_named else self._repeat_columns()
        if len(self._tasks.texts) == len(self._rows):
            return self._in_order()
        self._check_ids_are_whole()
        if columns and (was_named or not self._table.is_users_own or not self._are_reruns(columns, choices.duplicates)):
            return self._numbered(columns, choices.duplicates)
        if choices.duplicates is not None:
            return self._as_told(choices.duplicates)
        self._check_nothing_tells_apart(self._tasks)
        if has_sections:
            self._ask("the same ids come again under another heading, so those rows may be another run")
        if self._counts.min() < self._counts.max():
            most, fewest = (int(code) for code in (self._counts.argmax(), self._counts.argmin()))
            self._ask(f"{self._rows_of(most)}, and {self._rows_of(fewest)}")
        return self._in_order([f"each id has {self._counts[0]:,} rows, which are read as its repeats."])

    def _repeat_columns(self) -> list[str]:
        """The columns of a usual name that number the repeats. One `seed` or `run` for the whole file numbers none."""
        named = {name: self._labels(name) for name in self._table.candidates.repeat if name in self._others}
        varying = [name for name, labels in named.items() if len(labels.texts) > 1 and not self._names_rows(labels)]
        return varying or [name for name in named if simplified(name) in ("repeat", "trial", "epoch")]

    def _names_rows(self, labels: Labels) -> bool:
        """Whether each row has an id of its own, as dashboards give, which says nothing of what the rows are."""
        is_distinct = len(labels.texts) == len(labels.codes) and len(self._tasks.texts) > 1
        return self._table.is_users_own and is_distinct and not math.isfinite(as_score(labels.texts[0]))

    def _are_reruns(self, columns: list[str], duplicates: str | None) -> bool:
        """Whether `--duplicates` is meant for the rows that these columns tell apart. Ask where it should be."""
        keys = joined([self._labels(name) for name in columns])
        have = self._tasks.values_in_each(keys)
        if duplicates is not None:
            return bool((have == self._counts).all())
        for name in columns:
            labels = self._labels(name)
            if text := next((text for text in labels.texts if text and not math.isfinite(as_score(text))), None):
                fault = "is not a number. Say what the column holds, with --repeat-column or --condition-column"
                self._refuse_row(labels, text, name, f"{fault}. Or {_WAYS_OUT}.")
        # A few missing repeats are unscored. Many, or any missing attempts, mean that only some tasks were run again.
        gaps, are_attempts = (have.max() - have).sum(), any(simplified(name) == "attempt" for name in columns)
        if gaps > (0 if are_attempts else max(2, 0.15 * have.max() * len(have))):
            self._ask(
                f"only some tasks have every {quoted(columns[0])}, so the later rows may be retries. "
                f"If repeats are missing instead, --repeat-column {quoted(columns[0])} makes those unscored"
            )
        return False

    def _in_order(self, cautions: Sequence[str] = ()) -> Arrangement:
        return Arrangement(self._rows[np.argsort(self._tasks.codes, kind="stable")], self._counts, cautions)

    def _as_told(self, duplicates: str) -> Arrangement:
        rows, counts, _ = self._in_order()
        if duplicates == "repeats":
            caution = f"its {len(rows):,} rows are read as repeats of {counted(len(counts), 'task')}."
            return Arrangement(rows, counts, [caution])
        kept = rows[counts.cumsum() - (1 if duplicates == "last" else counts)]
        caution = f"kept the {duplicates} row of each id, and left out {counted(len(rows) - len(kept), 'other')}."
        return Arrangement(kept, np.ones_like(counts), [caution])

    def _numbered(self, columns: list[str], duplicates: str | None) -> Arrangement:
        """Put each task's repeats in the order that these columns give, in a grid with a cell for each."""
        ranks = [self._ranks(name) for name in columns]
        numbers = ranks[0] if len(ranks) == 1 else np.unique(np.column_stack(ranks), axis=0, return_inverse=True)[1]
        width = int(numbers.max()) + 1
        cell_of_row = self._tasks.codes.astype(np.int64) * width + numbers
        order = np.argsort(cell_of_row, kind="stable")
        rows, cells = self._rows[order], cell_of_row[order]
        cautions = (
            [f"rows that share an id are read as repeats, by {some(columns)}."] if self._table.is_users_own else []
        )
        if (is_again := np.diff(cells) == 0).any():
            if duplicates is None:
                self._check_nothing_tells_apart(joined([self._tasks, *map(self._labels, columns)]))
                task = self._tasks.texts[cells[is_again.argmax()] // width]
                self._ask(f"task {quoted(task)} occurs twice as the same repeat")
            if duplicates == "repeats":
                return self._as_told(duplicates)
            is_kept = np.append(~is_again, True) if duplicates == "last" else np.append(True, ~is_again)
            rows, cells = rows[is_kept], cells[is_kept]
            others = counted(int(is_again.sum()), "other")
            cautions.append(f"kept the {duplicates} row of each repeat, and left out {others}.")
        counts = np.bincount(cells // width)
        # Where each task has seeds or times of its own, they only order its repeats.
        if not self._table.has_common_repeats or width > 2 * counts.max() or not self._are_numbers(columns):
            return Arrangement(rows, counts, cautions)
        if width * len(counts) > _FREE_GAPS + _GAPS_PER_SCORE * len(rows):
            raise InputError(
                f"{self._table.where}: most tasks lack most of its {width:,} repeats; "
                f"the limit is {_GAPS_PER_SCORE} gaps per score."
            )
        grid = np.full(width * len(counts), -1)
        grid[cells] = rows
        return Arrangement(grid, np.full(len(counts), width), cautions)

    def _ranks(self, name: str) -> Positions:
        """Each row's place in the order of a column, by number if it holds numbers."""
        labels = self._labels(name)
        if "" in labels.texts:
            self._refuse_row(labels, "", name, "is blank. Number every repeat.")
        keys = list(map(as_score, labels.texts)) if self._are_numbers([name]) else np.array(labels.texts, object)
        return np.unique(keys, return_inverse=True)[1][labels.codes]

    def _are_numbers(self, columns: list[str]) -> bool:
        return all(math.isfinite(as_score(text)) for name in columns for text in self._labels(name).texts)

    def _check_ids_are_whole(self) -> None:
        for code in np.flatnonzero(self._counts > 1)[:1000].tolist():
            if self._table.is_users_own and _ROUNDED_BY_EXCEL.fullmatch(text := self._tasks.texts[code]):
                raise InputError(
                    f"{self._table.where}: {self._counts[code]:,} rows have the id {quoted(text)}, so a spreadsheet "
                    "has rounded the ids. Export them again as text, or name another column with --id-column."
                )

    def _check_nothing_tells_apart(self, alike: Labels) -> None:
        """Refuse rows that are `alike` in id, where a column shows them to be other tasks or runs."""
        table, is_shared = self._table, np.bincount(alike.codes) > 1
        for name in self._others if table.is_users_own else ():
            labels = self._labels(name)
            splits = alike.values_in_each(labels)[is_shared] > 1
            if not splits.any() or (counts_rows(labels) and not _is_time(name, labels)):
                continue
            fault = f"rows of one id differ in {quoted(name)}"
            if _is_time(name, labels):
                self._ask(f"{fault}, so the later ones may be a rerun")
            is_of_a_task = name in table.candidates.task or name in table.candidates.question
            if is_of_a_task and not (is_generic([name]) and self._names_rows(labels)):
                self._ask(f"{fault}. If those are different tasks, add --id-column {quoted(name)}")
            is_crossed = splits.all() and len(labels.texts) <= self._counts.max() and len(splits) > 4
            is_named = simplified(name) in _SCOPES or name in table.candidates.condition
            if is_named or (is_crossed and name not in (*table.candidates.score, *table.errors)):
                both = ",".join((name, *self._id_columns))
                self._ask(
                    f"{fault} ({some(labels.texts, 4)}). If those are conditions, choose one with FILE::NAME; "
                    f"if different tasks, add --id-column {quoted(both)}; if repeats, --repeat-column {quoted(name)}"
                )

    def _labels(self, name: str) -> Labels:
        return self._table.labels([name], self._rows)

    def _rows_of(self, task: int) -> str:
        return f"{quoted(self._tasks.texts[task])} has {counted(int(self._counts[task]), 'row')}"

    def _ask(self, fault: str) -> NoReturn:
        raise InputError(f"{self._table.where}: {fault}. To say what rows that share an id are: {_WAYS_OUT}.")

    def _refuse_row(self, labels: Labels, text: str, name: str, fault: str) -> NoReturn:
        row = self._rows[(labels.codes == labels.texts.index(text)).argmax()]
        raise InputError(f"{self._table.place(row)}: {name} {quoted(text)} {fault}")


def _is_time(name: str, labels: Labels) -> bool:
    return not _TIME_WORDS.isdisjoint(words_of(name)) or all(map(_MOMENT.fullmatch, labels.texts[:5]))
