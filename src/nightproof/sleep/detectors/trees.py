"""The `trees` detector: gradient-boosted trees that learn from movement, and from any other channels."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, counted
from nightproof.sleep.detectors import tree_model
from nightproof.sleep.detectors.base import Learner, Probability
from nightproof.sleep.detectors.edges import scored_events
from nightproof.sleep.detectors.protocol import Event, Training
from nightproof.sleep.detectors.tree_features import Features
from nightproof.sleep.detectors.tree_text import check_model, header_for
from nightproof.sleep.frames import LabelledSeries, valid_frames
from nightproof.sleep.series import Series
from nightproof.sleep.spans import Spans

ROW_BUDGET = 300_000
PREDICT_EVERY = 2
SMOOTH_MINUTES = 12
_BATCH_ROWS = 16_384


class Sample(NamedTuple):
    """The features and targets of some frames."""

    rows: NDArray[np.float32]
    targets: NDArray[np.int8]
    names: tuple[str, ...]


class Trees(Learner[Sample]):
    """LightGBM on movement before, after and around each frame. It holds only the model's text, so it pickles."""

    definition: ClassVar[dict[str, object]] = {
        "kind": "nightproof.trees/v2",
        "settings": {
            **tree_model.SETTINGS,
            "l2_per_row": tree_model.L2_PER_ROW,
            "max_l2": tree_model.MAX_L2,
            "row_budget": ROW_BUDGET,
            "predict_every": PREDICT_EVERY,
            "smooth_minutes": SMOOTH_MINUTES,
            "for_counts": tree_model.FOR_COUNTS | {"max_l2": tree_model.MAX_L2_FOR_COUNTS},
        },
    }

    _model: bytes | None = None

    def summaries(self, training: Training) -> list[Sample]:
        """Evenly spaced eligible frames: at most `ROW_BUDGET` in all, and one more for each series."""
        every = max(-(-training.eligible_frames // ROW_BUDGET), 1)
        return list(training.map(partial(_sample, every=every), "Training trees"))

    def learn(self, summaries: Sequence[Sample]) -> None:
        rows = np.concatenate([sample.rows for sample in summaries])
        targets = np.concatenate([sample.targets for sample in summaries])
        if not len(targets):
            raise InputError("trees cannot be trained: the training partition has no epoch to learn from. Add labels.")
        if targets.min() == targets.max():
            raise InputError(
                f"trees cannot be trained: it took {counted(len(targets), 'frame')} to learn from, and "
                f"found only class {targets[0]}. Add recordings that have both classes, or use more folds."
            )
        self._model = tree_model.train(rows, targets, summaries[0].names)

    def _probability(self, series: Series) -> Probability:
        """A frame with a missing sample has probability 0."""
        return _probability(self.dumps(), series, is_smoothed=self.nightly or series.layout.has_angles)

    def _events(self, series: Series, probability: Probability, periods: Spans) -> list[Event]:
        return scored_events(probability, series)

    def dumps(self) -> bytes:
        """The model as LightGBM text. The same training data gives the same bytes."""
        if self._model is None:
            raise InputError("trees has no model yet. Call fit, or Trees.loads, first.")
        return self._model

    @classmethod
    def loads(cls, model: bytes, *, nightly: bool = True) -> Self:
        """Restore a detector from what `dumps` gave. The bytes need not be trusted."""
        check_model(model)
        trees = cls(nightly=nightly)
        trees._model = model
        return trees


def _sample(labelled: LabelledSeries, every: int) -> Sample:
    frames = np.flatnonzero(labelled.eligible)[::every]
    features = Features(labelled.series)
    return Sample(features.at(frames), labelled.targets[frames], features.names)


def _probability(model: bytes, series: Series, *, is_smoothed: bool) -> NDArray[np.float32]:
    """Predict some frames, in batches that bound the memory; then interpolate, and smooth if asked."""
    valid = valid_frames(series)
    frames = np.flatnonzero(valid)[:: PREDICT_EVERY if is_smoothed else 1]
    if not len(frames):
        return np.zeros(len(valid), np.float32)
    features = Features(series)
    if not model.startswith(header_for(features.names).encode()):
        raise InputError(
            f"these trees learned from other channels than {series.layout}. Train them on such recordings."
        )
    batches = np.split(frames, range(_BATCH_ROWS, len(frames), _BATCH_ROWS))
    predicted = np.concatenate([tree_model.predict(model, features.at(batch)) for batch in batches])
    reach = round(SMOOTH_MINUTES / 2 / series.clock.minutes(series.clock.stride)) if is_smoothed else 0
    padded = np.interp(np.arange(-reach, len(valid) + reach), frames, predicted)
    smooth = np.convolve(padded, np.ones(2 * reach + 1), "valid") / (2 * reach + 1)
    return np.where(valid, smooth, 0).astype(np.float32)
