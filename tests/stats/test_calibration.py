"""Simulated true nulls. Each bound allows three standard errors of simulation."""

import numpy as np
import pytest
from scipy import stats

from nightproof.stats import bootstrap, gaffke, jackknife, mcnemar, paired

SWE_BENCH_REPOSITORIES = np.array([231, 75, 44, 34, 32, 22, 22, 19, 10, 8, 2, 1])


def at_most_alpha(winners):
    return np.mean(winners) <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / len(winners))


def group_test(totals, sizes):
    mean = jackknife.mean_of(totals, sizes.astype(float))
    return paired.for_groups(totals, mean.value, mean.left_out, mean.sizes, 1.0)


def test_mcnemar_rejects_true_nulls_neither_too_often_nor_too_seldom():
    tables = np.random.default_rng(0).multinomial(400, [0.12, 0.12, 0.76], 4000).tolist()
    winners = [mcnemar.exact_p(a_only, b_only) < 0.05 for a_only, b_only, _ in tables]
    assert 0.03 < np.mean(winners) <= 0.05


def test_the_bootstrap_covers_the_true_difference_with_enough_tasks():
    covered = []
    for seed, counts in enumerate(np.random.default_rng(1).multinomial(300, [0.10, 0.75, 0.15], 500)):
        values = bootstrap.resample(counts, lambda drawn: (drawn[:, 2] - drawn[:, 0]) / 300, 1000, seed)
        covered.append(np.quantile(values, 0.025) <= 0.05 <= np.quantile(values, 0.975))
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize("n", [10, 15, 30, 100])
@pytest.mark.parametrize("repeats", [1, 2, 5])
def test_exchangeable_repeats_give_no_more_winners_than_alpha(n, repeats):
    rng = np.random.default_rng([n, repeats])
    a, b = rng.binomial(repeats, rng.beta(0.7, 0.7, (1500, n)), (2, 1500, n)) / repeats
    assert at_most_alpha([paired.for_tasks(each, 1.0).p_value < 0.05 for each in paired.differences(a, b)])


@pytest.mark.parametrize("n", [10, 30])
def test_exchangeable_skewed_grades_give_no_more_winners_than_alpha(n):
    a, b = np.random.default_rng(n).beta(0.3, 3, (2, 2000, n))
    assert at_most_alpha([paired.for_tasks(each, 1.0).p_value < 0.05 for each in b - a])


def test_lopsided_groups_fool_the_clustered_z_test_but_not_the_jackknife():
    rng, sizes = np.random.default_rng(2), SWE_BENCH_REPOSITORIES
    shift = rng.normal(0, 0.1, (3000, len(sizes))).clip(-0.25, 0.25)
    totals = (rng.binomial(sizes, 0.5 + shift) - rng.binomial(sizes, 0.5 - shift)).astype(float)
    mean = totals.sum(axis=1, keepdims=True) / 500
    z = mean[:, 0] / (np.sqrt(((totals - mean * sizes) ** 2).sum(axis=1)) / 500)
    assert (np.abs(z) > stats.norm.ppf(0.975)).mean() >= 0.15
    assert np.mean([group_test(row, sizes).p_value < 0.05 for row in totals]) <= 0.05


@pytest.mark.parametrize("sizes", [[1] * 10, [2] * 6, [5, 5, 5, 1, 1, 1, 1, 1], [30, 20, 10, 3, 3, 2, 2, 1, 1]])
def test_exchangeable_groups_give_no_more_winners_than_alpha(sizes):
    rng, sizes = np.random.default_rng(3), np.array(sizes)
    a, b = rng.binomial(sizes, rng.beta(2, 2, (2, 2000, len(sizes))))
    assert at_most_alpha([group_test(row, sizes).p_value < 0.05 for row in (b - a).astype(float)])


def rare_failures(rng, shape):
    """B gains a little on most tasks, and fails wholly on 3% of them. The mean is 0."""
    return np.where(rng.random(shape) < 0.03, -0.97, rng.uniform(0, 0.06, shape))


def lognormal(rng, shape):
    """B gains a little on most tasks, and now and then loses a lot. The mean is 0."""
    return (np.exp(0.5) - rng.lognormal(0, 1, shape)) / 99


@pytest.mark.parametrize("n", [30, 50, 100, 300])
@pytest.mark.parametrize("noise", [rare_failures, lognormal])
@pytest.mark.parametrize("margin", [0.02, 0.03])
def test_a_regression_at_the_margin_passes_the_gate_at_most_once_in_forty(n, noise, margin):
    samples = np.maximum(noise(np.random.default_rng(n), (500, n)) - margin, -1)
    assert np.mean([gaffke.tail(gaffke.Differences.of(each), -margin, 1.0) < 0.025 for each in samples]) <= 0.025


def test_the_paired_t_would_pass_such_a_regression_one_time_in_five():
    samples = rare_failures(np.random.default_rng(50), (2000, 50))
    assert np.mean(stats.ttest_1samp(samples, 0, axis=1, alternative="greater").pvalue < 0.025) > 0.18


@pytest.mark.parametrize(("n", "rate"), [(30, 0.057), (300, 0.014)])
def test_strongly_skewed_differences_name_a_winner_as_often_as_the_manual_says(n, rate):
    samples = lognormal(np.random.default_rng(4), (4000 if n == 30 else 1000, n))
    assert np.mean([paired.for_tasks(each, 1.0).p_value < 0.05 for each in samples]) == pytest.approx(rate, abs=0.002)
