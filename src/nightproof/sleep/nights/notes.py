"""What someone should check in the nights of one recording."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress

import numpy as np

from nightproof.sleep.nights.guiding import Guide
from nightproof.sleep.nights.table import Night
from nightproof.sleep.nights.validity import BEYOND_THE_DIARY, FRAGMENT, NO_PERIOD
from nightproof.sleep.nonwear import have_doubtful_zeros
from nightproof.sleep.series import Series
from nightproof.sleep.spans import as_spans

_MUCH_SLEEP_MINUTES, _LONG_LATENCY_MINUTES, _LONG_PERIOD_MINUTES = 60, 150, 12 * 60
_DATES_NAMED = 5


def notes_on_guides(guide_of: Mapping[int, Guide]) -> Iterator[str]:
    """Where an export's own intervals of rest guided the search."""
    days = [str(np.datetime64(day, "D")) for day, guide in sorted(guide_of.items()) if guide.is_the_devices]
    if len(days) == len(guide_of) > 0:
        yield "Its own intervals of rest guide the search, and give the time in bed."
    elif days:
        yield f"The diary has no times for {_listed(days)}, so the export's own interval of rest stands in."


def notes_on_nights(series: Series, nights: Sequence[Night]) -> Iterator[str]:
    """A sentence for each kind of doubt."""
    guided, valid = [night for night in nights if night.guided], [night for night in nights if night.valid]
    if guided and (on := _dates(night for night in valid if not night.guided)):
        yield f"There are no times in bed for {on}, and movement alone may find less sleep."
    if on := _dates(night for night in guided if night.problem in (NO_PERIOD, FRAGMENT)):
        yield f"The times in bed hold little or none of the sleep on {on}. Check them."
    if on := _dates(night for night in guided if night.problem == BEYOND_THE_DIARY):
        yield (
            f"Sleep runs two hours or more beyond the diary's times on {on}. "
            "Correct them; or if they are right as they are, add --trust-clock."
        )
    cut = [night for night in valid if (night.sleep_outside_period or 0) >= _MUCH_SLEEP_MINUTES]
    if on := _dates(night for night in cut if night.guided):
        yield f"An hour or more of sleep lies outside the times in bed on {on}. Check them."
    if on := _dates(night for night in cut if not night.guided):
        yield f"An hour or more of sleep lies outside the period on {on}, and is not counted. A diary would join it."
    if on := _dates(night for night in guided if (night.sleep_onset_latency or 0) >= _LONG_LATENCY_MINUTES):
        yield f"Sleep begins hours after bedtime on {on}. Check that time."
    if on := _dates(night for night in guided if (night.minutes or 0) > _LONG_PERIOD_MINUTES):
        yield f"The period lasts over 12 hours on {on}. Check the times in bed."
    periods = as_spans([(night.onset_step or 0, night.wakeup_step or 0) for night in valid])
    if on := _dates(compress(valid, have_doubtful_zeros(series, periods))):
        yield (
            f"Its counts are 0 for unusually long on {on}, which is taken as sleep. "
            "If the device was off, say so in the diary, with a row whose type is non-wear."
        )


def _dates(nights: Iterable[Night]) -> str:
    return _listed([night.night_of for night in nights])


def _listed(dates: Sequence[str]) -> str:
    more = len(dates) - _DATES_NAMED
    return ", ".join(dates[:_DATES_NAMED]) + (f" and {more:,} more" if more > 0 else "")
