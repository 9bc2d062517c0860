"""The percentile bootstrap, drawn as a count per distinct kind of unit and in bounded memory."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError
from nightproof.stats.jackknife import Floats

DEFAULT_RESAMPLES, MIN_DEFAULT_RESAMPLES, MAX_RESAMPLES = 10_000, 1_000, 1_000_000
USUAL_DRAWS, MAX_DRAWS = 10_000_000, 50_000_000
_BLOCK_DRAWS = 1 << 16


def resamples_for(draws_each: int, asked: int | None) -> int:
    """How many resamples to draw. The default shrinks as they grow dear, and is 0 where too few fit the cap."""
    fit = MAX_DRAWS // draws_each
    if asked is None:
        usual = min(max(USUAL_DRAWS // draws_each, MIN_DEFAULT_RESAMPLES), DEFAULT_RESAMPLES)
        return usual if fit >= MIN_DEFAULT_RESAMPLES else 0
    if asked > fit:
        raise InputError(
            f"--boot {asked} needs {asked * draws_each:,} draws, and the limit is {MAX_DRAWS:,}. "
            f"Use at most {fit:,}, or leave it out."
        )
    return asked


def resample(counts: NDArray[np.int64], statistic: Callable[[Floats], Floats], resamples: int, seed: int) -> Floats:
    """The statistic of each resample, in which it is defined. It is given how often each kind of unit was drawn."""
    rng, n, kinds = np.random.default_rng(seed), int(counts.sum()), len(counts)
    values, block = [], max(1, _BLOCK_DRAWS // kinds)
    kind_of_unit = np.repeat(np.arange(kinds), counts)
    for done in range(0, resamples, block):
        rows = min(block, resamples - done)
        if n > 4 * kinds:
            drawn = rng.multinomial(n, counts / n, rows)
        else:  # The same distribution, and several times faster where most units are of their own kind.
            cells = rng.integers(n, size=(rows, n))
            cells = cells if n == kinds else kind_of_unit[cells]
            cells += kinds * np.arange(rows)[:, None]
            drawn = np.bincount(cells.ravel(), minlength=rows * kinds).reshape(rows, kinds)
        values.append(statistic(drawn.astype(float)))
    every = np.concatenate(values)
    return np.asarray(every[~np.isnan(every)])
