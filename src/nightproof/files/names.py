"""The names and cells of users' tables, as far as they can be spoken of without Arrow."""

import os
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from nightproof.errors import quoted

UNSTORED = "unstored formula "
"""How a workbook's cell is marked if it holds a formula whose value was never worked out."""


@lru_cache(maxsize=4096)
def simplified(name: str) -> str:
    """A name without its letter case, spaces, punctuation and bracketed unit.

    >>> simplified(" Angle-Z (deg)")
    'anglez'
    """
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=.)[(\[][^(\[]*[)\]]\s*$", "", plain))


def cell_fault(column: str, cell: str, fault: str) -> str:
    """Say what is wrong with a cell. If it is a formula without a value, then that is the cause."""
    if cell.startswith(UNSTORED):
        fault = "is a formula without a stored value. Open the workbook in Excel or LibreOffice, and save it."
    return f"{column} {quoted(cell.removeprefix(UNSTORED))} {fault}"


def without_shared(names: Sequence[str], longest: int) -> list[str]:
    """Where some name is too long, all without the whole words at either end that they share.

    >>> without_shared(["results_2025_gpt-5_final.json", "results_2025_opus_final.json"], 20)
    ['...gpt-5...', '...opus...']
    """
    if len(set(names)) < 2 or max(map(len, names)) <= longest:
        return list(names)
    words = [re.split(r"(?<=[\s_/:,-])(?=[^\W_])", name) for name in names]
    start = min(len(os.path.commonprefix(words)), min(map(len, words)) - 1)  # noqa: RUF071 (These are no paths.)
    if start and all(each[start][0].isdigit() for each in words):  # A bare number would not say what it counts.
        start -= 1
    rests = [each[start:][::-1] for each in words]
    end = min(len(os.path.commonprefix(rests)), min(map(len, rests)) - 1)  # noqa: RUF071
    kept = ["".join(each[end:][::-1]) for each in rests]
    if start:
        kept = ["..." + text for text in kept]
    if end:
        kept = [text.rstrip(" _/:,-") + "..." for text in kept]
    return kept


def telling_folders(names: Sequence[str], paths: Sequence[Path | None]) -> list[str | None]:
    """For each name that occurs again, the nearest folder that best tells its path from those of the others.

    >>> telling_folders(["a", "a", "b"], [Path("ring/v1/a"), Path("watch/v1/a"), Path("b")])
    ['ring', 'watch', None]
    """
    telling: list[str | None] = [None] * len(names)
    for name in {name for name in names if names.count(name) > 1}:
        alike = [at for at, each in enumerate(names) if each == name]
        levels = [level for level in zip(*(_folders(paths[at]) for at in alike), strict=False) if len(set(level)) > 1]
        for at, folder in zip(alike, max(levels, key=lambda level: len(set(level)), default=()), strict=False):
            telling[at] = folder
    return telling


def _folders(path: Path | None) -> list[str]:
    """The names of the folders around a path, from the nearest outwards."""
    return [folder.name for folder in path.absolute().parents] if path else []
