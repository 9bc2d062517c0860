"""One file of outcomes, and the user's choices among what it holds."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from nightproof.errors import InputError, quoted, some
from nightproof.files.strict_json import parse_json
from nightproof.outcomes.record import Choices, Outcomes

_HEAD_BYTES = 1 << 16


class ChoiceError(InputError):
    """A file holds several things. Where those are `conditions`, a caller may want them all."""

    conditions: list[str]


class File:
    """A file, with what reading it has `asked` of the choices, what was `picked`, and the `notes` to pass on."""

    def __init__(self, path: Path, choices: Choices) -> None:
        self.path, self.choices = path, choices
        self.asked: set[str] = set()
        self.picked: dict[str, str] = {}
        self.notes: list[str] = []
        self.may_hold_nan = False
        with path.open("rb") as stream:
            self.head = stream.read(_HEAD_BYTES)
        self.encoding = json.detect_encoding(self.head)

    @cached_property
    def start(self) -> str:
        """The text with which the file begins."""
        return self.head.decode(self.encoding, errors="replace").lstrip()

    @cached_property
    def document(self) -> Any:
        """The whole file as JSON, parsed once for both recognition and reading."""
        content = self.path.read_bytes()
        self.may_hold_nan = not self.encoding.startswith("utf-8") or b"NaN" in content or b"Infinity" in content
        return parse_json(content, self.path, allow_nan=True)

    def refuse(self, fault: str) -> NoReturn:
        """Refuse the file, by name."""
        raise InputError(f"{self.path}: {fault}")

    def note(self, fact: str) -> None:
        """Tell the user how the file was read."""
        self.notes.append(f"{self.path.name}: {fact}")

    def choice(self, option: str) -> str | None:
        """One of the user's choices, which from now on counts as used."""
        self.asked.add(option)
        value: str | None = getattr(self.choices, option)
        return value

    def pick(
        self, option: str, held: Collection[str], *, default: str | None = None, aliases: Mapping[str, str] = {}
    ) -> str:
        """The one that the user chose among the metrics, filters or conditions held, or else the only one."""
        wanted = self.choice(option)
        if wanted is None:
            wanted = next(iter(held)) if len(held) == 1 else default
        elif wanted not in held:
            wanted = aliases.get(wanted, wanted)
        if wanted is None or wanted not in held:
            refuse_choice(self.path, option, wanted, held)
        self.picked[option] = wanted
        return wanted

    def outcomes(self, format: str, scores: dict[str, float | list[float]], **more: Any) -> Outcomes:
        """The record of this file's scores."""
        return Outcomes(name=self.path.name, format=format, scores=scores, **more)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read a path, or to decode what it holds, into a refusal that names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or path}: it cannot be read ({error.strerror or error}).") from None
    except UnicodeError as error:
        raise InputError(f"{path}: this is not readable text ({error}). Save it as UTF-8.") from None
    except RecursionError:  # A value that the parser just managed can still be too deep to write out again.
        raise InputError(f"{path}: the JSON is nested too deeply; the limit is about 900 levels.") from None


def flag(option: str) -> str:
    """How a user gives a choice."""
    return "FILE::NAME" if option == "condition" else f"--{option.replace('_', '-')}"


def refuse_choice(where: object, option: str, wanted: str | None, held: Collection[str]) -> NoReturn:
    """Refuse a missing or wrong choice, and list the right ones."""
    if not held:
        raise InputError(f"{where}: it holds no {option} that gives each task a number.")
    fault = f"it holds {len(held):,} {option}s" if wanted is None else f"it holds no {option} {quoted(wanted)}"
    refusal = ChoiceError(f"{where}: {fault}. Choose with {flag(option)} from {some(held, 60)}.")
    refusal.conditions = list(held) if option == "condition" and wanted is None else []
    raise refusal
