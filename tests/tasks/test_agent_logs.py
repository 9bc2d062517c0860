import json
from itertools import combinations

import numpy as np
import pytest

import nightproof
from nightproof import InputError


def test_terminal_benchs_five_runs_a_side(shared):
    sides = [shared / "logs/terminal-bench" / name for name in ("gpt-5", "opus")]
    with pytest.raises(InputError, match="as_repeats=True"):
        nightproof.compare(*sides)
    result = nightproof.compare(*sides, as_repeats=True)
    assert (result.rate_a, result.rate_b, result.p_value) == pytest.approx((0.525, 0.5875, 0.124155), abs=1e-6)
    steady = nightproof.compare(*sides, as_repeats=True, reduce="pass^3")
    assert (steady.rate_a, steady.rate_b) == pytest.approx((0.39375, 0.49))


def test_harbors_jobs(shared):
    result = nightproof.compare(shared / "logs/harbor/haiku", shared / "logs/harbor/sonnet")
    assert (89 * result.rate_a, 89 * result.rate_b, result.p_value) == pytest.approx((37, 50, 0.010622), abs=1e-6)


def test_deepevals_runs_of_other_questions_are_refused(shared):
    first, second = shared / "logs/deepeval/first.json", shared / "logs/deepeval/second.json"
    with pytest.raises(InputError, match="asks another question"):
        nightproof.compare(first, second)
    cases = json.loads(first.read_bytes())["testCases"]
    assert nightproof.compare(first, aa=True).rate_a == pytest.approx(np.mean([case["success"] for case in cases]))
    scores = [case["metricsData"][0]["score"] for case in cases]
    result = nightproof.compare(first, aa=True, metric=cases[0]["metricsData"][0]["name"])
    assert result.rate_a == pytest.approx(np.mean(scores))


def test_helms_run(shared):
    instances = json.loads((shared / "logs/helm/per_instance_stats.json").read_bytes())
    matches = [stat["mean"] for each in instances for stat in each["stats"] if stat["name"]["name"] == "exact_match"]
    result = nightproof.compare(shared / "logs/helm", aa=True, metric="exact_match")
    assert (result.n_tasks, result.rate_a) == (10, pytest.approx(np.mean(matches)))


@pytest.mark.parametrize(("reduce", "passes"), [("pass@3", any), ("pass^3", all)])
def test_reducers_are_the_mean_over_every_set_of_repeats(reduce, passes):
    scores = np.random.default_rng(0).integers(2, size=(20, 6))
    expected = np.mean([passes(three) for task in scores for three in combinations(task, 3)])
    assert nightproof.compare(scores, aa=True, reduce=reduce).rate_a == pytest.approx(expected)
    with pytest.raises(InputError, match="needs 3"):
        nightproof.compare(scores[:, :2], aa=True, reduce=reduce)


def nested(path, passing):
    cases = [
        {"case": {"meta": {"key": f"k{n}"}}, "input": f"Question {n} <b>", "output": f"Said {n in passing}"}
        | {"checks": {"all": [{"name": "exact", "passed": n in passing}]}}
        for n in range(10)
    ]
    path.write_text(json.dumps({"report": {"runs": [{"cases": cases}]}}))
    return path


def test_nested_json_by_dotted_names_and_transcripts_only_when_asked(tmp_path):
    sides = nested(tmp_path / "a.json", {0, 1}), nested(tmp_path / "b.json", {1, 2, 3})
    flags = {"records": "report.runs.0.cases", "id_column": "case.meta.key", "metric": "checks.all.exact.passed"}
    plain, shown = (nightproof.compare(*sides, **flags, show=show) for show in (None, 5))
    assert (plain.rate_a, plain.rate_b) == (0.2, 0.3)
    assert "Question" not in f"{plain}{plain.to_html()}{plain.to_dict()}"
    assert "Broken: k0\nInput: Question 0 <b>\nA: Said True\nB: Said False" in str(shown)
    assert "Question 0 &lt;b&gt;" in shown.to_html()


def test_files_of_one_name_go_by_the_folder_that_differs(tmp_path):
    paths = [tmp_path / model / "latest" / "results.json" for model in ("small", "large")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text('{"a": 1, "b": 0}')
    result = nightproof.compare(*paths)
    assert (result.a.name, result.b.name) == ("small/results.json", "large/results.json")


def as_lines(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_events_and_spans_are_gathered_by_their_example(tmp_path):
    events = [{"spec": {"eval_name": "sums"}}, {"final_report": {"accuracy": 0.75}}]
    spans = []
    for n in range(4):
        events += [
            {"sample_id": f"sums.{n}", "type": kind, "data": {"correct": n > 0}} for kind in ("sampling", "match")
        ]
        root = {"experiment_id": "e", "root_span_id": f"r{n}", "span_parents": None, "input": {"n": n}}
        spans += [root, root | {"span_parents": [f"r{n}"], "input": None, "scores": {"correct": int(n > 0)}}]
    (tmp_path / "spans.json").write_text(json.dumps(spans))
    for path in as_lines(tmp_path / "e.jsonl", events), as_lines(tmp_path / "s.jsonl", spans), tmp_path / "spans.json":
        result = nightproof.compare(path, aa=True)
        assert (result.n_tasks, result.rate_a) == (4, 0.75)


def test_a_harbor_job_of_several_datasets_is_sliced_by_them(tmp_path):
    for side in "ab":
        for n in range(20):
            source = "safety" if n < 10 else "tools"
            rewards = {"reward": int((side, source) != ("b", "safety"))}
            trial = {"task_name": f"t{n}", "source": source, "verifier_result": {"rewards": rewards}}
            (folder := tmp_path / side / f"t{n}").mkdir(parents=True)
            (folder / "result.json").write_text(json.dumps(trial))
        (tmp_path / side / "result.json").write_text(json.dumps({"n_total_trials": 20, "stats": {}}))
    result = nightproof.compare(tmp_path / "a", tmp_path / "b")
    assert {cell.name: cell.delta for cell in result.slices} == {"safety": -1, "tools": 0}
