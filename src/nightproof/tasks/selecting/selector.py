"""Which of a source's files and sheets are a condition's, and their outcomes joined."""

import json
import math
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from nightproof.errors import InputError, counted, printable, quoted, some
from nightproof.files.hashing import sha256
from nightproof.tasks.long_table import LongTable, StatedTotal
from nightproof.tasks.names import is_amount, may_be_harm, unit_in
from nightproof.tasks.outcomes import Metric, Outcomes, joined
from nightproof.tasks.readers import native
from nightproof.tasks.readers.file import reading
from nightproof.tasks.selecting.choices import Choices, find, refuse_choice
from nightproof.tasks.selecting.selection import Selection
from nightproof.tasks.sources import Log, NamedScores, Source, files_in, split_condition


class Selector:
    """Gives the outcomes of any number of conditions under one set of choices, and reads no file twice."""

    def __init__(self, choices: Choices, manifest: Collection[str] | None = None) -> None:
        self.choices, self._manifest = choices, manifest
        self._logs: dict[Path, Log] = {}
        self._selections: dict[LongTable, Selection] = {}

    def outcomes(self, source: Source) -> Outcomes:
        """One condition's outcomes.

        >>> Selector(Choices()).outcomes([{"a": (1, 0)}, {"outcomes": {"b": {"seeds": [1, 1]}}}]).means().tolist()
        [0.5, 1.0]
        """
        shards = source if isinstance(source, Sequence) and not isinstance(source, str | bytes) else [source]
        if not shards:
            raise InputError("no outcomes were given. Name a file or a folder.")
        return joined([self._of_shard(shard) for shard in shards])

    def conditions(self, source: str | os.PathLike[str]) -> list[str]:
        """The NAME of each condition in a file, if it holds several."""
        path, condition = split_condition(os.fspath(source))
        if condition is not None:
            return []
        with reading(path):
            log = self._log(files_in(path).files[0])
            if len(fitting := self._fitting(log)) > 1:
                return [table.title for table in fitting]
            return self._selection(log, fitting[0]).conditions()

    def _of_shard(self, shard: object) -> Outcomes:
        if isinstance(shard, Mapping):
            return self._of_mapping(shard)
        if not isinstance(shard, str | os.PathLike):
            raise InputError(f"outcomes are a mapping from id to score, or a path; got {quoted(repr(shard))}.")
        path, condition = split_condition(os.fspath(shard))
        name = printable(Path(os.path.abspath(path)).name)  # noqa: PTH100 (resolve would name a link's target.)
        with reading(path):
            outcomes = self._of_path(path, name, condition)
        return replace(outcomes, name=name if condition is None else f"{name}::{printable(condition)}")

    def _of_mapping(self, mapping: Mapping[str, Any]) -> Outcomes:
        scores = native.scores_in(mapping, self._manifest)
        digest = sha256(json.dumps(scores, sort_keys=True, separators=(",", ":")).encode())
        outcomes = Selection(native.table_of(scores, "the mapping"), self.choices).outcomes("mapping", None)
        if isinstance(mapping, NamedScores) and may_be_harm(mapping.name):
            unit = unit_in(mapping.name) if is_amount(mapping.name) else None
            metric = Metric(mapping.name, lower_is_better=None, was_named=True, is_condition=True, unit=unit)
            outcomes = replace(outcomes, metric=metric)
        return replace(_signed(outcomes, "mapping"), sha256=(digest,))

    def _of_path(self, path: Path, name: str, condition: str | None) -> Outcomes:
        files, others = files_in(path)
        logs = self._of_chosen_benchmarks(list(map(self._log, files)), path)
        outcomes = joined([self._of_log(log, condition) for log in logs])
        if path.is_dir():
            passed_over = f", and passed over {counted(len(others), 'other')} ({some(others, 3)})" if others else ""
            if len(logs) > 1 or others:
                caution = f"{name}: read {counted(len(logs), 'file')}{passed_over}."
                outcomes = replace(outcomes, cautions=(caution, *outcomes.cautions))
        if len(benchmarks := {log.benchmark for log in logs} if len(logs) > 1 else set()) > 1:
            of_them_all = [
                total for table in logs[0].tables for total in table.totals if total.benchmarks == benchmarks
            ]
            outcomes = _with_other_totals(outcomes, of_them_all)
        return outcomes

    def _of_log(self, log: Log, condition: str | None) -> Outcomes:
        tables, condition = self._chosen_tables(log, condition)
        parts = [self._of_table(log, table, condition) for table in tables]
        if len(parts) > 1 and not _are_shards(parts):
            refuse_choice(log.path, "sheet", None, [table.title for table in tables])
        outcomes = replace(joined(parts), name=log.name, sha256=(log.sha256,))
        read = [table.title for table in log.tables if table in tables]
        others = [table.title for table in log.tables if table not in tables]
        if len(log.tables) > 1 and (len(read) > 1 or len(self._fitting(log)) == 1):
            passed_over = f", and passed over {some(others)}" if others else ""
            caution = f"{log.name}: read the {'sheets' if len(read) > 1 else 'sheet'} {some(read)}{passed_over}."
            outcomes = replace(outcomes, cautions=(caution, *outcomes.cautions))
        return outcomes

    def _of_table(self, log: Log, table: LongTable, condition: str | None) -> Outcomes:
        label = f"{log.name}::{table.title}" if table.title else log.name
        outcomes = _signed(self._selection(log, table).outcomes(label, condition), label)
        if place := self._place_in_ids(table):
            prefix = table.title if place == "sheet" else printable(log.path.stem)
            outcomes = outcomes.renamed({id_: f"{prefix}/{id_}" for id_ in outcomes.ids})
            outcomes = replace(outcomes, id_column=self.choices.id_column)
        return _with_other_totals(outcomes, [total for total in table.totals if len(total.benchmarks) <= 1])

    def _place_in_ids(self, table: LongTable) -> str | None:
        """`--id-column file,id` and `sheet,id` serve where the ids start again in each."""
        first, _, rest = (self.choices.id_column or "").partition(",")
        return first if first in ("file", "sheet") and rest and not find(first, table.fields) else None

    def _chosen_tables(self, log: Log, condition: str | None) -> tuple[list[LongTable], str | None]:
        """A NAME may be a sheet, a condition, or `SHEET::CONDITION`. Return the tables, and what is left of it."""
        titled = {table.title: table for table in log.tables if table.title}
        sheet, _, rest = (condition or "").partition("::")
        if title := find(sheet, titled):
            return [titled[title]], rest or None
        fitting = self._fitting(log)
        if len(fitting) > 1:
            id_columns = {self._selection(log, table).id_columns[0].casefold() for table in fitting}
            if len(id_columns) > 1:
                refuse_choice(log.path, "sheet", None, [table.title for table in fitting])
        return fitting, condition

    def _fitting(self, log: Log) -> list[LongTable]:
        """The tables that have an id and a score. A summary or a page of notes has no usual id, or only a few rows."""
        if len(log.tables) == 1:
            return log.tables

        def has(table: LongTable, given: str | None, candidates: Sequence[str]) -> bool:
            return bool(
                find(given.split(",")[-1], table.fields) if given and not table.candidates.metric else candidates
            )

        choices = self.choices
        fitting = [
            table
            for table in log.tables
            if has(table, choices.id_column, table.candidates.task)
            and has(table, choices.metric, table.candidates.score)
        ]
        if not fitting:
            return [max(log.tables, key=lambda table: table.size)]
        largest = max(fitting, key=lambda table: table.size)
        ids = set(self._selection(log, largest).id_columns)
        most_in_a_summary = min(12, largest.size / 3)
        return [table for table in fitting if ids & set(table.fields) or table.size > most_in_a_summary]

    def _of_chosen_benchmarks(self, logs: list[Log], where: Path) -> list[Log]:
        """The files whose benchmark `--task` names. It takes names or patterns, with commas between them."""
        wanted = self.choices.task
        if (len(logs) == 1 and wanted is None) or not (held := sorted({log.benchmark for log in logs} - {""})):
            return logs
        if wanted is None and len(held) > 1:
            refuse_choice(where, "task", None, held)
        chosen = {""}
        for pattern in map(str.strip, (wanted or "*").split(",")):
            if not (matches := [task for task in held if task == pattern or fnmatchcase(task, pattern)]):
                refuse_choice(where, "task", pattern, held)
            chosen.update(matches)
        return [log for log in logs if log.benchmark in chosen]

    def _log(self, path: Path) -> Log:
        if path not in self._logs:
            self._logs[path] = Log(path, self.choices.format, self._manifest)
        return self._logs[path]

    def _selection(self, log: Log, table: LongTable) -> Selection:
        """A table under the choices, less those that were about its whole file."""
        if table not in self._selections:
            choices = self.choices
            if choices.task is not None and log.benchmark:
                choices = replace(choices, task=None)
            if self._place_in_ids(table):
                choices = replace(choices, id_column=(choices.id_column or "").partition(",")[2])
            self._selections[table] = Selection(table, choices, self._manifest or ())
        return self._selections[table]


def _signed(outcomes: Outcomes, label: str) -> Outcomes:
    """Put the name of their file before the cautions and notes."""
    cautions, notes = (tuple(f"{label}: {text}" for text in texts) for texts in (outcomes.cautions, outcomes.notes))
    return replace(outcomes, cautions=cautions, notes=notes)


def _are_shards(parts: Sequence[Outcomes]) -> bool:
    """Whether some sheets hold the same metric for different tasks."""
    are_distinct = len({id_ for part in parts for id_ in part.ids}) == sum(len(part.ids) for part in parts)
    return are_distinct and len({(part.metric.name or "").casefold() for part in parts}) == 1


def _with_other_totals(outcomes: Outcomes, totals: Sequence[StatedTotal]) -> Outcomes:
    """Keep the log's own totals for this metric, where the mean of the tasks is not what they state."""
    stated = [total for total in totals if (total.metric, total.filter) == (outcomes.metric.name, outcomes.filter)]
    if not stated or np.isnan(outcomes.values).all():
        return outcomes
    means = (np.nanmean(outcomes.means()), outcomes.means(fill=0).mean())
    other = [total for total in stated if not any(math.isclose(total.value, mean, abs_tol=1e-6) for mean in means)]
    return replace(outcomes, other_totals=(*other[:1], *outcomes.other_totals))
