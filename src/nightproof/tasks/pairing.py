"""Several conditions' outcomes, lined up task by task."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain, repeat

import numpy as np

from nightproof.errors import InputError, counted, some
from nightproof.tasks.ids import MAX_TASKS
from nightproof.tasks.outcomes import Outcomes
from nightproof.tasks.questions import aligned, by_other_names


def by_question(conditions: Sequence[Outcomes], *, ids_were_named: bool) -> list[Outcomes]:
    """The conditions, each held against the first of its format that has questions."""
    references: dict[str, Outcomes] = {}
    checked = []
    for outcomes in conditions:
        reference = references.setdefault(outcomes.format, outcomes) if outcomes.questions else outcomes
        checked.append(by_other_names(conditions[0], aligned(reference, outcomes, ids_were_named=ids_were_named)))
    return checked


def task_ids(conditions: Sequence[Outcomes], manifest: list[str] | None, *, allow_absent: bool) -> list[str]:
    """The ids on which to compare. Refuse a condition with others, and one that lacks some."""
    for outcomes in conditions:
        if outcomes.unlisted_fail and manifest is None:
            raise InputError(f"{outcomes.name} does not list the tasks that failed. Give them all with --manifest.")
    every = conditions[0].ids if manifest is None else manifest
    # Files nearly always list their tasks in one order, which is much faster to check than membership.
    uneven = [outcomes for outcomes in conditions if outcomes.ids != every and set(outcomes.ids) != set(every)]
    if uneven and manifest is None:
        every = list(dict.fromkeys(chain.from_iterable(outcomes.ids for outcomes in conditions)))
        uneven = list(conditions)
    if not 0 < len(every) <= MAX_TASKS:
        raise InputError(f"there are {len(every):,} tasks; a comparison takes 1 to {MAX_TASKS:,}.")
    if manifest is None and uneven:
        _check_some_are_shared(conditions)
    faults = [fault for outcomes in uneven for fault in _mismatch(outcomes, set(every), allow_absent)]
    if faults:
        strict = all(outcomes.strict for outcomes in conditions) or allow_absent
        hint = "" if strict else " To compare all the same, choose --unscored fail or --unscored drop."
        if manifest is None and len(conditions) == 2 and len(conditions[0].ids) < len(every):
            has_them_all = len(conditions[1].ids) == len(every)
            hint = " If B's further tasks are new, add --ignore-new." + ("" if has_them_all else hint)
        raise InputError(f"the task ids differ: {'; '.join(faults[:6])}.{hint}")
    return every


def lined_up(conditions: Sequence[Outcomes], listed: list[str], worst: float) -> list[Outcomes]:
    """Each condition on the sorted ids, which makes every result independent of the order of the files.

    A task that a condition lacks is unscored, or has the `worst` score where its format says so.
    """
    order = np.fromiter(sorted(range(len(listed)), key=listed.__getitem__), np.intp, len(listed))
    ids = np.fromiter(listed, object, len(listed))[order].tolist()
    sides = []
    for outcomes in conditions:
        positions = order
        if outcomes.ids != listed:
            own = dict(zip(outcomes.ids, range(len(outcomes.ids)), strict=True))
            positions = np.fromiter(map(own.get, ids, repeat(-1)), np.intp, len(ids))
        side = outcomes.arranged(ids, positions)
        sides.append(replace(side, values=side.filled(worst)) if side.unlisted_fail else side)
    _check_sides(sides)
    return sides


def _check_some_are_shared(conditions: Sequence[Outcomes]) -> None:
    first = conditions[0]
    for outcomes in conditions[1:]:
        if set(first.ids).isdisjoint(outcomes.ids):
            hint = (
                " Name a column that is the same in both with --id-column."
                if first.id_column or outcomes.id_column
                else ""
            )
            raise InputError(
                f"the task ids differ: {first.name} ({some(first.ids, 2)}) and {outcomes.name} "
                f"({some(outcomes.ids, 2)}) share none.{hint}"
            )


def _mismatch(outcomes: Outcomes, every: Collection[str], allow_absent: bool) -> list[str]:
    own = set(outcomes.ids)
    extra, absent = sorted(own.difference(every)), sorted(id_ for id_ in every if id_ not in own)
    faults = [f"{outcomes.name} has {len(extra):,} that the manifest lacks ({some(extra)})"] if extra else []
    if absent and not outcomes.unlisted_fail and (outcomes.strict or not allow_absent or len(absent) == len(every)):
        faults.append(f"{outcomes.name} lacks {len(absent):,} of {len(every):,} ({some(absent)})")
    return faults


def _check_sides(sides: Sequence[Outcomes]) -> None:
    for side in sides:
        if np.isnan(side.values).all():
            advice = "Leave out this --metric." if side.metric.is_further else "Run them again."
            raise InputError(
                f"{side.name}: none of the {counted(len(side.ids), 'task')} has a score: all are unscored, "
                f"by an error, a skip or a blank. {advice}"
            )
    repeats = {int(side.repeats[0]): side.name for side in sides if side.strict}
    if len(repeats) > 1:
        found = " and ".join(f"{name} has {counted(n, 'repeat')}" for n, name in repeats.items())
        raise InputError(f"{found} of each task. Repeats pair by position, so give both the same number.")
