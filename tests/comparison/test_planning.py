import numpy as np
import pytest
from builders import scores_of, table_of
from scipy import stats

from nightproof import InputError, compare, power


def share_won(pairs):
    return np.mean([compare(a, b, boot=1, allow_graded=True).verdict == "b_better" for a, b in pairs])


@pytest.mark.slow
def test_power_agrees_with_a_simulation_of_compare():
    plan = power(disagreement=0.3, delta=0.15)
    tables = np.random.default_rng(0).multinomial(plan.tasks_needed, [0.7, 0.075, 0.225], 600)
    assert share_won(table_of(*table) for table in tables) == pytest.approx(0.8, abs=0.04)


@pytest.mark.slow
def test_a_graded_pilot_agrees_with_a_simulation_of_compare():
    rng = np.random.default_rng(1)

    def pair(n, delta):
        return scores_of(np.full(n, 0.5)), scores_of(rng.uniform(0.3, 0.7, n) + delta)

    plan = power(*pair(2000, 0), tasks=40, allow_graded=True)
    assert share_won(pair(40, plan.detectable) for _ in range(600)) == pytest.approx(0.8, abs=0.04)


def test_a_pilot_of_passes_and_fails_plans_by_its_disagreement():
    plan = power(*table_of(50, 8, 12, 30))
    assert (plan.disagreement, plan.tasks, plan.delta) == (0.2, 100, 0.04)
    assert plan.tasks_needed == power(disagreement=0.2, delta=0.04).tasks_needed
    assert plan.detectable == compare(*table_of(50, 8, 12, 30)).detectable


@pytest.mark.parametrize(
    "options", [{}, {"disagreement": 0.1}, {"disagreement": 0.1, "delta": 0.2}, {"disagreement": 2, "tasks": 9}]
)
def test_questions_without_an_answer_are_refused(options):
    with pytest.raises(InputError):
        power(**options)


@pytest.mark.parametrize(("alpha", "tasks"), [(0.05, 6), (0.01, 8)])
def test_where_b_wins_every_task_the_sign_test_sets_the_number_needed(alpha, tasks):
    assert power(disagreement=1, delta=1, alpha=alpha).tasks_needed == tasks


def test_a_pilot_plans_for_the_power_and_alpha_that_were_asked_for():
    """B never loses here, so it wins when 8 tasks differ: 2 / 2**8 is the first p-value under 0.01."""
    plan = power(*table_of(80, 0, 20, 0), power=0.95, alpha=0.01)
    assert plan.tasks_needed == next(n for n in range(200) if stats.binom.sf(7, n, 0.2) >= 0.95)
