import json
import math

import pytest
from tasks.logs import (
    STAMP,
    inspect_log,
    inspect_sample,
    junit,
    lm_row,
    promptfoo_output,
    promptfoo_row,
    read,
    scores,
    scores_in,
    swebench_report,
    write,
    zipfile,
)

from nightproof.errors import InputError


@pytest.fixture(params=["log.eval", "log.json"])
def log(request, tmp_path):
    return tmp_path / request.param


def test_inspect_values_follow_inspect_s_rules(log):
    values = ["C", "P", "I", "N", True, "no", "0.25", 3, math.nan]
    inspect_log(log, [inspect_sample(n, match=value) for n, value in enumerate(values)])
    assert list(scores(log).values()) == [1, 0.5, 0, 0, 1, 0, 0.25, 3, None]


def test_inspect_epochs_are_in_order_with_gaps_unscored(log):
    samples = [inspect_sample(1, 2, match="C"), inspect_sample(1, 1, match="I"), inspect_sample(2, 2)]
    assert scores(inspect_log(log, samples)) == {"1": [0, 1], "2": [None, None]}


def test_inspect_keeps_the_later_of_a_sample_logged_twice(log):
    assert scores(inspect_log(log, [inspect_sample(1), inspect_sample(1, match="C")])) == {"1": 1}


def test_inspect_lists_its_scorers_and_their_keys(log):
    inspect_log(log, [inspect_sample(1, metadata={"topic": "x"}, match="C", rubric={"style": 0.5})])
    with pytest.raises(InputError, match=r'--metric from "match", "rubric\.style"'):
        read(log)
    outcomes = read(log, metric="rubric.style", group_by="topic")
    assert (scores_in(outcomes), outcomes.groups) == ({"1": 0.5}, {"1": "x"})


@pytest.mark.parametrize(
    ("samples", "header", "fault"),
    [
        ([inspect_sample(1, match="C")], {"status": "cancelled"}, "did not finish"),
        ([inspect_sample(1, match="C")], {"invalidated": True}, "invalidated"),
        ([], {}, "no samples"),
        ([inspect_sample(1)], {}, "no metric"),
        ([inspect_sample(1, match="good")], {}, '"good"'),
        ([inspect_sample(1, match="C"), inspect_sample("1", match="C")], {}, "twice"),
    ],
)
def test_inspect_logs_without_usable_scores_are_refused(log, samples, header, fault):
    with pytest.raises(InputError, match=fault):
        read(inspect_log(log, samples, **header))


def test_inspect_notes_a_reducer_other_than_the_mean(log):
    inspect_log(log, [inspect_sample(1, match="C")], eval={"task": "t", "config": {"epochs_reducer": ["max"]}})
    assert '"max"' in read(log).cautions[0]


def test_inspect_reads_older_deflated_archives(tmp_path):
    path = inspect_log(tmp_path / "log.eval", [inspect_sample(1, match="C")], method=zipfile.ZIP_DEFLATED)
    assert scores(path) == {"1": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_inspect_json_reads_when_saved_again_and_keeps_nan_within_text(tmp_path, encoding):
    task = 'x": NaN'
    path = inspect_log(tmp_path / "log.json", [inspect_sample(task, match="C"), inspect_sample(2, match=math.nan)])
    write(path, json.dumps(json.loads(path.read_text()), sort_keys=True).encode(encoding))
    assert scores(path) == {task: 1, "2": None}


def test_lm_eval_has_a_row_for_each_filter(tmp_path):
    rows = [lm_row(0, "strict", em=0.0), lm_row(0, "loose", em=1.0)]
    path = write(tmp_path / f"samples_my_task_{STAMP}.jsonl", rows)
    with pytest.raises(InputError, match='--filter from "strict", "loose"'):
        read(path)
    outcomes = read(path, filter="loose", group_by="level")
    assert scores_in(outcomes) == {"my_task/0": 1}
    assert (outcomes.questions.asked, outcomes.groups) == ({"my_task/0": "doc0"}, {"my_task/0": "0"})


def test_lm_eval_offers_only_metrics_that_are_scores(tmp_path):
    path = write(tmp_path / "renamed.jsonl", [lm_row(0, acc=True, bleu=["a", "b"], perplexity=-3.2)])
    assert scores(path) == {"0": 1}
    with pytest.raises(InputError, match='no metric "bleu"'):
        read(path, metric="bleu")


def test_lm_eval_rows_from_before_the_metrics_list_are_read(tmp_path):
    row = {"doc_id": 0, "doc": {}, "target": 3, "filtered_resps": ["3"], "doc_hash": "12", "acc": 1.0}
    assert scores(write(tmp_path / "old.jsonl", [row])) == {"0": 1}
    with pytest.raises(InputError, match='"0" occurs twice'):
        read(write(tmp_path / "old.jsonl", [row, row]))


def test_swebench_details_give_resolved_unless_another_field_is_chosen(tmp_path):
    details = {"a": {"resolved": True, "cost": 2.5}, "b": {"resolved": False, "infra_failure": True}}
    path = write(tmp_path / "d.json", details)
    assert scores(path, ["a", "b"]) == {"a": 1, "b": None}
    assert scores(path, metric="cost") == {"a": 2.5, "b": None}


def test_swebench_reports_cover_what_was_submitted(tmp_path):
    assert scores(write(tmp_path / "r.json", swebench_report())) == {"a": 1, "b": 0, "c": 0, "d": None}
    assert scores(write(tmp_path / "r.json", swebench_report(infra_failure_ids=["b"])))["b"] is None


@pytest.mark.parametrize(("resolved", "fault"), [(["z"], "submitted_ids lacks"), (["b"], "both resolved and failed")])
def test_swebench_reports_that_contradict_themselves_are_refused(tmp_path, resolved, fault):
    with pytest.raises(InputError, match=fault):
        read(write(tmp_path / "r.json", swebench_report(resolved_ids=resolved)))


@pytest.mark.parametrize("resolved", [["a"], []])
def test_swebench_results_list_only_what_was_resolved(tmp_path, resolved):
    outcomes = read(write(tmp_path / "results.json", {"no_generation": [], "resolved": resolved}))
    assert (list(scores_in(outcomes)), outcomes.unlisted_fail) == (resolved, True)


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_promptfoo_repeats_are_one_task_and_only_reason_2_is_an_error(tmp_path, name):
    rows = [
        promptfoo_row(0, 2, "t", False, failureReason=2),
        promptfoo_row(0, 1, "t", False, error="Expected output to contain 4"),
        promptfoo_row(0, 0, "t", True),
    ]
    path = write(tmp_path / name, rows if name.endswith("l") else promptfoo_output(rows))
    assert scores(path) == {"t": [1, 0, None]}
    assert scores(path, metric="score") == {"t": [0.75, 0.25, None]}


def test_promptfoo_tasks_differ_by_their_vars_in_any_order(tmp_path):
    variables = [{"a": 1, "b": 2}, {"b": 2, "a": 1, "__repeatIndex": 1}, {"a": 2}]
    path = write(tmp_path / "out.jsonl", [promptfoo_row(0, n, "t", True, v) for n, v in enumerate(variables)])
    assert list(scores(path).values()) == [[1, 1], 1]


def test_promptfoo_columns_go_by_number_or_by_an_unshared_label(tmp_path):
    path = write(tmp_path / "out.json", promptfoo_output([promptfoo_row(n, 0, "t", n == 1) for n in range(3)]))
    for name in ("1", "polite", "model-0 / polite", "1: model-0 / polite"):
        assert scores(f"{path}::{name}") == {"t": 1}
    for source in (path, f"{path}::terse"):
        with pytest.raises(InputError, match='FILE::NAME from "0: model-0 / terse"'):
            read(source)


@pytest.mark.parametrize(
    "task",
    [
        [
            {"base_status": base, "plus_status": plus}
            for base, plus in [("pass",) * 2, ("timeout", "pass"), ("pass", "fail")]
        ],
        {
            "base": [["success", []], ["timed out", []], ["success", []]],
            "plus": [["success", []]] * 2 + [["failed", []]],
        },
    ],
)
def test_evalplus_plus_needs_both_statuses_in_either_layout(tmp_path, task):
    path = write(tmp_path / "e.json", {"eval": {"H/0": task}})
    assert scores(path, metric="base") == {"H/0": [1, 0, 1]}
    assert scores(path, metric="plus") == {"H/0": [1, 0, 0]}
    with pytest.raises(InputError, match='--metric from "base", "plus"'):
        read(path)


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        (["a", ("b", "<failure/>"), ("c", "<error/>"), ("d", "<skipped/>")], {"a": 1, "b": 0, "c": None, "d": None}),
        (["a", ("a", "<failure/>")], {"a": 0}),
        ([("a", "<failure/>"), ("a", "<error/>")], {"a": None}),
        (["a[1-2]", ("a[2-2]", "<failure/>"), "b[x-1-2]", "b[x-2-2]"], {"a": [1, 0], "b[x]": [1, 1]}),
        (["a[1-3]", "a[2-3]"], {"a[1-3]": 1, "a[2-3]": 1}),
    ],
)
def test_junit_follows_pytest_s_rules(tmp_path, cases, expected):
    assert scores(write(tmp_path / "j.xml", junit(*cases))) == {f"pytest::m::{k}": v for k, v in expected.items()}


def test_junit_cases_that_another_runner_repeats_are_repeats(tmp_path):
    path = write(tmp_path / "j.xml", junit(*["a"] * 9, ("a", "<failure/>"), suite="go"))
    assert scores(path) == {"go::m::a": [1] * 9 + [0]}


def test_junit_ids_hold_the_suite_path(tmp_path):
    xml = '<testsuite name="x"><testsuite name="y"><testcase name="a"/></testsuite><testcase name="a"/></testsuite>'
    assert read(write(tmp_path / "j.xml", xml), group_by="suite").groups == {"x::y::a": "x::y", "x::a": "x"}


def test_junit_properties_can_be_the_score(tmp_path):
    path = write(tmp_path / "j.xml", junit(("a", '<properties><property name="f1" value="0.6"/></properties>'), "b"))
    assert list(scores(path, metric="f1").values()) == [0.6, None]
