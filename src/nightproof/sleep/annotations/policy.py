"""The label policy `sleepkit.event_candidates/v1`: which nights stand, and what they label."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import msgspec

Span = tuple[int, int]


class PlacedEvent(NamedTuple):
    """One annotation row, placed on its series. `timed` is whether it has a timestamp too."""

    night: int
    event: str
    step: int | None
    timed: bool


class Reference(msgspec.Struct, frozen=True):
    """What annotations say of one series: the spans of class 1 and class 0, and every located event."""

    inside: tuple[Span, ...] = ()
    outside: tuple[Span, ...] = ()
    onsets: tuple[int, ...] = ()
    wakeups: tuple[int, ...] = ()
    stages: tuple[tuple[int, int, int], ...] = ()
    """The start, end and code of each stretch of sleep whose stage is known."""


class DerivedLabels(NamedTuple):
    """A reference, the numbers of the nights in it, and what was rejected, by cause."""

    reference: Reference
    valid_nights: tuple[int, ...]
    issues: dict[str, int]


def apply_policy(marks: Sequence[PlacedEvent]) -> DerivedLabels:
    """Label the complete nights that conflict with no other, and the days between consecutive ones.

    >>> night = lambda n, onset, wakeup: [PlacedEvent(n, "onset", onset, True), PlacedEvent(n, "wakeup", wakeup, True)]
    >>> apply_policy(night(1, 10, 20) + night(2, 40, 50) + night(4, 70, 80)).reference.outside
    ((20, 40),)
    """
    nights: dict[int, list[PlacedEvent]] = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: mark.night):
        nights[mark.night].append(mark)
    faults = {number: fault for number, rows in nights.items() if (fault := _incompleteness(rows))}
    steps = {number: [row.step for row in rows if row.step is not None] for number, rows in nights.items()}
    bounds = {number: (min(located), max(located)) for number, located in steps.items() if located}
    faults |= dict.fromkeys(_conflicting(bounds, incomplete=set(faults)), "conflicts_with_another_night")
    kept = {number: span for number, span in bounds.items() if number not in faults}
    # A rejected night cannot touch the gap between two kept neighbours: it would have conflicted with one of them.
    gaps = [(wakeup, kept[number + 1][0]) for number, (_, wakeup) in kept.items() if number + 1 in kept]
    reference = Reference(
        inside=tuple(kept.values()),
        outside=tuple((start, end) for start, end in gaps if start < end),
        onsets=_located(marks, "onset"),
        wakeups=_located(marks, "wakeup"),
    )
    return DerivedLabels(reference, tuple(kept), dict(Counter(faults.values())))


def _incompleteness(rows: Sequence[PlacedEvent]) -> str | None:
    if sorted(row.event for row in rows) != ["onset", "wakeup"]:
        return "missing_or_repeated_event"
    onset, wakeup = (row.step if row.timed else None for row in sorted(rows, key=lambda row: row.event))
    if onset is None or wakeup is None:
        return "missing_step_or_timestamp"
    return None if onset < wakeup else "wakeup_not_after_onset"


def _conflicting(bounds: dict[int, Span], incomplete: set[int]) -> Iterable[int]:
    """The complete nights that overlap or are out of order with any other, or touch an incomplete one."""
    # Half a step more on each side of an incomplete night turns touching it into overlapping it.
    reach = [(low - 0.5, high + 0.5) if n in incomplete else (low, high) for n, (low, high) in bounds.items()]
    before = accumulate((high for _, high in reach), max, initial=-math.inf)
    after = list(accumulate((low for low, _ in reversed(reach)), min, initial=math.inf))[-2::-1]
    for (number, (low, high)), earlier, later in zip(bounds.items(), before, after, strict=False):
        if number not in incomplete and (earlier > low or high > later):
            yield number


def _located(marks: Sequence[PlacedEvent], event: str) -> tuple[int, ...]:
    return tuple(sorted({mark.step for mark in marks if mark.event == event and mark.step is not None}))
