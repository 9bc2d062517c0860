"""How far along its order a plan has come. Only an unbroken start counts, since quick tasks are no random sample."""

from collections.abc import Sequence
from itertools import compress, takewhile
from typing import NamedTuple

import numpy as np

from nightproof.errors import InputError, UnfinishedError, counted, some
from nightproof.tasks import pairing
from nightproof.tasks.lineup import Lineup
from nightproof.tasks.outcomes import Outcomes
from nightproof.tasks.selecting import Selector
from nightproof.tasks.sources import Source

_MOST_TRAILING = 2


class Arrived(NamedTuple):
    """The `tasks` that every condition has run, the `others` that the files hold beyond the plan, and what to say."""

    tasks: set[str]
    others: list[str]
    cautions: tuple[str, ...]


def arrived(sources: Sequence[Source], selector: Selector, order: Sequence[str], repeats: int | None) -> Arrived:
    """A task has arrived once it has so many repeats, or else as many as any task has in any condition."""
    conditions, cautions = [], []
    for source in sources:
        try:
            conditions.append(selector.outcomes(source))
        except UnfinishedError as error:
            cautions.append(error.for_command)
    cautions = [f"Not read yet: {fault}" for fault in dict.fromkeys([*selector.sources.unfinished.values(), *cautions])]
    conditions = pairing.by_question(conditions, ids_were_named=selector.choices.id_column is not None)
    planned, tasks = set(order), set(order) if len(conditions) == len(sources) else set[str]()
    needed = repeats or max((int(each.repeats.max(initial=1)) for each in conditions), default=1)
    for each in conditions:
        _check(each, planned)
        tasks &= set(compress(each.ids, each.repeats >= needed))
        if short := int((each.repeats < needed).sum()):
            why = "" if repeats else " If fewer will do, make the plan with --repeats."
            cautions.append(f"{each.name} has {counted(short, 'task')} with fewer than {needed:,} repeats so far.{why}")
    if others := sorted({id_ for each in conditions for id_ in each.ids} - planned):
        cautions.append(f"Left out {counted(len(others), 'task')} that the plan does not have ({some(others, 3)}).")
    start = set(takewhile(tasks.__contains__, order))
    if any(start <= set(compress(each.ids, np.isnan(each.means()))) for each in conditions):
        tasks -= start  # Nothing has a score yet.
    return Arrived(tasks, others, tuple(cautions))


def blocking(lineup: Lineup, start: Sequence[str], *, is_all: bool) -> set[str]:
    """The unscored tasks of a plan's start that are still to be run again.

    That is all of them, until it is said what they count as. Those at the end may be an outage, or blank rows that are
    yet to be filled in, and so they wait until a later task has a score.
    """
    unscored = {id_ for side in lineup.sides for id_ in compress(side.ids, side.unscored)}
    if lineup.unscored is None:
        return unscored
    trailing = set(takewhile(unscored.__contains__, reversed(start)))
    return set() if is_all and len(trailing) <= _MOST_TRAILING else trailing


def _check(outcomes: Outcomes, planned: set[str]) -> None:
    if outcomes.unlisted_fail:
        raise InputError(
            f"{outcomes.name} lists only the tasks that passed, and not which have finished. Give its report."
        )
    if planned.isdisjoint(outcomes.ids):
        raise InputError(
            f"{outcomes.name} ({some(outcomes.ids, 2)}) has none of the plan's tasks ({some(sorted(planned), 2)}). "
            "Name the column of ids with --id-column, or make the plan from these ids."
        )
