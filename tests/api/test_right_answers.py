"""Real outcome files, with answers on which SciPy and statsmodels agree."""

import json
import shlex

import pytest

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
def answer(cli, shared, monkeypatch):
    monkeypatch.chdir(shared / "outcomes")
    return lambda flags: json.loads(cli("compare", *shlex.split(flags), "--json").stdout)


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
        ("--a native/cruxeval_13b.json --b native/cruxeval_34b.json", (800, 0.0325, 0.000361363)),
        ("--a native/alpaca_concise.json --b native/alpaca_default.json --allow-graded", (805, 0.0176210, 0.00813754)),
        ("--a inspect/a.eval --b inspect/b.eval", (20, 0.133333, 0.0723900)),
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
    assert crux["interval"] == pytest.approx({"low": 0.014691, "high": 0.050309}, abs=1e-6)
    assert (swe["bootstrap"]["low"], swe["bootstrap"]["high"]) == pytest.approx((0.006, 0.070), abs=0.002)
