"""Which column of a long table is the score, and what kind of score it is."""

from collections.abc import Iterator, Sequence
from typing import NoReturn

import numpy as np

from nightproof.errors import InputError, quoted, some
from nightproof.tasks import names
from nightproof.tasks.long_table import LongTable, Positions
from nightproof.tasks.outcomes import Metric
from nightproof.tasks.selecting.choices import Choices, find, pick, refuse_choice

_NAMES_A_METRIC = {"name", "metric", "eval", "evaluator", "evaluation", "scorer", "criterion", "check"}


def score_candidates(table: LongTable, choices: Choices, id_columns: Sequence[str]) -> list[str]:
    """The column that `--metric` names, or else those that could be the score."""
    wanted = None if "" in table.metrics else choices.metric  # A format with one score has no name for it.
    if wanted is not None and (found := find(wanted, table.metrics)):
        return [found]
    if not table.is_users_own:
        if wanted is not None or not table.candidates.score:
            refuse_choice(table.where, "metric", wanted, table.metrics)
        return list(table.candidates.score)
    flags = (choices.repeat_column, choices.condition_column, choices.group_by, choices.by)
    taken = [*id_columns, *(find(name, table.fields) for given in flags if given for name in given.split(","))]
    others = [name for name in table.metrics if name not in taken]
    if table.competitors and wanted in (None, "winner") and not set(table.candidates.score) & set(others):
        raise InputError(
            f"{table.where}: it names winners. Choose each side with FILE::NAME from {some(table.competitors)}."
        )
    if wanted is not None and not table.candidates.metric:
        _refuse_without_score(table, f"there is no column {quoted(wanted)}", others)
    if not (candidates := [name for name in table.candidates.score if name in others]):
        _refuse_without_score(table, "no column holds what looks like a score", others)
    return candidates


def score_column(table: LongTable, candidates: Sequence[str], rows: Positions, choices: Choices) -> str:
    """The only candidate. In a user's table, columns that agree on every task are one candidate."""
    if not table.is_users_own or (choices.metric is not None and find(choices.metric, candidates)):
        return pick(table.where, "metric", None, candidates)
    first, *others = candidates
    if not table.candidates.doubt and all(_agree(table, first, name, rows) for name in others):
        return first
    message = f"{table.candidates.doubt or 'several columns could be the score'}."
    message += f" Choose with --metric from {some(candidates, 30)}."
    message += "".join(f" {quoted(name)} is {how}." for name, how in table.derived.items() if name in candidates)
    kinds = {name: metric_of(table, name, rows, name=name, was_named=True) for name in candidates}
    if unsettled := [name for name, kind in kinds.items() if kind.lower_is_better is None]:
        message += f" For {some(unsettled)}, add --lower-is-better or --higher-is-better."
    if len(unsettled) > 1:
        message += " If each is a condition, use FILE::NAME."
    raise InputError(f"{table.where}: {message}")


def metric_of(
    table: LongTable,
    column: str,
    rows: Positions,
    *,
    name: str,
    was_named: bool,
    is_condition: bool = False,
    remarks: str = "",
) -> Metric:
    """What these rows of a column hold. They go by its `name`, or by the one that a column of metrics gives them.

    The `remarks` are what stands above and below the table.
    """
    scores = table.metrics[column].scores
    unit = scores.unit
    if unit is None and names.is_amount(name) and not scores.are_shares and not scores.are_verdicts:
        unit = names.unit_in(name)
    is_higher = scores.are_verdicts or names.is_merit(name) or names.is_neutral(name)
    if (table.scores_are_merits or is_condition) and not names.may_be_harm(name):
        is_higher = True
    if table.is_users_own and names.is_bare(name) and not scores.are_verdicts:
        is_higher = is_higher and not any(map(names.is_harm, _descriptions(table, column, rows)))
    if names.direction_in(remarks) and not scores.are_verdicts:  # It may be about this column, or about another.
        is_higher = False
    recorded = table.lower_is_better.get(name, names.direction_in(name))
    return Metric(
        name=name or None,
        lower_is_better=False if recorded is None and is_higher and scores.unit is None else recorded,
        is_recorded=recorded is not None,
        was_named=was_named,
        is_condition=is_condition,
        are_shares=scores.are_shares,
        unit=unit,
    )


def _descriptions(table: LongTable, score: str, rows: Positions) -> Iterator[str]:
    """What other columns call a bare `score`: the name of its evaluator, or the label that goes with each 1."""
    values = table.metrics[score].scores.values[rows]
    for name in table.fields:
        words = set(names.words_of(name))
        if words and words <= _NAMES_A_METRIC and len(held := table.labels([name], rows).texts) == 1:
            yield held[0]
        elif words & {"label", "class", "verdict"} and np.isin(values, (0, 1)).any():
            of_ones, of_zeros = (table.labels([name], rows[values == value]).texts for value in (1, 0))
            if len(of_ones) == len(of_zeros) == 1 and not names.is_harm(of_zeros[0]):
                yield of_ones[0]


def _agree(table: LongTable, first: str, second: str, rows: Positions) -> bool:
    a, b = (table.metrics[name].scores.values[rows] for name in (first, second))
    both = ~np.isnan(a) & ~np.isnan(b)
    return bool(both.sum() > len(rows) / 2 and (a[both] == b[both]).all())


def _refuse_without_score(table: LongTable, fault: str, others: Sequence[str]) -> NoReturn:
    if not others:
        raise InputError(f"{table.where}: {fault}. Add a column of scores.")
    raise InputError(
        f"{table.where}: {fault}. Choose with --metric, or with FILE::NAME if each condition has a column, "
        f"from {some(others, 30)}."
    )
