"""A table whose benchmarks differ in their metrics, as one in which they all have the same."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nightproof.errors import InputError, quoted, some
from nightproof.tasks.long_table import Column, Labels, LongTable, Scores
from nightproof.tasks.names import may_be_harm
from nightproof.tasks.selecting.choices import find


class Unified(NamedTuple):
    """A `table` with one `metric` that stands for each slice's `own`."""

    table: LongTable
    metric: str | None
    own: dict[str, str]


def unified(table: LongTable, column: str, wanted: str | None, *, is_first: bool) -> Unified:
    """Each slice takes the first of the metrics that are named which it has. Without any, it takes its only one.

    Under a further metric, a slice that lacks it takes none.
    """
    slices = table.fields[column].labels
    is_long = bool(table.candidates.metric) and not find(wanted or "", table.metrics)
    held = _in_rows(table, slices) if is_long else _in_columns(table, slices, wanted)
    named = [found for name in (wanted or "").split(",") if (found := find(name, set().union(*held.values())))]
    if wanted is not None and not named:
        return Unified(table, wanted, {})
    own = {}
    for name, metrics in held.items():
        if chosen := [metric for metric in named if metric in metrics] or (list(metrics) if is_first else []):
            if len(chosen) > 1 and chosen[0] not in named:
                if wanted is None:
                    return Unified(table, None, {})
                raise InputError(
                    f"{table.where}: {quoted(name)} has no {wanted}. Add one of {some(chosen)}, after a comma."
                )
            own[name] = chosen[0]
    if len(metrics_used := list(dict.fromkeys(own.values()))) < 2:
        return Unified(table, next(iter(metrics_used)) if named and metrics_used else wanted, {})
    if len(set(map(may_be_harm, metrics_used))) > 1:
        raise InputError(
            f"{table.where}: its benchmarks' {some(metrics_used)} cannot be averaged. Choose some with --task."
        )
    joined, of_rows = ",".join(metrics_used), np.array([own.get(name, "") for name in slices.texts])[slices.codes]
    return Unified((_renamed if is_long else _merged)(table, joined, of_rows), joined, own)


def _in_rows(table: LongTable, slices: Labels) -> dict[str, list[str]]:
    held: dict[str, dict[str, None]] = {name: {} for name in slices.texts}
    for name, metric in zip(slices.each(), table.fields[table.candidates.metric[0]].labels.each(), strict=True):
        held[name][metric] = None
    return {name: list(metrics) for name, metrics in held.items()}


def _in_columns(table: LongTable, slices: Labels, wanted: str | None) -> dict[str, list[str]]:
    named = filter(None, (find(name, table.metrics) for name in (wanted or "").split(",")))
    columns = dict.fromkeys([*named, *table.candidates.score])
    filled = {name: np.bincount(slices.codes, table.metrics[name].labels.where(bool)) > 0 for name in columns}
    return {text: [name for name in columns if filled[name][at]] for at, text in enumerate(slices.texts)}


def _renamed(table: LongTable, joined: str, of_rows: np.ndarray) -> LongTable:
    field = table.candidates.metric[0]
    names = np.array(table.fields[field].labels.each())
    labels = Labels.of(np.where(names == of_rows, joined, names).tolist())
    return replace(
        table, fields={**table.fields, field: Column(lambda: labels, lambda: table.fields[field].scores)}, _joined={}
    )


def _merged(table: LongTable, joined: str, of_rows: np.ndarray) -> LongTable:
    values, texts = np.full(table.size, np.nan), np.full(table.size, "", object)
    for name in filter(None, np.unique(of_rows).tolist()):
        rows, column = of_rows == name, table.metrics[name]
        values[rows], texts[rows] = column.scores.values[rows], np.array(column.labels.each(), object)[rows]
    merged = Column(lambda: Labels.of(texts), lambda: Scores(values))
    return replace(table, metrics={**table.metrics, joined: merged})
