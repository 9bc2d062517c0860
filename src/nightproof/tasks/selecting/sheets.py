"""Which of a workbook's sheets hold outcomes."""

from collections.abc import Callable, Sequence

from nightproof.tasks.long_table import LongTable
from nightproof.tasks.outcomes import Outcomes
from nightproof.tasks.selecting.choices import Choices, find, refuse_choice
from nightproof.tasks.sources import Log

IdColumns = Callable[[LongTable], Sequence[str]]


def chosen_sheets(
    log: Log, condition: str | None, choices: Choices, id_columns: IdColumns
) -> tuple[list[LongTable], str | None]:
    """A NAME may be a sheet, a condition, or `SHEET::CONDITION`. Return the tables, and what is left of it."""
    titled = {table.title: table for table in log.tables if table.title}
    sheet, _, rest = (condition or "").partition("::")
    if title := find(sheet, titled):
        return [titled[title]], rest or None
    fitting = fitting_sheets(log, choices, id_columns)
    if len(fitting) > 1 and len({id_columns(table)[0].casefold() for table in fitting}) > 1:
        refuse_choice(log.path, "sheet", None, [table.title for table in fitting])
    return fitting, condition


def fitting_sheets(log: Log, choices: Choices, id_columns: IdColumns) -> list[LongTable]:
    """The tables that have an id and a score. A summary or a page of notes has no usual id, or only a few rows."""
    if len(log.tables) == 1:
        return log.tables
    fitting = [
        table
        for table in log.tables
        if _has(table, choices.id_column, table.candidates.task) and _has(table, choices.metric, table.candidates.score)
    ]
    if not fitting:
        return [max(log.tables, key=lambda table: table.size)]
    largest = max(fitting, key=lambda table: table.size)
    ids, most_in_a_summary = set(id_columns(largest)), min(12, largest.size / 3)
    return [table for table in fitting if ids & set(table.fields) or table.size > most_in_a_summary]


def are_shards(parts: Sequence[Outcomes]) -> bool:
    """Whether some sheets hold the same metric for different tasks."""
    are_distinct = len({id_ for part in parts for id_ in part.ids}) == sum(len(part.ids) for part in parts)
    return are_distinct and len({(part.metric.name or "").casefold() for part in parts}) == 1


def _has(table: LongTable, given: str | None, candidates: Sequence[str]) -> bool:
    return bool(find(given.split(",")[-1], table.fields) if given and not table.candidates.metric else candidates)
