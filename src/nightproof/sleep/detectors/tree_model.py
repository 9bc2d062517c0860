"""Training and applying LightGBM, which is slow to import and so is loaded on first use."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.detectors.tree_features import direction_of, is_of_counts
from nightproof.sleep.detectors.tree_text import trimmed

if TYPE_CHECKING:
    from lightgbm import Booster

SETTINGS = {
    "objective": "binary",
    "num_iterations": 100,
    "learning_rate": 0.07,
    "num_leaves": 16,
    "feature_fraction": 0.2,
    "max_bin": 63,
    "use_missing": False,
    "seed": 0,
}
# Frames of one person are alike, so a leaf must span several people before it is trusted. The penalty shrinks with
# a small training set, which would otherwise learn little more than its class rate.
L2_PER_ROW, MAX_L2 = 0.1, 2000.0
FOR_COUNTS = {"num_iterations": 200, "num_leaves": 8}
MAX_L2_FOR_COUNTS = 100.0
"""Counts show wake only briefly. The penalty is lighter, and instead more movement may never speak for sleep."""

# Sums taken on several threads depend on their number.
_REPRODUCIBLE = {"num_threads": 1, "deterministic": True, "force_col_wise": True, "verbosity": -1}


def train(rows: NDArray[np.float32], targets: NDArray[np.int8], names: Sequence[str]) -> bytes:
    """Fit a model, and give it in its stored form."""
    import lightgbm

    settings = {**SETTINGS, **_REPRODUCIBLE, "lambda_l2": min(L2_PER_ROW * len(rows), MAX_L2)}
    if is_of_counts(names):
        settings |= FOR_COUNTS | {"lambda_l2": min(L2_PER_ROW * len(rows), MAX_L2_FOR_COUNTS)}
        settings["monotone_constraints"] = list(map(direction_of, names))
    return trimmed(lightgbm.train(settings, lightgbm.Dataset(rows, targets)).model_to_string(), names)


def predict(model: bytes, rows: NDArray[np.float32]) -> NDArray[np.float64]:
    """The probability of class 1 for each row, on one thread. The model must have passed `check_model`."""
    return np.asarray(_booster(model).predict(rows, num_threads=1))


@lru_cache(maxsize=4)
def _booster(model: bytes) -> "Booster":
    import lightgbm

    return lightgbm.Booster(model_str=model.decode())
