import hashlib
import subprocess
import sys

import numpy as np
import pytest
from tasks.logs import read, scores, write

from nightproof.errors import InputError
from nightproof.tasks import ids
from nightproof.tasks.manifest import read_manifest


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"a": 1, "b": 0.5}, {"a": 1, "b": 0.5}),
        ({"a": [1], "b": 0, "c": {"seeds": [1]}}, {"a": 1, "b": 0, "c": 1}),
        ({"a": [1, 0], "b": {"seeds": [0, 0]}}, {"a": [1, 0], "b": [0, 0]}),
        ({"outcomes": {"a": 1}, "model": "NaN"}, {"a": 1}),
        ({"outcomes": 1, "b": 0}, {"outcomes": 1, "b": 0}),
        ({"resolved": [1, 0], "eval": [0, 0]}, {"resolved": [1, 0], "eval": [0, 0]}),
        ({"id": 1, "score": 0}, {"id": 1, "score": 0}),
        ({"submitted_ids": 1, "resolved_ids": 0}, {"submitted_ids": 1, "resolved_ids": 0}),
    ],
)
def test_native_shapes_read_alike_from_a_file_and_a_mapping(tmp_path, document, expected):
    path = write(tmp_path / "a.json", document)
    assert read(path).strict
    assert scores(path) == scores(document) == expected


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('{"a": true}', "a boolean"),
        ('{"a": "1"}', 'the text "1"'),
        ('{"a": 1, "b": null}', '"b" has null'),
        ('{"a": [1, [0]]}', "nested list"),
        ('{"a": {"score": 1}}', "an object"),
        ('{"a": 1e999}', "finite"),
        ('{"a": 1' + "0" * 400 + "}", "huge integer"),
        ('{"a": []}', "empty list"),
        ('{"a": [1, 0], "b": 1}', "1 repeat"),
        ('{"a": [1, 0], "b": [1, 0, 1]}', "same number"),
        ('{" ": 1}', "blank"),
        ('{"\\ud800": 1}', "surrogate"),
        ("{}", "no tasks"),
        ('{"a": 1, "a": 1}', "twice"),
        ('{"outcomes": {"a": 1}, "meta": {"x": 1, "x": 2}}', "twice"),
        ('{"outcomes": {"a": 1}, "meta": [NaN]}', "NaN"),
        ('{"outcomes": {"a": 1}, "meta": -Infinity}', "Infinity"),
        ('{"outcomes": {"a": {"resolved": true}}}', "an object"),
        ('{"resolved": ["1"], "b": [0]}', "the text"),
        ("[1, 0]", "not an object"),
    ],
)
def test_native_files_are_strict(tmp_path, text, fault):
    with pytest.raises(InputError, match=rf"a\.json.*{fault}"):
        read(write(tmp_path / "a.json", text))


def test_keys_that_match_the_manifest_win_over_the_wrapper():
    document = {"outcomes": {"seeds": [1, 0]}}
    assert scores(document, ["outcomes"]) == {"outcomes": [1, 0]}
    assert scores(document, ["seeds"]) == {"seeds": [1, 0]}


def test_a_mapping_may_hold_numpy_numbers_tuples_and_arrays():
    given = {"a": np.array([1, 0]), "b": (np.float32(0.5), np.int8(1)), np.str_("c"): {"seeds": (0, 0)}}
    assert scores({"outcomes": given}) == {"a": [1, 0], "b": [0.5, 1], "c": [0, 0]}


@pytest.mark.parametrize(
    "mapping", [{1: 1, "1": 0}, {0.5: 1}, {"a": "1"}, {"a": np.inf}, {"a": np.ones((2, 2))}, {"a": {1, 0}}]
)
def test_a_mapping_holds_only_ids_and_scores(mapping):
    with pytest.raises(InputError, match="the mapping"):
        read(mapping)


def test_a_mapping_has_one_hash_in_any_order_and_is_not_shared():
    given = {"a": 1, "b": 0}
    assert read(given).sha256 == read({"b": 0, "a": 1}).sha256 != read({"a": 0, "b": 1}).sha256
    assert scores(given) is not given


def test_a_file_is_known_by_its_name_and_hash(tmp_path):
    outcomes = read(write(tmp_path / "a.json", '{"a": 1}'))
    assert (outcomes.name, outcomes.sha256) == ("a.json", (hashlib.sha256(b'{"a": 1}').hexdigest(),))


def test_native_files_load_no_other_format_s_libraries(tmp_path):
    code = (
        "import sys; from nightproof import compare; compare(sys.argv[1], aa=True);"
        "assert not {'pyarrow', 'openpyxl', 'h5py'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, write(tmp_path / "a.json", {"a": 1})], check=True)


@pytest.mark.parametrize(
    "manifest", [["b", "a"], {"ids": ["b", "a"]}, {"tasks": [{"id": "b"}, {"id": "a"}]}, {"outcomes": {"b": 1, "a": 0}}]
)
def test_manifests_keep_their_order(tmp_path, manifest):
    assert read_manifest(manifest) == read_manifest(write(tmp_path / "m.json", manifest)) == ["b", "a"]


def test_a_text_manifest_has_an_id_on_each_line(tmp_path):
    assert read_manifest(write(tmp_path / "m.txt", "\ufeff007\r\n\r\n7\r\n")) == ["007", "7"]


@pytest.mark.parametrize(
    ("manifest", "fault"),
    [
        ([], "no tasks"),
        (["a", "a"], "more than once"),
        ([1], "not a string"),
        ([["a"]], "not a string"),
        ([""], "blank"),
        ({"tasks": ["a"]}, 'with an "id"'),
        ({"ids": "ab"}, "a manifest is"),
        (3, "a manifest is"),
    ],
)
def test_faulty_manifests_are_refused(tmp_path, manifest, fault):
    with pytest.raises(InputError, match=rf"m\.json.*{fault}"):
        read_manifest(write(tmp_path / "m.json", manifest))


def test_too_many_tasks_are_refused_with_the_limit(monkeypatch):
    monkeypatch.setattr(ids, "MAX_TASKS", 2)
    with pytest.raises(InputError, match="limit is 2"):
        read_manifest(["a", "b", "c"])
    with pytest.raises(InputError, match="limit is 2"):
        read([{"a": 1, "b": 1}, {"c": 1}])
