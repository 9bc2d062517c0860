import json

import pytest
from builders import scores_of, table_of, write

from nightproof import InputError, compare, rank, split


def table(path, scores):
    return write(path, "id,score", *((f"t{number:05}", score) for number, score in enumerate(scores)))


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        ({"x": 1, "y": 0}, {"x": 1, "z": 0}, {}, r'A lacks 1 of 3 \("z"\); B lacks 1 of 3 \("y"\)'),
        ({"x": 1, "y": 0}, {"x": 1, "y": 0}, {"manifest": ["x"]}, r'A has 1 that the manifest lacks \("y"\)'),
        ({"x": 1}, {"x": 1}, {"manifest": ["x", "y"]}, "A lacks 1 of 2"),
        ({"x": 1}, {"x": 1.01}, {"allow_graded": True}, 'task "x" scores 1.01, which is outside 0 to 1'),
        ({"x": [0, 0], "y": [0, -1]}, {"x": [0, 0], "y": [0, 0]}, {}, 'task "y" scores -1'),
        ({"x": 1}, {"x": 0.5}, {}, r"allow_graded=True"),
        ({"x": [1, 0]}, {"x": [1, 0, 0]}, {}, "A has 2 repeats and B has 3"),
        ({"x": [1, 0]}, {"x": 1}, {}, "B has 1 repeat"),
        ({"x": 1}, {"x": 1}, {"unscored": "drop"}, r"take no unscored="),
        ({"x": 1}, {"x": 1}, {"groups": {"y": "g"}}, 'no group for "x"'),
        ({"x": 1}, {"x": 1}, {"group_by": "subject"}, 'no task has a field "subject"'),
    ],
)
def test_conditions_that_do_not_pair_are_refused(a, b, options, message, tmp_path):
    for name, scores in {"A": a, "B": b}.items():
        (tmp_path / name).write_text(json.dumps(scores))
    with pytest.raises(InputError, match=message):
        compare(tmp_path / "A", tmp_path / "B", **options)


def test_an_outage_is_refused_until_the_user_chooses(tmp_path):
    a, b = table(tmp_path / "a.csv", [1] * 20), table(tmp_path / "b.csv", [1] * 14 + [""] * 6)
    with pytest.raises(
        InputError, match=r'6 tasks unscored.*unscored="fail": A beats B.*p = 0\.031.*unscored="drop": .*p = 1,'
    ):
        compare(a, b)
    with pytest.raises(InputError, match=r"unscored="):
        rank(a, b)
    failed, dropped = (compare(a, b, unscored=policy) for policy in ("fail", "drop"))
    assert (failed.n_tasks, failed.p_value, dropped.n_tasks, dropped.p_value) == (20, 0.03125, 14, 1)


def test_errors_that_change_nothing_count_as_failures_and_are_reported(tmp_path):
    result = compare(table(tmp_path / "a.csv", [1] * 20), table(tmp_path / "b.csv", [1] * 19 + [""]))
    assert result.rate_b == 0.95
    assert 'b.csv has 1 task unscored ("t00019"). They count as 0.' in result.cautions
    assert "B minus A is -5.0 points if the unscored fail, and +0.0 points if they are left out." in str(result)


def test_errors_that_decide_a_gate_are_refused_even_with_one_verdict(tmp_path):
    with pytest.raises(InputError, match=r"unscored="):
        compare(
            table(tmp_path / "a.csv", [1] * 100),
            table(tmp_path / "b.csv", [1] * 96 + [""] * 4),
            require="no-worse",
            margin=0.05,
        )


def test_an_absent_task_is_refused_until_the_user_chooses(tmp_path):
    a, b = scores_of([1, 1, 1]), table(tmp_path / "b.csv", [1, 1])
    with pytest.raises(InputError, match=r"b\.csv lacks 1 of 3.*unscored="):
        compare(a, b)
    assert [compare(a, b, unscored=policy).rate_b for policy in ("fail", "drop")] == pytest.approx([2 / 3, 1])


def test_a_failure_is_the_worst_score_where_lower_is_better(tmp_path):
    a, b = table(tmp_path / "a.csv", [4, 4]), table(tmp_path / "b.csv", [4, ""])
    assert compare(a, b, range=(1, 10), lower_is_better=True, unscored="fail").rate_b == 7


def test_dropping_leaves_out_the_repeat_and_keeps_its_task(tmp_path):
    a = write(tmp_path / "a.csv", "id,trial,score", "x,0,1", "x,1,", "y,0,0", "y,1,1")
    assert [compare(a, aa=True, unscored=policy).rate_a for policy in ("fail", "drop")] == [0.5, 0.75]


def test_a_frozen_partition_is_compared_alone_with_its_groups(tmp_path):
    a, b = table_of(40, 10, 30, 120)
    split(manifest=list(a), groups={id_: id_[:-1] for id_ in a}, output=tmp_path / "frozen", seed=3)
    test = json.loads((tmp_path / "frozen/split.json").read_text())["test"]
    result = compare(a, {id_: b[id_] for id_ in test}, frozen=tmp_path / "frozen", partition="test")
    assert (result.n_tasks, result.n_groups, result.rate_b) == (30, 3, pytest.approx(sum(b[id_] for id_ in test) / 30))
    with pytest.raises(InputError, match="that the manifest lacks"):
        compare(a | {"new": 1}, b, frozen=tmp_path / "frozen")


def test_a_list_of_resolved_tasks_needs_a_manifest(tmp_path):
    with pytest.raises(InputError, match="does not list the tasks that failed"):
        compare(write(tmp_path / "results.json", '{"resolved": ["x"]}'), aa=True, format="swebench")


def test_a_task_that_is_not_listed_as_resolved_has_the_worst_score_where_lower_is_better(tmp_path):
    results = write(tmp_path / "results.json", '{"resolved": ["x"]}')
    options = {"format": "swebench", "manifest": ["x", "y"], "range": (0, 9), "lower_is_better": True}
    assert compare(results, aa=True, **options).rate_a == 5


def test_native_outcomes_may_lack_no_task_even_where_a_table_may(tmp_path):
    (tmp_path / "A").write_text(json.dumps(scores_of([1, 1])))
    with pytest.raises(InputError, match="A lacks 1 of 3"):
        compare(tmp_path / "A", table(tmp_path / "b.csv", [1, 1, 1]), unscored="fail")


def test_a_table_with_none_of_the_tasks_is_refused_even_where_some_may_be_absent(tmp_path):
    a, b = table(tmp_path / "a.csv", [1] * 20), write(tmp_path / "b.csv", "id,score", "other,1")
    with pytest.raises(InputError, match=r"b\.csv lacks 20 of 20"):
        compare(a, b, manifest=list(scores_of([1] * 20)), unscored="fail")


def test_a_condition_without_any_score_is_refused_rather_than_failed(tmp_path):
    a = write(tmp_path / "a.json", '{"x": {"resolved": true}}')
    b = write(tmp_path / "b.json", '{"x": {"resolved": false, "infra_failure": true}}')
    with pytest.raises(InputError, match=r"b\.json: none of the 1 task has a score"):
        compare(a, b, format="swebench", unscored="fail")


def test_another_question_under_one_id_is_refused(tmp_path):
    def samples(name, *hashes):
        rows = ({"doc_id": id_, "doc_hash": mark, "metrics": ["acc"], "acc": 1} for id_, mark in enumerate(hashes))
        return write(tmp_path / name, *map(json.dumps, rows))

    with pytest.raises(InputError, match=r'another question under 1 id \("1"\)'):
        compare(samples("a.jsonl", "p", "q"), samples("b.jsonl", "p", "r"), format="lm-eval")


def test_dropping_a_task_leaves_the_others_in_their_groups(tmp_path):
    a, b = table(tmp_path / "a.csv", [0, 0, 0, 0]), table(tmp_path / "b.csv", ["", 1, 0, 0])
    result = compare(a, b, unscored="drop", groups=dict(zip(scores_of([0] * 4), "xxyy", strict=True)))
    assert [(group.id, group.size, group.b) for group in result.groups] == [("x", 1, 1), ("y", 2, 0)]


def test_a_task_in_two_groups_is_refused(tmp_path):
    a, b = (write(tmp_path / f"{name}.csv", "id,score,topic", f"x,1,{name}") for name in "ab")
    with pytest.raises(InputError, match='task "x" has topic "b" here, and "a" elsewhere'):
        compare(a, b, group_by="topic")


def test_groups_come_from_a_file_or_a_field_but_not_both():
    with pytest.raises(InputError, match=r"either groups= or group_by="):
        compare({"x": 1}, {"x": 1}, groups={"x": "g"}, group_by="topic")


def test_a_frozen_split_keeps_its_test_partition_until_it_is_asked_for(tmp_path):
    a, b = table_of(b_only=7)
    split(manifest=list(a), output=tmp_path / "frozen")
    validation = json.loads((tmp_path / "frozen/split.json").read_text())["validation"]
    assert [task.id for task in compare(a, b, frozen=tmp_path / "frozen").fixed] == validation


def test_a_manifest_other_than_the_frozen_one_is_refused(tmp_path):
    a, b = table_of(b_only=7)
    split(manifest=list(a), output=tmp_path / "frozen")
    with pytest.raises(InputError, match="was frozen with"):
        compare(a, b, frozen=tmp_path / "frozen", manifest=list(a)[1:])
