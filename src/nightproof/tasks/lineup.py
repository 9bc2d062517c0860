"""Several conditions on the same tasks, and the units that they give to the engine."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np

from nightproof.comparison.corpus import Corpus, Counted
from nightproof.comparison.results import Condition, Repeat, Unscored
from nightproof.comparison.suite import Measured
from nightproof.comparison.units import Tasks, TaskUnits
from nightproof.errors import InputError, counted, some
from nightproof.protocol.looks import Standing
from nightproof.stats.jackknife import Floats
from nightproof.stats.paired import differences
from nightproof.tasks.corpus import METRICS
from nightproof.tasks.long_table import Flags
from nightproof.tasks.outcomes import Answer, Outcomes
from nightproof.tasks.reducing import Reducer
from nightproof.tasks.selecting.scale import Scoring
from nightproof.tasks.slicing import Slicing, merged

_MOST_NAMED = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Lineup:
    """Several conditions on the same tasks, before anything is decided about the unscored."""

    sides: list[Outcomes]
    standings: list[Standing | None]
    groups: list[str] | None
    scoring: Scoring
    slicing: Slicing | None
    reducer: Reducer | None
    unscored: str | None
    hashes: dict[str, str]
    cautions: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def policy(self) -> str:
        """What the unscored count as. Until that is chosen, they `fail`."""
        return self.unscored or "fail"

    def with_average(self, average: str) -> Self:
        """The same tasks, with their slices averaged in this way."""
        return replace(self, slicing=self.slicing and self.slicing._replace(average=average))

    def units(self, policy: str) -> TaskUnits:
        """The tasks, when the unscored `fail` or are left out (`drop`)."""
        scores, ids, groups = self._scores(policy), self.sides[0].ids, self.groups
        slices = self.slicing.each if self.slicing else None
        kept = ~np.isnan(scores.sum(axis=0))
        if not kept.any():
            raise InputError("no task has a score in every condition. Count the unscored with --unscored fail.")
        if not kept.all():
            scores, ids = scores[:, kept], list(compress(ids, kept))
            groups, slices = groups and list(compress(groups, kept)), slices and list(compress(slices, kept))
        cautions, is_a_mean = self.cautions, self.scoring.scale.metric is None
        is_repeated = any(len(side.values) > len(side.repeats) for side in self.sides)
        if self.lost:
            counts = f"That leaves out {counted(int((~kept).sum()), 'task')}"
            counts += ", and the unscored repeats of the others." if is_repeated else "."
            if policy == "fail":
                counts = f"They count as {self.scoring.worst:g}." if is_a_mean else "They count as wrong."
            cautions += (f"{self.lost}. {counts}",)
        shared: dict[str, Any] = {
            "conditions": list(map(_condition, self.sides, self.standings)),
            "scale": self.scoring.scale,
            "span": self.scoring.span,
            "ids": ids,
            "hashes": self.hashes,
            "notes": cautions + self.notes,
            "cautions": cautions,
            "groups": groups,
            "slices": slices,
        }
        if not is_a_mean:
            return Corpus(**shared, counted=self._counted(ids), positions=np.arange(len(ids)))
        unscored = Unscored(policy, self._rates("fail"), self._rates("drop")) if self.lost else None
        return Tasks(**shared, unscored=unscored, scores=scores, repeated=is_repeated)

    def measured(self, policy: str) -> Measured:
        """The same tasks, whole and slice by slice."""
        units = self.units(policy)
        names = dict.fromkeys(side.metric.name for side in self.sides if not side.metric.is_condition)
        metric = self.scoring.scale.label or "/".join(filter(None, names)) or "score"
        if self.slicing is None:
            return Measured(metric, units, {})
        field, _, metrics, average = self.slicing
        return Measured("score" if metrics else metric, units, units.by_slice(), metrics, field, average)

    def beside_the_first(self, first: "Lineup") -> list[str]:
        """What must be said of a further metric, beyond what was said of the first."""
        said = first.units(first.policy).cautions if first.lost else first.cautions
        own = self.units(self.policy).cautions if self.lost else self.cautions
        return [f"For {self.sides[0].metric.name}: {caution}" for caution in own if caution not in said]

    def positions(self) -> tuple[Repeat, ...]:
        """The rates of the first two conditions at each position of their repeat lists, where those pair up."""
        width, fill = int(self.sides[0].repeats[0]), self._fill(self.policy)
        if width == 1 or self.reducer or any((side.repeats != width).any() for side in self.sides):
            return ()
        a, b = (side.filled(fill) for side in self.sides[:2])
        if np.isnan(a + b).any():
            return ()
        every = np.ones(len(self.sides[0].ids), bool)
        rates = zip(*(self._averaged(values.reshape(-1, width).T, every) for values in (a, b)), strict=True)
        return tuple(
            Repeat(position, rate_a, rate_b, rate_b - rate_a) for position, (rate_a, rate_b) in enumerate(rates)
        )

    @cached_property
    def lost(self) -> str:
        """Say which conditions have unscored tasks, if any do."""
        lacking = [side for side in self.sides if side.unscored.any()]
        found = ((side.name, list(compress(side.ids, side.unscored))) for side in lacking[:_MOST_NAMED])
        said = [f"{name} has {counted(len(lost), 'task')} unscored ({some(lost, 3)})" for name, lost in found]
        if len(lacking) > _MOST_NAMED:
            said.append(f"{counted(len(lacking) - _MOST_NAMED, 'more condition has', 'more conditions have')} some")
        return "; ".join(said)

    def _fill(self, policy: str) -> float:
        return math.nan if policy == "drop" else self.scoring.worst

    def _scores(self, policy: str) -> Floats:
        reduce = self.reducer.scores if self.reducer else Outcomes.means
        return np.array([reduce(side, self._fill(policy)) for side in self.sides])

    def _counted(self, ids: list[str]) -> list[Counted]:
        """Every condition is held against the same labels. A task that one lacks has an empty prediction."""
        known = [
            (side.name, {id_: side.answers[id_].label for id_ in ids if id_ in side.answers}) for side in self.sides
        ]
        labels = merged(known, "the label")
        if unknown := [id_ for id_ in ids if id_ not in labels]:
            raise InputError(f"no condition has the label of {some(unknown)}. Leave them out with --unscored drop.")
        predictions = [[side.answers.get(id_, Answer("", "")).prediction for id_ in ids] for side in self.sides]
        return METRICS[str(self.scoring.scale.metric)].count([labels[id_] for id_ in ids], predictions)

    def _rates(self, policy: str) -> tuple[float, ...]:
        """Each condition's mean score; none where no task is left."""
        scores = self._scores(policy)
        kept = ~np.isnan(scores.sum(axis=0))
        return self._averaged(scores, kept) if kept.any() else ()

    def _averaged(self, scores: Floats, kept: Flags) -> tuple[float, ...]:
        """The mean of each row over some tasks, in which either every task or every slice counts alike."""
        weights = None
        if self.slicing and self.slicing.average == "macro":
            _, slices, sizes = np.unique(np.array(self.slicing.each)[kept], return_inverse=True, return_counts=True)
            weights = 1 / sizes[slices]
        return tuple(np.average(scores[:, kept], axis=1, weights=weights).tolist())

    def order_turns(self) -> bool:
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
