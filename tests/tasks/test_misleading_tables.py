"""Tables as teams keep them. Each gives the right answer, or a question whose flag gives it."""

import gzip

import pandas as pd
import pytest
from builders import write
from openpyxl import Workbook
from tasks.logs import read, scores

from nightproof import InputError, compare, rank

N = 20
PASSES = {f"q{n}": int(n % 4 > 0) for n in range(N)}


def table(path, header, row, *footer):
    return write(path, header, *map(row, range(N)), *footer)


def passed(n):
    return int(n % 4 > 0)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,passed,latency_ms,cost,difficulty", lambda n: (f"q{n}", passed(n), 10 * n, n / 100, n % 3)),
        ("id,score,status", lambda n: (f"q{n}", passed(n), "completed")),
        ("id,score,result", lambda n: (f"q{n}", passed(n), "PASS" if passed(n) else "FAIL")),
        ("id,correct_answer,answer,is_correct", lambda n: (f"q{n}", n, n + 1, bool(passed(n)))),
        (",Ticket,Outcome", lambda n: (n, f"q{n}", "✅ Pass" if passed(n) else "❌ Fail")),
        ("task,question,em", lambda n: ("gsm8k", f"q{n}", passed(n))),
        ("id,score_match", lambda n: (f"q{n}", "IC"[passed(n)])),
        ("id,score", lambda n: (f"q{n}", f"{3 * passed(n)}/3")),
        ("| id | passed |\n|---|:-:|", lambda n: f"| q{n} | {passed(n)} |"),
        ("Model,Accuracy\nours,0.75\n\nid,topic,score", lambda n: (f"q{n}", "sums", passed(n))),
        ("key,type,grade", lambda n: (f"q{n}", "question", "correct" if passed(n) else "wrong")),
        ("model,old,old,new,new\nmetric,f1,tokens,f1,tokens\nid,,,,", lambda n: (f"q{n}", 0, 9, passed(n), 9)),
    ],
)
def test_an_unambiguous_table_needs_no_flag(tmp_path, header, row):
    condition = "new" if "new" in header else None
    assert scores(table(tmp_path / "t.csv", header, row), condition=condition) == PASSES


@pytest.mark.parametrize(
    ("header", "row", "flag", "answer"),
    [
        ("id,status,f1", lambda n: (f"q{n}", "success", passed(n)), "--metric", {"metric": "f1"}),
        ("id,success,f1", lambda n: (f"q{n}", True, passed(n)), "--metric", {"metric": "f1"}),
        ("id,success,zeta", lambda n: (f"q{n}", True, passed(n)), "--metric", {"metric": "zeta"}),
        ("id,status", lambda n: (f"q{n}", passed(n)), "0 for a pass", {"metric": "status"}),
        (
            "id,label,prediction,score",
            lambda n: (f"q{n}", "a", "ba"[passed(n)], 0.9),
            "confidence",
            {"metric": "accuracy"},
        ),
        ("id,score,out of", lambda n: (f"q{n}", passed(n) * (n + 1), n + 1), "--metric", {"metric": "share of points"}),
        ("id,name,value", lambda n: f"q{n},helpful,{passed(n)}\nq{n},toxicity,0", "--metric", {"metric": "helpful"}),
        ("id,split,score", lambda n: f"q{n},test,{passed(n)}\nr{n},train,1", "--task", {"task": "test"}),
        ("id,version,score", lambda n: f"q{n},v1,0\nq{n},v2,{passed(n)}", "FILE::NAME", {"condition": "v2"}),
        ("id,at,score", lambda n: f"q{n},2025-01-01,0\nq{n},2025-01-02,{passed(n)}", "rerun", {"duplicates": "last"}),
        ("id,score", lambda n: f"q{n},{passed(n)}" + f"\nq{n},0" * (n < 3), "--duplicates", {"duplicates": "first"}),
        (
            "id,attempt,score",
            lambda n: f"q{n},1,{passed(n)}" + f"\nq{n},2,1" * (n == 0),
            "retries",
            {"duplicates": "first"},
        ),
        ("id,name,score", lambda n: (f"1.2345{n % 5}E+17", f"q{n}", passed(n)), "rounded", {"id_column": "name"}),
    ],
)
def test_an_ambiguous_table_gets_one_question(tmp_path, header, row, flag, answer):
    path = table(tmp_path / "t.csv", header, row)
    with pytest.raises(InputError, match=flag):
        read(path)
    assert scores(path, **answer) == PASSES


@pytest.mark.parametrize(
    "footer",
    [
        "Average score,0.75",
        "TOTAL (20 tasks),15",
        "Pass rate:,75%",
        ",0.75",
        "Schnitt,0.75",
        "Exported by CI",
        "id,score",
    ],
)
def test_a_row_that_is_no_task_is_left_out_and_counted(tmp_path, footer):
    outcomes = read(table(tmp_path / "t.csv", "id,score", lambda n: (f"q{n}", passed(n)), footer))
    assert (outcomes.ids, "left out 1 row" in outcomes.cautions[0]) == (list(PASSES), True)


def test_tasks_may_be_named_with_the_words_of_a_total(tmp_path):
    names = ["total_price", "mean of two numbers", "count the apples", "What is the average speed?", "sum_all"]
    assert list(scores(write(tmp_path / "t.csv", "task,score", *((name, 0.5) for name in names)))) == names


def test_a_row_of_data_is_never_the_header(faults):
    result = compare(faults / "tables/header_a.csv", faults / "tables/header_b.csv")
    assert (result.n_tasks, result.p_value) == (400, pytest.approx(1.8e-12, rel=0.02))


def test_a_stray_quote_swallows_no_rows(faults, tmp_path):
    commas = write(tmp_path / "t.csv", (faults / "tables/quote.tsv").read_text().replace("\t", ","))
    for path in (faults / "tables/quote.tsv", commas):
        with pytest.raises(InputError, match="row 5: a cell opens with a quote"):
            read(path)
    assert len(scores(write(tmp_path / "t.csv", "id,note,score", 'a,"Yes, sir\nNo, sir",1', "b,,0"))) == 2


def test_a_formula_without_a_value_is_named_only_where_it_is_needed(faults):
    assert len(scores(faults / "tables/scores_formula.xlsx", condition="old")) == 20
    with pytest.raises(InputError, match=r'row 2: new "=1\*1" is a formula without a stored value'):
        read(faults / "tables/scores_formula.xlsx", condition="new")


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_every_sheet_is_read_asked_about_or_named(tmp_path):
    rows = [["id", "score"], *map(list, PASSES.items())]
    wider = [[*row, "seed" if row[0] == "id" else 1] for row in rows]
    summary = [["name", "value"], ["mean", 0.75]]
    outcomes = read(workbook(tmp_path / "t.xlsx", first=rows[:9], second=[wider[0], *wider[9:]], summary=summary))
    assert outcomes.ids == list(PASSES)
    assert outcomes.cautions == ('t.xlsx: read the sheets "first", "second", and passed over "summary".',)
    both = workbook(tmp_path / "t.xlsx", old=rows, new=wider)
    with pytest.raises(InputError, match='FILE::NAME from "old", "new"'):
        read(both)
    assert scores(both, condition="new") == PASSES
    assert len(rank(both).conditions) == 2


def test_merged_cells_hold_for_all_their_rows(tmp_path):
    frame = pd.DataFrame([(model, *row) for model in "xy" for row in PASSES.items()], columns=["model", "id", "score"])
    frame.set_index(["model", "id"]).to_excel(tmp_path / "t.xlsx")
    assert scores(tmp_path / "t.xlsx", condition="y") == PASSES


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
def test_every_layout_of_pandas_json_reads_alike(tmp_path, orient):
    pd.DataFrame(PASSES.items(), columns=["id", "score"]).to_json(tmp_path / "t.json", orient=orient)
    assert scores(tmp_path / "t.json") == PASSES


def test_a_compressed_table_reads_as_a_plain_one(tmp_path):
    content = table(tmp_path / "t.csv", "id,score", lambda n: (f"q{n}", passed(n))).read_bytes()
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(content))
    assert scores(tmp_path / "t.csv.gz") == PASSES


def test_the_first_accent_may_come_late(tmp_path):
    text = "id,score,note\n" + "".join(f"q{n},1,{'x' * 900}\n" for n in range(12_000)) + "Zoë,0,\n"
    (tmp_path / "t.csv").write_bytes(text.encode("cp1252"))
    assert scores(tmp_path / "t.csv")["Zoë"] == 0
    (tmp_path / "t.csv").write_bytes("é".encode() + text.encode("cp1252"))
    with pytest.raises(InputError, match="not text in one of UTF-8"):
        read(tmp_path / "t.csv")


@pytest.mark.parametrize("column", ["input", "prompt", "question"])
@pytest.mark.parametrize("template", ["{}", "Think first. {} Be brief."])
def test_ids_that_count_shuffled_rows_give_way_to_the_questions(tmp_path, column, template):
    a = table(tmp_path / "a.csv", f"id,{column},score", lambda n: (n, f"Why {n}?", passed(n)))
    b = table(
        tmp_path / "b.csv", f"id,{column},score", lambda n: (n, template.format(f"Why {N - 1 - n}?"), passed(N - 1 - n))
    )
    result = compare(a, b)
    assert (result.n_tasks, result.n_fixed, result.n_broken) == (N, 0, 0)


@pytest.mark.parametrize(
    ("header", "cells", "tasks_left"),
    [
        ("error", ("no error", "None", "ok"), 3),
        ("error", ("timeout", "429", "AssertionError: 3 != 4"), 2),
        ("status", ("timeout", "error", "ok"), 2),
        ("error", ("", "0.02", "false"), 3),
    ],
)
def test_an_error_unscores_only_the_worst_score(tmp_path, header, cells, tasks_left):
    path = write(tmp_path / "t.csv", f"id,reward,{header}", *zip("abc", (1, 0, 0), cells, strict=True))
    result = compare(path, aa=True, unscored="drop")
    assert (result.n_tasks, result.rate_a) == (tasks_left, pytest.approx(1 / tasks_left))


@pytest.mark.parametrize("name", ["failed", "toxicity", "hallucinated", "brier", "is_wrong", "toxicity_score", "zeta"])
def test_a_score_that_may_be_a_harm_needs_its_direction(tmp_path, name):
    a, b = (table(tmp_path / f"{bad}.csv", f"id,{name}", lambda n, bad=bad: (n, bad * passed(n))) for bad in (0, 1))
    with pytest.raises(InputError, match=r"lower_is_better=True"):
        compare(a, b, metric=name)
    assert compare(a, b, lower_is_better=True).verdict == "a_better"


def test_a_bare_score_whose_ones_are_labelled_as_harm_needs_its_direction(tmp_path):
    path = table(tmp_path / "t.csv", "id,label,score", lambda n: (n, ("factual", "hallucinated")[passed(n)], passed(n)))
    with pytest.raises(InputError, match=r"lower_is_better=True"):
        compare(path, aa=True)


@pytest.mark.parametrize(("spelling", "unit", "factor"), [("{}", "", 1), ("${}", "$", 1), ("{}", "", 1000)])
def test_a_cost_is_told_in_its_own_unit_and_needs_no_range(tmp_path, spelling, unit, factor):
    def costs(name, mean):
        return table(
            tmp_path / name, "id,cost", lambda n: (n, spelling.format(round(factor * (mean + (n % 2 - 0.5) / 500), 6)))
        )

    a, b = costs("a.csv", 0.028), costs("b.csv", 0.035)
    result = compare(a, b, metric="cost", lower_is_better=True, fail_if="worse")
    assert (result.verdict, result.passed, result.worst_case_interval) == ("a_better", False, None)
    assert (result.delta, result.relative_change) == pytest.approx((0.007 * factor, 0.25))
    assert f"B's mean is 25% higher than A's: {unit}{0.035 * factor:g}" in str(result)
    assert "points" not in str(result)
    with pytest.raises(InputError, match=r"range=\(0, HIGH\)"):
        compare(a, b, metric="cost", lower_is_better=True, require="no-worse", margin=0.02)


def test_times_in_mixed_units_are_put_in_one(tmp_path):
    assert scores(write(tmp_path / "t.csv", "id,latency", "a,850 ms", "b,1.2s")) == {"a": 0.85, "b": 1.2}
    a, b = (write(tmp_path / f"{unit}.csv", f"id,latency ({unit})", "a,2") for unit in ("ms", "s"))
    with pytest.raises(InputError, match="units differ"):
        compare(a, b, lower_is_better=True)


def test_the_scale_may_stand_in_the_header_and_must_be_the_same_on_both_sides(tmp_path):
    ratings = table(tmp_path / "r.csv", "id,Rating (1-5)", lambda n: (n, 1 + n % 5))
    assert compare(ratings, aa=True).scale.high == 5
    a, b = (table(tmp_path / f"{top}.csv", "id,rouge", lambda n, top=top: (n, top * n / N)) for top in (1, 100))
    with pytest.raises(InputError, match="one scale"):
        compare(a, b, range=(0, 100))


def test_a_code_for_a_missing_rating_is_never_averaged(tmp_path):
    path = table(tmp_path / "t.csv", "id,rating", lambda n: (n, 4 if n else -1))
    for options in ({}, {"metric": "rating"}, {"range": (1, 5)}):
        with pytest.raises(InputError, match="If -1 marks a missing score"):
            compare(path, aa=True, **options)
    assert compare(path, aa=True, range=(1, 5), unscored="drop").rate_a == 4


@pytest.mark.parametrize("name", ["score (lower is better)", "score ↓", "rating (1=best)"])
def test_a_header_that_states_its_direction_is_followed(tmp_path, name):
    a, b = (
        table(tmp_path / f"{score}.csv", f"id,{name}", lambda n, score=score: (f"q{n}", score)) for score in (0.1, 0.9)
    )
    assert compare(a, b).verdict == "a_better"


@pytest.mark.parametrize(
    ("header", "footer"),
    [("# lower is better\nid,score", ""), ("id,score", "Note: lower is better"), ("id,f1_loss", "")],
)
def test_a_hint_that_lower_is_better_gets_a_question(tmp_path, header, footer):
    with pytest.raises(InputError, match=r"lower_is_better=True"):
        compare(table(tmp_path / "t.csv", header, lambda n: (f"q{n}", n / N), footer), aa=True)


def test_the_name_of_a_series_counts_as_a_columns_does():
    with pytest.raises(InputError, match=r"lower_is_better=True"):
        compare(pd.Series(PASSES, name="toxic"), aa=True)


def test_row_numbers_give_way_to_any_column_that_names_the_tasks(tmp_path):
    a = table(tmp_path / "a.csv", "#,file,passed", lambda n: (n, f"{n}.pdf", passed(n)))
    b = table(tmp_path / "b.csv", "#,file,passed", lambda n: (n, f"{N - 1 - n}.pdf", passed(N - 1 - n)))
    assert compare(a, b).n_broken == 0
    with pytest.raises(InputError, match=r'id_column="file"'):
        compare(a, table(tmp_path / "b.csv", "#,file,passed", lambda n: (n, f"{n + 1}.pdf", 1)))


@pytest.mark.parametrize(
    "footer",
    [
        ("Solved,15", "Out of,20"),
        ("", "Average,0", "vs last week,0.1"),
        ("Reviewed by Dana on 3 March",),
        ("15 of 20 passed",),
    ],
)
@pytest.mark.parametrize("spelling", ["q{}", "{}"])
def test_a_footer_of_several_rows_is_left_out(tmp_path, footer, spelling):
    ids = [spelling.format(n if "q" in spelling else chr(97 + n) * 3) for n in range(N)]
    assert read(table(tmp_path / "t.csv", "task,score", lambda n: (ids[n], passed(n)), *footer)).ids == ids


def test_a_row_that_is_the_mean_in_every_condition_is_left_out(tmp_path):
    topics = {"math": 0.5, "law": 0.6, "bio": 0.7, "art": 0.4, "code": 0.3, "Team": 0.5}
    a, b = (
        write(tmp_path / f"{gain}.csv", "topic,f1", *((k, v + gain) for k, v in topics.items())) for gain in (0, 0.1)
    )
    assert (compare(a, b).n_tasks, compare(a, b, manifest=list(topics)).n_tasks) == (5, 6)


def test_a_test_may_be_named_total(tmp_path):
    rows = ("login,pass", "total,fail", "logout,pass")
    assert scores(write(tmp_path / "t.csv", "test,result", *rows)) == {"login": 1, "total": 0, "logout": 1}


def test_the_first_task_is_never_taken_for_the_header(tmp_path):
    assert len(scores(write(tmp_path / "t.csv", "Job,Conclusion", *(f"test ({x}),success" for x in "abc")))) == 3
    assert len(scores(write(tmp_path / "t.csv", ",0", "login,0", "logout,1"), metric="0")) == 2
    with pytest.raises(InputError, match="Add a header"):
        read(write(tmp_path / "t.csv", "t0,passed", "t1,failed", "t2,passed"))


def test_a_second_run_under_a_heading_gets_a_question(tmp_path):
    path = table(
        tmp_path / "t.csv", "id,passed", lambda n: (f"q{n}", passed(n)), "", "id,passed", *(f"{q},0" for q in PASSES)
    )
    with pytest.raises(InputError, match="another run"):
        read(path)
    assert scores(path, duplicates="first") == PASSES


def test_a_table_with_a_column_for_each_condition_is_ranked(tmp_path):
    path = table(tmp_path / "t.csv", "id,gpt,claude,llama", lambda n: (f"q{n}", 1, passed(n), 0))
    assert [place.value for place in rank(path).conditions] == [1, 0.75, 0]
