"""One condition's scores, task by task."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from nightproof.stats.jackknife import Floats
from nightproof.tasks.long_table import Flags, Positions, StatedTotal, Transcript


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
    is_further: bool = False
    """Whether it follows the first of several. Its direction and range are then given with its name, not by flags."""


class Questions(NamedTuple):
    """The text that a `column` has for each task, and any answer that was expected."""

    column: str
    asked: dict[str, str]
    expected: dict[str, str]


class Answer(NamedTuple):
    """A task's label or reference, and what was predicted."""

    label: str
    prediction: str


class Attempt(NamedTuple):
    """One repeat's score, and how to read its transcript."""

    score: float
    transcript: Callable[[], Transcript]


BY_TASK = ("groups", "slices", "answers", "attempts")
"""The fields of `Outcomes` that hold something for each task's id."""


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
    slices: dict[str, str] = field(default_factory=dict)
    """Each task's value of `--by`, or else its benchmark where there are several."""
    sliced_by: str | None = None
    slice_metrics: dict[str, str] = field(default_factory=dict)
    """The metric of each benchmark that has a file of its own."""
    answers: dict[str, Answer] = field(default_factory=dict)
    """For a metric that is no mean of tasks, what it is worked out from. The `values` then only mark the unscored."""
    attempts: dict[str, list[Attempt]] = field(default_factory=dict)
    """Under `--show`, the way to each task's transcripts."""
    heeds_task: bool = False
    """Whether `--task` had benchmarks to choose among."""
    unscored_fail: bool = False
    """Whether its tool counts the unscored as failed."""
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
        totals, counts = self.totals(fill)
        with np.errstate(invalid="ignore"):
            return totals / counts

    def totals(self, fill: float) -> tuple[Floats, Floats]:
        """The sum of each task's scores and their number, with the unscored as in `means`."""
        values = self.filled(fill)
        return self._summed(np.nan_to_num(values)), self._summed(~np.isnan(values))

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

    def within(self, positions: Sequence[int]) -> Self:
        """Only the tasks at these positions."""
        return self.arranged([self.ids[at] for at in positions], np.array(positions, np.intp))

    def narrowed(self, positions: Sequence[int]) -> Self:
        """Like `within`, and without the totals that the log states, which are of all its tasks."""
        return replace(self.within(positions), other_totals=())

    def with_values(self, is_kept: Flags) -> Self:
        """Only these repeats, which must leave each task at least one."""
        repeats = self._summed(is_kept).astype(np.intp)
        values, errored = self.values[is_kept], self.errored[is_kept]
        return replace(self, values=values, repeats=repeats, errored=errored, other_totals=())

    def renamed(self, new_ids: Mapping[str, str]) -> Self:
        """The same tasks under other ids."""

        def rekeyed(texts: dict[str, Any]) -> dict[str, Any]:
            return {new_ids[id_]: text for id_, text in texts.items()}

        old = self.questions
        questions = old and Questions(old.column, rekeyed(old.asked), rekeyed(old.expected))
        other_names = {column: rekeyed(texts) for column, texts in self.other_names.items()}
        ids = [new_ids[id_] for id_ in self.ids]
        by_task: dict[str, Any] = {name: rekeyed(getattr(self, name)) for name in BY_TASK}
        return replace(self, ids=ids, questions=questions, other_names=other_names, **by_task)

    def _summed(self, values: Floats | Flags) -> Floats:
        if len(values) == len(self.repeats):
            return values.astype(float)
        return np.add.reduceat(values.astype(np.float64), self.repeats.cumsum() - self.repeats)
