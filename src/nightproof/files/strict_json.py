"""JSON that means one thing only: no repeated key, and no NaN or Infinity unless the format has them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from nightproof.errors import InputError, quoted
from nightproof.files.text import encoding_of

_OPENING, _COMMA, _CLOSING = map(re.compile, (r"\s*\[\s*+(?!\])", r"\s*,\s*", r"(^\s*\[)?\s*\]\s*"))


def parse_json(document: str | bytes, where: object, *, allow_nan: bool = False) -> Any:
    """Parse a document, naming `where` in any refusal.

    >>> parse_json('{"a": 1, "a": 0}', "a.json")
    Traceback (most recent call last):
    nightproof.errors.InputError: a.json: the key "a" occurs twice in one object. Keep one of them.
    """
    if isinstance(document, bytes) and (flat := _flat_object(document)) is not None:
        return flat
    with _refusing(where, document):
        return (_WITH_NAN if allow_nan else _STRICT).decode(_decoded(document))


def read_json(path: Path, *, allow_nan: bool = False) -> Any:
    """Parse a file."""
    return parse_json(path.read_bytes(), path, allow_nan=allow_nan)


def read_json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield the number and value of each line that is not blank, holding one line at a time."""
    with path.open(encoding=encoding_of(path), errors="backslashreplace") as file:
        for number, line in enumerate(file, 1):
            if not line.isspace():
                yield number, parse_json(line, f"{path}, line {number}", allow_nan=True)


def read_json_items(path: Path) -> Iterator[Any]:
    """Yield the items of a file that is one list, holding one parsed item at a time."""
    with _refusing(path, "["):
        text, position, mark = _decoded(path.read_bytes()), 0, _OPENING
        while found := mark.match(text, position):
            item, position = _WITH_NAN.raw_decode(text, found.end())
            yield item
            mark = _COMMA
        if not _CLOSING.fullmatch(text, position):
            raise json.JSONDecodeError("Expecting ',' or the end of the list", text, position)


def _flat_object(content: bytes) -> dict[str, Any] | None:
    """Parse a million scores about twice as fast, where counting colons proves that no key is repeated."""
    if content.count(b"{") != 1 or b"\\u" in content:
        return None
    try:
        members = msgspec.json.decode(content, type=dict)
    except (ValueError, RecursionError):
        return None
    return members if content.count(b":") == len(members) + "".join(members).count(":") else None


@contextmanager
def _refusing(where: object, document: str | bytes) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    except RecursionError:
        raise InputError(f"{where}: the JSON is nested too deeply; the limit is about 900 levels.") from None
    except ValueError as error:
        fault = f"this is not valid JSON ({error}). Is it cut short?" if document.strip() else "the file is empty."
        raise InputError(f"{where}: {fault}") from None


def _decoded(document: str | bytes) -> str:
    return document if isinstance(document, str) else document.decode(json.detect_encoding(document))


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise InputError(f"the key {quoted(key)} occurs twice in one object. Keep one of them.")
    return members


def _no_constant(name: str) -> NoReturn:
    raise InputError(f"{name} is not a JSON number. Write a finite one.")


_STRICT = json.JSONDecoder(object_pairs_hook=_unique, parse_constant=_no_constant)
_WITH_NAN = json.JSONDecoder(object_pairs_hook=_unique)
