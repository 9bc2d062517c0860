"""The user's choices among what a file holds, and the one rule for making them: the only candidate, or a question."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NoReturn

from nightproof.errors import InputError, check_choice, check_whole, quoted, some
from nightproof.files.names import simplified
from nightproof.tasks.readers.recognition import FORMATS

DUPLICATES = ("repeats", "first", "last")


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Each field is the flag of that name."""

    format: str | None = None
    metric: str | None = None
    filter: str | None = None
    task: str | None = None
    group_by: str | None = None
    id_column: str | None = None
    repeat_column: str | None = None
    condition_column: str | None = None
    duplicates: str | None = None
    records: str | None = None
    as_repeats: bool = False
    by: str | None = None
    show: int | None = None

    def __post_init__(self) -> None:
        if self.format is not None:
            check_choice("--format", self.format, FORMATS)
        if self.duplicates is not None:
            check_choice("--duplicates", self.duplicates, DUPLICATES)
        if self.show is not None:
            check_whole("--show", self.show, 1, 1000)

    @property
    def named(self) -> list[str]:
        """The columns that flags name."""
        flags = (self.metric, self.group_by, self.by, self.id_column, self.repeat_column, self.condition_column)
        return [name for given in flags if given for name in given.split(",")]


def pick(where: str, option: str, wanted: str | None, held: Collection[str], aliases: Mapping[str, str] = {}) -> str:
    """The one that the user chose among the metrics, filters or conditions held, or else the only one."""
    if wanted is None and len(held) == 1:
        return next(iter(held))
    if wanted is None or (found := find(aliases.get(wanted, wanted) if wanted not in held else wanted, held)) is None:
        refuse_choice(where, option, wanted, held)
    return found


def find(wanted: str, held: Collection[str]) -> str | None:
    """The name itself, or the only one that differs from it in nothing but letter case and punctuation."""
    if wanted in held:
        return wanted
    alike = [name for name in held if simplified(name) == simplified(wanted) != "" and _digits(name) == _digits(wanted)]
    return alike[0] if len(alike) == 1 else None


def flag(option: str) -> str:
    """How a user gives a choice."""
    return "FILE::NAME" if option in ("condition", "sheet") else f"--{option.replace('_', '-')}"


def refuse_choice(where: object, option: str, wanted: str | None, held: Collection[str], advice: str = "") -> NoReturn:
    """Refuse a missing or wrong choice, and list the right ones."""
    if not held:
        raise InputError(f"{where}: it holds no {option} that gives each task a number.")
    fault = f"it holds {len(held):,} {option}s" if wanted is None else f"it holds no {option} {quoted(wanted)}"
    raise InputError(f"{where}: {fault}. Choose with {flag(option)} from {some(held, 60)}.{advice}")


def _digits(name: str) -> list[str]:
    """So that `gpt-4.1` is never taken for `gpt-41`."""
    return "".join(letter if letter.isdigit() else " " for letter in name).split()
