"""What to call the conditions, so that each name has what tells it from the others."""

from collections.abc import Sequence
from pathlib import Path

from nightproof.errors import printable
from nightproof.files.names import telling_folders, without_shared

_LONGEST = 40


def told_apart(names: Sequence[str], sources: Sequence[object]) -> list[str]:
    """Files of one name go by the nearest folder that differs, and failing that by their place."""
    chosen = without_shared(with_their_folders(names, list(map(_path_of, sources))), _LONGEST)
    return [f"{name} ({place})" if chosen.count(name) > 1 else name for place, name in enumerate(chosen, 1)]


def with_their_folders(names: Sequence[str], paths: Sequence[Path | None]) -> list[str]:
    """Each name that occurs again, such as a report.xml in each run's folder, after the folder that tells it apart."""
    folders = telling_folders(names, paths)
    return [
        name if folder is None else f"{printable(folder)}/{name}" for name, folder in zip(names, folders, strict=True)
    ]


def _path_of(source: object) -> Path | None:
    if isinstance(source, list | tuple) and source:
        source = source[0]
    return Path(str(source).partition("::")[0]) if isinstance(source, str | Path) else None
