"""What to call the conditions, so that each name has what tells it from the others."""

from collections.abc import Sequence
from pathlib import Path

from nightproof.errors import printable
from nightproof.files.names import without_shared

_LONGEST = 40


def told_apart(names: Sequence[str], sources: Sequence[object]) -> list[str]:
    """Files of one name go by the nearest folder that differs, and failing that by their place."""
    chosen = list(names)
    for name in {name for name in names if names.count(name) > 1}:
        alike = [at for at, each in enumerate(names) if each == name]
        folders = [_folders(sources[at]) for at in alike]
        levels = [level for level in zip(*folders, strict=False) if len(set(level)) > 1]
        for at, folder in zip(alike, max(levels, key=lambda level: len(set(level)), default=()), strict=False):
            chosen[at] = f"{printable(folder)}/{name}"
    chosen = without_shared(chosen, _LONGEST)
    return [f"{name} ({place})" if chosen.count(name) > 1 else name for place, name in enumerate(chosen, 1)]


def _folders(source: object) -> list[str]:
    """The names of the folders around a path, from the nearest outwards."""
    if isinstance(source, list | tuple) and source:
        source = source[0]
    if not isinstance(source, str | Path):
        return []
    return [folder.name for folder in Path(str(source).partition("::")[0]).absolute().parents]
