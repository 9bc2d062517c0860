import io
import json
import random
import struct
import tracemalloc
import zlib
from contextlib import contextmanager, suppress

import pytest
from tasks.logs import inspect_log, lm_row, one_of_each, read, read_member, write, zipfile

from nightproof import compare
from nightproof.errors import InputError
from nightproof.files.packing import zstd
from nightproof.tasks.readers.recognition import FORMATS


def test_files_that_are_empty_or_cut_short_are_refused_by_name(tmp_path):
    for path in one_of_each(tmp_path):
        content = path.read_bytes()
        read(path)
        for end in (0, len(content) - 7):
            with pytest.raises(InputError, match=path.name):
                read(write(path, content[:end]))


def test_a_file_forced_into_another_format_is_read_or_refused(tmp_path):
    for path in one_of_each(tmp_path):
        for format in FORMATS:
            with suppress(InputError):
                read(path, format=format)


_TRIAL = {"task_name": "t", "trial_name": "t__1", "task_checksum": "c", "verifier_result": {"rewards": {"reward": 1}}}
_CASE = {"name": "a", "input": "q", "success": True, "metricsData": [{"name": "m", "score": 0.5, "success": True}]}
_SPAN = {"experiment_id": "e", "root_span_id": "r", "span_parents": None, "input": {"q": 1}, "scores": {"s": 1}}
AGENT_LOGS = {
    "terminal-bench.json": {
        "results": [{"task_id": "t", "trial_name": "t.1", "is_resolved": True, "agent_ended_at": "1"}]
    },
    "harbor.json": _TRIAL | {"agent_info": {"name": "a"}, "agent_execution": {"started_at": "2025-01-01T00:00:00"}},
    "deepeval.json": {"testCases": [_CASE], "conversationalTestCases": []},
    "helm.json": [
        {"instance_id": "i", "train_trial_index": 0, "stats": [{"name": {"name": "exact_match"}, "mean": 1}]}
    ],
    "braintrust.json": [_SPAN],
    "oaieval.jsonl": [{"spec": {"eval_name": "e"}}, {"sample_id": "s", "type": "match", "data": {"correct": True}}],
    "judged.json": [{"id": "a", "winner": "model_a", "model_a": "old", "model_b": "new"}],
}


def _as_text(name, document):
    is_lines = name.endswith("l") and isinstance(document, list)
    return "\n".join(map(json.dumps, document)) if is_lines else json.dumps(document)


@pytest.mark.parametrize("name", AGENT_LOGS)
def test_an_agents_log_with_any_odd_value_or_byte_is_read_or_refused(tmp_path, name):
    text, rng, is_judged = _as_text(name, AGENT_LOGS[name]), random.Random(0), name == "judged.json"
    assert compare(write(tmp_path / name, text), aa=not is_judged).rate_a == 1
    odd_values = [None, "\ud800", "", 10**400, 1e308, -1, [{}], {}, True]
    texts = [_as_text(name, each) for odd in odd_values for each in _replacements(AGENT_LOGS[name], odd)]
    texts += [text[:at] + rng.choice('"{}[],:0a ') + text[at + 1 :] for at in rng.choices(range(len(text)), k=40)]
    for changed in texts:
        with suppress(InputError):
            str(compare(write(tmp_path / name, changed), aa=not is_judged, show=1, boot=1))


def test_a_log_past_the_limit_is_refused_unread(tmp_path):
    with write(tmp_path / "huge.json", '{"testCases": [' + " " * 70_000).open("ab") as file:
        file.truncate(2**31 + 1)
    with _within_bytes(20_000_000), pytest.raises(InputError, match="limit is 2 GiB"):
        read(tmp_path / "huge.json", format="deepeval")


def _replacements(value, odd):
    yield odd
    for key in value if isinstance(value, dict) else range(min(len(value), 1)) if isinstance(value, list) else ():
        for inner in _replacements(value[key], odd):
            changed = value.copy()
            changed[key] = inner
            yield changed


@pytest.mark.parametrize("odd", [None, "\ud800", 10**400, [{}]], ids=["null", "surrogate", "huge", "list"])
def test_an_unexpected_value_anywhere_is_read_or_refused(tmp_path, odd):
    for path in one_of_each(tmp_path):
        if path.suffix == ".json":
            for document in _replacements(json.loads(path.read_text()), odd):
                with suppress(InputError):
                    read(write(path, json.dumps(document)), group_by="g")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"a": ' + "[" * 100_000),
        ("a.json", '{"version": 2, "status": "success", "eval": {"x": ' + "[" * 100_000),
        ("a.jsonl", '{"a": ' + "[" * 100_000),
        ("a.xml", "<testsuite>" * 1000),
        ("a.xml", '<!DOCTYPE t [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><testsuite name="&b;"/>'),
        ("a.xml", f'<testsuite name="{"x" * 3000}"><testcase name="a"/></testsuite>'),
    ],
    ids=range(6),
)
def test_nesting_and_expansion_are_refused_with_the_limit(tmp_path, name, text):
    with pytest.raises(InputError, match="limit is"):
        read(write(tmp_path / name, text))


def test_a_cell_nested_almost_too_deeply_is_read_or_refused(tmp_path):
    for depth in range(880, 1000, 2):
        with suppress(InputError):
            read(write(tmp_path / "t.json", f'[{{"id": 1, "score": {"[" * depth}{"]" * depth}}}]'))


@contextmanager
def _within_bytes(most):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < most
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("method", [zipfile.ZIP_ZSTANDARD, zipfile.ZIP_DEFLATED])
def test_an_archive_that_expands_hugely_is_refused_even_if_it_lies(tmp_path, method):
    path = inspect_log(tmp_path / "log.eval", " " * (33 << 20), method=method)
    with pytest.raises(InputError, match="expands to 34,603,008 bytes; the limit"):
        read(path)
    write(path, path.read_bytes().replace(struct.pack("<I", 33 << 20), struct.pack("<I", 100)))
    with _within_bytes(4 << 20), pytest.raises(InputError, match="damaged"):
        read(path)


def test_a_member_may_span_several_zstandard_frames(tmp_path):
    packed, buffer = zstd.compress(b"one") + zstd.compress(b"two"), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("m", packed)
        member = archive.getinfo("m")
        member.compress_type, member.file_size, member.CRC = zipfile.ZIP_ZSTANDARD, 6, zlib.crc32(b"onetwo")
    assert read_member(write(tmp_path / "a.zip", buffer.getvalue()), "m") == b"onetwo"


@pytest.mark.parametrize("row", [lambda n: lm_row(n, acc=1), lambda n: {"id": n, "score": 1}], ids=["lm-eval", "table"])
def test_json_lines_are_read_without_keeping_their_text(tmp_path, row):
    path = write(tmp_path / "a.jsonl", [row(n) | {"resps": "word " * 10_000} for n in range(200)])
    read(path)
    with _within_bytes(path.stat().st_size / 4):
        read(path)
