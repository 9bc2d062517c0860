"""Expected values come from an independent implementation, from rational arithmetic and from Monte Carlo."""

import json
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from builders import scores_of
from hypothesis import given
from hypothesis import strategies as st

from nightproof import compare, power
from nightproof.stats import paired
from nightproof.stats.gaffke import Differences, lower_limit, tail

EXPECTED = json.loads((Path(__file__).parents[1] / "fixtures/expected/gaffke.json").read_text())


@pytest.mark.parametrize("case", EXPECTED["fixed"], ids=lambda case: case["name"])
def test_the_reference_answers(case):
    each = np.repeat(*np.array(case["values_and_counts"], object).T.tolist()).astype(float)
    a, b = (scores_of([[score] * 2 for score in np.maximum(side, 0)]) for side in (-each, each))
    result = compare(a, b, range=(0, case["span"]), margin=case["margin"], boot=1)
    assert (result.method, result.decision.no_worse) == ("gaffke", case["no_worse"])
    assert result.p_value == pytest.approx(case["p_value"], rel=1e-6, abs=1e-7)  # One reference is approximate.
    for name in ("interval", "worst_case_interval"):
        assert list(getattr(result, name).to_dict().values()) == pytest.approx(case[name], abs=1e-6)
    assert tail(Differences.of(each), -case["margin"], case["span"]) == pytest.approx(
        case["gate_p_one_sided"], rel=1e-6
    )


@pytest.mark.parametrize(("margin", "tasks"), EXPECTED["fewest_tasks"].items())
def test_an_identical_b_needs_the_known_number_of_tasks(margin, tasks):
    def passes(n):
        return compare(*[scores_of([0.5] * n)] * 2, allow_graded=True, require="no-worse", margin=float(margin)).passed

    assert (passes(tasks - 1), passes(tasks)) == (False, True)
    assert power(disagreement=0, margin=float(margin)).tasks_to_pass == tasks


@given(st.lists(st.integers(-10, 10), min_size=1, max_size=12), st.integers(-9, 9))
def test_the_tail_is_that_of_the_recurrence_in_rational_numbers(tenths, mean):
    terms = [value - mean for value in (*tenths, -10)]
    gains, losses = [term for term in terms if term > 0], [-term for term in terms if term < 0]

    @cache
    def chance(i, j):
        if i == len(gains) or j == len(losses):
            return Fraction(i == len(gains))
        return (losses[j] * chance(i + 1, j) + gains[i] * chance(i, j + 1)) / (gains[i] + losses[j])

    assert tail(Differences.of(np.array(tenths, float)), mean, 10) == pytest.approx(float(chance(0, 0)), rel=1e-9)


@pytest.mark.parametrize("n", [40, 3000])
def test_the_tail_is_that_of_its_definition(n):
    rng = np.random.default_rng(n)
    each = rng.uniform(-0.5, 0.5, n)
    each += 0.4 / n**0.5 - each.mean()
    weighted = rng.exponential(size=(5000, n + 1)) @ np.append(each, -1)
    assert tail(Differences.of(each), 0, 1) == pytest.approx(np.mean(weighted <= 0), abs=0.015)


@pytest.mark.parametrize("mean", [-0.05, -1e-4, -1e-9, 0, 1e-9, 1e-4, 0.05])
def test_the_approximation_is_near_the_exact_tail_even_at_its_centre(mean):
    each = np.random.default_rng(0).beta(2, 5, 600) - 0.3
    differences, centre = Differences.of(each), (each.sum() - 1) / 601
    exact, approximate = (tail(differences, centre + mean / 3, 1, most_pairs=most) for most in (10**6, 0))
    assert approximate == pytest.approx(exact, rel=0.02)


def test_few_differing_tasks_stay_exact_among_many():
    assert lower_limit(Differences.of(np.zeros(20_000)), 0.025, 1) == pytest.approx(0.025 ** (1 / 20_000) - 1, rel=1e-8)


@pytest.mark.parametrize("shift", [-1e-7, 1e-7])
def test_the_interval_agrees_with_a_p_value_at_the_very_edge(shift):
    test = paired.for_tasks((np.random.default_rng(1).lognormal(0, 1.5, 500) - 2) / 300, 1.0)
    assert (test.interval(test.p_value * (1 + shift))[0] > 0) == (shift > 0)


@pytest.mark.parametrize("unit", [1e-90, 1e90])
def test_the_unit_changes_nothing(unit):
    each = np.random.default_rng(2).normal(0.01, 0.1, 2000)
    usual, scaled = paired.for_tasks(each, 1.0), paired.for_tasks(each * unit, unit)
    assert [scaled.p_value, *np.divide(scaled.interval(0.05), unit)] == pytest.approx(
        [usual.p_value, *usual.interval(0.05)]
    )
