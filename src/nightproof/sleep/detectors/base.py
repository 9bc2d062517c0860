"""What the built-in detectors share: non-wear is taken out, in one step, before any periods and events are found."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.periods import (
    events_at_ends,
    longest_of_each_day,
    nightly_periods,
    spans_of_frames,
    stretches_of,
)
from nightproof.sleep.detectors.protocol import Detection, Event, Training
from nightproof.sleep.series import Layout, Series
from nightproof.sleep.spans import Spans, as_spans, covered
from nightproof.sleep.stillness import bouts
from nightproof.sleep.wear import Wear

Summary = TypeVar("Summary")
Probability = NDArray[Any]
"""Of class 1, for each frame. A rule gives true and false."""


class BuiltIn(ABC):
    """Class 1 is a night's period if the target is `nightly`, and otherwise sleep as recorded labels have it."""

    definition: ClassVar[dict[str, object]]
    """The version in its `kind` changes whenever its answers do."""

    def __init__(self, *, nightly: bool = True) -> None:
        self.nightly = nightly

    @classmethod
    def lacks(cls, layout: Layout) -> str | None:
        """What it needs that some recordings do not have, if anything."""
        return None if layout.channels else "recordings of movement"

    def detect(self, series: Series) -> Detection:
        """Answer in a study. Where that has recorded labels, the device was worn, and nothing is taken out."""
        probability, periods = self.when_worn(series, Wear.of(series)) if self.nightly else self.alone(series)
        return Detection(probability, self._events(series, probability, periods), periods)

    def alone(self, series: Series) -> tuple[Probability, Spans]:
        """The detector's own answer and periods, as if the device was always worn."""
        probability = self._probability(series)
        return probability, nightly_periods(probability >= 0.5, series.clock)

    def when_worn(self, series: Series, wear: Wear) -> tuple[Probability, Spans]:
        """The answer and periods with no class 1 in non-wear, nor in a night that the device was mostly off for."""
        probability, periods = self._search(series, wear)
        periods, steps = wear.on_worn_days(periods), series.frame_steps
        is_in_unworn_night = covered(wear.unworn_spans, steps) & ~covered(periods, steps)
        return probability * ~(wear.nonwear[steps] | is_in_unworn_night), periods

    def looks_asleep(self, series: Series) -> NDArray[np.bool_]:
        """Whether each frame is sleep. A night's period also holds its wake, which a detector of those cannot tell."""
        return covered(bouts(series), series.frame_steps) if self.nightly else self.alone(series)[0] >= 0.5

    def guided(self, series: Series, hours: Spans, looks_asleep: NDArray[np.bool_]) -> Spans:
        """The period in each of some hours that has any sleep: from the first to the last sleep that overlaps them."""
        sleep = spans_of_frames(looks_asleep, series.clock)
        overlapping = (sleep[(sleep[:, 1] > start) & (sleep[:, 0] < end)] for start, end in hours.tolist())
        return as_spans([(found[0, 0], found[-1, 1]) for found in overlapping if len(found)])

    @abstractmethod
    def _probability(self, series: Series) -> Probability:
        """The detector's own answer."""

    def _search(self, series: Series, wear: Wear) -> tuple[Probability, Spans]:
        """The answer, and each day's period outside non-wear."""
        probability = self._probability(series)
        stretches = stretches_of((probability >= 0.5) & ~wear.nonwear[series.frame_steps], series.clock)
        return probability, longest_of_each_day(stretches, wear.day_of(stretches[:, 0]))

    def _events(self, series: Series, probability: Probability, periods: Spans) -> list[Event]:
        return events_at_ends(periods)


class Learner(BuiltIn, Generic[Summary]):
    """A built-in detector that learns from a summary of each series, so that all the folds can share those."""

    def fit(self, training: Training) -> None:
        """Learn from the training partition."""
        self.learn(self.summaries(training))

    @abstractmethod
    def summaries(self, training: Training) -> list[Summary]:
        """What there is to learn from each series."""

    @abstractmethod
    def learn(self, summaries: Sequence[Summary]) -> None:
        """Learn from some of those."""

    @abstractmethod
    def dumps(self) -> bytes:
        """What it has learned, as text."""

    @classmethod
    @abstractmethod
    def loads(cls, model: bytes, *, nightly: bool = True) -> Self:
        """Restore a detector from what `dumps` gave. The bytes need not be trusted."""
