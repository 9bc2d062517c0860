import json
import math
from statistics import fmean
from xml.etree import ElementTree

import numpy as np
import pytest
from tasks.logs import read, read_member, scores, scores_in

from nightproof import InputError, compare
from nightproof.tasks.manifest import read_manifest

# For each file, without any choice: its format and number of tasks, or why it is refused.
FILES = {
    "evalplus/*": '--metric from "base", "plus"',
    "inspect/[ab].eval": ("inspect", 20),
    "inspect/aborted.eval": "did not finish",
    "inspect/messy.*": "4 metrics",
    "inspect/real_*": ("inspect", 3),
    "junit/node_test.xml": ("junit", 5),
    "junit/pytest_*": ("junit", 21),
    "lm-eval/model-*/results_*": "only lm-evaluation-harness's totals",
    "lm-eval/real/results_*": "only lm-evaluation-harness's totals",
    "lm-eval/*/samples_sum_gen_*": "2 filters",
    "lm-eval/*/samples_sum_mc_*": '--metric from "acc", "acc_norm"\\.',
    "lm-eval/real/samples_*": ("lm-eval", 10),
    "native/alpaca_*": ("native", 805),
    "native/cruxeval_*": ("native", 800),
    "native/swe_*-4-5.json": ("native", 500),
    "native/swe_manifest.json": "no log that Nightproof knows",
    "promptfoo/naksu_*": ("promptfoo", 3),
    "promptfoo/nicheiq_*": "8 conditions",
    "promptfoo/voyage_*": "2 conditions",
    "swebench/*_details.json": ("swebench", 500),
    "swebench/acr-val-only.json": ("swebench", 55),
    "swebench/acr-val-sbfl.json": ("swebench", 66),
    "swebench/baseline100.json": ("swebench", 100),
    "swebench/*25.json": ("swebench", 25),
    "swebench/graphrag_*": ("swebench", 50),
    "swebench/swe_lite_tasks.txt": "Add a header",
    "tau-bench/*": ("table", 50),
}


def means(outcomes):
    return {task: float(np.mean(score)) for task, score in scores_in(outcomes).items()}


def test_every_real_file_is_listed(shared):
    folder = shared / "outcomes"
    listed = {path for pattern in FILES for path in folder.glob(pattern)}
    assert listed == {path for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("pattern", "expected"), FILES.items())
def test_each_real_file_is_read_or_refused_for_its_reason(logs, pattern, expected):
    for path in logs(pattern):
        if isinstance(expected, str):
            with pytest.raises(InputError, match=expected):
                read(path)
        else:
            assert (read(path).format, len(scores(path))) == expected


@pytest.mark.parametrize(
    ("a", "b", "choices", "expected"),
    [
        ("native/swe_sonnet*", "native/swe_opus*", {}, (500, 23, 42)),
        ("swebench/sonnet*", "swebench/opus*", {}, (500, 23, 42)),
        ("swebench/acr-val-only*", "swebench/acr-val-sbfl*", {}, (300, 9, 20)),
        ("swebench/gpt-5-mini*", "swebench/gpt-5.*", {}, (500, 28, 54)),
        ("swebench/baseline25*", "swebench/tdad25*", {}, (25, 3, 0)),
        ("swebench/baseline100*", "swebench/graphrag*", {}, (100, 3, 21)),
        ("evalplus/8b*", "evalplus/70B*", {"metric": "plus"}, (164, 8, 34)),
        ("lm-eval/model-a", "lm-eval/model-b", {"task": "sum_gen", "filter": "strict-match"}, (40, 5, 18)),
        ("lm-eval/model-a", "lm-eval/model-b", {"task": "sum_gen", "filter": "flexible-extract"}, (40, 14, 5)),
    ],
)
def test_real_pairs_disagree_on_the_known_tasks(logs, a, b, choices, expected):
    a, b = (read(logs(pattern), **choices) for pattern in (a, b))
    tasks = read_manifest(logs("swebench/swe_lite_tasks.txt")[0]) if a.unlisted_fail else scores_in(a)
    assert set(tasks) >= {*scores_in(a), *scores_in(b)}
    assert a.questions == b.questions
    pairs = [(scores_in(a).get(task) == 1, scores_in(b).get(task) == 1) for task in tasks]
    assert (len(pairs), pairs.count((True, False)), pairs.count((False, True))) == expected


@pytest.mark.parametrize(
    ("a", "b", "delta"),
    [
        ("native/cruxeval_13b.json", "native/cruxeval_34b.json", 0.0325),
        ("native/alpaca_concise.json", "native/alpaca_default.json", 0.0176210),
        ("inspect/a.eval", "inspect/b.eval", 0.133333),
    ],
)
def test_real_pairs_differ_by_the_known_mean(logs, a, b, delta):
    a, b = means(read(logs(a)[0])), means(read(logs(b)[0]))
    assert fmean(b[task] - a[task] for task in a) == pytest.approx(delta, abs=5e-7)


def test_swebench_verified_has_twelve_repositories(logs):
    result = compare(logs("swebench/gpt-5.per_instance_details.json")[0], aa=True, group_by="repo")
    assert (result.n_tasks, result.n_groups) == (500, 12)


@pytest.mark.parametrize("name", ["a.eval", "b.eval", "messy.eval", "messy.json", "real_data_arc_qwen.json"])
def test_inspect_agrees_with_its_own_totals(logs, name):
    path = logs(f"inspect/{name}")[0]
    header = json.loads(read_member(path, "header.json") if name.endswith(".eval") else path.read_bytes())
    for total in header["results"]["scores"]:
        metric = ".".join(dict.fromkeys([total["scorer"], total["name"]]))
        repeats = [np.array(score, float, ndmin=1) for score in scores(path, metric=metric).values()]
        scored = [np.nanmean(score) for score in repeats if not np.isnan(score).all()]
        assert len(scored) == total["scored_samples"]
        assert fmean(scored) == pytest.approx(next(iter(total["metrics"].values()))["value"])


@pytest.mark.parametrize("model", ["model-a", "model-b"])
@pytest.mark.parametrize(
    ("task", "metric", "filter"),
    [
        ("sum_gen", "exact_match", "strict-match"),
        ("sum_gen", "exact_match", "flexible-extract"),
        ("sum_mc", "acc", "none"),
        ("sum_mc", "acc_norm", "none"),
    ],
)
def test_lm_eval_agrees_with_its_own_totals(logs, model, task, metric, filter):
    folder = logs(f"lm-eval/{model}")[0]
    totals = json.loads(next(folder.glob("results_*")).read_bytes())["results"][task]
    mean = fmean(scores(folder, task=task, metric=metric, filter=filter).values())
    assert mean == pytest.approx(totals[f"{metric},{filter}"])


def test_promptfoo_agrees_with_its_own_totals(logs):
    for path in logs("promptfoo/*"):
        for index, column in enumerate(json.loads(path.read_bytes())["results"]["prompts"]):
            found = list(scores(f"{path}::{index}").values())
            totals = [column["metrics"][f"test{kind}Count"] for kind in ("Pass", "Fail", "Error")]
            assert [found.count(1), found.count(0), found.count(None)] == totals


def test_swebench_reports_agree_with_their_own_totals(logs):
    for path in logs("swebench/*[05].json"):
        report, found = json.loads(path.read_bytes()), list(scores(path).values())
        assert (found.count(1), found.count(None)) == (report["resolved_instances"], report["error_instances"])
        assert found.count(0) == report["unresolved_instances"] + report["empty_patch_instances"]


@pytest.mark.parametrize("name", ["pytest_a.xml", "pytest_b.xml"])
def test_pytest_agrees_with_its_own_totals(logs, name):
    suite = ElementTree.parse(logs(f"junit/{name}")[0]).getroot()[0]
    found = read(logs(f"junit/{name}")[0]).values.tolist()
    assert sum(map(math.isnan, found)) == int(suite.get("errors")) + int(suite.get("skipped"))
    assert found.count(0) == int(suite.get("failures")) - 1  # One test failed, and then its teardown errored.


def test_node_agrees_with_its_own_totals(logs):
    found = list(scores(logs("junit/node_test.xml")[0]).values())
    assert (found.count(1), found.count(0), found.count(None)) == (2, 1, 2)


def test_the_older_evalplus_layout_has_its_known_counts(logs):
    path = logs("evalplus/old_phi_1_eval_results.json")[0]
    assert [sum(scores(path, metric=metric).values()) for metric in ("base", "plus")] == [78, 68]


def test_tau_bench_has_four_trials_and_its_mean_reward(logs):
    path = logs("tau-bench/gpt-4o-airline.json")[0]
    rewards = np.array(list(scores(path).values()))
    assert rewards.shape == (50, 4)
    assert rewards.mean() == pytest.approx(fmean(row["reward"] for row in json.loads(path.read_bytes())))
