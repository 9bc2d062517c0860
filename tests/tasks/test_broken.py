import io
import json
import struct
import tracemalloc
import zlib
from contextlib import contextmanager, suppress

import pytest
from tasks.logs import inspect_log, lm_row, one_of_each, read, read_member, write, zipfile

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
