import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightproof import InputError
from nightproof.files.strict_json import parse_json


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('{"meta": {"k": 1, "k": 1}}', '"k" occurs twice'),
        ('{"meta": [NaN]}', "NaN is not"),
        ("[-Infinity]", "Infinity is not"),
        ('{"a": 1', "cut short"),
        (" ", "empty"),
        pytest.param("[" * 1_000_000, "nested too deeply", id="deep"),
        (b"\xff\xfe\xfd", "not valid JSON"),
    ],
)
def test_ambiguous_and_broken_documents_are_refused_by_name(document, message):
    with pytest.raises(InputError, match=rf"^a\.json: .*{message}"):
        parse_json(document, "a.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_usual_encodings_read_alike(encoding):
    assert parse_json('{"é": 1}'.encode(encoding), "a.json") == {"é": 1}


@given(
    st.lists(st.tuples(st.text(':"ab\\{', max_size=2), st.sampled_from([1, 0.1, 10**30, "x:y", [0, 1]])), max_size=5)
)
def test_a_flat_object_is_refused_exactly_when_it_repeats_a_key(pairs):
    document = "{" + ", ".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in pairs) + "}"
    if len(dict(pairs)) == len(pairs):
        assert parse_json(document.encode(), "a.json") == dict(pairs)
    else:
        with pytest.raises(InputError, match="occurs twice"):
            parse_json(document.encode(), "a.json")


def test_an_escaped_colon_does_not_hide_a_repeated_key():
    with pytest.raises(InputError, match="occurs twice"):
        parse_json(rb'{"a": 1, "a": 0, "\u003a": 1}', "a.json")
