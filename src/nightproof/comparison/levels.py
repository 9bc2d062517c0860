"""How much of alpha is left for the claim that a candidate is better, once a frozen test has been looked at."""

from collections.abc import Sequence
from typing import NamedTuple

from nightproof.comparison.results import Condition

LAST_LOOK = 5
"""Tweaks that were kept because their test score rose are not allowed for, and after more looks they add up."""
WORN_OUT = f"after {LAST_LOOK} looks at a frozen test no further candidate is called better, so freeze a fresh test"


class Allowance(NamedTuple):
    """The `share` of alpha that a claim has, and whether it may be made at all."""

    share: float = 1.0
    may_claim: bool = True


def look_of(*conditions: Condition) -> int | None:
    """The latest look at which any of these was first seen; None if all are free."""
    return max((condition.look for condition in conditions if condition.look), default=None)


def in_a_pair(a: Condition, b: Condition, *, b_leads: bool) -> Allowance:
    """For one comparison. That the baseline beats a later candidate is a finding of harm, and has the whole alpha."""
    leader = b if b_leads else a
    if leader.look is None or (not b_leads and leader.look < (b.look or 0)):
        return Allowance()
    latest = b if (b.look or 0) >= (a.look or 0) else a
    is_the_whole_look = a.look == b.look and latest.seen_with == 2
    return _allowance(latest, 1 if is_the_whole_look else latest.seen_with)


def in_a_ranking(leader: Condition, other: Condition, ranked: Sequence[Condition]) -> Allowance:
    """For one pair of a ranking. Holm's method shares a look only among the candidates that are ranked."""
    if leader.look is None:
        return Allowance()
    latest = other if (other.look or 0) > leader.look else leader
    present = sum(condition.look == latest.look for condition in ranked)
    return _allowance(latest, max(latest.seen_with / present, 1))


def _allowance(candidate: Condition, sharing: float) -> Allowance:
    look = candidate.look or 1
    return Allowance(1 / max(look * (look - 1), 1) / sharing, may_claim=look <= LAST_LOOK)
