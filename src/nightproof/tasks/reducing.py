"""`--reduce`: one score for each task, from its repeats."""

import re
from typing import NamedTuple, Self

import numpy as np

from nightproof.errors import InputError, counted, quoted
from nightproof.stats.jackknife import Floats
from nightproof.tasks.outcomes import Outcomes


class Reducer(NamedTuple):
    """The chance that any of `k` attempts passes (pass@K), or that `all` of them do (pass^K)."""

    k: int
    all: bool

    @classmethod
    def named(cls, name: str | None) -> Self | None:
        """The mean needs none."""
        if name in (None, "mean"):
            return None
        if not (match := re.fullmatch(r"(?i)pass([@^])([1-9]\d{0,5})", str(name))):
            raise InputError(f"--reduce must be mean, or such as pass@3 or pass^3; got {quoted(name)}.")
        return cls(int(match[2]), all=match[1] == "^")

    def __str__(self) -> str:
        return f"pass{'^' if self.all else '@'}{self.k}"

    def check(self, side: Outcomes) -> None:
        """Refuse grades, and too few repeats. A task that is absent has one repeat, which is unscored."""
        if (is_graded := ~np.isin(side.filled(0), (0, 1))).any():
            task = quoted(side.task_of(int(is_graded.argmax())))
            raise InputError(f"{side.name}: {self} takes passes and fails, and task {task} has another score.")
        if (too_few := (side.repeats < self.k) & ~np.isnan(side.means())).any():
            task, repeats = side.ids[int(too_few.argmax())], int(side.repeats[too_few.argmax()])
            raise InputError(
                f"{side.name}: task {quoted(task)} has {counted(repeats, 'repeat')}, and {self} needs {self.k}. "
                "Run it more often. If each run has a file of its own, give them all, with --as-repeats."
            )

    def scores(self, side: Outcomes, fill: float) -> Floats:
        """The unbiased estimate: the share of all sets of k repeats that pass (Chen et al. 2021; Yao et al. 2024).

        Where leaving out the unscored leaves too few repeats, the task has none.
        """
        passes, repeats = side.totals(fill)
        alike, chance = passes if self.all else repeats - passes, np.ones(len(passes))
        for drawn in range(self.k):
            chance *= np.maximum(alike - drawn, 0) / np.maximum(repeats - drawn, 1)
        return np.where(repeats < self.k, fill, chance if self.all else 1 - chance)
