"""The nights in a recording without labels: one for each day, whether it is valid, and its measures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.base import BuiltIn
from nightproof.sleep.nights.guiding import Guide, with_unguided
from nightproof.sleep.nights.table import Night, Sleeper
from nightproof.sleep.nights.validity import Span
from nightproof.sleep.series import Series
from nightproof.sleep.spans import as_spans, covered
from nightproof.sleep.wear import Wear


class Found(NamedTuple):
    """The nights of one series, and whether it was `asleep` in each frame. Days count from 1970."""

    nights: list[Night]
    asleep: NDArray[np.bool_]
    guide_of: dict[int, Guide]


def find_nights(series: Series, wear: Wear, detector: BuiltIn, guides: Sequence[Guide]) -> Found:
    """Find each day's period, within the hours of the first guide that has that day, and measure the sleep in it."""
    steps = series.frame_steps
    probability, periods = detector.when_worn(series, wear)
    looks_asleep = detector.looks_asleep(series) & series.present[steps] & ~wear.nonwear[steps]
    asleep, guide_of, diary = looks_asleep & (probability >= 0.5), dict[int, Guide](), dict[int, Span]()
    for guide in reversed(guides):
        diary |= (own := guide.by_day(wear))
        guide_of |= dict.fromkeys(own, guide)
    guided = detector.guided(series, as_spans(sorted(diary.values())), looks_asleep)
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
        guide_of=guide_of,
    )
    return Found(sleeper.nights(periods), asleep, guide_of)
