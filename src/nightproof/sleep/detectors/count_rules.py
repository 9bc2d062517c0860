"""The detectors for activity counts: three rules, and the scoring that a device's own export holds."""

from abc import abstractmethod
from functools import partial
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors import count_scoring
from nightproof.sleep.detectors.base import BuiltIn, Probability
from nightproof.sleep.detectors.count_periods import immobile_within, sleep_within, tudor_locke
from nightproof.sleep.detectors.count_scoring import Asleep
from nightproof.sleep.detectors.periods import events_at_ends, longest_of_each_day
from nightproof.sleep.detectors.protocol import Detection
from nightproof.sleep.device_intervals import intervals_of
from nightproof.sleep.series import DEVICE_SLEEP, IN_SLEEP_PERIOD, Layout, Series
from nightproof.sleep.spans import Spans, across_gaps, covered, mask_of
from nightproof.sleep.wear import Wear

_LONGEST_GAP_MINUTES = 100


class CountRule(BuiltIn):
    """It scores each epoch. Where the target is `nightly`, class 1 is the periods that it then finds."""

    made_for: ClassVar[tuple[str, ...]] = ()
    """The makers in whose counts its thresholds are."""

    @classmethod
    def lacks(cls, layout: Layout) -> str | None:
        return None if "counts" in layout.channels else "activity counts"

    def detect(self, series: Series) -> Detection:
        if not self.nightly:
            return super().detect(series)
        periods = self.when_worn(series, Wear.of(series))[1]
        return Detection(covered(periods, series.frame_steps), events_at_ends(periods), periods)

    def alone(self, series: Series) -> tuple[Probability, Spans]:
        asleep = self._recorded_sleep(series)
        periods = self._periods(series, asleep, ~series.present)
        return asleep[series.frame_steps], longest_of_each_day(periods, series.clock.day_of(periods[:, 0]))

    def looks_asleep(self, series: Series) -> NDArray[np.bool_]:
        return self._probability(series)

    def guided(self, series: Series, hours: Spans, looks_asleep: NDArray[np.bool_]) -> Spans:
        return sleep_within(self._recorded_sleep(series), hours)

    @abstractmethod
    def _asleep(self, series: Series) -> Asleep:
        """Whether each sample is sleep."""

    def _recorded_sleep(self, series: Series) -> Asleep:
        """The rules take a missing count for 0, but such a sample is never sleep."""
        return self._asleep(series) & series.present

    def _periods(self, series: Series, asleep: Asleep, is_unseen: NDArray[np.bool_]) -> Spans:
        """A short time that is missing or not worn is no wake, and so does not end a period."""
        longest = series.clock.samples(_LONGEST_GAP_MINUTES)
        return across_gaps(partial(tudor_locke, clock=series.clock), asleep & ~is_unseen, is_unseen, longest)

    def _probability(self, series: Series) -> Probability:
        return self._recorded_sleep(series)[series.frame_steps]

    def _search(self, series: Series, wear: Wear) -> tuple[Probability, Spans]:
        asleep = self._recorded_sleep(series)
        periods = self._periods(series, asleep, ~series.present | wear.nonwear)
        return asleep[series.frame_steps], longest_of_each_day(periods, wear.day_of(periods[:, 0]))


class _OnMinutes(CountRule):
    made_for = ("ActiGraph",)

    @classmethod
    def lacks(cls, layout: Layout) -> str | None:
        return super().lacks(layout) or ("counts in epochs of at most 60 s" if layout.seconds > 60 else None)


class Sadeh(_OnMinutes):
    """ActiLife's default."""

    definition: ClassVar[dict[str, object]] = {"kind": "nightproof.sadeh/v2"}

    def _asleep(self, series: Series) -> Asleep:
        return count_scoring.sadeh(series)


class ColeKripke(_OnMinutes):
    """ActiLife's rule for adults."""

    definition: ClassVar[dict[str, object]] = {"kind": "nightproof.cole-kripke/v2"}

    def _asleep(self, series: Series) -> Asleep:
        return count_scoring.cole_kripke(series)


class Oakley(CountRule):
    """The rule of Actiware and of MotionWare."""

    made_for = ("Actiwatch", "MotionWatch", "ActTrust")
    definition: ClassVar[dict[str, object]] = {
        "kind": "nightproof.oakley/v2",
        "threshold": count_scoring.OAKLEY_THRESHOLD,
    }

    def guided(self, series: Series, hours: Spans, looks_asleep: NDArray[np.bool_]) -> Spans:
        return immobile_within(series, hours)

    def _asleep(self, series: Series) -> Asleep:
        return count_scoring.oakley(series)


class Device(CountRule):
    """Whatever the maker's software scored, with its own periods if it gives any. An epoch that it left out is wake."""

    definition: ClassVar[dict[str, object]] = {"kind": "nightproof.device/v2"}

    @classmethod
    def lacks(cls, layout: Layout) -> str | None:
        return None if DEVICE_SLEEP in layout.channels else "sleep that the device's own software has scored"

    def guided(self, series: Series, hours: Spans, looks_asleep: NDArray[np.bool_]) -> Spans:
        if len(own := intervals_of(series, IN_SLEEP_PERIOD)):
            return sleep_within(mask_of(own, len(series)), hours)
        return super().guided(series, hours, looks_asleep)

    def _asleep(self, series: Series) -> Asleep:
        return series.channel(DEVICE_SLEEP) >= 0.5

    def _periods(self, series: Series, asleep: Asleep, is_unseen: NDArray[np.bool_]) -> Spans:
        own = intervals_of(series, IN_SLEEP_PERIOD)
        return own if len(own) else super()._periods(series, asleep, is_unseen)
