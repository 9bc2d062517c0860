"""The quick ways to a tail, against the plain chain of clocks."""

import numpy as np
import pytest
from scipy import stats

from nightproof.stats.exponential_sums import exact_tail

DRAWS = {
    "normal": lambda random, n: random.normal(size=n),
    "heavy": lambda random, n: random.standard_cauchy(n),
    "repeats": lambda random, n: random.integers(-5, 6, n) / 5 + 0.01,
    "a few large": lambda random, n: np.append([1, -1], random.normal(0, 1e-4, n)),
}


def slowly(gains, losses):
    """Of two running clocks, each stops first with a chance in proportion to the other's mean."""
    later = [1.0] * len(losses) + [0.0]
    for gain in gains:
        for at in reversed(range(len(losses))):
            later[at] = (losses[at] * later[at] + gain * later[at + 1]) / (gain + losses[at])
    return later[0]


@pytest.mark.parametrize("shift", [-0.4, -0.01, 0, 0.1, 0.5])
@pytest.mark.parametrize("kind", DRAWS)
def test_it_is_the_chance_that_the_gains_run_out_first(kind, shift):
    for seed in range(3):
        each = DRAWS[kind](np.random.default_rng(seed), 200)
        each = each + shift * np.median(np.abs(each))
        terms, counts = np.unique(each, return_counts=True)
        expected = slowly(each[each > 0].tolist(), (-each[each < 0]).tolist())
        assert exact_tail(terms, counts.astype(float)) == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(("wins", "losses"), [(60, 60), (900, 10), (500, 380), (30, 400)])
def test_equal_weights_give_the_sign_test(wins, losses):
    expected = stats.binom.sf(wins - 1, wins + losses - 1, 0.5)
    assert exact_tail(np.array([-1.0, 1.0]), np.array([losses, wins], float)) == pytest.approx(
        expected, rel=1e-9, abs=0
    )
