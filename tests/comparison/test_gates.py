"""The gates, and how their results are told."""

import numpy as np
import pytest
from builders import scores_of, table_of
from hypothesis import given, settings
from hypothesis import strategies as st

from nightproof import InputError, compare, power

tenths = st.integers(0, 10)


@settings(max_examples=150)
@given(st.lists(st.tuples(tenths, tenths, tenths), min_size=1, max_size=40), st.sampled_from([1, 2, 10]), st.booleans())
def test_a_worse_b_never_turns_a_failed_gate_into_a_pass(tasks, steps, lower):
    a, b, limit = np.round(np.array(tasks).T * steps / 10) / steps
    worse = np.maximum(b, limit) if lower else np.minimum(b, limit)

    def gate(scores, margin):
        options = {"allow_graded": True, "lower_is_better": lower, "boot": 1}
        return compare(scores_of(a), scores_of(scores), require="no-worse", margin=margin, **options)

    barely_failed = float(np.clip(gate(b, 0.5).decision.possible_loss - 1e-7, 0.001, 0.999))
    assert gate(worse, barely_failed).passed <= gate(b, barely_failed).passed


def test_six_small_losses_do_not_pass_where_no_change_fails():
    a, losses = scores_of([0.9] * 50), np.repeat([0.1, 0.2, 0], [3, 3, 44])
    for b in (a, scores_of(0.9 - losses)):
        assert not compare(a, b, allow_graded=True, require="no-worse", margin=0.05)


def test_groups_never_make_the_gate_easier():
    a, b = scores_of([0.5] * 60), scores_of(0.5 + np.random.default_rng(0).normal(0, 0.01, 60))
    alone, grouped = (
        compare(a, b, allow_graded=True, require="no-worse", margin=0.02, groups=groups)
        for groups in (None, {id_: id_[-1] for id_ in a})
    )
    assert grouped.interval.low > -0.02
    assert (grouped.passed, grouped.worst_case_interval) == (False, alone.worst_case_interval)


@pytest.mark.parametrize(
    ("table", "options", "first_line"),
    [
        (
            (400, 10, 20, 70),
            {"require": "no-worse", "margin": 0.02},
            "PASSED: B is at most 0.3 points worse, and you allow 2.0.",
        ),
        (
            (400, 12, 8, 80),
            {"require": "no-worse", "margin": 0.02},
            "FAILED: B may be up to 2.8 points worse, and you allow 2.0.",
        ),
        ((330, 23, 42, 105), {"require": "better"}, "PASSED: B is better than A, by at least 0.5 points."),
        (
            (330, 42, 23, 105),
            {"require": "better"},
            "FAILED: B has to be better than A, and is at least 0.5 points worse.",
        ),
        ((330, 42, 23, 105), {"fail_if": "worse"}, "FAILED: B is at least 0.5 points worse."),
        (
            (330, 42, 23, 105),
            {"fail_if": "worse", "margin": 0.01},
            "PASSED: B is not shown to be worse by more than 1.0 points. "
            "A loss of up to 7.2 points could have been missed.",
        ),
        (
            (10, 0, 0, 0),
            {"fail_if": "worse"},
            "PASSED: B is not shown to be worse. A loss of up to 30.8 points could have been missed.",
        ),
    ],
)
def test_the_first_line_is_the_gates_result_with_its_reason(table, options, first_line):
    result = compare(*table_of(*table), **options)
    assert str(result).splitlines()[0] == first_line
    assert bool(result) == result.passed == first_line.startswith("PASSED")
    mirrored = compare(*table_of(table[0], table[2], table[1], table[3]), lower_is_better=True, **options)
    assert str(mirrored).splitlines()[0] == first_line


@pytest.mark.parametrize(("losses", "is_advised"), [(1, True), (2, False), (4, False)])
def test_more_tasks_are_advised_only_while_the_estimate_is_within_the_margin(losses, is_advised):
    text = str(compare(*table_of(100 - losses, losses), require="no-worse", margin=0.02))
    assert ("more tasks" in text, "past the margin" in text) == (is_advised, not is_advised)


def test_a_loss_just_over_the_margin_is_not_rounded_to_it():
    first = str(compare(*table_of(both=182), require="no-worse", margin=0.02)).splitlines()[0]
    assert first == "FAILED: B may be up to 2.01 points worse, and you allow 2.00."


def test_a_comparison_without_a_gate_has_no_truth():
    result = compare(*table_of(b_only=20), margin=0.1)
    with pytest.raises(TypeError, match="require="):
        bool(result)
    assert result.passed


def test_two_gates_are_refused():
    with pytest.raises(InputError, match="one gate"):
        compare(*table_of(1), require="better", fail_if="worse")


def test_a_winner_that_one_unseen_task_could_undo_says_what_it_assumes():
    def text(gain):
        return str(compare(scores_of([0.2] * 30), scores_of(0.2 + gain * np.linspace(0.5, 1, 30)), allow_graded=True))

    assert ["assumes that no task differs by more" in text(gain) for gain in (0.02, 0.7)] == [True, False]


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.slow
def test_power_says_how_often_unchanged_code_passes(repeats):
    rng = np.random.default_rng(repeats)

    def pair(n):
        chances = rng.choice([0, 0.5, 1], (n, 1), p=[0.2, 0.2, 0.6])
        return map(scores_of, rng.binomial(1, chances, (2, n, repeats)))

    expected = power(*pair(5000), tasks=100, margin=0.08).unchanged_passes
    passes = [compare(*pair(100), require="no-worse", margin=0.08, boot=1).passed for _ in range(400)]
    assert 0.2 < expected < 0.95
    assert np.mean(passes) == pytest.approx(expected, abs=0.06)
