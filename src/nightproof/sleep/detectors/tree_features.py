"""The features that `trees` reads: how much the wrist moves before, after and around a frame, and any other channel.

Samples are first reduced to blocks, one for each frame: the 30 s that end a frame of 5 s samples, or else the epoch
itself. Every window includes its frame's block.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.series import DAY_SECONDS, Series

Scalar = TypeVar("Scalar", bound=np.generic)
Values = NDArray[np.floating]
Indexes = NDArray[np.int64]

JOLT_G = 0.02
MOVE_DEGREES, MOVE_COUNTS = (1, 3, 10, 30), (1, 10, 100, 1000)
_BURST_MINUTES = (0.5, 2, 5)
BURSTS = tuple(product((0.7, 1.4), _BURST_MINUTES))  # The mean turn to exceed, and over how many minutes.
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
OF_A_CHANNEL = tuple(product(("level", "rank"), (("before", 0.5), *product(SIDES, (2, 5, 15, 40)))))
"""The means of a further channel, as it is and as a rank within its series."""
CONTRASTS = ((0.5, 15), (2, 40))
"""A further channel's rank over a few minutes, less that over many."""
NEIGHBOURS = (-2, -1, 1, 2)
"""The blocks beside a frame's own, whose counts and further channels are features by themselves."""


def feature_names(*, has_angles: bool, further_channels: int) -> tuple[str, ...]:
    """The name of each feature. Further channels go by their number, so that no name from a file is in a model."""
    movements = (
        *(f"move_{size}" for size in (MOVE_DEGREES if has_angles else MOVE_COUNTS)),
        "jolt",
        *(f"burst_{turn}_{minutes}" for turn, minutes in BURSTS),
    )
    of_a_channel = (
        *(f"{kind}_{side}_{minutes}" for kind, (side, minutes) in OF_A_CHANNEL),
        *(f"contrast_{few}_{many}" for few, many in CONTRASTS),
        *(f"rank_at_{offset}" for offset in NEIGHBOURS),
    )
    return (
        *(f"{signal}_{side}_{minutes}" for signal, side, minutes in MEANS),
        *(f"{signal}_rank_{minutes}" for signal, minutes in RANKS),
        *(f"turn_spread_{minutes}" for minutes in SPREADS),
        *(f"{kind}_{movement}" for movement in movements for kind in ("since", "until", "between")),
        "hours_since_noon",
        *(f"turn_at_{offset}" for offset in NEIGHBOURS if not has_angles),
        *(f"channel_{number}_{name}" for number in range(further_channels) for name in of_a_channel),
    )


NAMES = feature_names(has_angles=True, further_channels=0)


def is_of_counts(names: Sequence[str]) -> bool:
    """Whether some features are those of activity counts."""
    return f"turn_at_{NEIGHBOURS[0]}" in names


def direction_of(name: str) -> int:
    """Whether more of a feature can only speak for sleep (1) or for wake (-1), or may do either (0)."""
    if name.startswith(("since", "until", "between")):
        return 1
    is_of_the_moment = re.match(r"(turn|jolt|unusual)_(at_|(before|after|around)_(0\.5|2|5)$)", name)
    return -1 if is_of_the_moment else 0


class _Movement(NamedTuple):
    """Each sample's `turns` (its change of angle, or else its count) and `jolts`, in blocks. NaN is missing."""

    turns: Values
    jolts: NDArray[np.bool_]
    sizes_of_moves: tuple[int, ...]
    repeating: Values


class Features:
    """Running totals of one series, from which any frame's features take a few look-ups."""

    def __init__(self, series: Series) -> None:
        layout, stride = series.layout, series.clock.stride
        self.names = feature_names(has_angles=layout.has_angles, further_channels=len(layout.further_channels))
        turns, jolts, sizes_of_moves, repeating = _movement(series)
        counts = np.isfinite(turns).sum(axis=0)
        turns = np.fmax(turns, 0)
        largest = turns.max(axis=0)
        turn = np.log1p(turns).sum(axis=0, dtype=np.float64) / np.maximum(counts, 1)
        jolt = np.asarray(jolts.any(axis=0))

        self._has_angles = layout.has_angles
        self._blocks_per_minute = 1 / series.clock.minutes(stride)
        self._further = [_totals_of(_in_blocks(series.channels[name], stride)) for name in layout.further_channels]
        self._clock = series.clock
        self._seen = counts > 0
        self._count = running_total(self._seen)
        self._totals = {
            "turn": running_total(turn),
            "turn_squared": running_total(turn**2),
            "jolt": running_total(jolt),
            "unusual": running_total(_ranks(largest, self._seen) ** 4),
            "repeat": running_total(_repeats(repeating, series)),
        }
        # One block in five minutes describes a series' own level well enough, at a tenth of the cost.
        sparse = np.flatnonzero(self._seen)[:: round(5 * self._blocks_per_minute)]
        self._levels = [np.sort(self._mean(signal, "around", minutes, sparse)) for signal, minutes in RANKS]
        moved = [*(largest > size for size in sizes_of_moves), jolt, *self._bursts()]
        # Stillness is not known to last through a gap, or beyond the series' ends.
        self._moves = [np.flatnonzero(np.pad(mask | ~self._seen, 1, constant_values=True)) - 1 for mask in moved]

    def at(self, frames: Indexes) -> NDArray[np.float32]:
        """A row for each of these frames, with a column for each of `names`."""
        table = np.empty((len(frames), len(self.names)), np.float32, order="F")
        for column, values in zip(
            table.T, self._columns(frames + self._clock.frame // self._clock.stride - 1), strict=True
        ):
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
            since, until = _minutes_from(moves, blocks, self._blocks_per_minute)
            yield from (since, until, since + until)
        yield (self._clock.local((blocks + 1) * self._clock.stride - 1) - DAY_SECONDS // 2) % DAY_SECONDS / 3600
        for offset in () if self._has_angles else NEIGHBOURS:
            yield self._mean("turn", "before", 0, blocks + offset)
        for totals in self._further:
            yield from self._of_a_channel(totals, blocks)

    def _of_a_channel(self, totals: dict[str, Values], blocks: Indexes) -> Iterator[Values]:
        rank = partial(self._mean_of, totals["rank"], totals["count"])
        for kind, (side, minutes) in OF_A_CHANNEL:
            yield self._mean_of(totals[kind], totals["count"], side, minutes, blocks)
        for few, many in CONTRASTS:
            yield rank("around", few, blocks) - rank("around", many, blocks)
        for offset in NEIGHBOURS:
            yield rank("before", 0, blocks + offset)

    def _mean(self, signal: str, side: str, minutes: float, blocks: Indexes) -> Values:
        """The mean over those blocks of each window that hold data."""
        return self._mean_of(self._totals[signal], self._count, side, minutes, blocks)

    def _mean_of(self, totals: Values, count: Values, side: str, minutes: float, blocks: Indexes) -> Values:
        width = max(round(minutes * self._blocks_per_minute), 1)
        back, ahead = {"before": (width - 1, 0), "after": (0, width - 1), "around": (width // 2, width // 2)}[side]
        low, high = blocks - back, blocks + ahead + 1
        return np.asarray(total_between(totals, low, high) / np.maximum(total_between(count, low, high), 1))

    def _bursts(self) -> list[NDArray[np.bool_]]:
        """Where turning is sustained. A sleeper's roll is briefer than a waking spell."""
        blocks = np.arange(len(self._seen))
        means = {minutes: self._mean("turn", "around", minutes, blocks) for minutes in _BURST_MINUTES}
        return [means[minutes] > turn for turn, minutes in BURSTS]


def running_total(values: Values | NDArray[np.bool_]) -> Values:
    """The sum of the values before each position, and then of them all."""
    return np.cumulative_sum(values, dtype=np.float64, include_initial=True)


def total_between(totals: Values, low: Indexes, high: Indexes) -> Values:
    """The sums over half-open ranges, cut to fit, from a running total."""
    return totals.take(high, mode="clip") - totals.take(low, mode="clip")


def _movement(series: Series) -> _Movement:
    if series.layout.has_angles:
        jolts = _changes(series.enmo, series) > JOLT_G
        return _Movement(_changes(series.anglez, series), jolts, MOVE_DEGREES, series.anglez)
    counts = _in_blocks(np.where(series.present, series.counts, np.nan), series.clock.stride)
    return _Movement(counts, counts > 0, MOVE_COUNTS, np.where(series.counts > 0, series.counts, np.nan))


def _totals_of(blocks: Values) -> dict[str, Values]:
    """The running totals of a further channel: of its blocks with data, their means, and the ranks of those about 0."""
    is_known = np.isfinite(blocks)
    seen = np.asarray(is_known.any(axis=0))
    level = np.where(is_known, blocks, 0).sum(axis=0) / np.maximum(is_known.sum(axis=0), 1)
    rank = np.where(seen, _ranks(level, seen) - 0.5, 0)
    return {"count": running_total(seen), "level": running_total(level), "rank": running_total(rank)}


def _in_blocks(samples: NDArray[Scalar], stride: int) -> NDArray[Scalar]:
    """A column for each whole block, since NumPy reduces short rows slowly."""
    return np.ascontiguousarray(samples[: len(samples) // stride * stride].reshape(-1, stride).T)


def _changes(values: Values, series: Series) -> Values:
    """Each sample's distance from the one before, in blocks. It is NaN where either is missing."""
    # No wrist reaches the limit; it keeps the difference of two corrupt values finite.
    known = np.where(series.present, np.clip(values, -1000, 1000), np.nan)
    return _in_blocks(np.abs(np.diff(known, prepend=np.float32(np.nan))), series.clock.stride)


def _repeats(values: Values, series: Series) -> NDArray[np.bool_]:
    """Whether each block equals the one 24 h before or after it, as nonwear does once it is filled in."""
    day, stride = 24 * series.clock.hour, series.clock.stride
    same = np.asarray(_in_blocks(values[day:] == values[:-day], stride).all(axis=0))
    repeats = np.zeros(len(values) // stride, bool)
    repeats[: len(same)] = same
    repeats[len(repeats) - len(same) :] |= same
    return repeats


def _share_below(values: Values, ordered: Values) -> Values:
    return np.searchsorted(ordered, values) / max(len(ordered), 1)


def _ranks(values: Values, is_known: NDArray[np.bool_]) -> Values:
    """The share of the known values that lie below each value."""
    order, below = np.argsort(values), np.empty(len(values))
    ordered = values[order]
    below[order] = _share_below(ordered, ordered[is_known[order]])  # It is far faster on values that are in order.
    return below


def _minutes_from(moves: Indexes, blocks: Indexes, per_minute: float) -> tuple[Values, Values]:
    """The minutes since the last movement, and until the next. Both are 0 in a block that has one."""
    following = np.searchsorted(moves, blocks)
    until = moves[following] - blocks
    since = np.where(until == 0, 0, blocks - moves[following - 1])
    return np.minimum(since / per_minute, LONGEST_MINUTES), np.minimum(until / per_minute, LONGEST_MINUTES)
