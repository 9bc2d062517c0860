"""Typed, versioned and sealed JSON files, written the same way every time."""

import json
import re
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec

from nightproof.errors import InputError
from nightproof.files.hashing import UNSEALED, ChangedError, sealed
from nightproof.files.strict_json import parse_json


class NewerFormatError(InputError):
    """A whole file that a later release wrote."""


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """An immutable result."""

    def to_dict(self) -> dict[str, Any]:
        """The plain data that `--json` prints."""
        return dict(json.loads(json.dumps(msgspec.to_builtins(self), allow_nan=False)))

    @classmethod
    def from_foreign(cls, content: bytes, where: Path) -> Self:
        """Parse a file that another tool wrote, which has no seal to vouch for it."""
        try:
            return msgspec.convert(parse_json(content, where), cls)
        except msgspec.ValidationError as error:
            raise InputError(f"{where} does not follow {schema_of(content)}: {error}.") from None


class Evidence(Record, frozen=True, kw_only=True):
    """A record that is stored. Its file names its schema and holds its own hash."""

    schema: ClassVar[str]

    def encode(self) -> bytes:
        """The bytes of the file."""
        members = {"schema": self.schema, **msgspec.structs.asdict(self), "self_sha256": UNSEALED}
        return sealed(msgspec.json.format(msgspec.json.encode(members)) + b"\n")

    @classmethod
    def decode(cls, content: bytes, where: Path | str) -> Self:
        """Parse the bytes of a file, refusing another schema and any change."""
        intact = sealed(content) == content
        check_schema(schema_of(content), cls.schema, where, intact=intact)
        if not intact:
            raise ChangedError(where)
        try:
            return msgspec.json.decode(content, type=cls)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{where} does not follow {cls.schema}: {error}.") from None

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a file."""
        if not path.is_file():
            raise ChangedError(path, "is missing")
        return cls.decode(path.read_bytes(), path)


def schema_of(content: bytes) -> str:
    """The schema that a JSON file names at its top level, or nothing."""
    try:
        return msgspec.json.decode(content, type=_Named).schema
    except (ValueError, RecursionError):
        return ""


def check_schema(found: str, expected: str, where: Path | str, *, intact: bool = True) -> None:
    """Refuse a file of another kind, or of a version that this release does not know."""
    name, version = expected.split("/v")
    newer = re.fullmatch(rf"{re.escape(name)}/v(\d{{1,9}})", found)
    if newer and int(newer[1]) > int(version):
        refusal = NewerFormatError if intact else InputError
        raise refusal(f"{where} has the newer format {found}; this release reads {expected}. Upgrade Nightproof.")
    if found != expected:
        raise InputError(f"{where} is damaged or of another kind: its schema is {found or 'missing'}, not {expected}.")


def plain_json(value: object) -> bytes:
    """JSON as sleepkit writes it: indent 2, sorted keys, ASCII and a final newline."""
    return (json.dumps(value, indent=2, sort_keys=True) + "\n").encode()


class _Named(msgspec.Struct):
    schema: str = ""
