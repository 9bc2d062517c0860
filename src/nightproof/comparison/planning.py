"""How many tasks a comparison needs, and what a number of tasks can detect."""

from dataclasses import dataclass

from nightproof.comparison.results import Method, Plan, Scale
from nightproof.comparison.settings import check_between
from nightproof.comparison.units import Units
from nightproof.errors import InputError, check_whole
from nightproof.stats import paired, power


@dataclass(frozen=True, kw_only=True)
class Question:
    """Each field is the flag of that name."""

    delta: float | None
    tasks: int | None
    power: float
    alpha: float

    def __post_init__(self) -> None:
        check_between("--alpha", self.alpha, 0, 1)
        check_between("--power", self.power, self.alpha, 1)
        if self.tasks is not None:
            check_whole("--tasks", self.tasks, 1, power.MAX_TASKS)


def from_disagreement(disagreement: float, question: Question) -> Plan:
    """Plan McNemar's test, given the share of tasks that only one side passes."""
    if disagreement != 1:
        check_between("--disagreement", disagreement, 0, 1)
    if question.delta is None and question.tasks is None:
        raise InputError("give --delta to learn how many tasks it needs, or --tasks to learn what they can detect.")
    if question.delta is not None and abs(question.delta) > disagreement:
        raise InputError(
            "--delta cannot exceed --disagreement: only tasks that differ make a difference. 2 points is 0.02."
        )

    def chance(n: int, delta: float) -> float:
        return power.exact_power(n, disagreement, delta, question.alpha)

    return _plan(chance, disagreement, question, "exact_mcnemar", disagreement, Scale(), ())


def from_pilot(pilot: Units, question: Question) -> Plan:
    """Plan the test that `compare` would choose for the pilot. By default, ask about its size and its difference."""
    test, n = pilot.test(0, 1), len(pilot.ids)
    if isinstance(test, paired.NoTest):
        raise InputError(f"this pilot cannot guide a plan: {test.reason}.")
    notes, delta, disagreement = list(pilot.notes), question.delta, None
    if delta is None and (delta := abs(pilot.delta(0, 1)) or None):
        notes.append("The difference is the pilot's own, which is noisy. Give the smallest that matters with --delta.")
    if isinstance(test, paired.ExactTest):
        disagreement = (test.wins + test.losses) / test.n
        if test.wins + test.losses < 10:
            notes.append("Under 10 of the pilot's tasks differ, so its disagreement is a rough guess.")
    if pilot.group_names is not None:
        notes.append("More tasks are taken to mean more groups of the same sizes, not larger groups.")
    question = Question(delta=delta, tasks=question.tasks or n, power=question.power, alpha=question.alpha)
    chance = power.power_like(test, n, question.alpha)
    return _plan(chance, pilot.span, question, pilot.method(test), disagreement, pilot.scale, tuple(notes))


def _plan(
    chance: power.Power,
    largest: float,
    question: Question,
    method: Method,
    disagreement: float | None,
    scale: Scale,
    notes: tuple[str, ...],
) -> Plan:
    tasks, delta = question.tasks, None if question.delta is None else abs(question.delta)
    if delta not in (None, largest):
        check_between("--delta", delta, 0, largest)
    return Plan(
        method=method,
        alpha=question.alpha,
        target_power=question.power,
        disagreement=disagreement,
        tasks=tasks,
        detectable=power.detectable(chance, tasks, largest, question.power) if tasks else None,
        delta=delta,
        tasks_needed=power.tasks_needed(chance, delta, question.power) if delta else None,
        power=chance(tasks, delta) if tasks and delta else None,
        scale=scale,
        notes=notes,
    )
