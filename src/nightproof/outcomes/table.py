"""Tables with a row for each task, or for each of its repeats, conditions and metrics."""

import math

import numpy as np

from nightproof.errors import counted, quoted, some
from nightproof.files.hashing import abridged, sha256
from nightproof.files.tables import Rows, Table
from nightproof.files.tables.rows import matching
from nightproof.outcomes.cells import errored, scores_in, totals
from nightproof.outcomes.columns import opened, roles_of, score_role
from nightproof.outcomes.file import File
from nightproof.outcomes.record import Outcomes
from nightproof.outcomes.tally import Tally, as_score


def read(file: File) -> Outcomes:
    """Read one condition's scores."""
    table = opened(file)
    score = score_role(file, table)
    rows = _task_rows(file, table, table.read(), score)
    rows = _chosen_rows(file, table, rows, score)
    tasks = _joined(rows, roles_of(table, "id"))
    repeats, questions = _repeats(file, table, rows, tasks), _questions(file, table, rows, tasks)
    tally = Tally(file)
    tally.add_all(tasks, _scores(file, rows, score), repeats)
    if (field := file.choices.group_by) is None and "scope group" in rows:
        file.note(f"its column {quoted(rows.names['scope group'])} is not used. Add --group-by to compare by groups.")
    if field is not None and "group" in rows:
        for task, group in zip(tasks, rows.strings("group"), strict=True):
            tally.group(task, {field: group})
    return tally.outcomes(
        "table", numbered=bool(repeats), questions=questions, percentages=bool(matching(rows.text(score), "%$").any())
    )


def _task_rows(file: File, table: Table, rows: Rows, score: str) -> Rows:
    """The rows without totals. The label of a total stands in the id's column, or beside a blank id."""
    first_id = roles_of(table, "id")[0]
    labels = rows.strings(first_id)
    blank = np.array([not label for label in labels])
    if blank.any():
        for role in (*roles_of(table, "condition"), *roles_of(table, "scope"), *roles_of(table, "repeat")):
            labels = [label or other for label, other in zip(labels, rows.strings(role), strict=True)]
    kept = ~totals(labels, rows.text(score))
    if summing := dict.fromkeys(labels[row] for row in np.flatnonzero(~kept)):
        file.note(f"totals are not tasks, and were left out: {some(summing)}.")
    rows.refuse_any(blank & kept, first_id, "is blank. Give the task an id, or remove the row if it is a total.")
    if not kept.any():
        file.refuse("there are no tasks.")
    return rows.take(np.flatnonzero(kept))


def _chosen_rows(file: File, table: Table, rows: Rows, score: str) -> Rows:
    """The rows of one benchmark, condition and metric."""
    if "benchmark" in rows and rows.names["benchmark"] != rows.names.get("id"):
        rows = _of_chosen(file, rows, "task", ["benchmark"])
    if score != "wide" and (roles := _condition_roles(file, table, rows)):
        rows = _of_chosen(file, rows, "condition", roles)
    return _of_chosen(file, rows, "metric", ["metric"]) if "metric" in rows and score != "chosen" else rows


def _condition_roles(file: File, table: Table, rows: Rows) -> list[str]:
    roles = roles_of(table, "condition")
    if not (varying := _varying(rows, roles)):
        return roles[:1]
    if file.choices.condition is None and file.choices.condition_column is None:
        tasks = _joined(rows, roles_of(table, "id"))
        if not _splits(tasks, _joined(rows, varying)):
            file.note(
                f"no task has two values of {some([rows.names[role] for role in varying])}, so all rows are read."
            )
            return []
    return varying


def _of_chosen(file: File, rows: Rows, option: str, roles: list[str]) -> Rows:
    names = _joined(rows, roles)
    chosen = file.pick(option, dict.fromkeys(names))
    return rows.take(np.flatnonzero([name == chosen for name in names]))


def _scores(file: File, rows: Rows, role: str) -> list[float]:
    scores, faulty = scores_in(rows, role), errored(rows, role)
    if overruled := int((faulty & ~np.isnan(scores)).sum()):
        file.note(f"an error or a skip stands beside {counted(overruled, 'score')}, read as unscored.")
    values: list[float] = np.where(faulty, np.nan, scores).tolist()
    return values


def _repeats(file: File, table: Table, rows: Rows, tasks: list[str]) -> list[tuple[object, ...]] | None:
    """What orders each row among its task's repeats, where columns say so."""
    count, roles = len(set(tasks)), _varying(rows, roles_of(table, "repeat"))
    if count == len(tasks):
        if roles and len(ids := table.matches.get("id", [])) > 1:  # The first may only number the rows.
            file.refuse(
                f"it has repeats, but each {quoted(ids[0])} occurs once. Choose with --id-column from {some(ids)}."
            )
        return None
    _check_same_tasks(file, table, rows, tasks)
    if roles:
        return list(zip(*(_repeat_keys(rows, role) for role in roles), strict=True))
    if roles_of(table, "repeat"):  # Every row claims to be the same repeat.
        return [(0,)] * len(rows)
    file.note(
        f"its {len(tasks):,} rows hold {counted(count, 'task')}; rows that share an id are read as repeats. "
        "If they are conditions, add --condition-column."
    )
    return None


def _questions(file: File, table: Table, rows: Rows, tasks: list[str]) -> dict[str, str]:
    """Fingerprints of a `question` column, which give away an id that only numbers the rows."""
    if "question" not in rows or rows.names["question"] in map(rows.names.get, roles_of(table, "id")):
        return {}
    texts, codes = rows.distinct("question")
    if "id" in rows and 5 <= len(texts) <= len(set(tasks)) / 2:
        file.refuse(
            f"it has {len(texts):,} questions under {len(set(tasks)):,} ids, so the rows may be repeats. "
            f"Choose with --id-column from {some([rows.names['id'], rows.names['question']])}."
        )
    marks = [sha256(abridged(text).encode()) for text in texts]
    return {task: marks[code] for task, code in zip(tasks, codes.tolist(), strict=True) if texts[code]}


def _check_same_tasks(file: File, table: Table, rows: Rows, tasks: list[str]) -> None:
    """Refuse to take rows as repeats when another column suggests that they only share an id."""
    scopes = roles_of(table, "scope") if "id" in rows else []
    for role in (*scopes, *roles_of(table, "condition")):
        if _splits(tasks, rows.strings(role)):
            both = ",".join(rows.names[other] for other in (role, *roles_of(table, "id")))
            file.refuse(
                f"one id occurs with several values of {quoted(rows.names[role])}. If those are different tasks, add "
                f"--id-column {quoted(both)}; if conditions, --condition-column; if repeats, --repeat-column."
            )


def _splits(tasks: list[str], values: list[str]) -> bool:
    """Whether any task has two values."""
    return len(set(zip(tasks, values, strict=True))) > len(set(tasks))


def _repeat_keys(rows: Rows, role: str) -> list[object]:
    labels, codes = rows.distinct(role)
    rows.refuse_any(np.array([not label for label in labels])[codes], role, "is blank. Number every repeat.")
    numbers = [as_score(label) for label in labels]
    unnumbered = np.array([number is None or math.isnan(number) for number in numbers])
    if not role.startswith("named "):
        fault = "is not a number. Say what the column holds, with --repeat-column or --condition-column."
        rows.refuse_any(unnumbered[codes], role, fault)
    keys = labels if unnumbered.any() else numbers
    return [keys[code] for code in codes.tolist()]


def _varying(rows: Rows, roles: list[str]) -> list[str]:
    return [role for role in roles if len(rows.distinct(role)[0]) > 1]


def _joined(rows: Rows, roles: list[str]) -> list[str]:
    return list(map("/".join, zip(*map(rows.strings, roles), strict=True)))
