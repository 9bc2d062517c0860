import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook
from tasks.logs import read, scores, scores_in, write

from nightproof.errors import InputError

LONG = "id,model,score\na,old,0\na,new,1\n"


@pytest.mark.parametrize(
    ("text", "choices", "expected"),
    [
        ("Task ID;Reward\n007;0,5\n7;1\n", {}, {"007": 0.5, "7": 1}),
        ("id,passed\na,PASS\nb,failed\nc,True\nd,no\n", {}, {"a": 1, "b": 0, "c": 1, "d": 0}),
        ("id,score\na,\nb,NA\nc,error\nd,50%\n", {}, {"a": None, "b": None, "c": None, "d": 0.5}),
        ("test,status\na,passed\nb,skipped\n", {}, {"a": 1, "b": None}),
        ("id,error\na,1\n", {"metric": "error"}, {"a": 1}),
        ("id,epoch,score\na,10,1\na,9,0\nb,10,1\n", {}, {"a": [0, 1], "b": [None, 1]}),
        ("id,seed,score\na,5,1\na,4,0\nb,7,1\nb,8,1\nc,1,0\nc,2,0\n", {}, {"a": [0, 1], "b": [1, 1], "c": [0, 0]}),
        ("id,seed,trial,score\na,1,2,1\na,1,1,0\n", {}, {"a": [0, 1]}),
        ("id,run,score\na,y,1\na,x,0\n", {"repeat_column": "run"}, {"a": [0, 1]}),
        ("id,run,score\na,y,1\na,x,0\n", {"condition_column": "run", "condition": "y"}, {"a": 1}),
        (LONG, {"condition": "new"}, {"a": 1}),
        ("id,model,variant,score\na,m,x,0\na,m,y,1\na,n,y,0\n", {"condition": "m/y"}, {"a": 1}),
        ("id,model,score\na,small,0\nb,large,1\n", {}, {"a": 0, "b": 1}),
        ("id,old,new\na,0,1\n", {"condition": "new"}, {"a": 1}),
        ("id,model,baseline,treatment\na,m,0,1\n", {"condition": "treatment"}, {"a": 1}),
        ("id,metric,value\na,f1,0.5\na,em,0\n", {"metric": "f1"}, {"a": 0.5}),
        ("key,score,f1\na,1,0.5\n", {"id_column": "key", "metric": "F1"}, {"a": 0.5}),
        ("subject,id,score\nx,1,1\ny,1,0\n", {"id_column": "subject,id"}, {"x/1": 1, "y/1": 0}),
        ("task,id,score\nx,1,1\ny,1,0\n", {"task": "y"}, {"1": 0}),
        ("id,score\na,1\nb,0\nTotal,1/2\nMean,0.5\n", {}, {"a": 1, "b": 0}),
        ("id,score\nAverage,0.5\na,1\nsum,0\nb,1\nmean,1\n", {}, {"a": 1, "sum": 0, "b": 1}),
        ("model,id,score\nm,a,1\nTotal,,1\n", {}, {"a": 1}),
    ],
)
def test_tables_read_as_their_authors_mean_them(tmp_path, text, choices, expected):
    assert scores(write(tmp_path / "t.csv", text), **choices) == expected


@pytest.mark.parametrize(
    ("text", "choices", "fault"),
    [
        ("size,score\n3,1\n", {}, '--id-column from "size"'),
        ("id,old,new\na,0,1\n", {}, '"old", "new".*FILE::NAME'),
        ("id,score,passed\na,0.5,1\n", {}, '--metric from "score", "passed"'),
        ("id,score\na,1\n", {"metric": "f1"}, 'no column "f1"'),
        ("id,score\na,1\n", {"repeat_column": "go"}, 'no column "go"'),
        (LONG, {}, 'FILE::NAME from "old", "new"'),
        (LONG, {"condition": "newer"}, 'no condition "newer"'),
        ("id,metric,value\na,f1,0.5\na,em,0\n", {}, '--metric from "f1", "em"'),
        ("id,score\na,1\nb,maybe\n", {}, 'row 3: score "maybe"'),
        ("id,score\na,inf\n", {}, "finite"),
        ("id,score\na,1\n,1\n", {}, "row 3.*blank"),
        ("id,score\n", {}, "no rows"),
        ("id,score\ntotal,1\n", {}, "no tasks"),
        ("id,trial,score\na,1,1\na,1,0\na,2,0\n", {}, "twice"),
        ("id,trial,score\na,1,1\na,1,0\n", {}, "twice"),
        ("id,run,score\na,old,1\na,new,0\n", {}, "--repeat-column or --condition-column"),
        ("subject,id,score\nx,1,1\ny,1,0\n", {}, '--id-column "subject,id"'),
        ("id,task,trial,score\n1,a,1,1\n2,a,2,0\n", {}, '--id-column from "id", "task"'),
        ("id,who,score\na,x,1\na,y,0\n", {"group_by": "who"}, "two groups"),
    ],
)
def test_doubtful_tables_are_refused_with_the_way_out(tmp_path, text, choices, fault):
    with pytest.raises(InputError, match=rf"t\.csv.*{fault}"):
        read(write(tmp_path / "t.csv", text), **choices)


def test_a_test_run_ten_times_is_one_task(tmp_path):
    outcomes = read(write(tmp_path / "t.csv", "test,passed\n" + "a,1\n" * 9 + "a,0\n"))
    assert scores_in(outcomes) == {"a": [1] * 9 + [0]}
    assert "read as its repeats" in outcomes.cautions[0]


def test_a_group_column_is_used_only_when_asked_for(tmp_path):
    path = write(tmp_path / "t.csv", "id,group,score\na,x,1\n")
    assert read(path).groups == {}
    assert "--group-by" in read(path).notes[0]
    assert (read(path, group_by="group").groups, read(path, group_by="group").notes) == ({"a": "x"}, ())


def test_a_chosen_condition_is_part_of_the_name(tmp_path):
    assert read(f"{write(tmp_path / 't.csv', LONG)}::old").name == "t.csv::old"


def test_every_kind_of_table_gives_the_same_record(tmp_path):
    rows = [{"id": 1, "correct": True}, {"id": 2, "correct": False}, {"id": 3, "correct": None}]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "t.parquet")
    workbook = Workbook()
    for row in (rows[0], *(row.values() for row in rows)):
        workbook.active.append(list(row))
    workbook.save(tmp_path / "t.xlsx")
    write(tmp_path / "t.json", rows)
    write(tmp_path / "t.jsonl", rows)
    write(tmp_path / "lines.json", (tmp_path / "t.jsonl").read_text())
    for path in tmp_path.iterdir():
        assert scores(path) == {"1": 1, "2": 0, "3": None}


def test_repeats_that_almost_no_task_has_are_refused_before_padding(tmp_path):
    rows = [f"a,{n},1" for n in range(1500)] + [f"t{n},0,1" for n in range(1500)]
    with pytest.raises(InputError, match="limit is 20 gaps"):
        read(write(tmp_path / "t.csv", "\n".join(["id,trial,score", *rows])), repeat_column="trial")
