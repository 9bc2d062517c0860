"""A group-sequential design: when to look, at what level, and what each look decides (Lan and DeMets 1983)."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from nightproof.stats import gaffke
from nightproof.stats.gaffke import Differences
from nightproof.stats.jackknife import Floats

State = Literal["continue", "b_better", "a_better", "no_worse", "futile", "inconclusive"]
FOR_B = ("b_better", "no_worse")
PERCENTS = (1, 2, 5, 10, 15, 20, 30, 40, 50, 60, 70, 80, 90, 100)
_FUTILE_FROM_PERCENT, _FUTILE_BELOW = 20, 0.05


class Stop(NamedTuple):
    """A look after so many `tasks`, with its one-sided `level`."""

    percent: int
    tasks: int
    level: float


@dataclass(frozen=True)
class Design:
    """For `total` tasks whose differences lie within `span`. With a `margin` it asks only whether B is no worse."""

    total: int
    alpha: float
    margin: float | None
    span: float = 1.0

    @cached_property
    def stops(self) -> list[Stop]:
        """Where few tasks make two looks fall together, the later stands."""
        every = map(Stop, PERCENTS, [-(-self.total * percent // 100) for percent in PERCENTS], levels(self.alpha))
        return list({stop.tasks: stop for stop in every}.values())

    def decide(self, gains: Differences, stop: Stop, *, roughly: bool = False) -> State:
        """What one look says of B's gains so far. A simulation may ask for the tails only `roughly`.

        Until the last look, a task yet to come may lose the whole span: a rare failure has often not been seen by then.
        """
        is_last, bar = stop.tasks == self.total, -(self.margin or 0)
        final_reach = self.span if self.margin else gains.largest
        reach = final_reach if is_last else self.span
        claims: dict[State, Differences] = {"no_worse": gains}
        if not self.margin:
            claims = {"b_better": gains, "a_better": gains.mirrored()}
        tail = partial(gaffke.tail, most_pairs=0) if roughly else partial(gaffke.tail)
        for state, oriented in claims.items():
            if oriented.mean > bar and tail(oriented, bar, reach) < stop.level:
                return state
        if is_last:
            return "inconclusive"
        chance = sum(self._chance_at_the_end(oriented, stop, final_reach) for oriented in claims.values())
        return "futile" if stop.percent >= _FUTILE_FROM_PERCENT and chance < _FUTILE_BELOW else "continue"

    def _chance_at_the_end(self, gains: Differences, stop: Stop, reach: float) -> float:
        """The predictive chance that the last look would make the claim."""
        spread = math.hypot(math.sqrt(gains.n) * gains.deviation, reach)
        z = gains.n * (gains.mean + (self.margin or 0)) / spread if spread else 0.0
        share, needed = stop.tasks / self.total, -float(special.ndtri(self.stops[-1].level))
        return float(special.ndtr((z - needed * math.sqrt(share)) / math.sqrt(1 - share)))


@lru_cache(maxsize=8)
def levels(alpha: float) -> tuple[float, ...]:
    """Each look's one-sided level, such that (alpha / 2) t² is spent once a share t of the tasks is in.

    The density of a random walk that has not yet crossed is carried from look to look (Armitage et al. 1969).

    >>> round(levels(0.05)[-1], 5)
    0.01486
    """
    nodes, weights = np.polynomial.legendre.leggauss(120)
    places, masses, before, found = np.zeros(1), np.ones(1), 0.0, []
    for share in (percent / 100 for percent in PERCENTS):
        step = math.sqrt(share - before)
        high = _boundary(places, masses, step, spent=alpha / 2 * (share**2 - before**2))
        found.append(float(special.ndtr(-high / math.sqrt(share))))
        low = -8 * math.sqrt(share)
        following = low + (high - low) * (nodes + 1) / 2
        density = np.exp(-(((following[:, None] - places) / step) ** 2) / 2) @ masses / (step * math.sqrt(2 * math.pi))
        places, masses, before = following, density * weights * (high - low) / 2, share
    return tuple(found)


def _boundary(places: Floats, masses: Floats, step: float, spent: float) -> float:
    """The height above which so much of the mass lies after one more step."""
    low, high = -10.0, 40.0
    for _ in range(55):
        middle = (low + high) / 2
        low, high = (middle, high) if masses @ special.ndtr((places - middle) / step) > spent else (low, middle)
    return high
