import json
import re

import numpy as np
import pandas as pd
import pytest
from builders import table_of, write

from nightproof import InputError, compare, rank


def inspect_log(path, scorer, questions):
    samples = [
        {"id": number, "epoch": 1, "input": asked, "target": target, "scores": {scorer: {"value": "C"}}}
        for number, (asked, target) in enumerate(questions)
    ]
    return write(path, json.dumps({"version": 2, "status": "success", "eval": {"task": "t"}, "samples": samples}))


def test_another_question_under_one_id_is_refused_but_another_prompt_is_not(tmp_path):
    a = inspect_log(tmp_path / "a.json", "match", [("2+2?", "4"), ("Paris?", "A")])
    assert compare(a, inspect_log(tmp_path / "b.json", "match", [("Think. 2+2?", "4"), ("Paris?", "C")])).n_tasks == 2
    with pytest.raises(InputError, match=r'another question under 1 id \("1"\)'):
        compare(a, inspect_log(tmp_path / "b.json", "match", [("2+2?", "4"), ("3+3?", "6")]))


def test_scorers_of_different_names_are_reported(tmp_path):
    result = compare(
        *(inspect_log(tmp_path / f"{scorer}.json", scorer, [("2+2?", "4")]) for scorer in ("match", "judge"))
    )
    assert (result.a.metric, result.b.metric) == ("match", "judge")
    assert "The metric differs between conditions" in result.notes[0]


def test_an_error_flag_is_one_however_it_is_spelled(tmp_path):
    table = write(tmp_path / "a.csv", "id,score,is_error", "x,0,1.0", "y,1,0.0")
    assert compare(table, aa=True, unscored="drop").n_tasks == 1


def test_percentages_are_not_put_on_a_scale_of_a_hundred(tmp_path):
    table = write(tmp_path / "a.csv", "id,score", "x,60%")
    assert compare(table, aa=True).rate_a == 0.6
    with pytest.raises(InputError, match=r"Leave out range="):
        compare(table, aa=True, range=(0, 100))


def test_groups_may_come_as_a_table(tmp_path):
    a, b = table_of(10, 3, 12, 15)
    groups = {id_: id_[-1] for id_ in a}
    table = write(tmp_path / "g.csv", "Task ID,Group", *groups.items())
    assert compare(a, b, groups=table).interval == compare(a, b, groups=groups).interval
    with pytest.raises(InputError, match=r"row 42: .* two groups"):
        compare(a, b, groups=write(tmp_path / "g.csv", "id,group", *groups.items(), "t00000,other"))


def test_a_second_column_that_is_named_like_a_score_must_be_chosen_between(tmp_path):
    table = write(tmp_path / "a.csv", "id,success,judge_score,max_score", "x,True,0.1,1")
    with pytest.raises(InputError, match=r'metric= from "success", "judge_score"\.'):
        compare(table, aa=True)
    assert 'Read: the column "judge_score" for each "id"' in str(compare(table, aa=True, metric="judge_score"))


def test_ids_that_only_number_the_rows_are_given_away_by_their_questions(tmp_path):
    def table(name, questions):
        return write(tmp_path / name, "id,question,score", *((row, f"Why {q}?", 1) for row, q in enumerate(questions)))

    with pytest.raises(InputError, match="another question under 2 ids"):
        compare(table("a.csv", "abc"), table("b.csv", "bad"))
    with pytest.raises(InputError, match='5 values of "question" under 10 ids'):
        compare(table("a.csv", "abcde" * 2), aa=True)
    assert compare(tmp_path / "a.csv", aa=True, id_column="question").n_tasks == 5


def test_a_cost_needs_its_direction(tmp_path, cli):
    a, b = (
        write(tmp_path / f"{n}.csv", "id,cost_usd", *((task, n / 10 + task / 100) for task in range(9))) for n in (1, 3)
    )
    flags = ("compare", a, b, "--metric", "cost_usd", "--range", 0, 100)
    assert "--lower-is-better" in cli(*flags).stderr
    assert cli(*flags, "--lower-is-better").stdout.startswith("A beats B by $0.200 (")
    assert cli(*flags, "--higher-is-better").stdout.startswith("B beats A")


def test_one_file_with_several_conditions_is_ranked(tmp_path):
    rows = (
        (task, model, int(task < passed)) for model, passed in (("x", 5), ("y", 20), ("z", 9)) for task in range(20)
    )
    places = rank(write(tmp_path / "all.csv", "id,model,score", *rows)).conditions
    assert [place.name for place in places] == ["all.csv::y", "all.csv::z", "all.csv::x"]


def test_pandas_and_numpy_values_serve_as_pythons():
    a, b = table_of(10, 3, 12, 15)
    frame = pd.DataFrame({"a": a, "b": b})
    assert compare(frame["a"], frame["b"], seed=np.int64(1)) == compare(a, b, seed=1)
    assert rank(frame) == rank({"a": a, "b": b})


def test_a_long_question_is_the_same_in_any_format(tmp_path):
    row = {"id": "x", "question": "Why? " * 400 + "Well?", "score": 1}
    assert (
        compare(write(tmp_path / "a.csv", row, row.values()), write(tmp_path / "b.jsonl", json.dumps(row))).n_tasks == 1
    )


def test_where_lower_is_better_the_page_counts_the_same_tasks_as_fixed():
    page = compare(*table_of(5, 12, 1, 82), lower_is_better=True).to_html()
    assert re.findall(r"(\d+) (both pass|broken|fixed|both fail)\b", " ".join(re.sub("<.*?>", " ", page).split()))[
        :4
    ] == [
        ("82", "both pass"),
        ("1", "broken"),
        ("12", "fixed"),
        ("5", "both fail"),
    ]
