import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import nightproof
from nightproof import InputError


@pytest.fixture
def suite():
    """Simulated: B gains on two large benchmarks, and loses 25 points on a small one."""
    sizes = {"code": 900, "maths": 1000, "safety": 100}
    benchmark = np.repeat(list(sizes), list(sizes.values()))
    at, random = np.concatenate([np.arange(n) for n in sizes.values()]), np.random.default_rng(0)
    a = pd.DataFrame({"benchmark": benchmark, "id": at, "correct": at % 2 == 0, "cost": random.gamma(4, 0.01, 2000)})
    b = a.assign(cost=a.cost * random.uniform(1, 1.5, 2000))
    b.loc[(b.benchmark != "safety") & (at < 80), "correct"] = True
    b.loc[(b.benchmark == "safety") & (at < 50), "correct"] = False
    return a, b


def test_a_fallen_benchmark_fails_the_gate_and_is_named_first(suite):
    result = nightproof.compare(*suite, require="better")
    assert (result.verdict, result.delta, result.passed) == ("b_better", pytest.approx(55 / 2000), False)
    assert str(result).startswith("FAILED: B is 25.0 points worse on safety")
    expected = multipletests([stats.binomtest(0, n).pvalue for n in (40, 40, 25)], method="holm")[1]
    assert [cell.p_adjusted for cell in result.slices] == pytest.approx(expected)
    assert [cell.verdict for cell in result.slices] == ["b_better", "b_better", "a_better"]
    assert [change.slice for change in result.fixed[:4]] == ["code", "maths", "code", "maths"]
    assert "The macro average disagrees" in str(result)
    assert nightproof.compare(*suite, fail_if="worse", margin=0.2).passed
    assert not nightproof.compare(*suite, require="no-worse", margin=0.05).passed


def test_macro_is_gaffkes_test_of_the_scaled_differences(suite):
    a, b = suite
    result = nightproof.compare(a, b, average="macro")
    each = (b.correct * 1.0 - a.correct) * 2000 / 3 / a.groupby("benchmark").id.transform("size")
    assert result.delta == pytest.approx((40 / 900 + 40 / 1000 - 0.25) / 3) == pytest.approx(each.mean())
    assert result.rate_b == pytest.approx(b.groupby("benchmark").correct.mean().mean())
    alone = nightproof.compare([0] * 2000, each, range=(-7, 7))
    assert (result.p_value, result.interval.low) == pytest.approx((alone.p_value, alone.interval.low))


def test_macro_over_groups_adds_the_variances():
    random = np.random.default_rng(1)
    a = pd.DataFrame({"id": [f"t{n}" for n in range(50)], "kind": ["x"] * 10 + ["y"] * 40, "score": 0.5})
    b = a.assign(score=random.uniform(0.3, 0.9, 50))
    result = nightproof.compare(a, b, by="kind", average="macro", groups={id_: id_ for id_ in a.id})
    x, y = b.score[:10] - 0.5, b.score[10:] - 0.5
    welch = stats.ttest_ind(x, -y, equal_var=False)
    assert (result.p_value, result.degrees_of_freedom) == pytest.approx((welch.pvalue, welch.df))


def test_each_metric_has_its_own_direction_and_only_the_first_is_gated(suite):
    a, b = (side[side.benchmark != "safety"] for side in suite)
    result = nightproof.compare(a, b, metric=["correct", "cost"], require="better")
    assert (result.passed, [cell.verdict for cell in result.metrics]) == (True, ["b_better", "a_better"])
    expected = multipletests([cell.p_value for cell in result.slices], method="holm")[1]
    assert result.slices_table()["p_adjusted"].to_pylist() == pytest.approx(expected)
    assert result.tasks_table().to_pandas().groupby("slice").delta.sum().tolist() == [40, 40]
    assert nightproof.compare(a, b, metric=["correct", "cost:higher:0..1"]).metrics[1].verdict == "b_better"
    with pytest.raises(InputError, match="for the first metric"):
        nightproof.compare(a, b, metric=["correct", "cost"], lower_is_better=True)


def test_none_flagged_does_not_read_as_no_worse(suite):
    assert "none is shown to differ. That does not clear them: safety may be up to" in str(
        nightproof.compare(suite[0], suite[0])
    )


def harness(folder, scores, *, macro):
    """lm-evaluation-harness's files, with a metric of its own for each benchmark."""
    folder.mkdir()
    stamp = "2025-01-01T00-00-00.0"
    for (benchmark, metric), values in scores.items():
        rows = [
            {"doc_id": n, "doc_hash": f"{benchmark}{n}", "metrics": [metric], metric: v} for n, v in enumerate(values)
        ]
        (folder / f"samples_{benchmark}_{stamp}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    total = np.mean([np.mean(v) for v in scores.values()]) if macro else np.concatenate(list(scores.values())).mean()
    results = {"results": {"all": {"acc,none": total}}, "group_subtasks": {"all": [name for name, _ in scores]}}
    (folder / f"results_{stamp}.json").write_text(json.dumps(results))
    return folder


@pytest.mark.parametrize(("macro", "metric", "delta"), [(True, "acc", 0.25), (False, "exact_match", 0.125)])
def test_a_folder_of_benchmarks_is_sliced_and_averaged_as_its_tool_does(tmp_path, macro, metric, delta):
    a = harness(tmp_path / "a", {("arc", "acc"): [0] * 10, ("gsm", metric): [1] * 30}, macro=macro)
    b = harness(tmp_path / "b", {("arc", "acc"): [0, 1] * 5, ("gsm", metric): [1] * 30}, macro=macro)
    result = nightproof.compare(a, b)
    assert (result.delta, [(cell.name, cell.metric) for cell in result.slices]) == (
        delta,
        [("arc", "acc"), ("gsm", metric)],
    )


def test_slices_hold_the_family_wise_level_on_nulls():
    random, by = np.random.default_rng(0), {n: f"s{n % 10}" for n in range(600)}
    results = [nightproof.compare(*random.integers(2, size=(2, 600)), by=by, boot=1) for _ in range(100)]
    assert sum(any(cell.verdict != "inconclusive" for cell in result.slices) for result in results) <= 7


@pytest.mark.parametrize("layout", ["long", "wide"])
@pytest.mark.parametrize("metric", [None, "accuracy", "accuracy,pass@1"])
def test_no_benchmark_is_passed_over_for_having_another_metric(suite, layout, metric):
    def own(side):
        names = np.where(side.benchmark == "safety", "pass@1", "accuracy")
        long = side[["benchmark", "id"]].assign(metric=names, value=1 * side.correct)
        return long if layout == "long" else long.pivot(index=["benchmark", "id"], columns="metric", values="value")

    result = nightproof.compare(*map(own, suite), metric=metric, require="better")
    assert (result.n_tasks, result.decision.worse_slices, result.slices[2].metric) == (2000, ("safety",), "pass@1")


def test_a_benchmark_that_one_side_lacks_never_vanishes(suite):
    with pytest.raises(InputError, match='B has no score in all of "safety"'):
        nightproof.compare(suite[0], suite[1][suite[1].benchmark != "safety"], unscored="drop")


def test_a_file_for_each_benchmark_is_a_slice(suite, tmp_path):
    for name, side in zip("ab", suite, strict=True):
        (tmp_path / name).mkdir()
        for benchmark, rows in side.groupby("benchmark"):
            rows[["id", "correct"]].to_csv(tmp_path / name / f"{benchmark}.csv", index=False)
    assert nightproof.compare(tmp_path / "a", tmp_path / "b", id_column="file,id").decision.worse_slices == ("safety",)


def test_the_gate_on_slices_does_not_wear_out_on_a_frozen_test(tmp_path):
    ids = [f"t{n}" for n in range(400)]
    nightproof.split(manifest=ids, output=tmp_path / "frozen", shares=(0, 0, 100))
    flags = {"frozen": tmp_path / "frozen", "partition": "test", "by": {id_: int(id_[1:]) < 40 for id_ in ids}}
    main = dict.fromkeys(ids, 0)
    for passing in range(40, 47):
        branch = {id_: int(n < passing) for n, id_ in enumerate(ids)}
        nightproof.compare(main, branch, **flags)
        main = branch
    branch = {id_: int(n >= 30) for n, id_ in enumerate(ids)}
    assert nightproof.compare(main, branch, fail_if="worse", **flags).decision.worse_slices == ("True",)


def test_a_slice_in_two_spellings_is_one_slice(suite):
    a, b = (side.assign(id=range(2000)) for side in suite)
    b.loc[1900:1920, "benchmark"] = "Safety."
    assert [(cell.name, cell.n_tasks) for cell in nightproof.compare(a, b).slices][2:] == [("safety", 100)]
