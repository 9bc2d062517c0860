"""The rules that score each epoch of activity counts as sleep or wake, as their makers' software applies them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nightproof.sleep.series import Clock, Series

Counts = NDArray[np.float64]
Asleep = NDArray[np.bool_]

_COLE_KRIPKE_WEIGHTS = (106, 54, 58, 76, 230, 74, 67)
_ACTILIFE_CAP = 300
OAKLEY_THRESHOLD = 40
_OAKLEY_WEIGHTS = {15: (4, 4, 4, 4, 20, 20, 20, 20, 400), 30: (4, 4, 20, 20, 200), 60: (4, 20, 100), 120: (12, 50)}
"""In hundredths, for each length of epoch, up to the centre."""
_ACTIWATCH_COUNTS_PER_PIM = 0.0656
"""The factor by which Condor itself applies Actiware's rules to ActTrust's counts."""


def sadeh(series: Series) -> Asleep:
    """Sadeh, Sharkey and Carskadon 1994, with ActiLife's cap on the counts and its threshold of −4."""
    counts, minute_of = _summed(series.counts, series.clock, 60)
    counts = np.minimum(counts, _ACTILIFE_CAP)
    around = _windows(counts, before=5, after=5)
    moderate = ((around >= 50) & (around < 100)).sum(axis=1)
    spread = _windows(counts, before=5, after=0).std(axis=1, ddof=1)
    index = 7.601 - 0.065 * around.mean(axis=1) - 1.08 * moderate - 0.056 * spread - 0.703 * np.log1p(counts)
    return np.asarray(index > -4)[minute_of]


def cole_kripke(series: Series) -> Asleep:
    """Cole et al. 1992, on counts that are scaled and capped as in ActiLife."""
    counts, minute_of = _summed(series.counts, series.clock, 60)
    weighted = _windows(np.minimum(counts, 100 * _ACTILIFE_CAP), before=4, after=2) @ _COLE_KRIPKE_WEIGHTS
    return np.asarray(weighted < 100_000)[minute_of]


def oakley(series: Series) -> Asleep:
    """Oakley 1997, at Actiware's medium threshold. Epochs that it has no weights for are summed to 30 or 60 s."""
    own = series.clock.sample_seconds
    seconds = own if own in _OAKLEY_WEIGHTS else 60 if 30 % own else 30
    counts, epoch_of = _summed(as_actiwatch(series), series.clock, seconds)
    half = _OAKLEY_WEIGHTS[seconds]
    weighted = _windows(counts, before=len(half) - 1, after=len(half) - 1) @ (half + half[-2::-1])
    return np.asarray(weighted <= 100 * OAKLEY_THRESHOLD)[epoch_of]


def as_actiwatch(series: Series) -> NDArray[np.float32]:
    """The counts in the Actiwatch's unit, if their maker gives a way there, and otherwise as they are."""
    return series.counts * _ACTIWATCH_COUNTS_PER_PIM if series.maker == "ActTrust" else series.counts


def _summed(counts: NDArray[np.float32], clock: Clock, seconds: int) -> tuple[Counts, NDArray[np.int64]]:
    """The counts in each so many seconds of the clock, and which of those each sample is in. A missing one adds 0."""
    within = (clock.start % seconds + clock.sample_seconds * np.arange(len(counts))) // seconds
    return np.bincount(within, np.where(np.isfinite(counts), counts, 0)).astype(float), within


def _windows(counts: Counts, *, before: int, after: int) -> Counts:
    """A row for each epoch, with its neighbours. Beyond both ends are zeros."""
    return sliding_window_view(np.pad(counts, (before, after)), before + 1 + after)
