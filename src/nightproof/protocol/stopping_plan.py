"""What is fixed before a trial that may stop early: the tasks, their order and the question."""

from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Self

from nightproof.errors import InputError, check_whole, quoted
from nightproof.files.evidence import Evidence
from nightproof.files.hashing import sha256
from nightproof.files.publishing import publishing

FILE = "plan.json"


class StoppingPlan(Evidence, frozen=True):
    """`plan.json`. Without a `margin` it asks who wins. A task is finished once it has so many `repeats`."""

    schema: ClassVar[str] = "nightproof.plan/v1"
    seed: int
    alpha: float
    margin: float | None
    metric: str | None
    lower_is_better: bool | None
    repeats: int | None
    order: tuple[str, ...]

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read a plan's folder, or its file."""
        file = path / FILE if path.is_dir() else path
        if not file.is_file():
            raise InputError(f"{path} is no plan: it has no {FILE}. Make one with nightproof plan.")
        return cls.read(file)

    def freeze(self, folder: Path) -> None:
        """Write its folder, unless the very same plan is there already."""
        if (folder / FILE).is_file():
            stored = self.open(folder)
            if changed := [name for name in self.__struct_fields__ if getattr(stored, name) != getattr(self, name)]:
                what = "list of tasks" if changed == ["order"] else changed[0]
                raise InputError(f"{folder} was frozen with another {what}. Keep to that, or choose another --output.")
            return
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
        with publishing(folder) as draft:
            draft.mkdir()
            (draft / FILE).write_bytes(self.encode())
            (draft / "order.txt").write_bytes("".join(f"{id_}\n" for id_ in self.order).encode())


def in_order(ids: Iterable[str], seed: int) -> tuple[str, ...]:
    """By the SHA-256 of the seed, NUL and the id, so that the order in which they were listed plays no part.

    >>> in_order("abcdef", seed=0)
    ('f', 'd', 'c', 'e', 'a', 'b')
    """
    check_whole("--seed", seed, 0)
    order = tuple(sorted(ids, key=lambda id_: sha256(f"{seed}\0{id_}".encode())))
    if broken := [id_ for id_ in order if len(id_.splitlines()) > 1]:
        raise InputError(f"the id {quoted(broken[0])} has a line break, and order.txt has a line for each. Rename it.")
    return order
