"""JSON that means one thing only: no repeated key, and no NaN or Infinity unless the format has them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from nightproof.errors import InputError, UnfinishedError, quoted
from nightproof.files.packing import read_bytes, suffix_of
from nightproof.files.text import open_text, text_of

_OPENING, _COMMA, _CLOSING = map(re.compile, (r"\s*\[\s*+(?!\])", r"\s*,\s*", r"(^\s*\[)?\s*\]\s*"))


def parse_json(document: str | bytes, where: object, *, allow_nan: bool = False) -> Any:
    """Parse a document, naming `where` in any refusal.

    >>> parse_json('{"a": 1, "a": 0}', "a.json")
    Traceback (most recent call last):
    nightproof.errors.InputError: a.json: the key "a" occurs twice in one object. Keep one of them.
    """
    if isinstance(document, bytes) and (flat := _flat_object(document)) is not None:
        return flat
    text = document if isinstance(document, str) else text_of(document, where)
    with _refusing(where, text):
        return (_WITH_NAN if allow_nan else _STRICT).decode(text)


def read_json(path: Path, *, allow_nan: bool = False) -> Any:
    """Parse a file."""
    return parse_json(read_bytes(path), path, allow_nan=allow_nan)


def read_json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield the number and value of each line that is not blank, holding one line at a time."""
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if not line.isspace():
                yield number, parse_json(line, f"{path}, line {number}", allow_nan=True)


def opening_of(path: Path) -> bytes:
    """A file's first character after any spaces, in whichever encoding, by which JSON is told from other text."""
    return read_bytes(path, 64).lstrip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe")[:1]


def holds_json_lines(path: Path) -> bool:
    """Whether a file is named so, or else its first line is a whole object and another follows it."""
    if suffix_of(path) in (".jsonl", ".ndjson"):
        return True
    with open_text(path) as file:
        lines = filter(None, map(str.strip, iter(lambda: file.readline(1 << 24), "")))
        first, second, *_ = *islice(lines, 2), "", ""
    return first.startswith("{") and first.endswith("}") and second.startswith("{")


def read_json_items(path: Path) -> Iterator[Any]:
    """Yield the items of a file that is one list, holding one parsed item at a time."""
    text, position, mark = text_of(read_bytes(path), path), 0, _OPENING
    with _refusing(path, text):
        while found := mark.match(text, position):
            item, position = _WITH_NAN.raw_decode(text, found.end())
            yield item
            mark = _COMMA
        if not _CLOSING.fullmatch(text, position):
            raise json.JSONDecodeError("Expecting ',' or the end of the list", text, position)


def _flat_object(content: bytes) -> dict[str, Any] | None:
    """An object with none inside, if it has a colon for each key and no more, which proves that no key is repeated.

    Python's parser can refuse a repeated key itself, but takes over twice as long: a second more for a million tasks.
    """
    if content.count(b"{") != 1 or b"\\u" in content:
        return None
    try:
        members = msgspec.json.decode(content, type=dict)
    except (ValueError, RecursionError):
        return None
    return members if content.count(b":") == len(members) + "".join(members).count(":") else None


@contextmanager
def _refusing(where: object, document: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    except RecursionError:
        raise InputError(f"{where}: the JSON is nested too deeply; the limit is about 900 levels.") from None
    except ValueError as error:
        fault = f"this is not valid JSON ({error}). Is it cut short?" if document.strip() else "the file is empty."
        is_at_the_end = isinstance(error, json.JSONDecodeError) and (
            error.msg.startswith("Unterminated") or len(document.rstrip()) - error.pos < len("-Infinity")
        )
        raise (UnfinishedError if is_at_the_end else InputError)(f"{where}: {fault}") from None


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
