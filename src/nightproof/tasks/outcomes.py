"""One condition's scores, task by task."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from nightproof.errors import InputError, quoted, some
from nightproof.stats.jackknife import Floats
from nightproof.tasks.ids import check_ids
from nightproof.tasks.long_table import Flags, Positions, StatedTotal


class Metric(NamedTuple):
    """What the scores are. A format with only one score has no `name` for it."""

    name: str | None = None
    lower_is_better: bool | None = False
    """None where neither the tool, the cells nor the name settle it."""
    is_recorded: bool = False
    """Whether the tool itself recorded that direction."""
    was_named: bool = False
    """Whether the user chose it by name."""
    is_condition: bool = False
    """Whether the name is that of a condition, in a table with a column for each."""
    are_shares: bool = False
    unit: str | None = None
    """Only an amount has one, and it may be empty."""


class Questions(NamedTuple):
    """The text that a `column` has for each task, and any answer that was expected."""

    column: str
    asked: dict[str, str]
    expected: dict[str, str]


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcomes:
    """The `values` run task after task, with so many `repeats` for each of the `ids`. NaN is unscored."""

    name: str
    """What to call the condition in output: a file name, with any chosen condition. Never an absolute path."""
    format: str
    ids: list[str]
    values: Floats
    repeats: Positions
    errored: Flags
    """Whether an error was logged beside each value."""
    metric: Metric = field(default_factory=Metric)
    filter: str | None = None
    id_column: str | None = None
    sha256: tuple[str, ...] = ()
    groups: dict[str, str] = field(default_factory=dict)
    """Each task's value of `--group-by`, where the file has one."""
    questions: Questions | None = None
    other_names: dict[str, dict[str, str]] = field(default_factory=dict)
    """Where the ids only count the rows, the text of each task in each column that could name it instead."""
    unlisted_fail: bool = False
    """Whether the file lists only some tasks, so that a manifest is needed and the others have failed."""
    other_totals: tuple[StatedTotal, ...] = ()
    """The totals that its log states, where they are not the mean of these scores."""
    cautions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def strict(self) -> bool:
        """Whether this is the native format, which has no unscored tasks and no silent grading."""
        return self.format == "native"

    @property
    def unscored(self) -> Flags:
        """Whether each task has an unscored repeat."""
        return self._summed(np.isnan(self.values)) > 0

    def means(self, fill: float = math.nan) -> Floats:
        """Each task's mean, counting an unscored repeat as `fill`, or leaving it out where that is NaN."""
        values = self.filled(fill)
        with np.errstate(invalid="ignore"):
            return self._summed(np.nan_to_num(values)) / self._summed(~np.isnan(values))

    def filled(self, fill: float) -> Floats:
        """The values, with `fill` for the unscored."""
        return np.where(np.isnan(self.values), fill, self.values)

    def task_of(self, value: int) -> str:
        """The id of the task that has the value at this position."""
        return self.ids[int(np.searchsorted(self.repeats.cumsum(), value, side="right"))]

    def arranged(self, ids: list[str], positions: Positions) -> Self:
        """The tasks at these positions, under these ids. At position -1 stands a task with one unscored repeat."""
        repeats, taken = np.ones(len(positions), np.intp), positions
        if len(self.values) > len(self.repeats):
            counts = np.append(self.repeats, 1)
            repeats = counts[positions]
            starts, new_starts = counts.cumsum() - counts, repeats.cumsum() - repeats
            taken = np.repeat(starts[positions] - new_starts, repeats) + np.arange(repeats.sum())
        values, errored = np.append(self.values, np.nan)[taken], np.append(self.errored, False)[taken]
        return replace(self, ids=ids, values=values, repeats=repeats, errored=errored)

    def renamed(self, new_ids: Mapping[str, str]) -> Self:
        """The same tasks under other ids."""

        def rekeyed(texts: dict[str, str]) -> dict[str, str]:
            return {new_ids[id_]: text for id_, text in texts.items()}

        old = self.questions
        questions = old and Questions(old.column, rekeyed(old.asked), rekeyed(old.expected))
        other_names = {column: rekeyed(texts) for column, texts in self.other_names.items()}
        ids = [new_ids[id_] for id_ in self.ids]
        return replace(self, ids=ids, groups=rekeyed(self.groups), questions=questions, other_names=other_names)

    def _summed(self, values: Floats | Flags) -> Floats:
        if len(values) == len(self.repeats):
            return values.astype(float)
        return np.add.reduceat(values.astype(np.float64), self.repeats.cumsum() - self.repeats)


def joined(shards: Sequence[Outcomes]) -> Outcomes:
    """The outcomes of shards that are of one kind and share no task."""
    first, *others = shards
    if not others:
        return first
    _check_shards(shards)
    name, ids = f"{first.name} and {len(others):,} more", [id_ for shard in shards for id_ in shard.ids]
    if ids:
        check_ids(ids, name)
    asking = [shard.questions for shard in shards if shard.questions]
    return replace(
        first,
        name=name,
        ids=ids,
        values=np.concatenate([shard.values for shard in shards]),
        repeats=np.concatenate([shard.repeats for shard in shards]),
        errored=np.concatenate([shard.errored for shard in shards]),
        metric=first.metric._replace(are_shares=any(shard.metric.are_shares for shard in shards)),
        sha256=tuple(dict.fromkeys(chain.from_iterable(shard.sha256 for shard in shards))),
        groups={task: group for shard in shards for task, group in shard.groups.items()},
        questions=Questions(
            asking[0].column,
            {task: text for questions in asking for task, text in questions.asked.items()},
            {task: text for questions in asking for task, text in questions.expected.items()},
        )
        if asking
        else None,
        other_names={
            column: {task: text for shard in shards for task, text in shard.other_names[column].items()}
            for column in first.other_names
            if all(column in shard.other_names for shard in shards)
        },
        other_totals=tuple(chain.from_iterable(shard.other_totals for shard in shards)),
        cautions=tuple(dict.fromkeys(chain.from_iterable(shard.cautions for shard in shards))),
        notes=tuple(dict.fromkeys(chain.from_iterable(shard.notes for shard in shards))),
    )


def _check_shards(shards: Sequence[Outcomes]) -> None:
    first, seen = shards[0], set[str]()
    for shard in shards:
        both = f"{first.name} and {shard.name}"
        if (shard.format, shard.unlisted_fail) != (first.format, first.unlisted_fail):
            raise InputError(
                f"{first.name} ({first.format}) and {shard.name} ({shard.format}) are different kinds of file, "
                "and cannot be joined. Name the files of one run."
            )
        names = [(each.metric.name or "").casefold() for each in (first, shard)]
        if names[0] != names[1] or (shard.metric.unit, shard.filter) != (first.metric.unit, first.filter):
            held = [
                " ".join(filter(None, (each.metric.name, each.metric.unit, each.filter))) for each in (first, shard)
            ]
            raise InputError(f"{both} hold different metrics, {some(held)}. Compare one at a time.")
        if shared := sorted(seen.intersection(shard.ids)):
            earlier = next(other for other in shards if shared[0] in other.ids)
            hint = f" If those are different tasks, add --id-column file,{shard.id_column}." if shard.id_column else ""
            raise InputError(
                f"{earlier.name} and {shard.name} cannot be joined, as {some(shared)} would occur twice. "
                f"Name the files of one run, with --a or --b for each.{hint}"
            )
        if first.strict and shard.repeats[0] != first.repeats[0]:
            raise InputError(
                f"{both} differ in the repeats of task {quoted(shard.ids[0])}. Give every task the same number."
            )
        seen.update(shard.ids)
