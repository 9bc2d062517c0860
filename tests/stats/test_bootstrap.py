import numpy as np
import pytest
from scipy import stats

from nightproof import InputError
from nightproof.stats import bootstrap


@pytest.mark.parametrize("repeats", [1, 50])
def test_counts_per_kind_give_scipys_bootstrap(repeats):
    kinds = np.random.default_rng(0).exponential(size=20)
    values = bootstrap.resample(np.full(20, repeats), lambda drawn: drawn @ kinds / (20 * repeats), 20_000, 1)
    expected = stats.bootstrap([kinds.repeat(repeats)], np.mean, n_resamples=5000, method="percentile", rng=2)
    assert np.quantile(values, [0.025, 0.975]) == pytest.approx(expected.confidence_interval, abs=0.15 * values.std())


@pytest.mark.parametrize(
    ("draws", "resamples"), [(3, 10_000), (1_000, 10_000), (5_000, 2_000), (50_000, 1_000), (50_001, 0)]
)
def test_the_default_shrinks_to_fit_the_cap(draws, resamples):
    assert bootstrap.resamples_for(draws, None) == resamples


def test_an_explicit_number_past_the_cap_is_refused():
    assert bootstrap.resamples_for(50_000, 1000) == 1000
    with pytest.raises(InputError, match="at most 1,000"):
        bootstrap.resamples_for(50_000, 1001)


def test_as_many_resamples_are_drawn_as_were_asked_for():
    assert len(bootstrap.resample(np.array([3, 4]), lambda drawn: drawn[:, 0], 77, 0)) == 77


def test_resamples_in_which_the_statistic_is_undefined_are_left_out():
    values = bootstrap.resample(np.array([1, 1]), lambda drawn: np.where(drawn[:, 0], drawn[:, 0], np.nan), 100, 0)
    assert set(values) == {1, 2}
