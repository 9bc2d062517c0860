"""`--groups`: which ids belong to one person, or to any other independent unit."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from nightproof.files.evidence import plain_json
from nightproof.files.hashing import sha256
from nightproof.files.strict_json import parse_json
from nightproof.splitting import checked_groups

GroupsSource = Path | Mapping[str, str] | None
_COLUMNS = {
    "id": ("id", "series_id", "series", "recording", "task_id", "task"),
    "group": ("group", "group_id", "person", "participant", "subject"),
}


@dataclass(frozen=True)
class Grouping:
    """The group of each id, and the hash of the mapping if the user supplied one."""

    groups: dict[str, str]
    supplied_sha256: str | None


def groups_content(source: Path | Mapping[str, str]) -> bytes:
    """The bytes of a JSON file, or of a mapping."""
    if isinstance(source, Path):
        return source.read_bytes()
    checked_groups(source, [id_ for id_ in source if isinstance(id_, str)], "groups")
    return plain_json(dict(source))


def read_grouping(source: GroupsSource, ids: Collection[str], *, exact: bool = True) -> Grouping:
    """The groups of these ids, in their order. Without a source, each id is its own group."""
    if source is None:
        return Grouping({id_: id_ for id_ in ids}, None)
    content, where = groups_content(source), source if isinstance(source, Path) else "groups"
    is_table = isinstance(source, Path) and source.suffix.lower() in (".csv", ".tsv", ".xlsx")
    groups = _from_table(Path(where)) if is_table else parse_json(content, where)
    return Grouping(checked_groups(groups, ids, where, exact=exact), sha256(content))


def _from_table(path: Path) -> dict[str, str]:
    from nightproof.files.tables import open_table  # Only a table pays for PyArrow.

    table = open_table(path, _COLUMNS)
    table.require(*_COLUMNS)
    rows, groups = table.read(), dict[str, str]()
    for position, (id_, group) in enumerate(zip(rows.strings("id"), rows.strings("group"), strict=True)):
        if groups.setdefault(id_, group) != group:
            rows.refuse(position, "id", "has two groups. Keep one.")
    return groups
