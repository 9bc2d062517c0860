"""Looks at a frozen test, in words."""

from collections.abc import Sequence

from nightproof.comparison.levels import WORN_OUT
from nightproof.comparison.results import Comparison, Ranking
from nightproof.protocol.looks import Look
from nightproof.reporting.blocks import TextTable
from nightproof.reporting.words import listed

WHAT_A_LOOK_IS = (
    "Each time that new results are seen on the frozen test is a look, and later looks need stronger evidence."
)


def look_of_run(look: int) -> str:
    """At which look a run's answers were first seen."""
    return f"{WHAT_A_LOOK_IS} This was look {look}."


def look_of_comparison(result: Comparison) -> str | None:
    """Which look this is, and what that does to the verdict."""
    if result.look is None:
        return None
    look = f"This rests on look {result.look} at the frozen test"
    if result.reason == WORN_OUT:
        return f"{look}."
    if result.level < result.alpha:
        why = "several candidates were tried at once" if result.look == 1 else "other candidates were tried before"
        return f"{look}: {why}, so one is called better only where p is below {result.level:.2g}."
    return f"{look}: no candidate was tried on it before." if result.look == 1 else f"{look}."


def look_of_ranking(result: Ranking) -> str | None:
    """Say that the adjusted p-values allow for looks."""
    if result.look in (None, 1):
        return None
    test = "these people" if result.units == "people" else "the frozen test"
    return f"The newest was first seen at look {result.look} at {test}. The verdicts allow for that."


def looks_table(records: Sequence[Look]) -> TextTable | None:
    """Every look, with the candidates that it showed."""
    rows = [
        (str(record.look), record.partition, listed([each.name for each in record.seen if not each.free], 12))
        for record in records
        if record.look
    ]
    return TextTable("><<", ("look", "at", "first showed"), rows) if rows else None
