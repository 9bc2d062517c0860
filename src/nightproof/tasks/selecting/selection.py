"""From one long table to the outcomes of one of its conditions."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from nightproof.errors import InputError, quoted, some
from nightproof.files.hashing import abridged
from nightproof.files.names import cell_fault
from nightproof.stats.jackknife import Floats
from nightproof.tasks.ids import check_ids
from nightproof.tasks.long_table import Flags, Labels, LongTable, Positions
from nightproof.tasks.names import is_harm, is_merit, is_neutral, named
from nightproof.tasks.outcomes import Attempt, Outcomes, Questions
from nightproof.tasks.selecting import columns, metrics
from nightproof.tasks.selecting.answers import answering, with_answers, with_placeholder
from nightproof.tasks.selecting.choices import Choices, find, flag, pick
from nightproof.tasks.selecting.conditions import condition_columns, own_column
from nightproof.tasks.selecting.own_metrics import unified
from nightproof.tasks.selecting.repeats import Arrangement, Repeats
from nightproof.tasks.selecting.slices import field_named, ids_start_again, of_each_task, slice_column
from nightproof.tasks.selecting.summaries import TaskRows, task_rows
from nightproof.tasks.slicing import slice_key

_MARKED = re.compile(r"(?i)1|x|y|yes|true|✓|✔|excluded?")


class Selection:
    """A table under the user's choices. What all its conditions share is worked out once."""

    def __init__(
        self,
        table: LongTable,
        choices: Choices,
        listed: Collection[str] = (),
        *,
        slices: bool = False,
        is_first_metric: bool = True,
    ) -> None:
        self._answering = answering(table, choices.metric)
        if self._answering:
            table, choices = with_placeholder(table, self._answering), replace(choices, metric=self._answering.metric)
        self._table, self._choices, self._listed = table, choices, listed
        self.id_columns = columns.id_columns(table, choices)
        column = slice_column(table, choices, self.id_columns)
        self._sliced_by, self.pools_benchmarks = column if slices else None, bool(column) and not slices
        is_benchmark = column in table.candidates.benchmark and choices.id_column is None
        if column and is_benchmark and ids_start_again(table, column, self.id_columns):
            self.id_columns = [column, *self.id_columns]
        self._slice_metrics: dict[str, str] = {}
        if self._sliced_by and table.is_users_own and not self._answering and not table.competitors:
            self._table, metric, self._slice_metrics = unified(
                table, self._sliced_by, choices.metric, is_first=is_first_metric
            )
            self._choices = replace(choices, metric=metric)
        self._task_rows: dict[str, TaskRows] = {}

    def conditions(self) -> list[str]:
        """The names of the conditions in it, if there are several."""
        if self._table.competitors:
            return list(self._table.competitors)
        rows = self._tasks_by(self._score_candidates[0]).rows
        names = condition_columns(self._table, rows, self.id_columns, None, self._choices)
        held = self._table.labels(names, rows).texts if names else []
        if len(held) > 1:
            return held
        # Columns whose names say nothing of a metric are rather those of conditions.
        scores = self._score_candidates
        are_conditions = not any(is_merit(name) or is_neutral(name) or is_harm(name) for name in scores)
        return scores if self._table.is_users_own and len(scores) > 1 and are_conditions else []

    def outcomes(self, name: str, condition: str | None) -> Outcomes:
        """The outcomes of one condition, under this name. A table with only one needs no `condition`."""
        table, choices = self._table, self._choices
        own, own_metric = own_column(table, condition, None if self._answering else choices.metric) or (None, None)
        candidates = [own] if own and not self._answering else self._score_candidates
        found = self._tasks_by(candidates[0])
        rows = found.rows

        chosen: dict[str, str] = {}
        taken: list[str] = []
        for option, wanted, names in self._choices_of_rows(rows, None if own else condition):
            labels = table.labels(names, rows)
            chosen[option] = pick(table.where, option, wanted, labels.texts, table.aliases)
            key = slice_key if option == "task" else str
            rows = rows[np.array([key(text) == key(chosen[option]) for text in labels.texts])[labels.codes]]
            taken += names

        score = candidates[0] if own else metrics.score_column(table, candidates, rows, choices)
        values = table.metrics[score].scores.values
        self._check_scores(score, rows[np.isinf(values[rows])])
        tasks = table.labels(self.id_columns, rows)
        if "" not in table.metrics and (tasks.texts or not table.unlisted_fail):  # Else they are checked already.
            check_ids(tasks.texts, table.where)
        if choices.id_column is None:
            columns.check_ids_name_tasks(table, rows, self.id_columns)
        repeats = Repeats(table, rows, tasks, self.id_columns, [*taken, score])
        arranged = repeats.arranged(choices, has_sections=found.has_sections or table.has_sections)

        is_condition = own is not None and own_metric is None and "metric" not in chosen and not self._answering
        grouped_by = field_named(table, choices.group_by) if choices.group_by else None
        outcomes = Outcomes(
            name=name,
            format=table.format,
            ids=tasks.texts,
            values=np.where(arranged.rows < 0, np.nan, values[arranged.rows]),
            repeats=arranged.repeats,
            errored=self._errored(arranged.rows, score),
            metric=metrics.metric_of(
                table,
                score,
                rows,
                name=chosen.get("metric") or own_metric or score,
                was_named=own is not None or choices.metric is not None,
                is_condition=is_condition,
                remarks="\n".join([table.remarks, *found.labels]),
            ),
            filter=chosen.get("filter"),
            id_column=",".join(self.id_columns) if table.is_users_own else None,
            groups=of_each_task(table, grouped_by, rows, tasks, "groups"),
            slices=of_each_task(table, self._sliced_by, rows, tasks, "slices"),
            sliced_by=self._sliced_by,
            slice_metrics=self._slice_metrics,
            attempts=self._attempts(tasks, arranged, values) if choices.show else {},
            unscored_fail=table.unscored_fail and score in table.candidates.score,
            questions=self._questions(rows, tasks),
            other_names=columns.other_names(table, rows, self.id_columns),
            unlisted_fail=table.unlisted_fail,
            heeds_task="task" in chosen or choices.task == "*",
            cautions=(*table.cautions, *found.cautions, *arranged.cautions, *self._mixtures(rows)),
            notes=tuple(self._unused(chosen, is_condition=is_condition)),
        )
        return with_answers(outcomes, table, self._answering, own, arranged.rows) if self._answering else outcomes

    @cached_property
    def _score_candidates(self) -> list[str]:
        return metrics.score_candidates(self._table, self._choices, self.id_columns)

    @property
    def _id_for_totals(self) -> str:
        """The column in which a row of totals would say that it is one."""
        return next((name for name in self.id_columns if name != self._sliced_by), self.id_columns[0])

    def _tasks_by(self, score: str) -> TaskRows:
        if score not in self._task_rows:
            self._task_rows[score] = task_rows(self._table, self._id_for_totals, score, self._listed)
        return self._task_rows[score]

    def _choices_of_rows(
        self, rows: Positions, condition: str | None
    ) -> Iterator[tuple[str, str | None, Sequence[str]]]:
        """Each choice among the rows: its option, the user's wish, and the columns that hold the alternatives."""
        table, choices = self._table, self._choices
        benchmarks = [name for name in table.candidates.benchmark if name not in self.id_columns]
        if choices.task is None:
            self._check_no_training_rows(benchmarks, rows)
        elif benchmarks and choices.task != "*":
            holders = [name for name in benchmarks if find(choices.task, table.fields[name].labels.texts)]
            if holders or not (self._sliced_by or choices.by):
                yield "task", choices.task, (holders or benchmarks)[:1]
            else:  # It will choose among the slices.
                self._check_no_training_rows(benchmarks, rows)
        if names := condition_columns(table, rows, self.id_columns, condition, choices):
            yield "condition", condition, names
        if table.candidates.filter:
            yield "filter", choices.filter, table.candidates.filter
        for name in table.candidates.metric[:1]:
            if choices.metric is None or not find(choices.metric, table.metrics):
                yield "metric", choices.metric, [name]

    def _check_no_training_rows(self, columns: Sequence[str], rows: Positions) -> None:
        for name in columns:
            if len(held := self._table.labels([name], rows).texts) > 1 and find("train", held):
                raise InputError(
                    f"{self._table.where}: its {quoted(name)} has training rows beside others. "
                    f"Choose with --task from {some(held, 10)}, or take them all with --task '*'."
                )

    def _check_scores(self, score: str, unreadable: Positions) -> None:
        if len(unreadable):
            table, row = self._table, unreadable[:1]
            task = "" if table.is_users_own else f", task {quoted(table.labels(self.id_columns, row).texts[0])}"
            cell = table.metrics[score].labels.take(row).texts[0]
            fault = cell_fault(score, cell, "is not a finite number, a pass or a fail.")
            raise InputError(f"{table.place(int(row[0]))}{task}: {fault}")

    def _errored(self, rows: Positions, score: str) -> Flags:
        errored = np.zeros(len(rows), bool)
        for column, marked in self._table.errors.items():
            if column != score:
                errored |= marked[rows] & (rows >= 0)
        return errored

    def _attempts(self, tasks: Labels, arranged: Arrangement, values: Floats) -> dict[str, list[Attempt]]:
        rows_by_task = np.split(arranged.rows, arranged.repeats.cumsum()[:-1])
        return {
            task: [Attempt(values[row], partial(self._table.transcript, row)) for row in rows.tolist() if row >= 0]
            for task, rows in zip(tasks.texts, rows_by_task, strict=False)
        }

    def _questions(self, rows: Positions, tasks: Labels) -> Questions | None:
        if (column := columns.question_column(self._table, self.id_columns)) is None:
            return None

        def texts(names: Sequence[str]) -> dict[str, str]:
            pairs = zip(tasks.each(), self._table.labels(names, rows).each(), strict=True) if names else ()
            return {task: " ".join(abridged(text).split()) for task, text in pairs if text}

        return Questions(column, texts([column]), texts(self._table.candidates.answer[:1]))

    def _mixtures(self, rows: Positions) -> Iterator[str]:
        """Say where rows of several models were read together, or rows that a column marks as not to be used."""
        table = self._table
        if not table.is_users_own:
            return
        for name in table.candidates.condition:
            if len(held := table.labels([name], rows).texts) > 1 and name not in self.id_columns:
                yield f"read the rows of every {quoted(name)} together ({some(held, 3)})."
        for name in named(list(table.fields), "exclude excluded ignore ignored invalid discard skip"):
            if marked := int(table.labels([name], rows).where(_MARKED.fullmatch).sum()):
                yield f"read all rows, including {marked:,} that {quoted(name)} marks."

    def _unused(self, chosen: dict[str, str], *, is_condition: bool) -> Iterator[str]:
        """Say which flags had no effect, since they may be meant for the other condition's files."""
        table, choices = self._table, self._choices
        applies = {
            "metric": "" not in table.metrics and (not is_condition or bool(table.competitors)),
            "filter": "filter" in chosen,
            "id_column": table.is_users_own or bool(table.candidates.question),
            "repeat_column": table.is_users_own,
            "condition_column": table.is_users_own,
        }
        for option, does in applies.items():
            if not does and getattr(choices, option) is not None:
                yield f"{flag(option)} does not apply to this file, and was not used."
        if choices.group_by is None and table.is_users_own and (group := find("group", table.fields)):
            yield f"its column {quoted(group)} is not used. Add --group-by to compare by groups."
