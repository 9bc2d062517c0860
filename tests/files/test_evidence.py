from typing import ClassVar

import pytest

from nightproof import InputError
from nightproof.files.evidence import Evidence, NewerFormatError


class Sample(Evidence, frozen=True):
    schema: ClassVar[str] = "nightproof.sample/v1"
    name: str


class Later(Sample, frozen=True):
    schema: ClassVar[str] = "nightproof.sample/v2"


def test_text_that_looks_like_a_seal_is_only_text():
    sample = Sample(f'"self_sha256": "{"0" * 64}"')
    assert Sample.decode(sample.encode(), "s.json") == sample


def test_a_change_to_any_byte_is_refused_by_name():
    content = Sample("x").encode()
    for position in range(len(content)):
        changed = content[:position] + bytes([content[position] ^ 3]) + content[position + 1 :]
        with pytest.raises(InputError, match=r"^s\.json") as refusal:
            Sample.decode(changed, "s.json")
        assert not isinstance(refusal.value, NewerFormatError)


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(NewerFormatError, match="Upgrade Nightproof"):
        Sample.decode(Later("x").encode(), "s.json")
