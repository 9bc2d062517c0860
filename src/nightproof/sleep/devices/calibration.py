"""Fit each axis's scale and offset so that a still device reads 1 g, as GGIR's g.calibrate does.

The criteria and the weighted closest-point fit are GGIR's. Its temperature term is left out.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.devices.raw import Raw, window_sums

_WINDOW_SECONDS, _LEAST_SHARE, _LEAST_WINDOWS = 10, 0.8, 52
_STILL_SD, _CLIPPED, _SPHERE, _GOOD_ERROR = 0.013, 2.0, 0.3, 0.01
_MAX_ITERATIONS, _TOLERANCE, _NEAREST, _MAX_CHANGE = 1000, 1e-7, 0.01, 0.25

Points = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Calibration:
    """A true reading is `scale * reading + offset`, in g. Both are shaped [3, 1]."""

    scale: Points = field(default_factory=lambda: np.ones((3, 1)))
    offset: Points = field(default_factory=lambda: np.zeros((3, 1)))
    notes: tuple[str, ...] = ()

    def apply(self, xyz: NDArray[np.float32]) -> NDArray[np.float32]:
        """Correct readings, shaped [3, n], in place."""
        xyz *= self.scale.astype(np.float32)
        xyz += self.offset.astype(np.float32)
        return xyz


def calibrate(raw: Raw) -> Calibration:
    """Fit the still windows if they reach beyond ±0.3 g on every axis. Otherwise change nothing, and say why."""
    means, deviations = _windows(raw)
    if means.shape[1] < _LEAST_WINDOWS:
        return _unchanged(f"it has fewer than {_LEAST_WINDOWS} whole windows of {_WINDOW_SECONDS} s")
    still = means[:, ((deviations < _STILL_SD) & (np.abs(means) < _CLIPPED)).all(axis=0) & means.any(axis=0)]
    if still.size == 0:
        return _unchanged(f"the device was never still for {_WINDOW_SECONDS} s")
    covered = (still.min(axis=1) < -_SPHERE) & (still.max(axis=1) > _SPHERE)
    if not covered.all():
        axes = " and ".join(np.array(list("xyz"))[~covered])
        return _unchanged(f"its still windows do not cover the sphere (beyond ±{_SPHERE} g on {axes})")
    scale, offset = _fit(still)
    before, after = _error(still), _error(scale * still + offset)
    # Shrinking every reading to one point of the sphere has no error at all, so a low error is not enough.
    if not (np.abs(scale - 1) <= _MAX_CHANGE).all():
        return _unchanged(f"a fit would change its scale by more than {_MAX_CHANGE:.0%}")
    if not after < before:
        return _unchanged(f"a fit does not lower its error of {before:.4f} g")
    poor = f"Calibration left an error of {after:.4f} g, above the {_GOOD_ERROR} g expected. ENMO may be biased."
    return Calibration(scale, offset, () if after < _GOOD_ERROR else (poor,))


def _unchanged(reason: str) -> Calibration:
    return Calibration(notes=(f"The recording was not calibrated, because {reason}. The factory calibration stands.",))


def _windows(raw: Raw) -> tuple[Points, Points]:
    """The mean and standard deviation of each axis, in each window that is nearly whole."""

    def powers(begin: int, end: int) -> NDArray[np.float32]:
        xyz = raw.in_g(slice(begin, end))
        return np.concatenate([xyz, xyz * xyz])

    # Without repeated edges, windows that hold nothing take no room.
    edges = np.unique(raw.edges(raw.grid(_WINDOW_SECONDS)))
    counts = np.diff(edges)
    whole = counts >= _LEAST_SHARE * _WINDOW_SECONDS * raw.rate
    n = counts[whole]
    means, squares = np.split(window_sums(edges, 6, powers)[:, whole] / n, 2)
    return means, np.sqrt(np.maximum(squares - means**2, 0) * n / (n - 1))


def _fit(still: Points) -> tuple[Points, Points]:
    """Regress each axis on the closest points of the unit sphere, over and over, giving far points less weight."""
    scale, offset, weights = np.ones((3, 1)), np.zeros((3, 1)), np.ones(still.shape[1])
    still = np.ascontiguousarray(still)
    for _ in range(_MAX_ITERATIONS):
        points = scale * still + offset
        closest = points / _norm(points)
        weights /= weights.sum()
        centre = _dot(still, weights)
        spread = still - centre
        previous = np.array([scale, offset])
        scale = _dot(spread * closest, weights) / _dot(spread * spread, weights)
        offset = _dot(closest, weights) - scale * centre
        if np.abs(previous - [scale, offset]).max() < _TOLERANCE:
            break
        weights = 1 / np.maximum(_norm(scale * still + offset - closest), _NEAREST)
    return scale, offset


def _dot(points: Points, weights: Points) -> Points:
    # Not BLAS, whose sums can depend on its number of threads.
    return np.asarray(np.einsum("ij,j->i", points, weights)[:, None])


def _norm(points: Points) -> Points:
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", points, points)))


def _error(points: Points) -> float:
    return float(np.abs(_norm(points) - 1).mean())
