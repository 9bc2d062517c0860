"""Several conditions' outcomes, lined up task by task, with every score checked."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, compress, repeat

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, counted, quoted, some
from nightproof.outcomes.ids import MAX_TASKS
from nightproof.outcomes.record import Outcomes


@dataclass(frozen=True, eq=False)
class Side:
    """One condition's `values`, task after task, and the number of `repeats` of each task. NaN is unscored."""

    outcomes: Outcomes
    values: NDArray[np.float64]
    repeats: NDArray[np.int64]

    @property
    def unscored(self) -> NDArray[np.bool_]:
        """Whether each task has an unscored repeat."""
        return self._summed(np.isnan(self.values)) > 0

    def means(self, fill: float) -> NDArray[np.float64]:
        """Each task's mean, counting an unscored repeat as `fill`, or leaving it out where that is NaN."""
        values = self.filled(fill)
        with np.errstate(invalid="ignore"):
            return self._summed(np.nan_to_num(values)) / self._summed(~np.isnan(values))

    def filled(self, fill: float) -> NDArray[np.float64]:
        """The values, with `fill` for the unscored."""
        return np.where(np.isnan(self.values), fill, self.values)

    def _summed(self, values: NDArray[np.float64] | NDArray[np.bool_]) -> NDArray[np.float64]:
        if len(values) == len(self.repeats):
            return values.astype(float)
        return np.add.reduceat(values.astype(np.float64), self.repeats.cumsum() - self.repeats)


def task_ids(conditions: Sequence[Outcomes], manifest: Collection[str] | None, *, allow_absent: bool) -> list[str]:
    """The ids on which to compare. Refuse a condition with others, and one that lacks some."""
    for outcomes in conditions:
        if outcomes.unlisted_fail and manifest is None:
            raise InputError(f"{outcomes.name} does not list the tasks that failed. Give them all with --manifest.")
    every = dict.fromkeys(manifest) if manifest is not None else conditions[0].scores
    uneven = [outcomes for outcomes in conditions if not _same_keys(outcomes.scores, every)]
    if uneven and manifest is None:
        every = dict.fromkeys(chain.from_iterable(outcomes.scores for outcomes in conditions))
        uneven = list(conditions)
    if not 0 < len(every) <= MAX_TASKS:
        raise InputError(f"there are {len(every):,} tasks; a comparison takes 1 to {MAX_TASKS:,}.")
    faults = [fault for outcomes in uneven for fault in _mismatch(outcomes, every, allow_absent)]
    if faults:
        strict = all(outcomes.strict for outcomes in conditions) or allow_absent
        hint = "" if strict else " To compare all the same, choose --unscored fail or --unscored drop."
        raise InputError(f"the task ids differ: {'; '.join(faults[:6])}.{hint}")
    _check_questions(conditions)
    return list(every)


def sides_of(conditions: Sequence[Outcomes], listed: list[str], worst: float) -> tuple[list[str], list[Side]]:
    """The sorted ids, and each condition lined up on them. Sorting makes every result independent of file order."""
    order = np.fromiter(sorted(range(len(listed)), key=listed.__getitem__), np.intp, len(listed))
    ids = np.fromiter(listed, object, len(listed))[order].tolist()
    return ids, [_side(outcomes, listed, order, worst) for outcomes in conditions]


def check_scores(sides: Sequence[Side], ids: Sequence[str], bounds: tuple[float, float], *, graded: bool) -> None:
    """Refuse a score out of bounds. In the native format, also refuse unasked grades and unequal repeats."""
    for side in sides:
        if side.outcomes.percentages and bounds[1] > 1:
            raise InputError(f"{side.outcomes.name}: its percentages are read as shares of 1. Leave out --range.")
        outside = (side.values < bounds[0]) | (side.values > bounds[1])
        _refuse_first(side, ids, outside, "outside {:g} to {:g}. Give the scale with --range LOW HIGH.".format(*bounds))
        if side.outcomes.strict and not graded:
            _refuse_first(side, ids, (side.values != 0) & (side.values != 1), "not 0 or 1. Add --allow-graded.")
        if np.isnan(side.values).all():
            raise InputError(f"{side.outcomes.name}: none of the {counted(len(ids), 'task')} has a score.")
    repeats = {int(side.repeats[0]): side.outcomes.name for side in sides if side.outcomes.strict}
    if len(repeats) > 1:
        found = " and ".join(f"{name} has {counted(n, 'repeat')}" for n, name in repeats.items())
        raise InputError(f"{found} of each task. Repeats pair by position, so give both the same number.")


def unlike_choices(conditions: Sequence[Outcomes]) -> list[str]:
    """Say where the conditions were scored by metrics or filters of different names."""
    notes = []
    for option in ("metric", "filter"):
        names = {outcomes.chosen[option].lower(): outcomes.name for outcomes in conditions if option in outcomes.chosen}
        if len(names) > 1:
            found = "; ".join(f"{quoted(name)} in {holder}" for name, holder in names.items())
            notes.append(f"The {option} differs between conditions: {found}. Check that they measure the same.")
    return notes


def describe_unscored(sides: Sequence[Side], ids: Sequence[str]) -> str:
    """Say which conditions have unscored tasks, if any do."""
    found = ((side.outcomes.name, list(compress(ids, side.unscored))) for side in sides if side.unscored.any())
    return "; ".join(f"{name} has {counted(len(lost), 'task')} unscored ({some(lost, 3)})" for name, lost in found)


def _side(outcomes: Outcomes, listed: list[str], order: NDArray[np.intp], worst: float) -> Side:
    """A task that the condition lacks is unscored, or has the `worst` score where its format says so."""
    absent = repeat(worst if outcomes.unlisted_fail else math.nan)
    in_order = list(outcomes.scores) == listed
    scores = list(outcomes.scores.values() if in_order else map(outcomes.scores.get, listed, absent))
    if list not in set(map(type, scores)):
        return Side(outcomes, np.fromiter(scores, float, len(scores))[order], np.ones(len(listed), np.int64))
    lists = [score if isinstance(score, list) else [score] for score in map(scores.__getitem__, order.tolist())]
    return Side(outcomes, np.array(list(chain.from_iterable(lists)), float), np.fromiter(map(len, lists), np.int64))


def _same_keys(first: Collection[str], second: Collection[str]) -> bool:
    # Files nearly always list their tasks in one order, which is much faster to check than membership.
    return len(first) == len(second) and (list(first) == list(second) or all(map(second.__contains__, first)))


def _mismatch(outcomes: Outcomes, every: Collection[str], allow_absent: bool) -> list[str]:
    extra = sorted(id_ for id_ in outcomes.scores if id_ not in every)
    absent = sorted(id_ for id_ in every if id_ not in outcomes.scores)
    faults = [f"{outcomes.name} has {len(extra):,} that the manifest lacks ({some(extra)})"] if extra else []
    if absent and not outcomes.unlisted_fail and (outcomes.strict or not allow_absent or len(absent) == len(every)):
        faults.append(f"{outcomes.name} lacks {len(absent):,} of {len(every):,} ({some(absent)})")
    return faults


def _check_questions(conditions: Sequence[Outcomes]) -> None:
    asked: dict[tuple[str, str], set[str]] = {}
    for outcomes in conditions:
        marks = ((id_, set(marks.split())) for id_, marks in outcomes.questions.items())
        if differing := [id_ for id_, own in marks if own.isdisjoint(asked.setdefault((outcomes.format, id_), own))]:
            raise InputError(
                f"{outcomes.name} asks another question under {counted(len(differing), 'id')} ({some(differing)}). "
                "Run every condition on one version of the tasks, with ids that name them."
            )


def _refuse_first(side: Side, ids: Sequence[str], faulty: NDArray[np.bool_], fault: str) -> None:
    if faulty.any():
        at = int(faulty.argmax())
        task = ids[int(np.searchsorted(side.repeats.cumsum(), at, side="right"))]
        raise InputError(f"{side.outcomes.name}: task {quoted(task)} scores {side.values[at]:.12g}, which is {fault}")
