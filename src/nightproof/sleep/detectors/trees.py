"""The `trees` detector: gradient-boosted trees on wrist movement, trained on the training partition."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, counted
from nightproof.sleep.detectors import tree_model
from nightproof.sleep.detectors.base import Learner, Probability
from nightproof.sleep.detectors.edges import scored_events
from nightproof.sleep.detectors.protocol import Event, Training
from nightproof.sleep.detectors.tree_features import NAMES, Features
from nightproof.sleep.detectors.tree_text import check_model
from nightproof.sleep.frames import LabelledSeries, valid_frames
from nightproof.sleep.series import Series
from nightproof.sleep.spans import Spans

ROW_BUDGET = 300_000
PREDICT_EVERY = 2
SMOOTH_FRAMES = 25
_BATCH_ROWS = 16_384
Sample = tuple[NDArray[np.float32], NDArray[np.int8]]
"""The features and targets of some frames."""


class Trees(Learner[Sample]):
    """LightGBM on movement before, after and around each frame. It holds only the model's text, so it pickles."""

    definition: ClassVar[dict[str, object]] = {
        "kind": "nightproof.trees/v2",
        "features": list(NAMES),
        "settings": {
            **tree_model.SETTINGS,
            "l2_per_row": tree_model.L2_PER_ROW,
            "max_l2": tree_model.MAX_L2,
            "row_budget": ROW_BUDGET,
            "predict_every": PREDICT_EVERY,
            "smooth_frames": SMOOTH_FRAMES,
        },
    }

    _model: bytes | None = None

    def summaries(self, training: Training) -> list[Sample]:
        """Evenly spaced eligible frames: at most `ROW_BUDGET` in all, and one more for each series."""
        every = max(-(-training.eligible_frames // ROW_BUDGET), 1)
        return list(training.map(partial(_sample, every=every), "Training trees"))

    def learn(self, summaries: Sequence[Sample]) -> None:
        rows, targets = map(np.concatenate, zip(*summaries, strict=True))
        if not len(targets):
            raise InputError("trees cannot be trained: the training partition has no eligible frame. Add labels.")
        if targets.min() == targets.max():
            raise InputError(
                f"trees cannot be trained: it took {counted(len(targets), 'frame')} to learn from, and "
                f"found only class {targets[0]}. Add series that have both classes, or use more folds."
            )
        self._model = tree_model.train(rows, targets)

    def _probability(self, series: Series) -> Probability:
        """A frame with a missing sample has probability 0."""
        return _probability(self.dumps(), series)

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
    return Features(labelled.series).at(frames), labelled.targets[frames]


def _probability(model: bytes, series: Series) -> NDArray[np.float32]:
    """Predict some frames, in batches that bound the memory; then interpolate and smooth."""
    valid = valid_frames(series)
    frames = np.flatnonzero(valid)[::PREDICT_EVERY]
    if not len(frames):
        return np.zeros(len(valid), np.float32)
    features = Features(series)
    batches = np.split(frames, range(_BATCH_ROWS, len(frames), _BATCH_ROWS))
    predicted = np.concatenate([tree_model.predict(model, features.at(batch)) for batch in batches])
    reach = SMOOTH_FRAMES // 2
    padded = np.interp(np.arange(-reach, len(valid) + reach), frames, predicted)
    smooth = np.convolve(padded, np.ones(SMOOTH_FRAMES), "valid") / SMOOTH_FRAMES
    return np.where(valid, smooth, 0).astype(np.float32)
