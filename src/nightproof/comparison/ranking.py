"""Every pair of several conditions, adjusted for their number."""

from itertools import combinations

import numpy as np

from nightproof.comparison.engine import verdict_of
from nightproof.comparison.levels import WORN_OUT, adjusted, in_a_ranking, look_of
from nightproof.comparison.results import Interval, Pair, Place, Ranking
from nightproof.comparison.units import Units
from nightproof.errors import InputError, quoted
from nightproof.stats.jackknife import defined
from nightproof.stats.paired import sign_floor, units_needed

MAX_CONDITIONS = 100
_WORN_OUT = f"{WORN_OUT.capitalize()}."


def rank(units: Units, alpha: float) -> Ranking:
    """Order the conditions by their score, and test each pair."""
    names = [condition.name for condition in units.conditions]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two conditions are named {quoted(repeated[0])}. Give each once, under a name of its own.")
    order = sorted(range(len(names)), key=lambda i: (-units.scale.sign * units.pooled(i).value, names[i]))
    sides = [(a, b) for b, a in combinations(order, 2)]
    tests = [units.test(a, b) for a, b in sides]
    # A descriptive pair can make no claim, and so takes nothing from those that can.
    can_claim = np.array([verdict_of(units, a, b, significant=False) != "descriptive" for a, b in sides], bool)
    allowances = [in_a_ranking(units.conditions[b], units.conditions[a], units.conditions) for a, b in sides]
    p_values, levels = adjusted([test.p_value for test in tests], allowances, alpha, among=can_claim)
    pairs = tuple(
        Pair(
            a=names[a],
            b=names[b],
            delta=units.delta(a, b),
            interval=Interval(*test.interval(level)),
            level=level,
            p_value=test.p_value,
            p_adjusted=p,
            verdict=verdict_of(units, a, b, significant=p < alpha),
            method=test.method,
            widened=test.is_widened(level),
        )
        for (a, b), test, p, level in zip(sides, tests, p_values, levels, strict=True)
    )
    tied = {frozenset((pair.a, pair.b)) for pair in pairs if pair.verdict == "inconclusive"}

    def place(i: int) -> Place:
        value, (low, high) = units.pooled(i).value, units.own_interval(i, alpha)
        ahead = sum(pair.a == names[i] and pair.delta != 0 for pair in pairs)
        ties = tuple(names[other] for other in order if frozenset((names[i], names[other])) in tied)
        condition = units.conditions[i]
        return Place(
            rank=ahead + 1,
            name=names[i],
            value=value,
            low=defined(low),
            high=defined(high),
            exposure=condition.exposure,
            tied_with=ties,
            sha256=condition.sha256,
        )

    return Ranking(
        conditions=tuple(map(place, order)),
        pairs=pairs,
        alpha=alpha,
        adjusted_for=int(can_claim.sum()),
        units=units.kind,
        look=look_of(*units.conditions),
        n_tasks=len(units.ids),
        n_groups=None if units.group_names is None else len(units.group_names),
        scale=units.scale,
        simulated=units.simulated,
        meaning=units.meaning,
        hashes=units.hashes,
        reason=_reason(units, int(can_claim.sum()), alpha) if all(each.may_claim for each in allowances) else _WORN_OUT,
        notes=units.notes,
        cautions=units.cautions,
        unscored=units.unscored,
        read=tuple(units.conditions),
    )


def _reason(units: Units, pairs: int, alpha: float) -> str | None:
    n = len(units.group_names or units.ids)
    if not pairs or sign_floor(n) < alpha / pairs:
        return None
    few = units.count(n)
    alone = " One pair, chosen beforehand, needs fewer." if sign_floor(n) < alpha else ""
    return f"No verdict is possible on {few}: this many pairs need at least {units_needed(alpha / pairs)}.{alone}"
