"""The rows of a user's table that are no tasks: totals, averages, headings and notes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nightproof.errors import InputError, counted, quoted, some
from nightproof.stats.jackknife import Floats
from nightproof.tasks.long_table import Flags, Labels, LongTable, Positions
from nightproof.tasks.names import is_merit, words_of

_TOTAL = re.compile(r"(sub|grand)?totals?|overall|gesamt\w*|summe|totale?s?|合计|总计|合計")
_STATISTIC = re.compile(
    "summary|mean|averages?|avg|sum|all|median|std|sd|stdev|stddev|stderr|count|min|max|accuracy|aggregate|macro|micro|"
    "rate|passrate|percent|percentage|mittelwert|durchschnitt|moyenne|promedio|media|平均"
)
_FILLER = re.compile("grand|sub|of|the|per|across|weighted|final|n|tasks?|tests?|cases|rows|results?|value|dev|failed")
_NOTE = re.compile(r"(?i)[#*†]+ |\*\w|(notes?|source|generated|exported|created|last updated|legend)\b.*[\s:]")
_PLAIN_ID = re.compile(r"[^\s\d]*\d\S*")


class TaskRows(NamedTuple):
    """The rows that are tasks, and what to say of the others."""

    rows: Positions
    cautions: list[str]


def task_rows(table: LongTable, id_column: str, score_column: str) -> TaskRows:
    """Leave out what only sums up or annotates the tasks. A row with a score and no id is refused."""
    ids, values = table.fields[id_column].labels, table.metrics[score_column].scores.values
    if not table.is_users_own:
        return TaskRows(np.arange(len(values)), [])
    # Most ids have a number and no space. Only the other rows need a closer look.
    is_suspect = ~ids.where(_PLAIN_ID.fullmatch)
    suspects = np.flatnonzero(is_suspect)
    labels = _labels(table, ids, suspects)
    is_blank, has_score = ids.where("".__eq__), np.isfinite(values)
    is_odd = _odd(ids, suspects) | is_blank
    is_pass_or_fail = (values == 0) | (values == 1)

    is_total, is_statistic, is_note = (np.zeros(len(values), bool) for _ in range(3))
    for row, label in labels.items():
        words = words_of(label)
        totals, statistics = (list(filter(pattern.fullmatch, words)) for pattern in (_TOTAL, _STATISTIC))
        if (totals or statistics) and ((is_odd[row] and len(words) <= 6) or _only_sums_up(label, table)):
            is_total[row], is_statistic[row] = bool(totals), not totals
        is_note[row] = not has_score[row] and (is_blank[row] or bool(_NOTE.match(label)))
    is_note |= _are_headings(table, id_column, is_odd & ~has_score)

    # A task may be named `sum` or `mean`, so such a row stays if it is a pass or a fail and other tasks follow it.
    is_other = is_total | is_statistic | is_note
    last_task = int(np.flatnonzero(~is_other)[-1]) if not is_other.all() else len(values)
    is_followed = np.arange(len(values)) < last_task
    is_other &= ~(is_statistic & is_followed & (is_pass_or_fail | np.isnan(values)) & ~is_blank & ~is_note)
    is_stray_figure = ~is_pass_or_fail & ((has_score & ~is_pass_or_fail & ~is_other).sum() <= 3)
    is_other |= _closing_figures(values, is_other, is_odd | (is_stray_figure & is_suspect))

    if (lacks_id := is_blank & ~is_other).any():
        raise InputError(
            f"{table.place(int(lacks_id.argmax()))}: {quoted(id_column)} is blank. "
            "Give the task an id, or remove the row if it is a total."
        )
    if is_other.all():
        raise InputError(f"{table.where}: there are no tasks.")
    return TaskRows(np.flatnonzero(~is_other), _left_out(np.flatnonzero(is_other).tolist(), labels, ids))


def _labels(table: LongTable, ids: Labels, rows: Positions) -> dict[int, str]:
    """What each of these rows is called: by its id, or by the first text beside a blank one."""
    labels = {row: ids.texts[code] for row, code in zip(rows.tolist(), ids.codes[rows].tolist(), strict=True)}
    unlabelled = [row for row, label in labels.items() if not label]
    for column in table.fields.values():
        if unlabelled := [row for row in unlabelled if not words_of(labels[row])]:
            labels |= {row: column.labels.texts[column.labels.codes[row]] for row in unlabelled}
    return labels | {row: "" for row in unlabelled if not words_of(labels[row])}


def _odd(ids: Labels, suspects: Positions) -> Flags:
    """Whether each id is unlike nearly all the others: without a number as they have, or with a space as they lack."""
    is_odd = np.zeros(len(ids.codes), bool)
    if len(suspects) <= 0.3 * len(ids.codes):
        is_odd[suspects] = True
    elif (has_space := ids.where(lambda text: " " in text)).mean() <= 0.2:
        is_odd = has_space
    elif (has_number := ids.where(re.compile(r"\d").search)).mean() >= 0.8:
        is_odd = ~has_number
    return is_odd


def _only_sums_up(label: str, table: LongTable) -> bool:
    """Whether a label such as `Average score (n = 60)` has no word that could make it the name of a task."""
    known = {word for name in table.fields for word in words_of(name)}
    is_identifier = bool(re.fullmatch(r"[a-z]+(_[a-z\d]+)+", label)) and not re.search("score|overall|grand", label)
    return not is_identifier and all(
        word in known or is_merit(word) or any(pattern.fullmatch(word) for pattern in (_TOTAL, _STATISTIC, _FILLER))
        for word in words_of(label)
    )


def _are_headings(table: LongTable, id_column: str, among: Flags) -> Flags:
    """Which of these rows hold nothing but their label."""
    for name, column in table.fields.items():
        if among.any() and name != id_column:
            among = among & column.labels.where("".__eq__)
    return among


def _closing_figures(values: Floats, is_other: Flags, is_unlike_a_task: Flags) -> Flags:
    """The last rows, whatever they are called, where they hold the mean or the sum of the tasks above."""
    found, rows = np.zeros(len(values), bool), np.flatnonzero(~is_other)
    for count in (3, 2, 1):
        closing, above = rows[-count:], values[rows[:-count]]
        if len(above := above[np.isfinite(above)]) < 5 or not is_unlike_a_task[closing].all():
            continue
        figures = np.array([above.mean(), 100 * above.mean(), above.sum()])
        is_figure = np.isclose(values[closing, None], figures, rtol=0.001, atol=0.0051).any(axis=1)
        if is_figure.all() and not np.isin(values[closing], (0, 1)).any():
            found[closing] = True
            break
    return found


def _left_out(rows: Sequence[int], labels: dict[int, str], ids: Labels) -> list[str]:
    if not rows:
        return []
    names = dict.fromkeys(filter(None, (labels.get(row) or ids.texts[ids.codes[row]] for row in rows)))
    are = "is no task" if len(rows) == 1 else "are no tasks"
    return [f"left out {counted(len(rows), 'row')} that {are}{f' ({some(names, 3)})' if names else ''}."]
