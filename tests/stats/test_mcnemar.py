import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nightproof.stats import mcnemar

counts = st.integers(0, 40) | st.integers(0, 5000)


@given(counts, counts)
def test_p_is_scipys_binomial_test(a_only, b_only):
    expected = stats.binomtest(b_only, a_only + b_only).pvalue if a_only + b_only else 1
    assert mcnemar.exact_p(a_only, b_only) == pytest.approx(expected, rel=1e-9, abs=1e-290)


def test_intervals_are_the_authors_own(fixtures):
    rows = list(csv.DictReader((fixtures / "expected/mcnemar_intervals.csv").read_text().splitlines()))
    assert len(rows) == 16
    for row in rows:
        n, a_only, b_only = int(row["n"]), int(row["a_only"]), int(row["b_only"])
        expected = float(row["low"]), float(row["high"])
        assert mcnemar.interval(n, a_only, b_only, float(row["alpha"])) == pytest.approx(expected, abs=1e-4)
        assert mcnemar.exact_p(a_only, b_only) == pytest.approx(float(row["p"]), rel=1e-6)


@pytest.mark.parametrize(("n", "a_only", "b_only"), [(50, 2, 12), (30, 4, 6), (400, 1, 90), (12, 5, 7), (20, 0, 3)])
def test_lower_limit_is_the_quantile_of_a_simulated_product(n, a_only, b_only):
    rng, m = np.random.default_rng(0), a_only + b_only
    low, _ = mcnemar.interval(n, a_only, b_only, 0.05)
    shape = (m, n - m + 1) if low > 0 else (m + 1, max(n - m, 1e-9))
    products = rng.beta(*shape, 400_000) * (2 * rng.beta(b_only, a_only + 1, 400_000) - 1)
    assert (products < low).mean() == pytest.approx(0.025, abs=0.001)


@given(counts, counts, counts, st.sampled_from([0.5, 0.25, 0.1, 0.05, 0.03125, 0.001, 1e-6]))
def test_interval_holds_the_difference_and_excludes_zero_exactly_when_p_is_below_alpha(same, a_only, b_only, alpha):
    n = max(same + a_only + b_only, 1)
    low, high = mcnemar.interval(n, a_only, b_only, alpha)
    assert -1 <= low <= (b_only - a_only) / n <= high <= 1
    assert (low > 0 or high < 0) == (mcnemar.exact_p(a_only, b_only) < alpha)


@pytest.mark.parametrize("b_only", [40, 41, 42, 43])
def test_many_nearly_even_pairs_get_scipys_p(b_only):
    assert mcnemar.exact_p(40, b_only) == pytest.approx(stats.binomtest(40, 40 + b_only).pvalue)
