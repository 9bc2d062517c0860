"""The record of who looked at a frozen test: write-once files, each with the hash of the one before.

A look is one command that first shows some candidates' results. Each later look has less of alpha, so that the chance
that any candidate is ever wrongly called better stays under alpha.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import msgspec

from nightproof.errors import InputError
from nightproof.files.evidence import Evidence, Record
from nightproof.files.hashing import ChangedError, sha256
from nightproof.files.publishing import publish

FOLDER = "looks"
_ATTEMPTS = 10
"""Two commands that begin one record at the same instant may each clear away the other's draft."""


class Seen(Record, frozen=True):
    """One condition, known by the hash of its answers. A `free` one is no candidate. A study's has its `run` folder."""

    name: str
    answers_sha256: str
    free: bool = False
    run: str | None = None


class Look(Evidence, frozen=True):
    """`looks/<record>.json`. `look` counts only the records that showed a new candidate, and is otherwise None."""

    schema: ClassVar[str] = "nightproof.look/v1"
    record: int
    previous_sha256: str
    look: int | None
    partition: str
    seen: tuple[Seen, ...]


class Standing(NamedTuple):
    """The look at which a candidate was first seen, and how many candidates that look had."""

    look: int
    candidates: int


@dataclass(frozen=True)
class Ledger:
    """The records in a folder. `last_sha256` is that of the last, or of the frozen protocol where there is none yet.

    `unwritten` says why the last one could not be written, if it could not.
    """

    folder: Path
    records: tuple[Look, ...]
    last_sha256: str
    unwritten: str | None = None

    @classmethod
    def read(cls, within: Path, protocol_sha256: str) -> Self:
        """Read the records of a study or a frozen split, and refuse a chain that is broken."""
        folder, records, previous = within / FOLDER, [], protocol_sha256
        numbers = [int(path.stem) for path in folder.glob(f"{'[0-9]' * 6}.json")]
        for number in range(1, max(numbers, default=0) + 1):
            if not (path := _path_of(folder, number)).is_file():
                raise ChangedError(path, "is missing")
            content = path.read_bytes()
            record = Look.decode(content, path)
            if (record.record, record.previous_sha256) != (number, previous):
                raise ChangedError(path, "does not follow the record before it, or is of another frozen test")
            records.append(record)
            previous = sha256(content)
        return cls(folder, tuple(records), previous)

    def after(self, partition: str, seen: Sequence[Seen]) -> "Ledger":
        """Record what a command is about to show, unless all of it is on record. Of two at once, one goes second."""
        ledger, failures = self, 0
        while new := ledger._new_among(seen):
            has_candidate = any(not each.free and each.answers_sha256 not in ledger._first_seen for each in new)
            number, look = len(ledger.records) + 1, ledger.looks + 1 if has_candidate else None
            record = Look(number, ledger.last_sha256, look, partition, new)
            extended = replace(ledger, records=(*ledger.records, record), last_sha256=sha256(record.encode()))
            try:
                publish(_path_of(self.folder, number), record.encode())
            except (InputError, OSError) as error:
                failures += not _path_of(self.folder, number).is_file()
                if failures == _ATTEMPTS:
                    return replace(extended, unwritten=str(error).removesuffix(" Nothing was changed."))
                anchor = ledger.records[0].previous_sha256 if ledger.records else ledger.last_sha256
                ledger = Ledger.read(self.folder.parent, anchor)
            else:
                return extended
        return ledger

    @property
    def looks(self) -> int:
        """How many looks there have been."""
        return sum(record.look is not None for record in self.records)

    @property
    def cautions(self) -> list[str]:
        """What must be said beside an answer that rests on these records."""
        if self.unwritten is None:
            return []
        return [f"This look could not be recorded, so later ones will not count it: {self.unwritten}"]

    def standing(self, answers_sha256: str) -> Standing | None:
        """Where a candidate stands; None for a condition that is free."""
        look = self._first_seen[answers_sha256]
        return None if look is None else Standing(look, self._candidates[look])

    @cached_property
    def _first_seen(self) -> dict[str, int | None]:
        looks: dict[str, int | None] = {}
        for record in self.records:
            for each in record.seen:
                looks.setdefault(each.answers_sha256, None if each.free else record.look)
        return looks

    @cached_property
    def _candidates(self) -> Counter[int | None]:
        return Counter(self._first_seen.values())

    def _new_among(self, seen: Sequence[Seen]) -> tuple[Seen, ...]:
        """Every run is recorded, but outcome files only once. The first that a task list ever sees is its baseline."""
        known = {(each.answers_sha256, each.run) for record in self.records for each in record.seen}
        new: dict[tuple[str, str | None], Seen] = {}
        for each in seen:
            is_baseline = each.run is None and not self.records and not new
            if (key := (each.answers_sha256, each.run)) not in known:
                new.setdefault(key, msgspec.structs.replace(each, free=each.free or is_baseline))
        return tuple(new.values())


def _path_of(folder: Path, number: int) -> Path:
    return folder / f"{number:06}.json"
