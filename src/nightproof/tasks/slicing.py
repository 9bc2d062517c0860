"""The slice of each task of a comparison, and how its tool averages them."""

import math
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from nightproof.comparison.suite import MAX_SLICES
from nightproof.errors import InputError, counted, quoted, some
from nightproof.tasks.outcomes import Outcomes
from nightproof.tasks.repositories import repositories

FEWEST_IN_A_BENCHMARK = 5


class Slicing(NamedTuple):
    """The `field` that slices the tasks, the slice of `each`, the `metrics` of some slices, and the usual `average`."""

    field: str
    each: list[str]
    metrics: Mapping[str, str]
    average: str


def slicing_of(sides: Sequence[Outcomes], by: str | None, given: Mapping[str, str] | None) -> Slicing | None:
    """By a mapping that was `given`, by the field that is named, or else by the benchmarks that the files hold."""
    ids, field = sides[0].ids, by or next((side.sliced_by for side in sides if side.slices), None) or "slice"
    found = given or merged(_spelled_alike(sides), field)
    found = found or (repositories(ids) if by == "repo" else {})
    if by is None and given is None and len(set(found.values())) < 2:
        return None
    if not found:
        raise InputError(f"no task has a field {quoted(field)} to slice by. Name another with --by, or give --by file.")
    if lacking := [id_ for id_ in ids if id_ not in found]:
        raise InputError(
            f"{counted(len(lacking), 'task has', 'tasks have')} no {field} ({some(lacking, 3)}). "
            "Give each one, or name a column with --by."
        )
    each = [found[id_] for id_ in ids]
    if len(set(each)) > MAX_SLICES:
        raise InputError(f"there are {len(set(each)):,} values of {quoted(field)}; the limit is {MAX_SLICES:,} slices.")
    metrics = merged([(side.name, side.slice_metrics) for side in sides], "the metric", noun="benchmark")
    is_macro = any(_states_the_mean_of_slices(side, each) for side in sides)
    return Slicing(field, each, metrics if len(set(metrics.values())) > 1 else {}, "macro" if is_macro else "pooled")


def unscored_slices(sides: Sequence[Outcomes], slicing: Slicing) -> dict[str, list[str]]:
    """Each slice in which some condition has no score at all, with those conditions."""
    if not any(side.unscored.any() for side in sides):
        return {}
    found: dict[str, list[str]] = {}
    for side in sides:
        for name in set(slicing.each).difference(compress(slicing.each, ~np.isnan(side.means()))):
            found.setdefault(name, []).append(side.name)
    return dict(sorted(found.items()))


def merged(sides: Sequence[tuple[str, Mapping[str, str]]], field: str, noun: str = "task") -> dict[str, str]:
    """What the conditions, each under its name, say of a field. They must agree."""
    found: dict[str, str] = {}
    for name, own in sides:
        for key, value in own.items():
            if found.setdefault(key, value) != value:
                raise InputError(
                    f"{name}: {noun} {quoted(key)} has {field} {quoted(value)} here, "
                    f"and {quoted(found[key])} elsewhere. Make them agree."
                )
    return found


def slice_key(name: str) -> str:
    """What the spellings of one slice share."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _spelled_alike(sides: Sequence[Outcomes]) -> list[tuple[str, Mapping[str, str]]]:
    """Each condition's slices. `Code` and `code.` are one slice, under its commonest spelling."""
    counts, usual = Counter(name for side in sides for name in side.slices.values()), dict[str, str]()
    spelling = {
        name: usual.setdefault(slice_key(name), name) for name in sorted(counts, key=lambda name: (-counts[name], name))
    }
    return [(side.name, {id_: spelling[name] for id_, name in side.slices.items()}) for side in sides]


def _states_the_mean_of_slices(side: Outcomes, slices: list[str]) -> bool:
    if not side.other_totals:
        return False
    codes, means = np.unique(slices, return_inverse=True)[1], side.means()
    with np.errstate(invalid="ignore"):
        macro = (np.bincount(codes, np.nan_to_num(means)) / np.bincount(codes, ~np.isnan(means))).mean()
    return math.isclose(side.other_totals[0].value, macro, abs_tol=1e-6)
