"""The one exception that bad input raises, and the phrases that its messages share."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_CHOICES = (
    "night|onset|wakeup|calendar|dmy|mdy|ymd|g|mg|deg|rad|none|train|test|all|folds|out-of-fold|fail|drop|repeats|first|"
    "last|better|no-worse|worse|table|event_ap|file|id|wake|macro|pooled"
)
_VALUE = rf"""(?:0|LOW) HIGH|\w+=\w*|"[^"]*"|'[^']*'|(?:{_CHOICES}|[A-Z]+|[A-Z]\w+/\w+|\d+(?:\.\d+)?)(?![\w/-])"""
_FLAG_OR_QUOTED = re.compile(rf'"[^"]*"|(?<![^\s(])--(?P<flag>[a-z][a-z-]*)(?!\w)(?: (?P<value>{_VALUE}))?')
_SWITCHES = {
    "higher-is-better": "lower_is_better=False",
    **{
        flag: f"{flag.replace('-', '_')}=True"
        for flag in (
            "lower-is-better",
            "allow-graded",
            "twelve-hour",
            "trust-clock",
            "mix-makers",
            "as-repeats",
            "ignore-new",
            "aa",
            "overwrite",
        )
    },
}
_EMPTY = '""'
MOST_NAMED = 20
_MOST_IN_FULL = 3


class InputError(ValueError):
    """Input that Nightproof refuses. The message says where the fault is and what to do.

    Messages are written for the command line, and name flags. The public functions have them `name_keywords` instead.
    """

    _names_keywords = False

    @property
    def for_command(self) -> str:
        """The message, with flags."""
        return super().__str__()

    @property
    def faults(self) -> list[str]:
        """The message for each fault that was found."""
        return [self.for_command]

    def name_keywords(self) -> None:
        """From now on, say `diary_date="night"` where the message has `--diary-date night`."""
        self._names_keywords = True

    def __str__(self) -> str:
        return _FLAG_OR_QUOTED.sub(_as_keyword, self.for_command) if self._names_keywords else self.for_command


class UnfinishedError(InputError):
    """A file that is missing, empty or cut short, as it may be while another program is still at work on it."""


class RowsError(InputError):
    """A fault in some rows of a table, which may be read on without them to find its other faults."""

    def __init__(self, message: str, row_numbers: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.row_numbers = row_numbers


class SeveralErrors(InputError):
    """The refusals of several files. Its arguments are their messages."""

    @property
    def for_command(self) -> str:
        return "\n".join(self.faults)

    @property
    def faults(self) -> list[str]:
        return list(self.args)


def for_all(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Work on every item before any is refused, so that one try shows the user all that needs mending."""
    results, errors = [], []
    for item in items:
        try:
            results.append(work(item))
        except InputError as error:
            errors.append(error)
    refuse_all(errors)
    return results


def refuse_all(errors: Sequence[InputError]) -> None:
    """Raise one error with every distinct fault, if there is any."""
    if len(faults := dict.fromkeys(fault for error in errors for fault in error.faults)) > 1:
        raise SeveralErrors(*faults)
    if errors:
        raise errors[0]


def refuse_by_kind(errors: Mapping[str, InputError]) -> None:
    """Like `refuse_all`, for the errors of many named things. Of those with the same advice, only a few are in full."""
    kinds: dict[str, dict[str, str]] = {}
    for name, error in errors.items():
        for fault in error.faults:
            advice = fault.partition(" Also check ")[0].rpartition(". ")[2]
            kinds.setdefault(advice, {}).setdefault(fault, name)
    messages = []
    for names in kinds.values():
        messages += list(names)[:_MOST_IN_FULL]
        if others := list(names.values())[_MOST_IN_FULL:]:
            messages[-1] += f" The same holds for {some(others, MOST_NAMED)}."
    refuse_all(list(errors.values()) if len(errors) == 1 else list(map(InputError, messages)))


def _as_keyword(match: re.Match[str]) -> str:
    """A flag and any value after it, as Python's keyword.

    >>> _FLAG_OR_QUOTED.sub(_as_keyword, "Add --diary-date night, --range 0 HIGH or --allow-graded.")
    'Add diary_date="night", range=(0, HIGH) or allow_graded=True.'
    """
    flag, value = match["flag"], match["value"]
    if flag is None or flag.startswith("no-"):  # A user's own text, or another tool's flag.
        return match[0]
    if flag in _SWITCHES:
        return _SWITCHES[flag] + (f" {value}" if value else "")
    if flag == "column":
        role, _, name = (value or "ROLE=NAME").partition("=")
        return f'columns={{"{role}": {name or _EMPTY}}}'
    if value is None or value.startswith(("'", '"')) or re.fullmatch(r"[A-Z]+(?<!UTC)|[\d.]+", value):
        return f"{flag.replace('-', '_')}={value or ''}"
    return f"{flag.replace('-', '_')}=" + (f"({value.replace(' ', ', ')})" if " " in value else f'"{value}"')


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


def listed_places(places: Sequence[str]) -> str:
    """The first of some rows or cells, for a message."""
    return ", ".join(places[:MOST_NAMED]) + (" and others" if len(places) > MOST_NAMED else "")


def also_check(others: Sequence[str], faulty: int, rows: int) -> str:
    """The end of a message, which names the other places with a fault, unless most of a column's rows have it.

    >>> also_check(["row 9", "row 14"], faulty=3, rows=20)
    ' Also check row 9, row 14.'
    """
    return f" Also check {listed_places(others)}." if others and faulty <= max(rows / 2, 3) else ""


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
