"""Which of a source's files and sheets are a condition's, and their outcomes joined."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nightproof.errors import InputError, counted, printable, some
from nightproof.tasks.joining import joined
from nightproof.tasks.long_table import LongTable, StatedTotal
from nightproof.tasks.names import is_amount, may_be_harm, unit_in
from nightproof.tasks.naming import with_their_folders
from nightproof.tasks.outcomes import Metric, Outcomes
from nightproof.tasks.readers.file import reading
from nightproof.tasks.selecting.benchmarks import (
    as_slices,
    choices_within,
    has_metric,
    of_chosen_benchmarks,
    of_chosen_slices,
    with_distinct_ids,
)
from nightproof.tasks.selecting.choices import Choices, find, refuse_choice
from nightproof.tasks.selecting.opening import OpenSources
from nightproof.tasks.selecting.selection import Selection
from nightproof.tasks.selecting.sheets import are_shards, chosen_sheets, fitting_sheets
from nightproof.tasks.sources import Log, Source, files_in, split_condition
from nightproof.tasks.values import Within, is_path, shards_of

_POOLED = "Several benchmarks are pooled here, which can hide a loss on one. compare gives a verdict for each."


class Selector:
    """Gives the outcomes of any number of conditions under one set of choices, and reads no file twice.

    With `slices`, it takes several benchmarks unasked, and says which each task is of.
    """

    def __init__(
        self,
        choices: Choices,
        sources: OpenSources | None = None,
        *,
        slices: bool = False,
        is_first_metric: bool = True,
    ) -> None:
        self.choices, self.slices, self.is_first_metric = choices, slices, is_first_metric
        self.sources = sources or OpenSources(choices)
        self._selections: dict[LongTable, Selection] = {}
        self._own_choices: dict[LongTable, Choices] = {}

    def of_another(self, metric: str) -> "Selector":
        """The selector of a further metric, which shares what has been read."""
        choices = replace(self.choices, metric=metric, show=None)
        return Selector(choices, self.sources, slices=self.slices, is_first_metric=False)

    def outcomes(self, source: Source) -> Outcomes:
        """One condition's outcomes.

        >>> Selector(Choices()).outcomes([{"a": (1, 0)}, {"outcomes": {"b": {"seeds": [1, 1]}}}]).means().tolist()
        [0.5, 1.0]
        """
        if not (shards := shards_of(source)):
            raise InputError("no outcomes were given. Name a file or a folder.")
        outcomes = self._of_shards(shards, are_paths=is_path(source))
        return of_chosen_slices(outcomes, self.choices.task, is_growing=self.sources.is_growing)

    def _of_shards(self, shards: Sequence[Any], *, are_paths: bool) -> Outcomes:
        if are_paths:
            return self._of_paths([os.fspath(shard) for shard in shards])
        parts = [
            self._of_paths([os.fspath(shard)]) if isinstance(shard, str | os.PathLike) else self._of_value(shard)
            for shard in shards
        ]
        return self._joined(parts)

    def competitors(self, source: Source) -> list[str]:
        """Those among which a file's or a data frame's column of winners chooses, if it has one."""
        if not is_path(source):
            return list(self.sources.value(source).table.competitors)
        path, condition = split_condition(os.fspath(source))
        with reading(path):
            return [] if condition else list(self.sources.log(files_in(path).files[0]).tables[0].competitors)

    def conditions(self, source: Source) -> list[str]:
        """The NAME of each condition in a file or a data frame, if it holds several."""
        if not isinstance(source, str | os.PathLike):
            return self._selection(self.sources.value(source).table).conditions()
        path, condition = split_condition(os.fspath(source))
        if condition is not None:
            return []
        with reading(path):
            log = self.sources.log(files_in(path).files[0])
            if len(fitting := self._fitting(log)) > 1:
                return [table.title for table in fitting]
            return self._selection(fitting[0], log).conditions()

    def _of_value(self, given: object) -> Outcomes:
        given, condition = (given.frame, given.condition) if isinstance(given, Within) else (given, None)
        table, digest, name = self.sources.value(given)
        outcomes = self._selection(table).outcomes("mapping", condition)
        if may_be_harm(name) and not table.is_users_own:
            unit = unit_in(name) if is_amount(name) else None
            metric = Metric(name, lower_is_better=None, was_named=True, is_condition=True, unit=unit)
            outcomes = replace(outcomes, metric=metric)
        return replace(_signed(outcomes, table.where), sha256=(digest,))

    def _of_paths(self, texts: Sequence[str]) -> Outcomes:
        logs, conditions, names, cautions = [], [], [], []
        for path, condition in map(split_condition, texts):
            name = printable(Path(os.path.abspath(path)).name)  # noqa: PTH100 (resolve would name a link's target.)
            with reading(path):
                files, others = files_in(path)
                found = of_chosen_benchmarks(self.sources.readable(files), self.choices.task, path, slices=self.slices)
            logs += found
            conditions += [condition] * len(found)
            names.append(name if condition is None else f"{name}::{printable(condition)}")
            if path.is_dir() and (len(found) > 1 or others):
                passed_over = f", and passed over {counted(len(others), 'other')} ({some(others, 3)})" if others else ""
                cautions.append(f"{name}: read {counted(len(found), 'file')}{passed_over}.")
        with reading(logs[0].path):
            outcomes = self._of_logs(logs, conditions)
        if any(log.benchmark for log in logs):
            outcomes = replace(outcomes, heeds_task=True)
        if self.slices and len(logs) > 1 and not outcomes.slices and not self.choices.as_repeats:
            cautions.append("The files are pooled. If each is a benchmark, add --by file for a verdict on each.")
        name = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1:,} more"
        return replace(outcomes, name=name, cautions=(*cautions, *outcomes.cautions))

    def _of_logs(self, logs: list[Log], conditions: list[str | None]) -> Outcomes:
        benchmarks = {log.benchmark for log in logs} if len(logs) > 1 else set()
        is_suite = self.slices and len(benchmarks) > 1 and "" not in benchmarks
        chosen = list(zip(logs, conditions, strict=True))
        if is_suite:
            if not self.is_first_metric:  # A benchmark without a further metric has no row for it.
                chosen = [each for each in chosen if has_metric(each[0], self.choices.metric or "")] or chosen
            tables = [table for log, _ in chosen for table in log.tables]
            self._own_choices |= {table: choices_within(table, self.choices, tables) for table in tables}
        parts = [self._of_log(log, condition) for log, condition in chosen]
        if is_suite:
            parts = as_slices(parts, [log.benchmark for log, _ in chosen], self.choices.by)
        elif all(part.sliced_by == "file" for part in parts):
            parts = with_distinct_ids(parts, [printable(log.path.stem) for log, _ in chosen])
        if len({part.name for part in parts}) == 1 < len(parts):
            names = with_their_folders([part.name for part in parts], [log.path for log, _ in chosen])
            parts = [replace(part, name=name) for part, name in zip(parts, names, strict=True)]
        outcomes = self._joined(parts, are_benchmarks=is_suite)
        of_them_all = [total for table in logs[0].tables for total in table.totals if total.benchmarks == benchmarks]
        return _with_other_totals(outcomes, of_them_all) if len(benchmarks) > 1 else outcomes

    def _of_log(self, log: Log, condition: str | None) -> Outcomes:
        tables, condition = chosen_sheets(log, condition, self.choices, partial(self._id_columns, log))
        parts = [self._of_table(log, table, condition) for table in tables]
        if all(part.sliced_by == "sheet" for part in parts):
            parts = with_distinct_ids(parts, [table.title for table in tables])
        if len(parts) > 1 and not are_shards(parts) and not self.choices.as_repeats:
            advice = " If each is a benchmark, add --by sheet." if self.slices else ""
            refuse_choice(log.path, "sheet", None, [table.title for table in tables], advice)
        outcomes = replace(self._joined(parts), name=log.name, sha256=(log.sha256,))
        read = [table.title for table in log.tables if table in tables]
        others = [table.title for table in log.tables if table not in tables]
        if len(log.tables) > 1 and (len(read) > 1 or len(self._fitting(log)) == 1):
            passed_over = f", and passed over {some(others)}" if others else ""
            caution = f"{log.name}: read the {'sheets' if len(read) > 1 else 'sheet'} {some(read)}{passed_over}."
            outcomes = replace(outcomes, cautions=(caution, *outcomes.cautions))
        return outcomes

    def _of_table(self, log: Log, table: LongTable, condition: str | None) -> Outcomes:
        label = f"{log.name}::{table.title}" if table.title else log.name
        selection = self._selection(table, log)
        outcomes = _signed(selection.outcomes(label, condition), label)
        if selection.pools_benchmarks:
            outcomes = replace(outcomes, cautions=(*outcomes.cautions, _POOLED))
        prefixes, place = {"sheet": table.title, "file": printable(log.path.stem)}, self._place_in_ids(table)
        if self.slices and not outcomes.slices and (by := self.choices.by or place) in prefixes:
            outcomes = replace(outcomes, slices=dict.fromkeys(outcomes.ids, prefixes[by]), sliced_by=by)
        if place:
            prefix = prefixes[place]
            outcomes = outcomes.renamed({id_: f"{prefix}/{id_}" for id_ in outcomes.ids})
            outcomes = replace(outcomes, id_column=self.choices.id_column)
        return _with_other_totals(outcomes, [total for total in table.totals if len(total.benchmarks) <= 1])

    def _joined(self, parts: Sequence[Outcomes], *, are_benchmarks: bool = False) -> Outcomes:
        as_repeats, are_finished = self.choices.as_repeats, not self.sources.is_growing
        return joined(parts, as_repeats=as_repeats, are_benchmarks=are_benchmarks, are_finished=are_finished)

    def _place_in_ids(self, table: LongTable) -> str | None:
        """`--id-column file,id` and `sheet,id` serve where the ids start again in each."""
        first, _, rest = (self.choices.id_column or "").partition(",")
        return first if first in ("file", "sheet") and rest and not find(first, table.fields) else None

    def _fitting(self, log: Log) -> list[LongTable]:
        return fitting_sheets(log, self.choices, partial(self._id_columns, log))

    def _id_columns(self, log: Log, table: LongTable) -> Sequence[str]:
        return self._selection(table, log).id_columns

    def _selection(self, table: LongTable, log: Log | None = None) -> Selection:
        """A table under the choices, less those that were about its whole file."""
        if table not in self._selections:
            choices = self._own_choices.get(table, self.choices)
            if choices.task is not None and log and log.benchmark:
                choices = replace(choices, task=None)
            if self._place_in_ids(table):
                choices = replace(choices, id_column=(choices.id_column or "").partition(",")[2])
            self._selections[table] = Selection(
                table, choices, self.sources.manifest or (), slices=self.slices, is_first_metric=self.is_first_metric
            )
        return self._selections[table]


def _signed(outcomes: Outcomes, label: str) -> Outcomes:
    """Put the name of their file before the cautions and notes."""
    cautions, notes = (tuple(f"{label}: {text}" for text in texts) for texts in (outcomes.cautions, outcomes.notes))
    return replace(outcomes, cautions=cautions, notes=notes)


def _with_other_totals(outcomes: Outcomes, totals: Sequence[StatedTotal]) -> Outcomes:
    """Keep the log's own totals for this metric, where the mean of the tasks is not what they state."""
    stated = [total for total in totals if (total.metric, total.filter) == (outcomes.metric.name, outcomes.filter)]
    if not stated or np.isnan(outcomes.values).all():
        return outcomes
    means = (np.nanmean(outcomes.means()), outcomes.means(fill=0).mean())
    other = [total for total in stated if not any(math.isclose(total.value, mean, abs_tol=1e-6) for mean in means)]
    return replace(outcomes, other_totals=(*other[:1], *outcomes.other_totals))
