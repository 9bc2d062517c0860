"""`--groups`: which ids belong to one person, or to any other independent unit."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nightproof.errors import InputError, quoted, some
from nightproof.files.evidence import plain_json
from nightproof.files.hashing import sha256
from nightproof.files.packing import read_bytes, suffix_of
from nightproof.files.strict_json import opening_of, parse_json
from nightproof.protocol.splitting import checked_groups

GroupsSource = Path | Mapping[str, str] | None
_MOST_SUBGROUPS = 12
_RESPELLINGS = {
    r"[\u0300-\u036f]": "",  # Accents.
    r"(?<=\d)[.,]0+(?=\s*(\0|$))": "",  # A spreadsheet's .0
    r"(?<!\d)0+(?=\d)": "",
    r"(?<=\d)[\s._-]+(?=\d)": "\1",  # 1-2 is not 12.
    r"[\s._-]": "",
}
_PEOPLE = [f"{name}{ending}" for name in ("person", "participant", "subject", "patient") for ending in ("", "_id")]
_COLUMNS = {
    "id": ("series_id", "series", "recording_id", "recording", "task_id", "task", "id", "file", "filename"),
    "group": ("group", "group_id", *_PEOPLE),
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
    is_object = not isinstance(source, Path) or _holds_an_object(source)
    groups = (
        parse_json(read_bytes(source) if isinstance(source, Path) else content, where)
        if is_object
        else _from_table(Path(where))
    )
    if isinstance(groups, dict) and next(iter(ids), None) not in groups:
        groups = _by_id(groups, set(ids), where)
    checked = checked_groups(groups, ids, where, exact=exact)
    _refuse_respellings(checked, where)
    return Grouping(checked, sha256(content))


def read_subgroups(source: GroupsSource, groups: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Each further column of a table that sorts these people into a few subgroups, by person.

    Names and birth dates have too many values to be among them.
    """
    if not isinstance(source, Path) or _holds_an_object(source):
        return {}
    from nightproof.files.tables import open_table

    table = open_table(source, _COLUMNS)
    rows, people = table.read_every_column(), set(groups.values())
    whose = [groups.get(_id_in(name, groups)) for name in rows.strings(table.matches["id"][0])]
    found = {}
    for name in rows.cells.keys() - {column for columns in table.matches.values() for column in columns[:1]}:
        pairs = {(person, value) for person, value in zip(whose, rows.strings(name), strict=True) if person and value}
        is_few = 1 < len({value for _, value in pairs}) <= min(_MOST_SUBGROUPS, len(people) / 2)
        if is_few and len(dict(pairs)) == len(pairs):
            found[name] = dict(sorted(pairs))
    return found


def _by_id(groups: dict[str, str], ids: Collection[str], where: object) -> dict[str, str]:
    """A table may list the files that the ids come from."""
    by_id: dict[str, str] = {}
    for name, group in groups.items():
        if by_id.setdefault(id_ := _id_in(name, ids), group) != group:
            raise InputError(f"{where}: {quoted(id_)} has two groups. Keep one.")
    return by_id


def _id_in(name: str, ids: Collection[str]) -> str:
    """The id that is left of a file's name without its suffixes. Any other name stays as it is."""
    stem = name
    while stem not in ids and (suffix := re.search(r"\.[A-Za-z]\w*$", stem)):
        stem = stem[: suffix.start()]
    return stem if stem in ids else name


def _holds_an_object(path: Path) -> bool:
    opening = opening_of(path)
    return suffix_of(path) not in (".jsonl", ".ndjson") and (
        opening == b"{" or (suffix_of(path) == ".json" and opening != b"[")
    )


def spelled_alike(groups: Iterable[str]) -> dict[str, str]:
    """The first spelling of each group that is also spelled in another way, by that other way."""
    names, firsts = list(dict.fromkeys(groups)), dict[str, str]()
    pairs = (
        (name, firsts.setdefault(plain, name)) for name, plain in zip(names, _spelled_plainly(names), strict=False)
    )
    return {name: first for name, first in pairs if name != first}


def _refuse_respellings(groups: Mapping[str, str], where: object) -> None:
    """Two spellings of one name would put one person on both sides of a split."""
    for name, other in spelled_alike(groups.values()).items():
        are_ids = groups.get(name) == name and groups.get(other) == other  # Recordings named 01 and 1 stay two.
        if not are_ids:
            raise InputError(
                f"{where}: the groups {quoted(other)} and {quoted(name)} differ only in spelling. "
                "Spell them alike if they are one, or give them clearly different names."
            )


def _spelled_plainly(names: Sequence[str]) -> list[str]:
    """Names without their letter case, accents, spaces, leading zeros and a spreadsheet's `.0`.

    >>> _spelled_plainly(["Zoë 07.0", "zoe_7", "zoe 70"])
    ['zoe7', 'zoe7', 'zoe70']
    """
    text = unicodedata.normalize("NFKD", "\0".join(names).casefold())  # No group holds a NUL.
    for pattern, plain in _RESPELLINGS.items():
        text = re.sub(pattern, plain, text)
    return text.split("\0")


def _from_table(path: Path) -> dict[str, str]:
    from nightproof.files.tables import open_table  # Only a table pays for PyArrow.

    table = open_table(path, _COLUMNS)
    table.require(*_COLUMNS)
    if len(rivals := table.matches["group"]) > 1:  # A study's `group` is often its arm, beside the person.
        raise InputError(f"{path}: each of {some(rivals)} could be the group. Keep the one that says whose each id is.")
    rows, groups = table.read(), dict[str, str]()
    for position, (id_, group) in enumerate(zip(rows.strings("id"), rows.strings("group"), strict=True)):
        if groups.setdefault(id_, group) != group:
            rows.refuse(position, "id", "has two groups. Keep one.")
    return groups
