"""What an errored, skipped or absent task counts as, and whether the answer depends on that."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TypeVar

import numpy as np

from nightproof.comparison.results import Condition, Repeat, Unscored
from nightproof.comparison.units import Tasks
from nightproof.errors import InputError, counted, some
from nightproof.protocol.looks import Standing
from nightproof.stats.jackknife import Floats
from nightproof.stats.paired import differences
from nightproof.tasks.outcomes import Outcomes
from nightproof.tasks.selecting.scale import Scoring

R = TypeVar("R")


@dataclass(frozen=True, eq=False, kw_only=True)
class Lineup:
    """Several conditions on the same tasks, before anything is decided about the unscored."""

    sides: list[Outcomes]
    standings: list[Standing | None]
    groups: list[str] | None
    scoring: Scoring
    unscored: str | None
    hashes: dict[str, str]
    cautions: tuple[str, ...]
    notes: tuple[str, ...]

    def judged(self, judge: Callable[[Tasks], R], outcome: Callable[[R], object], say: Callable[[R], str]) -> R:
        """Judge the tasks. With no choice about the unscored, counting and dropping them must agree, in sign too."""
        result = judge(self.tasks(self.unscored or "fail"))
        if self.unscored is None and self._lost:
            dropped = judge(self.tasks("drop"))
            if outcome(dropped) != outcome(result) or self._order_turns():
                raise InputError(
                    f"{self._lost}, and the answer depends on them, so choose. "
                    f"With --unscored fail: {say(result)} With --unscored drop: {say(dropped)}"
                )
        return result

    def tasks(self, policy: str) -> Tasks:
        """The tasks, when the unscored `fail` or are left out (`drop`)."""
        scores, ids, groups = self._scores(policy), self.sides[0].ids, self.groups
        kept = ~np.isnan(scores.sum(axis=0))
        if not kept.any():
            raise InputError("no task has a score in every condition. Count the unscored with --unscored fail.")
        if not kept.all():
            scores, ids, groups = scores[:, kept], list(compress(ids, kept)), groups and list(compress(groups, kept))
        cautions, unscored = self.cautions, None
        is_repeated = any(len(side.values) > len(side.repeats) for side in self.sides)
        if self._lost:
            counts = f"That leaves out {counted(int((~kept).sum()), 'task')}"
            counts += ", and the unscored repeats of the others." if is_repeated else "."
            if policy == "fail":
                counts = f"They count as {self.scoring.worst:g}."
            cautions += (f"{self._lost}. {counts}",)
            unscored = Unscored(policy, *(self._rates(each) for each in ("fail", "drop")))
        return Tasks(
            conditions=list(map(_condition, self.sides, self.standings)),
            scale=self.scoring.scale,
            span=self.scoring.span,
            ids=ids,
            hashes=self.hashes,
            notes=cautions + self.notes,
            cautions=cautions,
            unscored=unscored,
            scores=scores,
            groups=groups,
            repeated=is_repeated,
        )

    def positions(self) -> tuple[Repeat, ...]:
        """The rates of the first two conditions at each position of their repeat lists, where those pair up."""
        width, fill = int(self.sides[0].repeats[0]), self._fill(self.unscored or "fail")
        if width == 1 or any((side.repeats != width).any() for side in self.sides):
            return ()
        a, b = (side.filled(fill) for side in self.sides[:2])
        if np.isnan(a + b).any():
            return ()
        rates = zip(*(values.reshape(-1, width).mean(axis=0).tolist() for values in (a, b)), strict=True)
        return tuple(
            Repeat(position, rate_a, rate_b, rate_b - rate_a) for position, (rate_a, rate_b) in enumerate(rates)
        )

    @cached_property
    def _lost(self) -> str:
        """Say which conditions have unscored tasks, if any do."""
        found = ((side.name, list(compress(side.ids, side.unscored))) for side in self.sides if side.unscored.any())
        return "; ".join(f"{name} has {counted(len(lost), 'task')} unscored ({some(lost, 3)})" for name, lost in found)

    def _fill(self, policy: str) -> float:
        return math.nan if policy == "drop" else self.scoring.worst

    def _scores(self, policy: str) -> Floats:
        return np.array([side.means(self._fill(policy)) for side in self.sides])

    def _rates(self, policy: str) -> tuple[float, ...]:
        """Each condition's mean score; none where no task is left."""
        scores = self._scores(policy)
        kept = scores[:, ~np.isnan(scores).any(axis=0)]
        return tuple(kept.mean(axis=1).tolist()) if kept.size else ()

    def _order_turns(self) -> bool:
        """Whether any condition is ahead of another one way, and behind it the other."""
        failed, dropped = (np.array(self._rates(policy)) for policy in ("fail", "drop"))
        return bool((differences(failed[:, None], failed) * differences(dropped[:, None], dropped) < 0).any())


def _condition(outcomes: Outcomes, standing: Standing | None) -> Condition:
    return Condition(
        name=outcomes.name,
        format=outcomes.format,
        sha256=outcomes.sha256,
        metric=outcomes.metric.name,
        filter=outcomes.filter,
        id_column=outcomes.id_column,
        look=standing.look if standing else None,
        seen_with=standing.candidates if standing else 1,
    )
