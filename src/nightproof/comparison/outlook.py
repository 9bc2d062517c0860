"""What to expect of a plan that may stop early."""

import numpy as np
from numpy.typing import NDArray

from nightproof.comparison.results import Expected, Outlook
from nightproof.stats.gaffke import Differences
from nightproof.stats.sequential import FOR_B, Design, State, Stop

_SIMULATIONS = 200


def outlook(design: Design, seed: int, disagreement: float, *, is_for_rates: bool) -> Outlook:
    """What to expect of passes and fails, by a simulation of the design at a few true differences."""
    unbeaten = (stop for stop in design.stops if _says(design, stop, np.array([0, 0, stop.tasks])) in FOR_B)
    deltas = (
        [0, design.margin, -design.margin]
        if design.margin
        else [disagreement * share for share in (0, 0.25, 0.5, 0.75)]
    )
    possible = [delta for delta in deltas if abs(delta) <= disagreement and is_for_rates]
    return Outlook(
        n_tasks=design.total,
        seed=seed,
        alpha=design.alpha,
        margin=design.margin,
        looks=tuple(stop.tasks for stop in design.stops),
        levels=tuple(stop.level for stop in design.stops),
        earliest=next((stop.tasks for stop in unbeaten), None) if is_for_rates else None,
        disagreement=disagreement,
        expected=tuple(_expected(design, disagreement, delta) for delta in sorted(possible)),
    )


def _expected(design: Design, disagreement: float, delta: float) -> Expected:
    shares = [(disagreement - delta) / 2, 1 - disagreement, (disagreement + delta) / 2]
    sizes = np.diff([0, *(stop.tasks for stop in design.stops)])
    claims = used = 0
    for run in np.random.default_rng(0).multinomial(sizes, shares, (_SIMULATIONS, len(sizes))).cumsum(axis=1):
        said = ((stop, _says(design, stop, counts)) for stop, counts in zip(design.stops, run, strict=True))
        stop, state = next(each for each in said if each[1] != "continue")
        claims, used = claims + (state in FOR_B), used + stop.tasks
    return Expected(delta, claims / _SIMULATIONS, used / _SIMULATIONS)


def _says(design: Design, stop: Stop, counts: NDArray[np.int64]) -> State:
    """What a look says of so many losses, ties and wins."""
    return design.decide(Differences.of_passes(*counts), stop, roughly=True)
