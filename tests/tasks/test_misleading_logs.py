"""Tools' own files that invite a wrong reading."""

import json

import pytest
from tasks.logs import inspect_log, inspect_sample, junit, promptfoo_output, promptfoo_row, read, scores, write

from nightproof import InputError, compare, rank


def test_redacted_vars_do_not_make_twelve_tests_one(faults):
    result = compare(*(f"{faults}/promptfoo/redacted.json::{column}" for column in "01"))
    assert (result.n_tasks, result.p_value) == (12, 2 / 2**10)


def test_repeats_of_a_redacted_test_stay_repeats(tmp_path):
    rows = [promptfoo_row(0, n, None, n < 3, {"key": "[REDACTED]"}, prompt={"raw": f"q{n // 2}"}) for n in range(4)]
    assert list(scores(write(tmp_path / "out.jsonl", rows)).values()) == [[1, 1], [1, 0]]


def test_tests_that_differ_only_in_their_checks_are_two(tmp_path):
    rows = [promptfoo_row(0, n, "t", n == 0) for n in range(2)]
    for row, word in zip(rows, "xy", strict=True):
        row["testCase"]["assert"] = [{"type": "contains", "value": word}]
    assert scores(write(tmp_path / "out.jsonl", rows)) == {"t (1)": 1, "t (2)": 0}


def test_a_judges_outage_is_unscored_unless_another_check_failed(faults, tmp_path):
    with pytest.raises(InputError, match="none of the 12 tasks has a score"):
        compare(*(f"{faults}/promptfoo/judge_down.json::{column}" for column in "01"))
    down = {"pass": False, "metadata": {"graderError": True}}
    checks = {
        "outage": [down, {"pass": True}],
        "nested": [{"componentResults": [down]}],
        "both": [down, {"pass": False}],
    }
    rows = [promptfoo_row(0, 0, name, False, gradingResult={"componentResults": held}) for name, held in checks.items()]
    assert scores(write(tmp_path / "out.json", promptfoo_output(rows))) == {"outage": None, "nested": None, "both": 0}


def test_stacked_parameters_are_no_repeats_and_a_failure_outweighs_a_skip(faults):
    good, bad = (scores(faults / f"junit/pytest_{name}.xml") for name in ("good", "bad"))
    assert (len(good), len(bad)) == (13, 13)
    assert [side["pytest::test_sub.T::test_skip_and_fail"] for side in (good, bad)] == [None, 0]


def test_jests_todos_do_not_pass(faults, tmp_path):
    assert set(scores(faults / "junit/jest_todo.xml").values()) == {None}
    cases = '<testcase name="a" time="0.1"/><testcase name="b" time="0"/><testcase name="c"><failure/></testcase>'
    path = write(tmp_path / "j.xml", f'<testsuites><testsuite name="S" tests="2">{cases}</testsuite></testsuites>')
    assert scores(path) == {"S::a": 1, "S::b": None, "S::c": 0}


def test_two_tests_of_one_name_among_others_get_a_question(tmp_path):
    path = write(tmp_path / "j.xml", junit("a", ("a", "<failure/>"), "b", suite="jest"))
    with pytest.raises(InputError, match="--duplicates"):
        read(path)
    assert list(scores(path, duplicates="last").values()) == [0, 1]


def test_ids_that_were_given_after_a_shuffle_are_paired_by_question(faults):
    result = compare(*(faults / f"inspect/shuffled_{side}.eval" for side in "ab"))
    assert (result.n_fixed, result.n_broken, result.p_value) == (8, 0, 2 / 2**8)
    assert 'paired by "input"' in result.cautions[0]


def test_other_samples_under_the_same_numbers_are_refused(tmp_path):
    def log(name, questions):
        return inspect_log(
            tmp_path / name, [inspect_sample(n, match="C") | {"input": q} for n, q in enumerate(questions)]
        )

    a, b = log("a.eval", ["Red?", "Blue", "Tan."]), log("b.eval", ["One?", "Two", "Six."])
    with pytest.raises(InputError, match=r'id_column="id"'):
        compare(a, b)
    assert "paired by id all the same" in compare(a, b, id_column="id").cautions[0]


def test_the_direction_that_the_harness_recorded_is_followed(faults):
    a, b = (faults / f"lm-eval/stereo_{side}" for side in "ab")
    result = compare(a, b)
    assert (result.scale.lower_is_better, result.rate_a < result.rate_b, result.verdict) == (True, True, "a_better")
    assert "your flag says otherwise" in compare(a, b, lower_is_better=False).cautions[0]


def test_a_total_that_is_not_the_mean_of_the_tasks_is_told_beside_the_answer(faults):
    sides = [faults / f"lm-eval/macro_{side}" for side in "ab"]
    result = compare(*sides)
    assert (result.rate_a, result.rate_b, result.other_average.verdict) == (pytest.approx(0.7), 0.5, "b_better")
    assert (
        rank(*sides, task="legalbench*")
        .cautions[-1]
        .endswith("legalbench: macro_a has 0.7; macro_b has 0.5. By those totals, macro_a is ahead.")
    )
    assert 'the mean of its groups by "cat"' in compare(faults / "inspect/grouped.eval", aa=True).cautions[0]
    assert compare(faults / "inspect/shuffled_a.eval", aa=True).cautions == ()


@pytest.mark.parametrize(("kind", "told"), [("subset", "400 predictions"), ("incomplete", "400 of 500 instances")])
def test_swebench_counts_only_what_was_run_and_says_what_was_not(faults, kind, told):
    result = compare(*(faults / f"swebench/{kind}_{side}.json" for side in "ab"))
    assert (result.n_tasks, result.rate_a, result.rate_b) == (100, 0.4, 0.6)
    assert told in result.cautions[0]


def test_unknown_json_is_called_that(tmp_path):
    path = write(tmp_path / "x.json", json.dumps({"task": "sums", "config": {"n": 3}}))
    with pytest.raises(InputError, match=r'no log that Nightproof knows.*members are "task", "config"'):
        read(path)
    with pytest.raises(InputError, match="valid JSON, but not laid out as a table"):
        read(path, format="table")
