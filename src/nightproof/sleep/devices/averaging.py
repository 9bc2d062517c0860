"""Turn raw readings into anglez and ENMO, averaged over each 5 s of the device's clock."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, counted
from nightproof.sleep.devices.calibration import Calibration, calibrate
from nightproof.sleep.devices.off_wrist import nonwear_seconds
from nightproof.sleep.devices.raw import AGAIN, Raw, window_sums
from nightproof.sleep.devices.samples import DeviceSamples
from nightproof.sleep.series import SAMPLE_SECONDS

# GGIR thins the readings to about 10 Hz before it takes their rolling median.
_MEDIAN_SECONDS, _MEDIAN_RATE = 5, 10

Readings = NDArray[np.float32]


def to_samples(raw: Raw) -> DeviceSamples:
    """Calibrate the readings, then average those whose timestamps fall in each sample."""
    calibration, stretches = calibrate(raw), raw.stretches()

    def metrics(begin: int, end: int) -> Readings:
        enmo = _enmo(calibration.apply(raw.in_g(slice(begin, end))))
        return np.stack([_smooth_anglez(raw, calibration, stretches, begin, end), enmo])

    grid = raw.grid(SAMPLE_SECONDS)
    edges = raw.edges(grid)
    sums, counts = window_sums(edges, 2, metrics), np.diff(edges).astype(np.float64)
    notes = raw.notes + calibration.notes + _add_idle(raw, calibration, grid, sums[0], counts)
    missing = (counts == 0) | np.isnan(sums[0])
    if missing.all():
        raise InputError(f"holds only readings of zero, which are not measurements. {AGAIN}")
    counts[missing] = np.nan
    means = np.divide(sums, counts, out=sums).astype(np.float32)
    nonwear = ((nonwear_seconds(raw, calibration) - grid[0]) // SAMPLE_SECONDS).clip(0, len(counts))
    return DeviceSamples(
        start=int(grid[0]),
        channels={"enmo": means[1], "anglez": means[0]},
        read="raw acceleration",
        offset=raw.offset,
        set_up=raw.set_up,
        nonwear=nonwear,
        notes=notes,
    )


def _enmo(xyz: Readings) -> Readings:
    x, y, z = np.square(xyz, out=xyz)
    return np.asarray(np.maximum(np.sqrt(x + y + z) - 1, 0))


def _anglez(xyz: Readings, calibration: Calibration) -> Readings:
    """The angle of uncalibrated readings; NaN for (0, 0, 0), which a device writes when it has no measurement."""
    measured = xyz.any(axis=0)
    x, y, z = calibration.apply(xyz)
    return np.where(measured, np.degrees(np.arctan2(z, np.sqrt(x * x + y * y))), np.float32(np.nan))


def _smooth_anglez(raw: Raw, calibration: Calibration, stretches: NDArray[np.int64], begin: int, end: int) -> Readings:
    """The angle of the rolling medians at each reading from `begin` to `end`. No median reaches across a pause."""
    step = max(int(raw.rate // _MEDIAN_RATE), 1)
    half = round(_MEDIAN_SECONDS * raw.rate / step) // 2
    bounds = stretches[np.searchsorted(stretches, begin, side="right") - 1 : np.searchsorted(stretches, end) + 1]
    parts = []
    for first, last in pairwise(bounds.tolist()):
        low, high = max(begin, first) - first, min(end, last) - first
        size = len(range(first, last, step))
        reach = min(half, (size - 1) // 2)
        # As in GGIR, the ends of a stretch take the nearest whole window.
        centres = np.arange(low // step, (high - 1) // step + 1).clip(reach, size - 1 - reach)
        thinned = raw.in_g(slice(first + step * (centres[0] - reach), first + step * (centres[-1] + reach) + 1, step))
        # Calibration keeps the order of an axis's values, so it may follow the median.
        angles = _anglez(_rolling_median(thinned, reach), calibration)[centres - centres[0]]
        parts.append(np.repeat(angles, step)[low % step :][: high - low])
    return np.concatenate(parts)


def _rolling_median(xyz: Readings, half: int) -> Readings:
    """The median of each whole window of `2 * half + 1` along each axis."""
    from scipy.ndimage import median_filter

    # SciPy's fast filter takes one dimension. The windows that span two axes are among those cut off.
    return np.asarray(median_filter(xyz.ravel(), 2 * half + 1).reshape(xyz.shape)[:, half : xyz.shape[1] - half])


def _add_idle(
    raw: Raw,
    calibration: Calibration,
    grid: NDArray[np.int64],
    angles: NDArray[np.float64],
    counts: NDArray[np.float64],
) -> tuple[str, ...]:
    """Add idle time to the sums, as readings at the held angle with no ENMO, and return a note of it."""
    if len(raw.idle) == 0:
        return ()
    held = _anglez(np.hstack([raw.in_g(slice(at, at + 1)) for at in raw.idle[:, 2].tolist()]), calibration)
    for (begin, end, _), angle in zip(raw.idle.tolist(), held.tolist(), strict=True):
        first, last = np.searchsorted(grid, begin, side="right") - 1, np.searchsorted(grid, end)
        readings = raw.rate * np.diff(grid[first : last + 1].clip(begin, end))
        angles[first:last] += angle * readings
        counts[first:last] += readings
    seconds = counted(int(np.diff(raw.idle[:, :2]).sum()), "second")
    return (f"The device was in idle sleep mode for {seconds}. That time holds the last angle, with an ENMO of 0.",)
