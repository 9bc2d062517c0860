"""Looks at a frozen test, in words."""

from collections.abc import Sequence

from nightproof.comparison.levels import WORN_OUT
from nightproof.comparison.results import Comparison, Ranking
from nightproof.protocol.looks import Look
from nightproof.reporting.blocks import TextTable
from nightproof.reporting.words import listed


def look_of_comparison(result: Comparison) -> str | None:
    """Which look this is, and what that does to the verdict."""
    if result.look is None:
        return None
    look = f"This rests on look {result.look} at the frozen test"
    if result.level == result.alpha or result.reason == WORN_OUT:
        return f"{look}."
    return f"{look}, so a candidate is called better only where p is below {result.level:.2g}."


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
