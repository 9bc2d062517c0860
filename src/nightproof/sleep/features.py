"""sleepkit's five features per frame, and their normaliser."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nightproof.errors import InputError
from nightproof.files.evidence import Record
from nightproof.sleep.frames import valid_frames
from nightproof.sleep.series import DAY_SECONDS, FRAME, STRIDE, Series

KIND = "sleepkit.cmidss_wrist/v3"
NAMES = ("time_cos_mean", "enmo_mean", "enmo_sd", "anglez_mean", "anglez_sd")
_BLOCK_FRAMES = 1 << 14  # Small enough for the processor's cache.


class Normaliser(Record, frozen=True):
    """The mean of each feature over the valid training `frames`, and its scale, sqrt(variance + 1e-6)."""

    mean: tuple[float, ...]
    scale: tuple[float, ...]
    frames: int
    kind: str = KIND
    names: tuple[str, ...] = NAMES

    def __call__(self, features: ArrayLike) -> NDArray[np.float32]:
        """Centre and scale features."""
        return np.asarray((np.asarray(features) - np.array(self.mean)) / np.array(self.scale), np.float32)


class Deviations(NamedTuple):
    """A number of frames, their mean, and their summed squared deviations from it."""

    frames: int
    mean: NDArray[np.float64]
    squares: NDArray[np.float64]


def has_five_features(series: Series) -> bool:
    """Whether a series has the samples that they are defined on."""
    return series.layout.has_angles and series.clock.frame == FRAME


def five_features(series: Series) -> NDArray[np.float32]:
    """The features in `NAMES`, shaped [frames, 5]. They are zero where a frame is not sensor-valid.

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> nightproof.five_features(study.dataset("train")[0].series).dtype
    dtype('float32')
    """
    if not has_five_features(series):
        raise InputError(f"the five features need enmo and anglez every 5 s, and this has {series.layout}.")
    valid = valid_frames(series)
    features = np.empty((len(NAMES), len(valid)), np.float32)
    with np.errstate(invalid="ignore", over="ignore"):
        for first in range(0, len(valid), _BLOCK_FRAMES):
            block = features[:, first : first + _BLOCK_FRAMES]
            samples = slice(first * STRIDE, (first + block.shape[1] + 1) * STRIDE)
            cosines = _cosines().take(_halves(series.seconds_of_day[samples], np.intp), mode="wrap").sum(axis=0)
            block[0] = (cosines[:-1] + cosines[1:]) / FRAME
            block[1:3] = _mean_and_sd(series.enmo[samples])
            block[3:5] = _mean_and_sd(series.anglez[samples])
    features[:, ~valid] = 0
    return features.T


def deviations_of(series: Series) -> Deviations:
    """Summarise the valid frames of one series."""
    valid, features = valid_frames(series), five_features(series).T
    values = (features if valid.all() else features[:, valid]).astype(float)
    mean = values.sum(axis=1) / max(values.shape[1], 1)
    values -= mean[:, None]
    return Deviations(values.shape[1], mean, np.einsum("ij,ij->i", values, values))


def fit_normaliser(parts: Iterable[Deviations]) -> Normaliser:
    """Pool the deviations of the training series (Chan, Golub and LeVeque 1983)."""
    frames, means, squares = map(np.array, zip(*parts, strict=True))
    if not frames.sum():
        raise InputError("the training partition has no epoch with sensor data to fit a normaliser on.")
    mean = np.average(means, axis=0, weights=frames)
    variance = (squares + frames[:, None] * (means - mean) ** 2).sum(axis=0) / frames.sum()
    return Normaliser(tuple(mean.tolist()), tuple(np.sqrt(variance + 1e-6).tolist()), int(frames.sum()))


def _mean_and_sd(values: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A frame is two halves, each shared with a neighbour, so summarise every half once and then merge."""
    halves = _halves(values, np.float64)
    means = halves.sum(axis=0) / STRIDE
    halves -= means
    squares = np.einsum("ij,ij->j", halves, halves)
    variance = (squares[:-1] + squares[1:]) / FRAME + np.diff(means) ** 2 / 4
    return (means[:-1] + means[1:]) / 2, np.sqrt(variance)


def _halves(values: NDArray[np.float32], dtype: type) -> NDArray[Any]:
    return values.reshape(-1, STRIDE).T.astype(dtype, order="C")


@cache
def _cosines() -> NDArray[np.float64]:
    return np.cos(2 * np.pi * np.arange(DAY_SECONDS) / DAY_SECONDS)
