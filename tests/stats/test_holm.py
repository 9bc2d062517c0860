import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from nightproof.stats.holm import holm


@given(st.lists(st.floats(0, 1).map(lambda p: p**4), min_size=1, max_size=12))
def test_levels_agree_with_the_adjusted_values(p_values):
    adjusted, levels = holm(np.array(p_values), 0.05)
    assert ((np.array(p_values) < levels) == (adjusted < 0.05)).all()


@pytest.mark.parametrize("size", [1, 6, 45])
def test_adjusted_values_are_those_of_statsmodels(size):
    p_values = (np.random.default_rng(size).random(size) ** 5).round(3)
    assert holm(p_values, 0.05)[0] == pytest.approx(multipletests(p_values, method="holm")[1])


def test_a_p_value_equal_to_its_level_fails_and_holds_the_rest_to_that_level():
    adjusted, levels = holm(np.array([0.025, 0.04]), 0.05)
    assert (adjusted.tolist(), levels.tolist()) == ([0.05, 0.05], [0.025, 0.025])
