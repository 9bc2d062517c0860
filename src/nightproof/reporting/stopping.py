"""A plan that may stop early, in words: what to expect of it, and where it stands."""

from collections.abc import Iterator

from nightproof.comparison.results import Comparison, Outlook, Scale, Stopping
from nightproof.errors import counted, quoted
from nightproof.reporting.blocks import Block, TextTable, paragraph
from nightproof.reporting.words import Numbers, listed


def outlook_blocks(plan: Outlook) -> Iterator[Block]:
    """The question, the looks, and a forecast."""
    numbers = Numbers.on(Scale(), plan.margin or 0)
    question, claim = "whether A or B is better", "B is called better"
    if plan.margin is not None:
        question, claim = f"whether B is no worse, within {plan.margin:g}", "B is called no worse"
    earliest = "These are too few tasks for any claim." if plan.expected else None
    if plan.earliest is not None:
        earliest = f"Even if B wins every task, that takes {plan.earliest:,}."
    yield paragraph(
        f"This plan asks {question}, on up to {counted(plan.n_tasks, 'task')}. Run them in the order of order.txt.",
        f"It looks after {listed([f'{tasks:,}' for tasks in plan.looks], len(plan.looks))} of them.",
        earliest,
    )
    if plan.expected:
        rows = [
            (numbers.difference(each.delta, "+"), f"{each.chance:.0%}", f"{each.tasks:,.0f}") for each in plan.expected
        ]
        yield TextTable(">>>", ("if B minus A is", claim, "tasks used, on average"), rows)
        yield f"The table is simulated, for passes and fails of which {plan.disagreement:.0%} differ between A and B."


def standing(stopping: Stopping) -> str:
    """Whether to go on, or why it has stopped."""
    used = f"{stopping.tasks_used:,} of {counted(stopping.n_planned, 'task')}"
    if stopping.state == "continue":
        return (
            f"GO ON: the next look needs the first {stopping.next_look:,} of {counted(stopping.n_planned, 'task')}, "
            f"and lacks {stopping.n_waiting:,}, beginning with {quoted(stopping.waiting_for[0])}."
        )
    claim = "that B is no worse" if stopping.margin else "a winner"
    reasons = {
        "b_better": "B is better",
        "a_better": "A is better",
        "no_worse": "B is no worse",
        "futile": f"the rest would hardly show {claim}",
        "inconclusive": f"they do not show {claim}",
    }
    return f"STOP after {used}: {reasons[stopping.state]}."


def caveats(result: Comparison) -> Iterator[str]:
    """What an early answer does not mean."""
    if (stopping := result.stopping) is None:
        return
    is_early = stopping.tasks_used < stopping.n_planned
    if stopping.state in ("b_better", "a_better", "no_worse") and is_early:
        yield "An estimate at an early stop tends to make the lead look larger than it is."
    if stopping.state in ("futile", "inconclusive") and result.interval.low <= 0 <= result.interval.high:
        yield "That does not mean that B is worse." if stopping.margin else "That does not mean that A and B are equal."
    if stopping.looks:
        yield f"The interval is at the level of look {len(stopping.looks)}. All looks share alpha {result.alpha:g}."
