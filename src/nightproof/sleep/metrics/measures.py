"""The measures of a night's sleep, by the rules of the AASM and of Menghini et al. 2021."""

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.metrics.stages import StageTally
from nightproof.sleep.stages import LEVELS, Level, written

Pairs = dict[str, list[tuple[float, float]]]
"""For each measure, its reference and observed value in each night or series where both are defined."""

HOURS_BETWEEN_NIGHTS = 4
"""A longer stretch without any scored epoch parts two nights."""

_STAGES = [stage for level in LEVELS for stage in level.classes if stage not in ("wake", "sleep")]
MEASURES = {
    "onset": "onset",
    "wakeup": "wakeup",
    "period_length": "period length",
    "total_sleep_time": "total sleep time",
    "wake_after_sleep_onset": "wake after sleep onset",
    "sleep_efficiency": "sleep efficiency",
    "sleep_onset_latency": "sleep onset latency",
    "wake_within_sleep": "wake within sleep",
    **{f"{stage}_minutes": f"time in {written(stage)} sleep" for stage in _STAGES},
    **{f"{stage}_percent": f"share of {written(stage)} sleep" for stage in _STAGES},
}
"""The name of each, as people write it."""


def unit_of(measure: str) -> str:
    """`percent` or `minutes`."""
    return "percent" if measure == "sleep_efficiency" or measure.endswith("_percent") else "minutes"


def sleep_measures(asleep: NDArray[np.bool_], minutes: float) -> dict[str, float]:
    """Measure the scored frames of one series, each of so many minutes. Without any sleep, all of it is latency.

    >>> found = sleep_measures(np.array([0, 0, 1, 0, 1, 0, 0, 0], bool), 1)
    >>> found["sleep_onset_latency"], found["wake_after_sleep_onset"], found["wake_within_sleep"]
    (2, 4, 1)
    """
    at, scored = np.flatnonzero(asleep).tolist(), len(asleep) or np.nan
    before = at[0] if at else scored
    return {
        "total_sleep_time": len(at) * minutes if len(asleep) else np.nan,
        "wake_after_sleep_onset": (scored - before - len(at)) * minutes,
        "sleep_efficiency": 100 * len(at) / scored,
        "sleep_onset_latency": before * minutes,
        "wake_within_sleep": (at[-1] - at[0] + 1 - len(at)) * minutes if at else np.nan,
    }


def stage_measures(tally: StageTally, level: Level) -> Pairs:
    """The minutes in each stage of sleep, and its share of total sleep time."""
    matrix = tally.matrix(level)
    reference, observed = matrix.sum(axis=1)[1:].tolist(), matrix.sum(axis=0)[1:].tolist()
    is_scored, both_slept = matrix.any(), any(reference) and any(observed)
    minutes: Pairs = {}
    shares: Pairs = {}
    for stage, true, seen in zip(list(level.classes)[1:], reference, observed, strict=True):
        if stage in _STAGES:
            minutes[f"{stage}_minutes"] = [(true * tally.minutes, seen * tally.minutes)] if is_scored else []
            shares[f"{stage}_percent"] = (
                [(100 * true / sum(reference), 100 * seen / sum(observed))] if both_slept else []
            )
    return minutes | shares
