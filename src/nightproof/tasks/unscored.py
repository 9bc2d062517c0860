"""Whether the answer depends on what an errored, skipped or absent task counts as."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from nightproof.errors import InputError
from nightproof.tasks.lineup import Lineup

R = TypeVar("R")


def judged(
    lineups: Sequence[Lineup], judge: Callable[[list[str]], R], outcome: Callable[[R], object], say: Callable[[R], str]
) -> R:
    """Judge under a policy for each lineup. Where none was chosen, failing and dropping must agree, in sign too."""
    result = judge([lineup.policy for lineup in lineups])
    if open_ones := [lineup for lineup in lineups if lineup.unscored is None and lineup.lost]:
        dropped = judge([lineup.unscored or "drop" for lineup in lineups])
        if outcome(dropped) != outcome(result) or (lineups[0] in open_ones and lineups[0].order_turns()):
            what = "the answer" if outcome(dropped) != outcome(result) else "which side is ahead"
            raise InputError(
                f"{open_ones[0].lost}, and {what} depends on them, so choose. "
                f"With --unscored fail: {say(result)} With --unscored drop: {say(dropped)}"
            )
    return result
