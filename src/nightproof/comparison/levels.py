"""How much of alpha is left for the claim that a candidate is better, once a frozen test has been looked at."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nightproof.comparison.results import Condition
from nightproof.stats.holm import holm

LAST_LOOK = 5
"""Tweaks that were kept because their test score rose are not allowed for, and after more looks they add up."""
WORN_OUT = f"after {LAST_LOOK} looks at a frozen test no further candidate is called better, so freeze a fresh test"


class Allowance(NamedTuple):
    """The `share` of alpha that a claim has, and whether it may be made at all."""

    share: float = 1.0
    may_claim: bool = True

    def admits(self, p_value: float, alpha: float) -> bool:
        """Whether one test on its own makes the claim."""
        return self.may_claim and p_value < alpha * self.share


def adjusted(
    p_values: Sequence[float], allowances: Sequence[Allowance], alpha: float, among: ArrayLike = True
) -> tuple[list[float], list[float]]:
    """The p-values adjusted for looks, and by Holm's method `among` some of them; and the level of each."""
    shares, family = np.array([each.share for each in allowances], float), np.broadcast_to(among, len(allowances))
    found = np.where([each.may_claim for each in allowances], np.minimum(np.divide(p_values, shares), 1), 1.0)
    levels = np.full(len(found), alpha)
    found[family], levels[family] = holm(found[family], alpha)
    return found.tolist(), (levels * shares).tolist()


def look_of(*conditions: Condition) -> int | None:
    """The latest look at which any of these was first seen; None if all are free."""
    return max((condition.look for condition in conditions if condition.look), default=None)


def in_a_pair(a: Condition, b: Condition, *, b_leads: bool) -> Allowance:
    """For one comparison.

    That a free baseline leads is a finding of harm, and has the whole alpha. An earlier candidate that leads as A has
    what its own look allowed, so that changing sides gains nothing.
    """
    leader, other = (b, a) if b_leads else (a, b)
    if leader.look is None:
        return Allowance()
    if not b_leads and leader.look < (other.look or 0):
        return _allowance(leader.look, leader.seen_with)
    return _allowance(look_of(a, b), _pairs_like(a, b, a.seen_with, b.seen_with))


def in_a_ranking(leader: Condition, other: Condition, ranked: Sequence[Condition]) -> Allowance:
    """For one pair of a ranking. Holm's method shares a look only among the candidates that are ranked."""
    if leader.look is None:
        return Allowance()
    present = [sum(condition.look == each.look for condition in ranked) for each in (leader, other)]
    seen = _pairs_like(leader, other, leader.seen_with, other.seen_with)
    return _allowance(look_of(leader, other), max(seen / _pairs_like(leader, other, *present), 1))


def _pairs_like(a: Condition, b: Condition, with_a: int, with_b: int) -> int:
    """How many pairs could have been picked instead, given how many candidates each one's look has."""
    if a.look == b.look:
        return max(math.comb(with_a, 2), 1)
    return (with_a if a.look else 1) * (with_b if b.look else 1)


def _allowance(look: int | None, sharing: float) -> Allowance:
    look = look or 1
    return Allowance(1 / max(look * (look - 1), 1) / sharing, may_claim=look <= LAST_LOOK)
