import numpy as np
import pytest
from builders import series_of

from nightproof.sleep.features import deviations_of, fit_normaliser, five_features


def noisy(seed, n):
    rng = np.random.default_rng(seed)
    anglez, enmo = 80 + rng.normal(0, 0.01, n), rng.exponential(0.05, n)
    anglez[rng.integers(n, size=3)], enmo[rng.integers(n)] = np.nan, np.inf
    return series_of(anglez, enmo)


def by_definition(series):
    channels = np.stack([series.seconds_of_day, series.enmo, series.anglez]).astype(float)
    windows = np.lib.stride_tricks.sliding_window_view(channels, 12, axis=1)[:, ::6]
    valid = np.isfinite(windows).all(axis=(0, 2))
    clock, enmo, anglez = np.where(valid[:, None], windows, 0)
    columns = [np.cos(2 * np.pi * clock / 86_400).mean(1), enmo.mean(1), enmo.std(1), anglez.mean(1), anglez.std(1)]
    return (np.column_stack(columns) * valid[:, None]).astype(np.float32), valid


@pytest.mark.parametrize("n", [12, 100, 120_005])
def test_features_are_their_definition(n):
    features = five_features(noisy(0, n))
    assert features.dtype == np.float32
    np.testing.assert_allclose(features, by_definition(noisy(0, n))[0], rtol=2e-7, atol=1e-14)


def test_the_normaliser_is_fitted_on_every_valid_frame():
    cohort = [noisy(1, 3000), noisy(2, 500), noisy(3, 12)]
    rows = np.concatenate([features[valid] for features, valid in map(by_definition, cohort)]).astype(float)
    normaliser = fit_normaliser(map(deviations_of, cohort))
    assert normaliser.frames == len(rows)
    assert normaliser.mean == pytest.approx(rows.mean(0))
    assert normaliser.scale == pytest.approx(np.sqrt(rows.var(0) + 1e-6))
    np.testing.assert_allclose(normaliser(rows).mean(0), 0, atol=1e-5)
