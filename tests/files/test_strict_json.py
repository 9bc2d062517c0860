import pytest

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
