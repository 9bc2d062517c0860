"""How many tasks a comparison needs, what a number of tasks can detect, and how often unchanged code passes a gate."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from nightproof.comparison.gates import check_margin
from nightproof.comparison.results import Plan, Scale
from nightproof.comparison.settings import check_between
from nightproof.comparison.units import Tasks
from nightproof.errors import InputError, check_whole
from nightproof.stats import power
from nightproof.stats.paired import Method


@dataclass(frozen=True, kw_only=True)
class Question:
    """Each field is the flag of that name."""

    delta: float | None
    tasks: int | None
    margin: float | None
    power: float
    alpha: float

    def __post_init__(self) -> None:
        check_between("--alpha", self.alpha, 0, 1)
        check_between("--power", self.power, self.alpha, 1)
        if self.tasks is not None:
            check_whole("--tasks", self.tasks, 1, power.MAX_TASKS)
        if self.margin is not None:
            check_between("--margin", self.margin, 0, math.inf)


@dataclass(frozen=True, kw_only=True)
class _Noise:
    """What is known of how tasks vary: the chance of `winning`, and of `passing` a margin, on any number of them."""

    method: Method
    winning: power.Power
    passing: Callable[[int, float], float]
    largest_delta: float
    disagreement: float | None
    scale: Scale


def from_disagreement(disagreement: float, question: Question) -> Plan:
    """Plan McNemar's test, given the share of tasks that only one side passes."""
    if disagreement != 1 and (disagreement != 0 or question.margin is None):
        check_between("--disagreement", disagreement, 0, 1)
    if question.delta is None and question.tasks is None and question.margin is None:
        raise InputError(
            "give --delta to learn how many tasks it needs, --tasks to learn what they can detect, "
            "or --margin to learn when unchanged code passes a gate."
        )
    if question.delta is not None and abs(question.delta) > disagreement:
        raise InputError(
            "--delta cannot exceed --disagreement: only tasks that differ make a difference. 2 points is 0.02."
        )
    if question.margin is not None:
        check_between("--margin", question.margin, 0, 1)
    noise = _Noise(
        method="exact_mcnemar",
        winning=lambda n, delta: power.exact_power(n, disagreement, delta, question.alpha),
        passing=lambda n, margin: power.passing_by_disagreement(n, disagreement, margin, question.alpha),
        largest_delta=disagreement,
        disagreement=disagreement,
        scale=Scale(),
    )
    return _plan(noise, question, notes=())


def from_pilot(pilot: Tasks, question: Question) -> Plan:
    """Plan the test that `compare` would choose for the pilot. By default, ask about its size and its difference."""
    test, n, alpha = pilot.test(0, 1), len(pilot.ids), question.alpha
    if test.obstacle:
        raise InputError(f"this pilot cannot guide a plan: {test.obstacle}.")
    check_margin(pilot, question.margin, asks_no_worse=question.margin is not None)
    notes, delta = list(pilot.notes), question.delta
    if delta is None and question.margin is None and (delta := abs(pilot.delta(0, 1)) or None):
        notes.append("The difference is the pilot's own, which is noisy. Give the smallest that matters with --delta.")
    if pilot.group_names is not None:
        notes.append("More tasks are taken to mean more groups of the same sizes, not larger groups.")
    elif test.differing < 10:
        notes.append("Under 10 of the pilot's tasks differ, so its noise is a rough guess.")
    if question.margin is not None and test.p_value < alpha:
        notes.append("The pilot's two sides really differ, so unchanged code is probably less noisy than this assumes.")
    of_tasks = pilot.test_of_tasks(0, 1)

    def passing(tasks: int, margin: float) -> float:
        chance = test.passing(tasks / n, margin, alpha)
        # A grouped gate must also pass task by task.
        return chance if pilot.group_names is None else min(chance, of_tasks.passing(tasks / n, margin, alpha))

    noise = _Noise(
        method=test.method,
        winning=lambda tasks, delta: test.power(tasks / n, delta, alpha),
        passing=passing,
        largest_delta=pilot.span,
        disagreement=test.differing / n if pilot.binary else None,
        scale=pilot.scale,
    )
    return _plan(noise, replace(question, delta=delta, tasks=question.tasks or n), notes=tuple(notes))


def _plan(noise: _Noise, question: Question, notes: tuple[str, ...]) -> Plan:
    tasks, margin, target = question.tasks, question.margin, question.power
    delta = None if question.delta is None else abs(question.delta)
    if delta not in (None, noise.largest_delta):
        check_between("--delta", delta, 0, noise.largest_delta)
    can_detect = tasks is not None and noise.largest_delta > 0
    return Plan(
        method=noise.method,
        alpha=question.alpha,
        target_power=target,
        disagreement=noise.disagreement,
        tasks=tasks,
        detectable=power.detectable(partial(noise.winning, tasks), noise.largest_delta, target)
        if tasks and can_detect
        else None,
        delta=delta,
        tasks_needed=power.tasks_needed(lambda n: noise.winning(n, delta), target) if delta else None,
        power=noise.winning(tasks, delta) if tasks and delta else None,
        margin=margin,
        unchanged_passes=noise.passing(tasks, margin) if tasks and margin else None,
        tasks_to_pass=power.tasks_needed(lambda n: noise.passing(n, margin), target) if margin else None,
        scale=noise.scale,
        notes=notes,
    )
