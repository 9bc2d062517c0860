"""The nights in a recording without labels: one for each day, whether it is valid, and its measures."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.base import BuiltIn
from nightproof.sleep.nights.guiding import Guide, with_unguided
from nightproof.sleep.nights.table import Night, Sleeper
from nightproof.sleep.series import Series
from nightproof.sleep.spans import as_spans, covered
from nightproof.sleep.wear import Wear


class Found(NamedTuple):
    """The nights of one series, and whether it was `asleep` in each frame."""

    nights: list[Night]
    asleep: NDArray[np.bool_]


def find_nights(series: Series, wear: Wear, detector: BuiltIn, guide: Guide | None) -> Found:
    """Find each day's period, within the diary's hours where there is a `guide`, and measure the sleep in it."""
    steps = series.frame_steps
    probability, periods = detector.when_worn(series, wear)
    looks_asleep = detector.looks_asleep(series) & series.present[steps] & ~wear.nonwear[steps]
    asleep, diary = looks_asleep & (probability >= 0.5), guide.by_day(wear) if guide else {}
    guided = detector.guided(series, as_spans(list(diary.values())), looks_asleep)
    unguided = periods
    periods = with_unguided(guided, periods[~np.isin(wear.day_of(periods[:, 0]), list(diary))])
    asleep = np.where(covered(guided, steps), looks_asleep, asleep)
    sleeper = Sleeper(
        series=series,
        wear=wear,
        looks_asleep=looks_asleep,
        asleep=asleep,
        diary=diary,
        unguided=unguided,
        guide=guide,
    )
    return Found(sleeper.nights(periods), asleep)
