"""A total that no name gives away: the first or last row, where in every condition it is the mean of the others."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nightproof.errors import quoted
from nightproof.tasks.outcomes import Outcomes


def without_mean_row(conditions: Sequence[Outcomes]) -> list[Outcomes]:
    """The conditions without such a row. In one condition alone, a task may hold the mean by chance."""
    first = conditions[0]
    if len(first.ids) < 6 or any(each.id_column is None or len(each.values) > len(each.ids) for each in conditions):
        return list(conditions)
    are_alike = all(np.array_equal(each.values, first.values, equal_nan=True) for each in conditions)
    for end in () if are_alike else (-1, 0):
        label = first.ids[end]
        if not re.search(r"\d", label) and all(_holds_the_mean(each, end, label) for each in conditions):
            caution = f"Left out the row {quoted(label)}, which in every condition is the mean of the others."
            return [_without(each, end, caution) for each in conditions]
    return list(conditions)


def _holds_the_mean(outcomes: Outcomes, end: int, label: str) -> bool:
    others = np.delete(outcomes.values, end)
    others = others[~np.isnan(others)]
    if outcomes.ids[end] != label or len(others) < 5 or np.ptp(others) < 0.2 * np.abs(others).max():
        return False  # Where the scores hardly vary, any of them is near the mean.
    return bool(abs(outcomes.values[end] - others.mean()) <= np.ptp(others) / 150)


def _without(outcomes: Outcomes, end: int, caution: str) -> Outcomes:
    kept = np.delete(np.arange(len(outcomes.ids)), end).tolist()
    return replace(outcomes.within(kept), cautions=(*outcomes.cautions, caution))
