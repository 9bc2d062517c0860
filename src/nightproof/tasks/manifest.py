"""The list of tasks that a comparison must cover."""

import os
from dataclasses import dataclass, field
from typing import Self

from nightproof.files.hashing import sha256
from nightproof.protocol.lists import IdList, read_ids, refuse_repeated
from nightproof.protocol.looks import Ledger
from nightproof.tasks.ids import check_ids


@dataclass(frozen=True, kw_only=True)
class TaskList:
    """`every` task that a manifest or a frozen split lists, and those that are `compared`. Without either, None."""

    every: list[str] | None = None
    compared: list[str] | None = None
    groups: dict[str, str] | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    ledger: Ledger | None = None
    """Of the looks so far, where these are the tasks of a frozen test."""

    @classmethod
    def of(cls, ids: list[str]) -> Self:
        """All the tasks of a manifest."""
        return cls(every=ids, compared=ids, hashes={"tasks": sha256("\0".join(sorted(ids)).encode())})


def read_manifest(source: IdList) -> list[str]:
    """The ids of a manifest, in its order. It is a file, or the value that a JSON file would hold.

    >>> read_manifest({"tasks": [{"id": "a"}, {"id": "b"}]})
    ['a', 'b']
    """
    where = source if isinstance(source, str | os.PathLike) else "the manifest"
    ids = read_ids(source, where)
    check_ids(ids, where)
    refuse_repeated(ids, where)
    return ids
