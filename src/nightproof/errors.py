"""The one exception that bad input raises, and the phrases that its messages share."""

from collections.abc import Collection, Iterable
from itertools import islice


class InputError(ValueError):
    """Input that Nightproof refuses. The message says where the fault is and what to do."""


def quoted(value: object) -> str:
    """Quote a user's value for a message, cut short if it is long."""
    text = str(value)
    return f'"{text if len(text) <= 120 else text[:117] + "..."}"'


def some(values: Collection[object], most: int = 5) -> str:
    """List the first few values, and count the rest.

    >>> some(["a", "b", "c"], most=2)
    '"a", "b" and 1 more'
    """
    shown = ", ".join(map(quoted, islice(values, most)))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(n: int, noun: str, plural: str | None = None) -> str:
    """Put a count before its noun.

    >>> counted(1, "task"), counted(1400, "task")
    ('1 task', '1,400 tasks')
    """
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def check_choice(option: str, value: object, allowed: Iterable[str]) -> None:
    """Refuse a value that is not among an option's choices."""
    choices = list(allowed)
    if value not in choices:
        raise InputError(f"{option} must be one of {', '.join(choices)}; got {quoted(value)}.")


def check_whole(option: str, value: object, low: int, high: int = 2**63 - 1) -> None:
    """Refuse anything but a whole number from low to high, both included."""
    if type(value) is not int or not low <= value <= high:
        raise InputError(f"{option} must be a whole number from {low:,} to {high:,}; got {value!r}.")


def printable(text: str) -> str:
    r"""Spell out control characters, so that a user's text cannot move a terminal's cursor or start a line.

    >>> print(printable("a\x1b[31m\nb"))
    a\x1b[31m\nb
    """
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() or c in "\u200c\u200d\xa0" else ascii(c)[1:-1] for c in text)
    )
