import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestPower

from nightproof.stats import mcnemar, power
from nightproof.stats.jackknife import Spread
from nightproof.stats.paired import StudentTest, for_tasks


@pytest.mark.parametrize(("n", "disagreement", "delta"), [(25, 0.4, 0.3), (12, 1.0, 0.8), (30, 0.3, 0.3)])
def test_exact_power_is_the_sum_over_every_table(n, disagreement, delta):
    chances = [(disagreement - delta) / 2, (disagreement + delta) / 2, 1 - disagreement]
    winning = [
        (a, b) for b in range(1, n + 1) for a in range(min(b, n - b + 1)) if 2 * stats.binom.cdf(a, a + b, 0.5) < 0.05
    ]
    expected = sum(stats.multinomial.pmf([a, b, n - a - b], n, chances) for a, b in winning)
    assert power.exact_power(n, disagreement, delta, 0.05) == pytest.approx(expected, abs=1e-8)


def test_student_power_is_that_of_statsmodels():
    expected = TTestPower().power(0.4, 50, 0.025, alternative="larger")
    assert power.student_power(Spread(1 / 50**0.5, 49), 0.4, 0.05) == pytest.approx(expected)


def test_the_answers_are_the_least_that_reach_the_target():
    def chance(n, delta):
        return power.exact_power(n, 0.2, delta, 0.05)

    n = power.tasks_needed(lambda n: chance(n, 0.03), 0.8)
    assert chance(n - 1, 0.03) < 0.8 <= chance(n, 0.03)
    assert power.detectable(lambda delta: chance(n, delta), 0.2, 0.8) == pytest.approx(0.03, rel=0.002)
    assert power.detectable(lambda delta: chance(10, delta), 0.2, 0.8) is None
    assert power.tasks_needed(lambda n: chance(n, 1e-5), 0.8) is None


def test_a_p_value_equal_to_alpha_adds_no_power():
    assert [power.exact_power(6, 1, 1, alpha) for alpha in (0.03125, 0.03126)] == pytest.approx([0, 1])


def test_fewer_than_six_groups_have_no_power_however_many_tasks_they_hold():
    pilot = StudentTest(10, 10, 0.1, Spread(0.01, 9), 1.0)
    assert [pilot.power(growth, 0.5, 0.05) for growth in (0.5, 0.6)] == pytest.approx([0, 1])


def test_differences_of_a_tenth_have_the_power_of_whole_ones_ten_times_as_large():
    pilot = for_tasks(np.repeat([-0.1, 0, 0.1], [8, 80, 12]), 1.0)
    assert pilot.power(2, 0.01, 0.05) == pytest.approx(power.exact_power(200, 0.2, 0.1, 0.05))


@pytest.mark.parametrize(("n", "disagreement", "margin"), [(25, 0.4, 0.3), (12, 1.0, 0.6), (40, 0.05, 0.1)])
def test_the_chance_of_passing_is_the_sum_over_every_table(n, disagreement, margin):
    chances = [disagreement / 2, disagreement / 2, 1 - disagreement]
    tables = [(a, b) for a in range(n + 1) for b in range(n + 1 - a) if mcnemar.interval(n, a, b, 0.05)[0] > -margin]
    expected = sum(stats.multinomial.pmf([a, b, n - a - b], n, chances) for a, b in tables)
    assert power.passing_by_disagreement(n, disagreement, margin, 0.05) == pytest.approx(expected, abs=1e-6)


def test_the_approximate_chance_of_passing_goes_on_from_the_summed_one():
    summed, approximate = (power.passing_by_disagreement(n, 0.2, 0.05, 0.05) for n in (500, 501))
    assert approximate == pytest.approx(summed, abs=0.01)
