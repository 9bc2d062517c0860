"""A pull request that adds, removes and breaks tests, and the gate that must tell those apart."""

import math
from itertools import product

import numpy as np
import pytest
from builders import write
from hypothesis import given, settings
from hypothesis import strategies as st

import nightproof
from nightproof import InputError

MAIN = {f"t{n}": 1 for n in range(100)}
ADDED = {f"new{n}": int(n > 2) for n in range(30)}
GATE = {"fail_if": "worse", "ignore_new": True, "unscored": "fail"}


@pytest.mark.parametrize("broken", [0, math.nan, None], ids=["failed", "errored", "gone"])
def test_added_tests_hide_no_broken_ones(broken):
    branch = {id_: broken if n < 10 else 1 for n, id_ in enumerate(MAIN)} | ADDED
    result = nightproof.compare(MAIN, {id_: score for id_, score in branch.items() if score is not None}, **GATE)
    assert (result.passed, result.n_tasks, result.delta) == (False, 100, -0.1)
    assert result.p_value == pytest.approx(2 * 0.5**10)


def test_new_tasks_are_named_with_those_that_fail():
    result = nightproof.compare(MAIN, MAIN | ADDED, **GATE)
    assert result.passed
    assert '30 new tasks of B ("new0", "new1", "new2" and 27 more). Of those, 3 scored 0' in str(result)
    assert nightproof.rank({"a": MAIN, "b": MAIN | ADDED}, ignore_new=True).n_tasks == 100


def test_tasks_that_are_all_new_or_are_listed_are_refused():
    with pytest.raises(InputError, match="share none"):
        nightproof.compare(MAIN, ADDED, **GATE)
    with pytest.raises(InputError, match="Leave out ignore_new"):
        nightproof.compare(MAIN, MAIN, manifest=list(MAIN), **GATE)


def test_a_pass_that_rests_on_dropping_errors_says_so_in_its_first_line():
    branch = {id_: math.nan if n < 40 else 1 for n, id_ in enumerate(MAIN)}
    first, *_ = str(nightproof.compare(MAIN, branch, fail_if="worse", unscored="drop")).splitlines()
    assert first.endswith("But if the unscored tasks count as failed, B is 40.0 points worse.")


def test_reports_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for run in ("first", "second"):
        write(tmp_path / "main" / run / "report.csv", "id,passed", "a,1", f"b,{int(run == 'first')}")
    with pytest.raises(InputError, match=r"first/report\.csv and second/report\.csv cannot be joined"):
        nightproof.compare(tmp_path / "main", aa=True)


def test_the_baselines_outage_hides_no_broken_test():
    main = {id_: math.nan if n < 40 else 1 for n, id_ in enumerate(MAIN)}
    result = nightproof.compare(main, {id_: int(n < 90) for n, id_ in enumerate(MAIN)}, **GATE)
    assert (result.passed, result.n_tasks, result.rate_a, result.n_broken) == (False, 60, 1, 10)
    assert "40 tasks without a score in A" in str(result)


def test_a_run_that_died_partway_leaves_its_other_tasks_unscored():
    runs = [MAIN, dict(list(MAIN.items())[:20])]
    assert nightproof.compare(MAIN, runs, as_repeats=True, **GATE).rate_b == pytest.approx((20 + 80 / 2) / 100)
    with pytest.raises(InputError, match="80 tasks unscored"):
        nightproof.compare(MAIN, runs, as_repeats=True, fail_if="worse")
    with pytest.raises(InputError, match="no task of the other runs"):
        nightproof.compare(MAIN, [*runs, {"collection error": math.nan}], as_repeats=True, **GATE)


def test_a_task_that_moved_to_another_suite_stays_in_the_baselines(tmp_path):
    for side, size in {"a": 10, "b": 12}.items():
        write(
            tmp_path / f"{side}.csv",
            "id,suite,passed",
            *(f"c{n},{'rag' if n < size else 'tools'},1" for n in range(30)),
        )
    result = nightproof.compare(tmp_path / "a.csv", tmp_path / "b.csv", **GATE)
    assert {cell.name: cell.n_tasks for cell in result.slices} == {"rag": 10, "tools": 20}


def test_the_same_flaky_errors_on_both_sides_fail_no_gate():
    flaky = {id_: [1, 1, math.nan if n % 3 else 1] for n, id_ in enumerate(MAIN)}
    assert nightproof.compare(flaky, dict(flaky), **GATE).delta == 0


def test_only_runs_of_the_same_tasks_make_repeats_missing():
    x, y = ({f"{name}{n}": [1, 1] for n in range(10)} for name in "xy")
    assert nightproof.compare([x, x, x, y], aa=True, as_repeats=True).unscored is None
    cut = nightproof.compare([x, {"x0": [1, 1]}, y], aa=True, as_repeats=True, unscored="fail")
    assert cut.rate_a == pytest.approx((1 + 9 / 2 + 10) / 20)


@pytest.mark.parametrize("broken", [0, math.nan], ids=["failed", "errored"])
def test_an_outage_in_one_of_the_baselines_repeats_hides_no_broken_test(broken):
    main = {id_: [1, math.nan, 1] for id_ in MAIN}
    result = nightproof.compare(main, {id_: [broken if n < 10 else 1] * 3 for n, id_ in enumerate(MAIN)}, **GATE)
    assert (result.passed, result.rate_a, result.rate_b) == (False, 1, pytest.approx(0.9))
    assert "100 unscored repeats of A" in str(result)


def test_errors_that_only_the_branch_has_in_some_repeats_count_against_it():
    result = nightproof.compare({id_: [1, 1] for id_ in MAIN}, {id_: [1, math.nan] for id_ in MAIN}, **GATE)
    assert (result.passed, result.rate_b) == (False, 0.5)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10_000))
def test_no_error_of_the_branch_raises_its_difference(seed):
    random = np.random.default_rng(seed)
    main, branch = (random.choice([0, 1, 1, 1, math.nan], (30, 3)) for _ in range(2))
    crashed = np.where(random.random(branch.shape) < 0.3, math.nan, branch)
    assert nightproof.compare(main, crashed, **GATE).delta <= nightproof.compare(main, branch, **GATE).delta + 1e-12


def test_the_baselines_outage_hides_no_crash_in_other_tasks():
    main = {id_: [1, 1, math.nan if n >= 30 else 1] for n, id_ in enumerate(MAIN)}
    branch = {id_: [1, math.nan, math.nan] if n < 30 else [1, 1, 1] for n, id_ in enumerate(MAIN)}
    result = nightproof.compare(main, branch, **GATE)
    assert (result.passed, result.delta) == (False, pytest.approx(-0.3 * 2 / 3))


def test_a_task_whose_baseline_lost_a_needed_repeat_is_left_out():
    main = {id_: [1, 1, math.nan if n >= 80 else 1] for n, id_ in enumerate(MAIN)}
    result = nightproof.compare(main, {id_: [1, 1, int(n > 9)] for n, id_ in enumerate(MAIN)}, reduce="pass^3", **GATE)
    assert (result.passed, result.n_tasks, result.n_broken) == (False, 80, 10)


def test_a_baseline_that_lost_most_tasks_or_a_benchmark_passes_nothing(tmp_path):
    with pytest.raises(InputError, match="no score for 95 of its 100"):
        nightproof.compare({id_: math.nan if n > 4 else 1 for n, id_ in enumerate(MAIN)}, MAIN, **GATE)
    for side, safety in {"a": "", "b": 0}.items():
        rows = (f"c{n},safety,{safety}" if n < 10 else f"c{n},tools,1" for n in range(40))
        write(tmp_path / f"{side}.csv", "id,benchmark_name,passed", *rows)
    with pytest.raises(InputError, match='no score in all of "safety"'):
        nightproof.compare(tmp_path / "a.csv", tmp_path / "b.csv", **GATE)


def test_requests_that_fail_at_once_do_not_make_a_branch_faster(tmp_path):
    a = write(tmp_path / "a.csv", "id,passed,latency_ms,error", *(f"c{n},1,{1000 + n}," for n in range(60)))
    rows = (f"c{n},0,20,rate limit" if n < 30 else f"c{n},1,{1400 + n}," for n in range(60))
    b = write(tmp_path / "b.csv", "id,passed,latency_ms,error", *rows)
    assert not nightproof.compare(a, b, metric="latency_ms:lower", **GATE).passed
    assert nightproof.compare(a, b, metric=["passed", "latency_ms"], **GATE).metrics[1].delta == pytest.approx(400)


def test_stable_runs_may_be_the_very_same_table(tmp_path):
    runs = [write(tmp_path / f"r{run}.csv", "id,passed", "a,1", "b,0") for run in range(2)]
    result = nightproof.compare(runs, runs, as_repeats=True, **GATE)
    assert (result.passed, result.rate_a) == (True, 0.5)
    assert "r0.csv and r1.csv are the very same" in str(result)


def test_ids_may_start_again_in_each_file_that_is_a_benchmark(tmp_path):
    for side in "ab":
        for name in ("maths", "safety"):
            score = int((side, name) != ("b", "safety"))
            write(tmp_path / side / f"{name}.csv", "id,passed", *(f"q{n},{score}" for n in range(20)))
    result = nightproof.compare(tmp_path / "a", tmp_path / "b", by="file")
    assert {cell.name: cell.delta for cell in result.slices} == {"maths": 0, "safety": -1}


@pytest.mark.parametrize("repeats", [1, 5])
def test_unchanged_code_with_flaky_errors_seldom_fails(repeats):
    random = np.random.default_rng(0)
    pairs = random.choice([1, 0, math.nan], (40, 2, 400, repeats), p=[0.9, 0.05, 0.05])
    assert sum(not nightproof.compare(main, branch, boot=1000, **GATE).passed for main, branch in pairs) <= 4


def test_a_gate_that_rests_on_errors_says_so():
    main = {id_: math.nan if n < 30 else 1 for n, id_ in enumerate(MAIN)}
    result = nightproof.compare(
        main, {id_: int(n < 90) for n, id_ in enumerate(MAIN)}, fail_if="worse", unscored="fail"
    )
    assert result.passed
    assert result.cautions[0].startswith("The gate would fail if the unscored tasks were left out")


@pytest.mark.parametrize("runs", [1, 2])
@pytest.mark.parametrize("task", [None, "Safety", "saf*", "safety,maths"])
def test_files_stay_benchmarks_beside_repeats_and_can_be_chosen(tmp_path, runs, task):
    for side, run, name in product("ab", range(runs), ("maths", "safety")):
        score = int((side, name) != ("b", "safety"))
        write(tmp_path / side / f"run{run}" / f"{name}.csv", "id,passed", *(f"q{n},{score}" for n in range(20)))
    result = nightproof.compare(tmp_path / "a", tmp_path / "b", by="file", as_repeats=runs > 1, task=task)
    assert (result.n_tasks, result.delta) == ((20, -1) if task in ("Safety", "saf*") else (40, -0.5))


@pytest.mark.parametrize("ids_start_again", [False, True])
def test_task_chooses_within_a_column_or_is_refused(tmp_path, ids_start_again):
    rows = (f"q{n % 10 if ids_start_again else n},{('maths', 'code', 'safety')[n // 10]},1" for n in range(30))
    path = write(tmp_path / "a.csv", "id,benchmark,passed", *rows)
    sizes = [
        nightproof.compare(path, aa=True, task=task).n_tasks for task in ("safety", "Safety", "saf*", "code,maths")
    ]
    assert sizes == [10, 10, 10, 20]
    with pytest.raises(InputError, match='no task "safty"'):
        nightproof.compare(path, aa=True, task="safty")
    with pytest.raises(InputError, match="chooses nothing"):
        nightproof.compare(MAIN, MAIN, task="safety")


def test_flakiness_is_no_excuse_for_a_lost_benchmark(tmp_path):
    for side, lost in {"a": range(10), "b": range(50, 60)}.items():
        rows = (f"c{n},{'safety' if n < 10 else 'tools'},{'' if n in lost else 1}" for n in range(200))
        write(tmp_path / f"{side}.csv", "id,benchmark,passed", *rows)
    with pytest.raises(InputError, match='no score in all of "safety"'):
        nightproof.compare(tmp_path / "a.csv", tmp_path / "b.csv", **GATE)


@pytest.mark.parametrize(("column", "by"), [("benchmark", None), ("category", "category")])
def test_task_takes_every_spelling_of_its_slice_and_no_training_rows(tmp_path, column, by):
    rows = [f"q{n},{('math', 'Math', 'code')[n // 10]},1" for n in range(30)]
    path = write(tmp_path / "a.csv", f"id,{column},passed", *rows)
    assert nightproof.compare(path, aa=True, by=by, task="math").n_tasks == 20
    write(path, f"id,{column},passed,split", *(f"{row},{('train', 'test')[n % 2]}" for n, row in enumerate(rows)))
    with pytest.raises(InputError, match="training rows"):
        nightproof.compare(path, aa=True, by=by, task="ma*")


def test_runs_are_not_taken_for_benchmarks_against_a_flag(tmp_path):
    path = write(tmp_path / "a.csv", "id,eval_name,passed", *(f"q{n % 10},run{n // 10},1" for n in range(30)))
    assert nightproof.compare(path, aa=True, repeat_column="eval_name").n_tasks == 10
    runs = [write(tmp_path / f"r{run}.csv", "id,passed", "a,1", f"b,{run}") for run in range(2)]
    with pytest.raises(InputError, match="none is a repeat"):
        nightproof.compare(runs, aa=True, by="file", as_repeats=True)


def test_an_error_that_cost_much_still_counts(tmp_path):
    a = write(tmp_path / "a.csv", "id,passed,cost,error", *(f"c{n},1,1," for n in range(40)))
    b = write(
        tmp_path / "b.csv",
        "id,passed,cost,error",
        *(f"c{n},0,41,timeout" if n < 4 else f"c{n},1,1," for n in range(40)),
    )
    assert nightproof.compare(a, b, metric=["passed", "cost"], unscored="fail").metrics[1].delta == pytest.approx(4)
