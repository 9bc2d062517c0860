"""Where a table keeps a condition: in some of its rows, or in columns of its own."""

import re

from nightproof.errors import InputError
from nightproof.tasks.long_table import LongTable, Positions
from nightproof.tasks.selecting.choices import Choices, find, pick, refuse_choice
from nightproof.tasks.selecting.columns import named_fields

_JOINT = "[ ._:/-]+"


def own_column(table: LongTable, condition: str | None, metric: str | None) -> tuple[str, str | None] | None:
    """The column of a condition's scores, in a table that has one for each; and the metric, where its name has one.

    The condition `new` has the column `new`, or else those such as `new_f1` and `cost new`.
    """
    if condition is None or not table.is_users_own:
        return None
    if any(condition in table.fields[name].labels.texts for name in table.candidates.condition):
        return None
    if column := find(condition, table.metrics):
        return column, None
    pattern = re.compile(f"(?i){re.escape(condition)}{_JOINT}(.+)|(.+?){_JOINT}{re.escape(condition)}")
    own = {match[1] or match[2]: name for name in table.metrics if (match := pattern.fullmatch(name))}
    if not own:
        return None
    likely = [rest for rest, name in own.items() if name in table.candidates.score]
    chosen = pick(table.where, "metric", metric, likely if metric is None and likely else own)
    return own[chosen], chosen


def condition_columns(
    table: LongTable, rows: Positions, id_columns: list[str], condition: str | None, choices: Choices
) -> list[str]:
    """The columns whose values together name the conditions in these rows. There are none if all are of one."""
    if not table.is_users_own:
        if condition is not None and not table.candidates.condition:
            raise InputError(f"{table.where}: it holds one unnamed condition. Leave out ::{condition}.")
        return list(table.candidates.condition)
    if choices.condition_column is not None:
        return named_fields(table, choices.condition_column)

    taken = [*id_columns, *(named_fields(table, choices.repeat_column) if choices.repeat_column else ())]
    usual = [name for name in table.candidates.condition if name not in taken]
    varying = [name for name in usual if len(table.labels([name], rows).texts) > 1]
    if condition is None:
        # A router gives each task one model. That describes the task, and makes no conditions.
        tasks = table.labels(id_columns, rows)
        return varying if varying and tasks.values_in_each(table.labels(varying, rows)).max() > 1 else []
    if varying and condition in table.labels(varying, rows).texts:
        return varying
    holders = [name for name, column in table.fields.items() if name not in taken and condition in column.labels.texts]
    if not holders and not usual:
        refuse_choice(table.where, "condition", condition, [name for name in table.metrics if name not in taken])
    return holders[:1] or varying or usual[:1]
