"""Real outcome files, with answers from SciPy, statsmodels and an independent implementation of Gaffke's test."""

import json
import shlex

import pytest

from nightproof import compare

CASES = {
    "--a native/swe_sonnet-4-5.json --b native/swe_opus-4-5.json --manifest native/swe_manifest.json": (
        500,
        23,
        42,
        0.0248120,
    ),
    "--a swebench/sonnet-4-5.per_instance_details.json --b swebench/opus-4-5.per_instance_details.json": (
        500,
        23,
        42,
        0.0248120,
    ),
    "--a swebench/acr-val-only.json --b swebench/acr-val-sbfl.json --manifest swebench/swe_lite_tasks.txt": (
        300,
        9,
        20,
        0.0614283,
    ),
    "--a swebench/gpt-5-mini.per_instance_details.json --b swebench/gpt-5.per_instance_details.json": (
        500,
        28,
        54,
        0.00543592,
    ),
    "--a swebench/baseline25.json --b swebench/tdad25.json": (25, 3, 0, 0.25),
    "--a swebench/baseline100.json --b swebench/graphrag_first50.json --b swebench/graphrag_next50.json": (
        100,
        3,
        21,
        0.000277162,
    ),
    "--a evalplus/8b-instruct-base_eval_results.json --b evalplus/70B-instruct-base_eval_results.json --metric plus": (
        164,
        8,
        34,
        6.87711e-05,
    ),
    "--a lm-eval/model-a --b lm-eval/model-b --task sum_gen --filter strict-match": (40, 5, 18, 0.0106220),
    "--a lm-eval/model-a --b lm-eval/model-b --task sum_gen --filter flexible-extract": (40, 14, 5, 0.0635681),
}


@pytest.fixture
def answer(cli, logs):
    def of(flags):
        words = [logs(word)[0] if "/" in word else word for word in shlex.split(flags)]
        return json.loads(cli("compare", *words, "--json").stdout)

    return of


@pytest.mark.parametrize("flags", CASES)
def test_passes_and_fails(answer, flags):
    found = answer(flags)
    assert (
        found["n_tasks"],
        found["mcnemar"]["a_only"],
        found["mcnemar"]["b_only"],
        found["p_value"],
    ) == pytest.approx(CASES[flags], rel=1e-5)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--a native/cruxeval_13b.json --b native/cruxeval_34b.json", (800, 0.0325, 0.000604463)),
        ("--a native/alpaca_concise.json --b native/alpaca_default.json --allow-graded", (805, 0.0176210, 0.015516)),
    ],
)
def test_repeats_and_grades(answer, flags, expected):
    found = answer(flags)
    assert (found["n_tasks"], found["delta"], found["p_value"]) == pytest.approx(expected, rel=1e-5)


def test_repositories_as_groups(answer):
    found = answer(
        "--a swebench/gpt-5-mini.per_instance_details.json --b swebench/gpt-5.per_instance_details.json --group-by repo"
    )
    assert (found["standard_error"], found["degrees_of_freedom"], found["p_value"]) == pytest.approx(
        (0.0243646, 2.86997, 0.126601), rel=1e-5
    )


def test_intervals(answer):
    crux, swe = answer("--a native/cruxeval_13b.json --b native/cruxeval_34b.json"), answer(next(iter(CASES)))
    alpaca = answer("--a native/alpaca_concise.json --b native/alpaca_default.json --allow-graded")
    assert crux["interval"] == pytest.approx({"low": 0.013412, "high": 0.051792}, abs=5e-6)
    assert alpaca["interval"] == pytest.approx({"low": 0.003205, "high": 0.032268}, abs=5e-6)
    assert (swe["bootstrap"]["low"], swe["bootstrap"]["high"]) == pytest.approx((0.006, 0.070), abs=0.002)


def test_five_runs_a_side_on_terminal_bench(shared):
    def scores(model):
        runs = [
            json.loads(path.read_bytes())["results"] for path in sorted(shared.glob(f"logs/terminal-bench/{model}/*"))
        ]
        passed = [{trial["task_id"]: int(bool(trial["is_resolved"])) for trial in run} for run in runs]
        return {task: [run[task] for run in passed] for task in passed[0]}

    result = compare(scores("gpt-5"), scores("opus"))
    found = (result.n_tasks, result.p_value, result.interval.low, result.interval.high)
    assert found == pytest.approx((80, 0.124155, -0.014893, 0.138846), abs=1e-6)


def test_unscored_tasks_that_turn_the_sign_are_refused_with_both_figures(cli, shared):
    files = [shared / f"logs/ragas/ragas_results_{name}.csv" for name in ("dense", "hybrid")]
    flags = ("compare", *files, "--id-column", "user_input", "--metric", "faithfulness")
    refusal = cli(*flags)
    assert (refusal.exit_code, "+18.2 points" in refusal.stderr, "-14.1 points" in refusal.stderr) == (2, True, True)
    both = "B minus A is +18.2 points if the unscored fail, and -14.1 points if they are left out."
    assert both in cli(*flags, "--unscored", "drop").stdout
