"""Typed, versioned and sealed JSON files, written the same way every time."""

import json
import re
from collections.abc import Callable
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


Upgrade = Callable[[dict[str, Any]], dict[str, Any]]
"""Turns the members of a file of one version into those of the next."""


class Evidence(Record, frozen=True, kw_only=True):
    """A record that is stored. Its file names its schema and holds its own hash.

    Today's release writes the `schema`, and reads each earlier version through the `upgrades` that follow it: the first
    from version 1 to 2, and so on. Only the record in memory is upgraded, and never the file.
    """

    schema: ClassVar[str]
    upgrades: ClassVar[tuple[Upgrade, ...]] = ()

    def encode(self) -> bytes:
        """The bytes of the file."""
        members = {"schema": self.schema, **msgspec.structs.asdict(self), "self_sha256": UNSEALED}
        return sealed(msgspec.json.format(msgspec.json.encode(members)) + b"\n")

    @classmethod
    def decode(cls, content: bytes, where: Path | str) -> Self:
        """Parse the bytes of a file, refusing another schema and any change."""
        intact = sealed(content) == content
        version = check_schema(schema_of(content), cls.schema, where, intact=intact)
        if not intact:
            raise ChangedError(where)
        try:
            if not (upgrades := cls.upgrades[version - 1 :]):
                return msgspec.json.decode(content, type=cls)
            members = msgspec.json.decode(content, type=dict)
            for upgrade in upgrades:
                members = upgrade(members)
            return msgspec.convert(members, cls, str_keys=True)
        except (ValueError, RecursionError, KeyError, TypeError) as error:
            raise InputError(f"{where} does not follow {cls.schema}: {error}.") from None

    @classmethod
    def is_current(cls, content: bytes) -> bool:
        """Whether a file is of the version that this release writes, and so was made by today's rules."""
        return schema_of(content) == cls.schema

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


def check_schema(found: str, expected: str, where: Path | str, *, intact: bool = True) -> int:
    """The version of a file. Refuse one of another kind, or of a version that a later release wrote."""
    name, latest = expected.split("/v")
    if not (match := re.fullmatch(rf"{re.escape(name)}/v([1-9]\d{{0,8}})", found)):
        raise InputError(f"{where} is damaged or of another kind: its schema is {found or 'missing'}, not {expected}.")
    if int(match[1]) > int(latest):
        refusal = NewerFormatError if intact else InputError
        raise refusal(f"{where} has the newer format {found}; this release reads {expected}. Upgrade Nightproof.")
    return int(match[1])


def adding(**members: Any) -> Upgrade:
    """The upgrade to a version that only has more members, given the values that these have in older files."""
    return lambda stored: members | stored


def plain_json(value: object) -> bytes:
    """JSON as sleepkit writes it: indent 2, sorted keys, ASCII and a final newline."""
    return (json.dumps(value, indent=2, sort_keys=True) + "\n").encode()


class _Named(msgspec.Struct):
    schema: str = ""
