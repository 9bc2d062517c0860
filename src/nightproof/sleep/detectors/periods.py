"""From frame probabilities to each night's period, and from periods to events."""

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.protocol import Event
from nightproof.sleep.series import Clock
from nightproof.sleep.spans import Spans, bridged, lengths, runs_of


def nightly_periods(positive: NDArray[np.bool_], clock: Clock) -> Spans:
    """Apply the annotators' rule: each noon-to-noon day keeps the longest stretch whose middle lies in it."""
    stretches = stretches_of(positive, clock)
    return longest_of_each_day(stretches, clock.day_of(stretches.sum(axis=1) // 2))


def stretches_of(positive: NDArray[np.bool_], clock: Clock) -> Spans:
    """The stretches of class 1 that last at least 30 minutes, with interruptions of up to 30 minutes."""
    spans = bridged(spans_of_frames(positive, clock), clock.samples(30))
    return spans[lengths(spans) >= clock.samples(30)]


def spans_of_frames(positive: NDArray[np.bool_], clock: Clock) -> Spans:
    """The samples of each run of frames. A frame stands for a stride of samples around its target sample."""
    last = (len(positive) - 1) * clock.stride + clock.frame
    return np.asarray(np.minimum(runs_of(positive) * clock.stride + clock.frame - 1 - clock.stride // 2, last))


def longest_of_each_day(spans: Spans, days: NDArray[np.int64]) -> Spans:
    """Keep one span for each day, in their order."""
    order = np.lexsort((-lengths(spans), days))
    return np.asarray(spans[np.sort(order[np.unique(days[order], return_index=True)[1]])])


def events_at_ends(periods: Spans) -> list[Event]:
    """An onset and a wakeup of score 1 for each period."""
    return [
        Event(step, name, 1.0)
        for ends in periods.tolist()
        for name, step in zip(("onset", "wakeup"), ends, strict=True)
    ]
