import os
import sys

import pandas as pd
import pytest
from tasks.logs import STAMP, inspect_log, inspect_sample, lm_row, read, scores, scores_in, write

from nightproof import InputError, compare
from nightproof.tasks.manifest import read_manifest


def test_a_folder_joins_its_outcome_files_and_no_others(tmp_path):
    for name, content in {"1.json": {"a": 1}, "2.json": {"b": 0}, "._1.json": "?", "log.txt": "?"}.items():
        write(tmp_path / "run" / name, content)
    outcomes = read(tmp_path / "run")
    assert (outcomes.name, scores_in(outcomes), len(outcomes.sha256)) == ("run", {"a": 1, "b": 0}, 2)


def test_a_folder_without_files_of_its_own_is_searched(tmp_path):
    for task in "ab":
        write(tmp_path / task / "report.json", {task: {"resolved": task == "a"}})
    assert scores(tmp_path) == {"a": 1, "b": 0}


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("2.json", {"a": 1}, r'1\.json and 2\.json.*"a" would occur twice'),
        ("2.json", {"b": [1, 0]}, "same number"),
        ("2.csv", "id,score\nb,1\n", "different kinds"),
    ],
)
def test_shards_that_do_not_fit_are_refused(tmp_path, name, content, fault):
    with pytest.raises(InputError, match=fault):
        read([write(tmp_path / "1.json", {"a": 1}), write(tmp_path / name, content)])


def test_task_chooses_among_a_folder_s_benchmarks(tmp_path):
    for task in ("law_us", "law_uk", "maths"):
        write(tmp_path / f"samples_{task}_{STAMP}.jsonl", [lm_row(0, acc=1)])
    write(tmp_path / f"results_{STAMP}.json", {"results": {}, "n-shot": {}})
    with pytest.raises(InputError, match='--task from "law_uk", "law_us", "maths"'):
        read(tmp_path)
    with pytest.raises(InputError, match='no task "art"'):
        read(tmp_path, task="maths,art")
    assert scores(tmp_path, task="maths") == {"maths/0": 1}
    outcomes = read(tmp_path, task="law_*", group_by="task")
    assert (outcomes.groups, outcomes.notes) == ({"law_uk/0": "law_uk", "law_us/0": "law_us"}, ())


def test_task_chooses_among_inspect_logs(tmp_path):
    inspect_log(tmp_path / "1.eval", [inspect_sample(1, match="C")], task="sums")
    inspect_log(tmp_path / "2.eval", [inspect_sample(1, match="I")], task="words")
    assert scores(tmp_path, task="words") == {"1": 0}


def test_a_folder_s_files_must_hold_the_same_metric(tmp_path):
    write(tmp_path / "1.jsonl", [lm_row(0, acc=1)])
    write(tmp_path / "2.jsonl", [lm_row(1, f1=1)])
    with pytest.raises(InputError, match="different metrics"):
        read(tmp_path)


def test_a_flag_without_effect_is_noted_and_a_name_without_effect_is_refused(tmp_path):
    path = write(tmp_path / "a.json", {"a": 1})
    assert read(path, metric="cost").notes == ("a.json: --metric does not apply to this file, and was not used.",)
    with pytest.raises(InputError, match="Leave out ::x"):
        read(f"{path}::x")


def test_a_path_may_itself_hold_two_colons(tmp_path):
    assert scores(str(write(tmp_path / "a::b.json", {"a": 1}))) == {"a": 1}


def test_format_overrides_recognition(tmp_path):
    path = write(tmp_path / "a.jsonl", [{"a": 1}])
    assert scores(path, format="native") == {"a": 1}
    with pytest.raises(InputError, match="--format must be one of"):
        read(path, format="yaml")


@pytest.mark.parametrize("source", ["", "missing.json", "x" * 5000, "a\0b", [], 3, [["a"]]], ids=range(7))
def test_what_is_no_source_is_refused(source):
    with pytest.raises(InputError):
        read(source)


def test_an_empty_folder_and_a_missing_manifest_are_refused(tmp_path):
    with pytest.raises(InputError, match="no outcome files"):
        read(tmp_path)
    with pytest.raises(InputError, match=r"m\.json: it cannot be read"):
        read_manifest(tmp_path / "m.json")


def test_repositories_come_from_swebench_ids_in_any_format(tmp_path):
    assert compare({"psf__requests-1": 1}, aa=True, group_by="repo").groups[0].id == "psf/requests"
    path = write(tmp_path / "results.json", {"resolved": ["a__b-1"]})
    result = compare(path, aa=True, manifest=["a__b-1", "c__d-2"], group_by="repo")
    assert [group.id for group in result.groups] == ["a/b", "c/d"]


def test_shards_in_a_subfolder_are_read_and_other_files_are_counted(tmp_path):
    for name, content in {"1.csv": "id,score\na,1\n", "more/2.csv": "id,score\nb,0\n", "log.txt": "?"}.items():
        write(tmp_path / "run" / name, content)
    outcomes = read(tmp_path / "run")
    assert scores_in(outcomes) == {"a": 1, "b": 0}
    assert outcomes.cautions == ('run: read 2 files, and passed over 1 other ("log.txt").',)


def test_ids_that_start_again_in_each_file_take_its_name(tmp_path):
    for name, score in (("law", 1), ("maths", 0)):
        write(tmp_path / f"{name}.csv", f"doc_id,acc\n0,{score}\n")
    with pytest.raises(InputError, match="--by file"):
        read(tmp_path)
    assert scores(tmp_path, id_column="file,doc_id") == {"law/0": 1, "maths/0": 0}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.json"])
def test_a_folder_may_have_a_latin_1_name(tmp_path, name):
    path = write(tmp_path / os.fsdecode("résultats".encode("latin-1")) / name, b"")
    frame, kind = pd.DataFrame({"id": ["a"], "score": [1]}), name.removeprefix("t.")
    with path.open("wb") as file:
        getattr(frame, f"to_{kind}")(file, **({"orient": "records"} if kind == "json" else {}))
    assert compare(path, path.parent).to_html().encode().count(b"sultats")
