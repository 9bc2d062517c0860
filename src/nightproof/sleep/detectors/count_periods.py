"""From the epochs of counts to a night's period: ActiLife's way, and Actiware's."""

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.count_scoring import as_actiwatch
from nightproof.sleep.series import Clock, Series
from nightproof.sleep.spans import Spans, as_spans, bridged, lengths, runs_of

_OPENING_MINUTES, _CLOSING_MINUTES, _SHORTEST_MINUTES = 5, 10, 160
_IMMOBILE_MINUTES = 10


def tudor_locke(asleep: NDArray[np.bool_], clock: Clock) -> Spans:
    """Periods of 160 minutes or more, from the first of 5 minutes of sleep to the first of 10 of wake.

    These are ActiLife's defaults for the rule of Tudor-Locke et al. 2014.
    """
    sleep = runs_of(asleep)
    stretches = bridged(sleep, clock.samples(_CLOSING_MINUTES) - 1)
    openings = np.append(sleep[clock.minutes(lengths(sleep)) >= _OPENING_MINUTES, 0], len(asleep))
    periods = np.column_stack([openings[np.searchsorted(openings, stretches[:, 0])], stretches[:, 1]])
    return as_spans(periods[clock.minutes(lengths(periods)) >= _SHORTEST_MINUTES])


def immobile_within(series: Series, rest: Spans) -> Spans:
    """Actiware's period in each interval of rest: from the first to the last 10 minutes with at most one mobile epoch.

    The last window is one epoch longer, and the period ends where that epoch begins.
    """
    is_mobile = ~(as_actiwatch(series) < max(series.clock.sample_seconds / 15, 1))
    width, periods = series.clock.samples(_IMMOBILE_MINUTES), []
    for start, end in rest.clip(0, len(series)).tolist():
        mobile = np.cumulative_sum(is_mobile[start:end], include_initial=True)
        firsts = np.flatnonzero(mobile[width:] - mobile[:-width] <= 1)
        lasts = np.flatnonzero(mobile[width + 1 :] - mobile[: -width - 1] <= 1)
        if len(lasts):
            periods.append((start + firsts[0], start + lasts[-1] + width))
    return as_spans(periods)


def sleep_within(asleep: NDArray[np.bool_], rest: Spans) -> Spans:
    """From the first to the last epoch of sleep in each interval of rest."""
    found = (start + np.flatnonzero(asleep[start:end]) for start, end in rest.clip(0, len(asleep)).tolist())
    return as_spans([(steps[0], steps[-1] + 1) for steps in found if len(steps)])
