"""Which columns of a long table are the task's id and its question."""

import re
from collections.abc import Sequence

from nightproof.errors import InputError, quoted, some
from nightproof.files.names import simplified
from nightproof.tasks import names
from nightproof.tasks.ids import ROW_NUMBER
from nightproof.tasks.long_table import Labels, LongTable, Positions
from nightproof.tasks.selecting.choices import Choices, find

_MOST_NAMED_TASKS = 1_000_000
_MEASURED = re.compile(r"-?\d*[.,]\d+|\d{1,3}")
"""A measurement or a rank, which may be distinct in every row and yet names nothing."""
_GENERIC_IDS = ("id", "uid", "uuid", "key", "no", "nr", "idx", "index", "row", "rowid", "number", "")


def named_fields(table: LongTable, given: str) -> list[str]:
    """The fields that a flag names, with commas between them."""
    found = []
    for name in [given] if given in table.fields else given.split(","):
        if (field := find(name, table.fields)) is None:
            raise InputError(
                f"{table.where}: there is no column {quoted(name)}; its columns are {some(table.fields, 30)}."
            )
        found.append(field)
    return found


def id_columns(table: LongTable, choices: Choices) -> list[str]:
    """The columns that together name a task. The ids must match in every condition, which tests this choice."""
    if not table.is_users_own:
        return list(table.candidates.task)
    if choices.id_column is not None:
        return named_fields(table, choices.id_column)
    flags = (choices.repeat_column, choices.condition_column, choices.metric)
    taken = {find(name, table.fields) for given in flags if given for name in given.split(",")}
    if choices.task is not None:
        taken.update(name for name in table.candidates.benchmark if choices.task in table.fields[name].labels.texts)
    if not (candidates := [name for name in table.candidates.task if name not in taken]):
        raise InputError(
            f"{table.where}: no column holds the task's id. Name one with --id-column from {some(table.fields, 30)}."
        )

    def count(name: str) -> int:
        return len(table.fields[name].labels.texts)

    if names.words_of(candidates[0])[-1:] == ("id",) and count(candidates[0]) > 1:
        return candidates[:1]
    # A column such as `task` may name the benchmark, and then has far fewer values than a real id.
    most = max(map(count, candidates))
    return [next(name for name in candidates if count(name) > 1 + most / 20 or count(name) == most)]


def question_column(table: LongTable, ids: Sequence[str]) -> str | None:
    """A column to hold the ids against. Beside a bare `id`, a name for the task serves as well as its question."""
    others = [name for name in table.candidates.question if name not in ids]
    if table.is_users_own and is_generic(ids):
        others += [name for name in table.candidates.task if name not in ids and not is_generic([name])]
    return next(iter(others), None)


def other_names(table: LongTable, rows: Positions, ids: Sequence[str]) -> dict[str, dict[str, str]]:
    """Where the ids only count the rows, each column that has another text for every task, by id."""
    tasks = table.labels(ids, rows)
    if (
        not table.is_users_own
        or len(tasks.texts) > _MOST_NAMED_TASKS
        or not all(map(ROW_NUMBER.fullmatch, tasks.texts))
    ):
        return {}
    found = {}
    for name in table.fields:
        labels = table.labels([name], rows)
        is_one_each = len(labels.texts) == len(tasks.texts) and tasks.values_in_each(labels).max() == 1
        if (
            name not in ids
            and is_one_each
            and not _MEASURED.fullmatch(labels.texts[0])
            and name not in table.candidates.score
        ):
            found[name] = dict(zip(tasks.each(), labels.each(), strict=True))
    return found


def is_generic(ids: Sequence[str]) -> bool:
    """Whether a column's name leaves open that it only numbers the rows."""
    return len(ids) == 1 and (
        simplified(ids[0]) in _GENERIC_IDS or bool(re.fullmatch(r"column \d+|Unnamed: \d+", ids[0]))
    )


def counts_rows(labels: Labels) -> bool:
    """Whether each row has a whole number of its own."""
    return len(labels.texts) == len(labels.codes) and all(map(str.isdecimal, labels.texts))


def check_ids_name_tasks(table: LongTable, rows: Positions, ids: Sequence[str]) -> None:
    """Refuse an id that is new in every row, while the questions or the names of the tasks come round again."""

    def count(*columns: str) -> int:
        return len(table.labels(columns, rows).texts)

    if not table.is_users_own or count(*ids) < len(rows):
        return
    repeats = [name for name in table.candidates.repeat if 1 < count(name) <= max(2, len(rows) / 2)]
    for name in dict.fromkeys([*table.candidates.task, *table.candidates.question]):
        if name in ids or name in table.candidates.answer or names.named([name], names.REFERENCES):
            continue
        is_numbered = bool(repeats) and count(name) < len(rows) == count(name, *repeats)
        fewest = 5 if name in table.candidates.question else max(5, len(rows) / 10)
        if is_numbered or (is_generic(ids) and fewest <= count(name) <= len(rows) / 2):
            raise InputError(
                f"{table.where}: it has {count(name):,} values of {quoted(name)} under {len(rows):,} ids, so the rows "
                f"may be repeats. Choose with --id-column from {some([*ids, name])}."
            )
