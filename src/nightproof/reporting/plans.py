"""What `power` found, in words."""

from collections.abc import Iterator

from nightproof.comparison.results import Plan
from nightproof.errors import counted
from nightproof.reporting.blocks import Block, paragraph
from nightproof.reporting.words import METHODS, Numbers


def plan_blocks(plan: Plan) -> Iterator[Block]:
    """How often a gate passes unchanged code, what is needed, and what can be detected."""
    numbers = Numbers.on(plan.scale, plan.delta or 0, plan.detectable or 0, plan.margin or 0)
    yield paragraph(*_passing(plan, numbers), *_detecting(plan, numbers))
    differing = "" if plan.disagreement is None else f", where {plan.disagreement:.1%} of tasks differ"
    yield paragraph(
        f"This is for a two-sided test ({METHODS[plan.method]}) at alpha {plan.alpha:g}{differing}.", *plan.notes
    )


def _passing(plan: Plan, numbers: Numbers) -> Iterator[str]:
    if plan.margin is None:
        return
    within = f"Within a margin of {numbers.difference(plan.margin)}"
    target, needed = f"{plan.target_power:.0%} of the time", _tasks(plan.tasks_to_pass)
    if plan.tasks is None or plan.unchanged_passes is None:
        yield f"{within}, unchanged code needs {needed} to pass --require no-worse {target}."
    else:
        often = f"{plan.unchanged_passes:.0%} of the time"
        yield f"{within}, unchanged code passes --require no-worse {often} on {counted(plan.tasks, 'task')}."
        yield f"To pass {target}, it needs {needed}."
    yield f"It passes --fail-if worse at least {100 - 50 * plan.alpha:g}% of the time, on any number of tasks."


def _detecting(plan: Plan, numbers: Numbers) -> Iterator[str]:
    chance = f"{plan.target_power:.0%} power"
    if plan.delta is not None:
        yield f"To detect {numbers.difference(plan.delta)} with {chance}, you need {_tasks(plan.tasks_needed)}."
    if plan.tasks is not None and (plan.detectable is not None or plan.margin is None):
        reach = "no difference" if plan.detectable is None else numbers.difference(plan.detectable)
        yield f"{counted(plan.tasks, 'task')} can detect {reach} with {chance}."
    if plan.delta is not None and plan.power is not None:
        yield f"Their power for {numbers.difference(plan.delta)} is {plan.power:.0%}."


def _tasks(needed: int | None) -> str:
    return "over 10,000,000 tasks" if needed is None else counted(needed, "task")
