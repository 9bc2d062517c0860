"""The features that `trees` reads: how much the wrist moves before, after and around a frame.

Samples are first reduced to blocks of 30 s. Frame i ends with block i + 1, and every window includes that block.
"""

from collections.abc import Iterator
from itertools import product
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.series import DAY_SECONDS, HOUR, MINUTE, STRIDE, Series

Scalar = TypeVar("Scalar", bound=np.generic)
Values = NDArray[np.floating]
Indexes = NDArray[np.int64]

BLOCKS_PER_MINUTE = MINUTE // STRIDE
JOLT_G = 0.02
MOVE_DEGREES = (1, 3, 10, 30)
BURSTS = tuple(product((0.7, 1.4), (0.5, 2, 5)))  # The mean turn to exceed, and over how many minutes.
LONGEST_MINUTES = 360

SIDES = ("before", "after", "around")
MEANS = (
    *product(("turn", "jolt", "unusual"), ("before",), (0.5,)),
    *product(("turn", "jolt", "unusual"), SIDES, (2, 5, 15, 40)),
    *product(("turn",), ("before", "after"), (120,)),
    *product(("repeat",), ("around",), (2, 60)),
)
RANKS = tuple(product(("turn", "jolt"), (5, 15, 40)))
SPREADS = (10, 30)
MOVEMENTS = (
    *(f"move_{degrees}" for degrees in MOVE_DEGREES),
    "jolt",
    *(f"burst_{turn}_{minutes}" for turn, minutes in BURSTS),
)

NAMES = (
    *(f"{signal}_{side}_{minutes}" for signal, side, minutes in MEANS),
    *(f"{signal}_rank_{minutes}" for signal, minutes in RANKS),
    *(f"turn_spread_{minutes}" for minutes in SPREADS),
    *(f"{kind}_{movement}" for movement in MOVEMENTS for kind in ("since", "until", "between")),
    "hours_since_noon",
)


class Features:
    """Running totals of one series, from which any frame's features take a few look-ups."""

    def __init__(self, series: Series) -> None:
        turns, jolts = _changes(series.anglez, series), _changes(series.enmo, series)
        counts = np.isfinite(turns).sum(axis=0)
        turns, jolts = np.fmax(turns, 0), np.fmax(jolts, 0)
        largest = turns.max(axis=0)
        turn = np.log1p(turns).sum(axis=0, dtype=np.float64) / np.maximum(counts, 1)
        jolt = jolts.max(axis=0) > JOLT_G

        self._clock = series.clock
        self._seen = counts > 0
        self._count = running_total(self._seen)
        self._totals = {
            "turn": running_total(turn),
            "turn_squared": running_total(turn**2),
            "jolt": running_total(jolt),
            "unusual": running_total(_share_below(largest, np.sort(largest[self._seen])) ** 4),
            "repeat": running_total(_repeats(series.anglez)),
        }
        # One block in five minutes describes a series' own level well enough, at a tenth of the cost.
        sparse = np.flatnonzero(self._seen)[:: 5 * BLOCKS_PER_MINUTE]
        self._levels = [np.sort(self._mean(signal, "around", minutes, sparse)) for signal, minutes in RANKS]
        moved = [*(largest > degrees for degrees in MOVE_DEGREES), jolt, *self._bursts()]
        # Stillness is not known to last through a gap, or beyond the series' ends.
        self._moves = [np.flatnonzero(np.pad(mask | ~self._seen, 1, constant_values=True)) - 1 for mask in moved]

    def at(self, frames: Indexes) -> NDArray[np.float32]:
        """A row for each of these frames, with a column for each of `NAMES`."""
        table = np.empty((len(frames), len(NAMES)), np.float32, order="F")
        for column, values in zip(table.T, self._columns(frames + 1), strict=True):
            column[:] = values
        return table

    def _columns(self, blocks: Indexes) -> Iterator[Values]:
        for signal, side, minutes in MEANS:
            yield self._mean(signal, side, minutes, blocks)
        for (signal, minutes), levels in zip(RANKS, self._levels, strict=True):
            yield _share_below(self._mean(signal, "around", minutes, blocks), levels)
        for minutes in SPREADS:
            mean, square = (self._mean(signal, "around", minutes, blocks) for signal in ("turn", "turn_squared"))
            yield np.sqrt(np.maximum(square - mean**2, 0))
        for moves in self._moves:
            since, until = _minutes_from(moves, blocks)
            yield from (since, until, since + until)
        yield (self._clock.local((blocks + 1) * STRIDE - 1) - DAY_SECONDS // 2) % DAY_SECONDS / 3600

    def _mean(self, signal: str, side: str, minutes: float, blocks: Indexes) -> Values:
        """The mean over those blocks of each window that hold data."""
        width = round(minutes * BLOCKS_PER_MINUTE)
        back, ahead = {"before": (width - 1, 0), "after": (0, width - 1), "around": (width // 2, width // 2)}[side]
        low, high = blocks - back, blocks + ahead + 1
        return np.asarray(
            total_between(self._totals[signal], low, high) / np.maximum(total_between(self._count, low, high), 1)
        )

    def _bursts(self) -> list[NDArray[np.bool_]]:
        """Where turning is sustained. A sleeper's roll is briefer than a waking spell."""
        blocks = np.arange(len(self._seen))
        return [self._mean("turn", "around", minutes, blocks) > turn for turn, minutes in BURSTS]


def running_total(values: Values | NDArray[np.bool_]) -> Values:
    """The sum of the values before each position, and then of them all."""
    return np.cumulative_sum(values, dtype=np.float64, include_initial=True)


def total_between(totals: Values, low: Indexes, high: Indexes) -> Values:
    """The sums over half-open ranges, cut to fit, from a running total."""
    return totals.take(high, mode="clip") - totals.take(low, mode="clip")


def _in_blocks(samples: NDArray[Scalar]) -> NDArray[Scalar]:
    """A column for each whole block, since NumPy reduces short rows slowly."""
    return np.ascontiguousarray(samples[: len(samples) // STRIDE * STRIDE].reshape(-1, STRIDE).T)


def _changes(values: Values, series: Series) -> Values:
    """Each sample's distance from the one before, in blocks. It is NaN where either is missing."""
    # No wrist reaches the limit; it keeps the difference of two corrupt values finite.
    known = np.where(series.present, np.clip(values, -1000, 1000), np.nan)
    return _in_blocks(np.abs(np.diff(known, prepend=np.float32(np.nan))))


def _repeats(anglez: Values) -> NDArray[np.bool_]:
    """Whether each block equals the one 24 h before or after it, as nonwear does once it is filled in."""
    same = np.asarray(_in_blocks(anglez[24 * HOUR :] == anglez[: -24 * HOUR]).all(axis=0))
    repeats = np.zeros(len(anglez) // STRIDE, bool)
    repeats[: len(same)] = same
    repeats[len(repeats) - len(same) :] |= same
    return repeats


def _share_below(values: Values, ordered: Values) -> Values:
    return np.searchsorted(ordered, values) / max(len(ordered), 1)


def _minutes_from(moves: Indexes, blocks: Indexes) -> tuple[Values, Values]:
    """The minutes since the last movement, and until the next. Both are 0 in a block that has one."""
    following = np.searchsorted(moves, blocks)
    until = moves[following] - blocks
    since = np.where(until == 0, 0, blocks - moves[following - 1])
    return np.minimum(since / BLOCKS_PER_MINUTE, LONGEST_MINUTES), np.minimum(
        until / BLOCKS_PER_MINUTE, LONGEST_MINUTES
    )
