"""One file of outcomes, with what recognising it and reading it both need."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from nightproof.errors import InputError, UnfinishedError
from nightproof.files.packing import ZIP, read_bytes
from nightproof.files.strict_json import holds_json_lines, parse_json
from nightproof.files.text import open_text

_HEAD_BYTES, _MOST_BYTES = 1 << 16, 1 << 31


class Hints(NamedTuple):
    """What reading a file may depend on.

    The ids of any `manifest` tell a native file's wrapper from a task of the same name. In nested JSON, `records` is
    the path to the rows, and a deep member becomes a column only if a flag has `named` it.
    """

    format: str | None = None
    manifest: Collection[str] | None = None
    records: str | None = None
    named: Sequence[str] = ()
    needs_texts: bool = False
    """Whether long texts are to be scored or shown, and not only told apart."""
    is_growing: bool = False
    """Whether its run may still be going on."""


class File:
    """A file, with what the user said of it."""

    def __init__(self, path: Path, hints: Hints) -> None:
        self.path, self.hints = path, hints
        self.head = read_bytes(path, _HEAD_BYTES)
        self.may_hold_nan = False

    @property
    def is_zip(self) -> bool:
        return self.head.startswith(ZIP)

    @cached_property
    def start(self) -> str:
        """The text with which the file begins."""
        if self.head.isascii():  # Spares a huge log the search for its first accent.
            return self.head.decode().lstrip()
        with open_text(self.path) as text:
            return text.read(_HEAD_BYTES).lstrip()

    @cached_property
    def is_json_lines(self) -> bool:
        """Whether it holds a JSON object on each line."""
        return self.start.startswith("{") and holds_json_lines(self.path)

    @cached_property
    def document(self) -> Any:
        """The whole file as JSON, parsed once for both recognition and reading."""
        content = self.content()
        self.may_hold_nan = b"\0" in content[:4] or b"NaN" in content or b"Infinity" in content
        return parse_json(content, self.path, allow_nan=True)

    def content(self) -> bytes:
        """The bytes of a format that must be held whole."""
        if self.path.stat().st_size > _MOST_BYTES:
            self.refuse("it is too large to hold in memory; the limit is 2 GiB. Save it in parts, or as JSON Lines.")
        return read_bytes(self.path)

    def refuse(self, fault: str) -> NoReturn:
        """Refuse the file, by name."""
        raise InputError(f"{self.path}: {fault}")

    def refuse_unfinished(self, fault: str) -> NoReturn:
        """Refuse it for what it does not hold yet."""
        raise UnfinishedError(f"{self.path}: {fault}")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read a path into a refusal that names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or path}: it cannot be read ({error.strerror or error}).") from None
    except RecursionError:  # A value that the parser just managed can still be too deep to write out again.
        raise InputError(f"{path}: the JSON is nested too deeply; the limit is about 900 levels.") from None
