import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nightproof import InputError
from nightproof.stats import jackknife, paired


def grouped(each, sizes):
    sizes = np.asarray(sizes, float)
    mean = jackknife.mean_of(np.asarray(each) * sizes, sizes)
    return paired.for_groups(np.asarray(each), mean.value, mean.left_out, sizes, 1.0)


def test_groups_of_one_task_get_scipys_paired_t():
    each = np.random.default_rng(0).normal(0.05, 0.2, 40)
    expected, test = stats.ttest_1samp(each, 0), grouped(each, np.ones(40))
    assert test.p_value == pytest.approx(expected.pvalue)
    assert test.interval(0.1) == pytest.approx(tuple(expected.confidence_interval(0.9)))


def test_jackknife_matches_leaving_each_group_out_by_hand():
    rng = np.random.default_rng(1)
    groups = [rng.normal(0.1, 0.3, size) for size in (1, 3, 9, 20, 4, 7, 7)]
    without = np.array([np.concatenate(groups[:g] + groups[g + 1 :]).mean() for g in range(7)])
    test = grouped([*(group.mean() for group in groups), 0.9], [*map(len, groups), 0])
    assert test.spread.standard_error == pytest.approx(np.sqrt(6 / 7 * ((without - without.mean()) ** 2).sum()))
    assert test.spread.degrees == pytest.approx(51**2 / 605 - 1)
    assert (test.n, test.differing) == (7, 7)


def test_under_one_degree_of_freedom_nothing_is_shown():
    test = grouped([0.5, 0.4, 0.6], [100, 5, 5])
    assert (test.p_value, test.interval(0.05)) == (1, (-1, 1))
    assert "uneven" in test.reason
    assert isinstance(grouped([0.5, 0.4], [5, 5]), paired.StudentTest)


def test_groups_that_all_differ_alike_get_the_sign_test():
    test = grouped([0.1] * 7, [3, 10, 10, 20, 5, 6, 7])
    assert test.p_value == 2 / 2**7
    assert test.interval(0.05)[1] == pytest.approx(0.1)


def test_three_wins_of_three_prove_nothing():
    test = grouped([0.30, 0.31, 0.32], np.ones(3))
    assert test.p_value == 0.25
    assert test.interval(0.05) == pytest.approx((-(1 - 0.025 ** (1 / 3)), 1 - 0.025 ** (1 / 3)))


def test_a_floor_equal_to_alpha_still_widens_the_interval():
    test = grouped([0.30, 0.31, 0.32], np.ones(3))
    assert test.interval(0.25)[0] < 0 < test.interval(0.2501)[0]


def test_one_small_difference_does_not_make_ten_groups_look_precise():
    low, high = grouped([0.1] + [0.0] * 9, np.ones(10)).interval(0.05)
    assert (low, high) == pytest.approx((-0.3085, 0.3085), abs=1e-4)


def test_rounding_is_no_difference():
    each = paired.differences(np.array([0.1 + 0.2, 1e-20, np.nan]), np.array([0.3, 2e-20, 1]))
    assert each.tolist() == [0, 1e-20, 0]


def test_too_many_discordant_pairs_are_refused():
    assert paired.for_passes(np.zeros(1_000_000), np.ones(1_000_000)).wins == 1_000_000
    with pytest.raises(InputError, match="limit is 1,000,000"):
        paired.for_passes(np.zeros(1_000_001), np.ones(1_000_001))


@given(st.lists(st.integers(-10, 10), min_size=1, max_size=25), st.sampled_from([0.01, 0.05, 0.25]))
def test_p_and_interval_never_disagree(tenths, alpha):
    each = np.array(tenths) / 10
    for test in (paired.for_tasks(each, 1.0), grouped(each, np.arange(len(each)) % 5 + 1)):
        low, high = test.interval(alpha)
        assert -1 <= low < high <= 1
        assert (low > 0 or high < 0) == (test.p_value < alpha)


def test_a_metric_on_which_all_groups_agree_is_not_certain():
    perfect = jackknife.mean_of(np.full(10, 5.0), np.full(10, 5.0))
    assert jackknife.interval(perfect, (0, 1)) == pytest.approx((0.025**0.1, 1))
    assert np.isnan(jackknife.interval(perfect)).all()


def test_the_doubt_about_groups_that_agree_spans_the_scale_and_ignores_empty_groups():
    sizes = np.array([5.0] * 10 + [0.0] * 3)
    assert jackknife.interval(jackknife.mean_of(sizes, sizes), (-1, 1)) == pytest.approx((1 - 2 * (1 - 0.025**0.1), 1))


def test_a_metrics_interval_stays_within_its_bounds():
    assert jackknife.interval(jackknife.mean_of(np.array([0.0, 1, 1]), np.ones(3)), (0, 1)) == (0, 1)


def test_groups_that_do_not_differ_do_not_lower_the_floor():
    each = np.array([0.30, 0.31, 0.32, 0.33, 0.34, 0, 0])
    assert stats.ttest_1samp(each, 0).pvalue < 0.01
    assert grouped(each, np.ones(7)).p_value == 2 / 2**5


def test_amounts_that_differ_only_by_rounding_are_one_amount():
    test = paired.for_tasks(np.array([0.3 - 0.2] * 5 + [0.1] * 5 + [-0.1]), 1.0)
    assert test.p_value == pytest.approx(stats.binomtest(1, 11).pvalue)


def test_groups_that_oppose_the_pooled_difference_do_not_make_it_significant():
    test = paired.for_groups(np.full(8, -0.01), 0.1, np.full(8, 0.1), np.ones(8), 1.0)
    assert test.p_value == 1


def test_without_spread_a_group_against_the_pooled_difference_is_a_loss():
    each = np.array([0.1] * 6 + [-0.1])
    assert paired.for_groups(each, 0.1, np.full(7, 0.1), np.ones(7), 1.0).p_value == stats.binomtest(6, 7).pvalue
