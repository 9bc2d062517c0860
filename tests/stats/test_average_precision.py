import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from nightproof.stats.average_precision import precision_sums_left_out


@given(st.integers(0, 10_000), st.integers(1, 300), st.sampled_from([2, 5, 20]), st.sampled_from([3, 10_000]))
def test_it_equals_scikit_learn_on_what_is_left(seed, predictions, n_groups, distinct_scores):
    random = np.random.default_rng(seed)
    scores = -np.sort(random.integers(distinct_scores, size=predictions))
    groups, hits = random.integers(n_groups, size=predictions), random.integers(2, size=(predictions, 1))
    found = precision_sums_left_out(hits, np.searchsorted(-scores, -scores, side="right") - 1, groups, n_groups)
    for group in range(min(n_groups, 4)):
        left = hits[groups != group, 0]
        expected = left.sum() * average_precision_score(left, scores[groups != group]) if left.any() else 0
        assert found[group, 0] == pytest.approx(expected, abs=1e-11)
