"""From frame probabilities to each night's period, and from periods to events."""

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.protocol import Event
from nightproof.sleep.series import FRAME, MINUTE, STRIDE, Clock
from nightproof.sleep.spans import Spans, bridged, lengths, runs_of


def nightly_periods(positive: NDArray[np.bool_], clock: Clock) -> Spans:
    """Apply the annotators' rule to the frames of class 1.

    A period lasts at least 30 minutes, with interruptions of up to 30 minutes. Each noon-to-noon day keeps the longest
    period whose middle lies in it. A frame stands for the six samples around its target sample.
    """
    spans = bridged(runs_of(positive) * STRIDE + FRAME - 1 - STRIDE // 2, 30 * MINUTE)
    spans = spans[lengths(spans) >= 30 * MINUTE]
    day = clock.day_of(spans.sum(axis=1) // 2)
    order = np.lexsort((-lengths(spans), day))
    longest = np.sort(order[np.unique(day[order], return_index=True)[1]])
    return np.asarray(np.minimum(spans[longest], (len(positive) - 1) * STRIDE + FRAME))


def events_at_ends(periods: Spans) -> list[Event]:
    """An onset and a wakeup of score 1 for each period."""
    return [
        Event(step, name, 1.0)
        for ends in periods.tolist()
        for name, step in zip(("onset", "wakeup"), ends, strict=True)
    ]
