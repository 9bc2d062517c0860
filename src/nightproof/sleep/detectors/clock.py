"""The floor that any model must beat: the training partition's class rate by local time of day."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError
from nightproof.sleep.detectors.base import Learner, Probability
from nightproof.sleep.detectors.protocol import Training
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.series import DAY_SECONDS, Series

_BIN_SECONDS = 600
_BINS = DAY_SECONDS // _BIN_SECONDS
_Rates = Annotated[list[Annotated[float, msgspec.Meta(ge=0, le=1)]], msgspec.Meta(min_length=_BINS, max_length=_BINS)]


class TimeOfDay(Learner[NDArray[np.intp]]):
    """Reads no sensor."""

    definition: ClassVar[dict[str, object]] = {"kind": "nightproof.clock/v2", "bin_seconds": _BIN_SECONDS}
    rates: NDArray[np.float32]

    def summaries(self, training: Training) -> list[NDArray[np.intp]]:
        return list(training.map(_frames_by_bin, "Training clock"))

    def learn(self, summaries: Sequence[NDArray[np.intp]]) -> None:
        outside, inside = sum(summaries, np.zeros((2, _BINS)))
        if not (frames := inside.sum() + outside.sum()):
            raise InputError(
                "clock cannot be trained: the training partition has no epoch to learn from. Check the labels."
            )
        # One frame at the overall rate is added to each bin, which answers for times that training never saw.
        self.rates = ((inside + inside.sum() / frames) / (inside + outside + 1)).astype(np.float32)

    def _probability(self, series: Series) -> Probability:
        return self.rates[_bins(series)]

    def dumps(self) -> bytes:
        return msgspec.json.encode(self.rates.tolist())

    @classmethod
    def loads(cls, model: bytes, *, nightly: bool = True) -> Self:
        detector = cls(nightly=nightly)
        try:
            detector.rates = np.array(msgspec.json.decode(model, type=_Rates), np.float32)
        except ValueError as error:
            raise InputError(f"the model is not a list of {_BINS} rates: {error}.") from None
        return detector


def _bins(series: Series) -> NDArray[np.intp]:
    return series.seconds_of_day[series.frame_steps].astype(np.intp) // _BIN_SECONDS


def _frames_by_bin(labelled: LabelledSeries) -> NDArray[np.intp]:
    cells = (_bins(labelled.series) + _BINS * labelled.targets.astype(np.intp))[labelled.eligible]
    return np.bincount(cells, minlength=2 * _BINS).reshape(2, _BINS)
