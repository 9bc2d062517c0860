"""Tools' JSON as typed values, so that an unexpected type anywhere is a refusal."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import TypeVar

import msgspec

from nightproof.errors import InputError
from nightproof.files.strict_json import parse_json, read_json_lines
from nightproof.tasks.readers.file import File

T = TypeVar("T")

# A quote that follows a letter closes a string, so this NaN cannot be part of one.
_NAN_MEMBER = re.compile(rb'NaN(?:(?<=\w": NaN)|(?<=\w":NaN))')


def shaped(value: object, shape: type[T], where: object) -> T:
    """A parsed value in the given shape."""
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise _misshapen(error, where) from None


def decoded(content: bytes, shape: type[T], where: object) -> T:
    """A document in the given shape. What the shape leaves out, such as transcripts, is skipped and never built."""
    # The slower parser takes what msgspec will not (other encodings, Infinity), and words the refusal of broken JSON.
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        try:
            return msgspec.json.decode(_NAN_MEMBER.sub(b"null", content), type=shape)
        except msgspec.ValidationError as error:
            raise _misshapen(error, where) from None
    return shaped(parse_json(content, where, allow_nan=True), shape, where)


def shaped_lines(file: File, shape: type[T]) -> Iterator[T]:
    """Each line of a JSON Lines file in the given shape."""
    for number, value in read_json_lines(file.path):
        yield shaped(value, shape, f"{file.path}, line {number}")


def _misshapen(error: Exception, where: object) -> InputError:
    return InputError(f"{where}: this is not laid out as its format requires ({error}).")


def seconds_between(start: str | None, end: str | None) -> float | None:
    """The time from one ISO timestamp to another, if both are there."""
    try:
        return (datetime.fromisoformat(end or "") - datetime.fromisoformat(start or "")).total_seconds()
    except (ValueError, TypeError):
        return None
