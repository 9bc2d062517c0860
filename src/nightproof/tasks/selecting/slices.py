"""Which column of a long table says what slice, or what group, each task is in."""

from nightproof.errors import InputError, quoted, some
from nightproof.tasks.long_table import Labels, LongTable, Positions
from nightproof.tasks.names import BENCHMARKS, named
from nightproof.tasks.selecting.choices import Choices, find


def field_named(table: LongTable, name: str) -> str | None:
    """The column or metadata field that a flag names."""
    bare = name.removeprefix("metadata.")
    spellings = (name, f"metadata.{bare}") if table.is_users_own else (f"metadata.{bare}", bare)
    return next(filter(None, (find(spelled, table.fields) for spelled in spellings)), None)


def slice_column(table: LongTable, choices: Choices, id_columns: list[str]) -> str | None:
    """The one that `--by` names. Unasked, it is one that names several benchmarks, each with several tasks."""
    if choices.by is not None:
        return field_named(table, choices.by)
    for name in named(table.candidates.benchmark, f"{BENCHMARKS} source"):  # Harbor calls its datasets so.
        held = table.fields[name].labels.texts
        is_taken = (
            [name] == id_columns
            or name in (choices.group_by, choices.repeat_column, choices.condition_column)
            or choices.task in held
        )
        if not is_taken and "" not in held and 1 < len(held) <= len(table.fields[id_columns[-1]].labels.texts) / 2:
            return name
    return None


def ids_start_again(table: LongTable, column: str, id_columns: list[str]) -> bool:
    """Whether some id is in several slices, and so names a task only together with its slice."""
    ids = table.fields[id_columns[0]].labels
    return len(id_columns) == 1 and [column] != id_columns and ids.values_in_each(table.fields[column].labels).max() > 1


def of_each_task(table: LongTable, column: str | None, rows: Positions, tasks: Labels, noun: str) -> dict[str, str]:
    """Each task's value of a column, where it has one."""
    found: dict[str, str] = {}
    if column is not None:
        for task, held in zip(tasks.each(), map(str.strip, table.labels([column], rows).each()), strict=True):
            if held and (known := found.setdefault(task, held)) != held:
                raise InputError(f"{table.where}: task {quoted(task)} is in two {noun}, {some([known, held])}.")
    return found
