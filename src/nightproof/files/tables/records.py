"""Tables in JSON: a record on each line, a list of records, or an object in one of the layouts that pandas writes."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nightproof.errors import InputError, quoted, some
from nightproof.files.names import simplified
from nightproof.files.strict_json import holds_json_lines, read_json, read_json_items, read_json_lines
from nightproof.files.tables.kept import KeptTable
from nightproof.files.tables.table import Roles, Table
from nightproof.files.text import open_text

_MOST_COLUMNS = 1_000
Records = Iterable[tuple[int, object]]


def open_records(path: Path, roles: Roles) -> list[Table]:
    """The tables of a JSON file. An object may hold several lists of records, each under its title."""
    with open_text(path) as file:
        is_list = file.read(4096).lstrip().startswith("[")
    if is_list:
        return [_table(path, roles, enumerate(read_json_items(path), 1))]
    if holds_json_lines(path):
        return [_table(path, roles, read_json_lines(path))]
    document = read_json(path, allow_nan=True)
    if not isinstance(document, dict) or not document:
        raise InputError(
            f"{path}: this JSON holds no table. Give a list of records, each with a member for each column."
        )
    lists = lists_of_records(document)
    if len(lists) > 1:
        return [_table(path, roles, enumerate(records, 1), title) for title, records in lists.items()]
    return [_table(path, roles, enumerate(next(iter(lists.values())) if lists else _records(path, document, roles), 1))]


def open_records_at(path: Path, roles: Roles, place: str) -> Table:
    """The table at a dotted path within a JSON file: a list of records, or an object with one for each id."""
    if holds_json_lines(path):
        found = [member_at(line, place) for _, line in read_json_lines(path)]
        held: Any = [record for each in found if each for record in (each if isinstance(each, list) else [each])]
        document = next((line for _, line in read_json_lines(path)), None)
    else:
        document = read_json(path, allow_nan=True)
        held = member_at(document, place)
    if not held or not isinstance(held, list | dict):
        members = f" At its top it has {some(document, 8)}." if isinstance(document, dict) else ""
        raise InputError(f"{path}: there are no records at {quoted(place)}.{members} Join the names with dots.")
    return _table(path, roles, enumerate(held if isinstance(held, list) else _records(path, held, roles), 1))


def member_at(value: object, place: str) -> object:
    """What stands at a dotted path, or None. An item of a list goes by its position, or by its own name or key.

    >>> record = {"eval.v2": {"scores": [{"name": "f1", "value": 0.5}]}}
    >>> member_at(record, "eval.v2.scores.0.value"), member_at(record, "eval.v2.scores.f1.value")
    (0.5, 0.5)
    """
    if isinstance(value, list):
        named = {str(item.get("name", item.get("key"))): item for item in value if isinstance(item, dict)}
        value = named | {str(position): item for position, item in enumerate(value)}
    if not isinstance(value, dict):
        return None
    if place in value:
        return value[place]
    dots = (at for at, letter in enumerate(place) if letter == "." and place[:at] in value)
    return next((found for at in dots if (found := member_at(value[place[:at]], place[at + 1 :])) is not None), None)


def lists_of_records(document: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The members of an object, or of the objects within it, that are lists of objects."""
    if "schema" in document and "data" in document:  # pandas's orient="table" also lists the fields as objects.
        document = {"data": document["data"]}
    members = dict(document)
    for outer, held in document.items():
        if isinstance(held, dict) and len(document) <= 20:
            members |= {f"{outer}.{inner}": value for inner, value in held.items()}
    return {
        name: held for name, held in members.items() if isinstance(held, list) and held and isinstance(held[0], dict)
    }


def _records(path: Path, document: dict[str, Any], roles: Roles) -> list[dict[str, Any]]:
    """The rows of an object that holds a table by its columns, or by its ids."""
    if _is_split(document):
        names, data, index = list(map(str, document["columns"])), document["data"], document.get("index")
        labels = index if isinstance(index, list) and len(index) == len(data) else [None] * len(data)
        return [{"": label} | dict(zip(names, row, strict=True)) for label, row in zip(labels, data, strict=True)]
    usual = {simplified(name) for names in roles.values() for name in names}
    kinds = {type(value) if isinstance(value, dict | list) else object for value in document.values()}
    if kinds == {list} and len(set(map(len, document.values()))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)]
    if kinds == {dict}:
        labels = list(dict.fromkeys(label for held in document.values() for label in held))
        if len(labels) > len(document) and not usual.isdisjoint(map(simplified, document)):
            return [{"": label} | {name: held.get(label) for name, held in document.items()} for label in labels]
        return [{"": key} | held for key, held in document.items()]
    if kinds == {object}:
        return [{"id": key, "value": value} for key, value in document.items()]
    raise InputError(
        f"{path}: this is valid JSON, but not laid out as a table; its members are {some(document, 8)}. "
        "Give a list of records, each with a member for each column; or name the path to one with --records."
    )


def _is_split(document: dict[str, Any]) -> bool:
    """Whether the names of the columns stand apart from the rows, as in pandas's orient="split"."""
    columns, data = document.get("columns"), document.get("data")
    if not isinstance(columns, list) or not isinstance(data, list):
        return False
    return all(isinstance(row, list) and len(row) == len(columns) for row in data)


def _table(path: Path, roles: Roles, records: Records, title: str = "") -> Table:
    """The members of an inner object are columns too, named `outer.inner`. So is a deeper one that a role names."""
    header: list[str] = []
    positions: dict[str, int] = {}
    usual = {simplified(name) for names in roles.values() for name in names}
    deep = [name for names in roles.values() for name in names if "." in name]

    def kept(name: str, cell: object) -> object:
        """Spelling out every transcript would take longer than parsing it."""
        return "(nested)" if cell and isinstance(cell, list | dict) and simplified(name) not in usual else cell

    def rows() -> Iterator[tuple[int, dict[int, object]]]:
        for number, record in records:
            if not isinstance(record, dict):
                raise InputError(f"{path}, row {number}: a row must be a JSON object, with a member for each column.")
            members = dict(record)
            for outer, cell in record.items():
                if isinstance(cell, dict) and len(header) + len(cell) <= _MOST_COLUMNS:
                    members |= {f"{outer}.{inner}": value for inner, value in cell.items()}
            members |= {name: cell for name in deep if (cell := member_at(record, name)) is not None}
            for name in members:
                if name not in positions:
                    positions[name] = len(header)
                    header.append(name.encode(errors="backslashreplace").decode())
            if len(header) > 2 * _MOST_COLUMNS:
                raise InputError(
                    f"{path}, row {number}: the records have too many members; the limit is {2 * _MOST_COLUMNS:,}."
                )
            yield number, {positions[name]: kept(name, cell) for name, cell in members.items()}

    return KeptTable(path, roles, header, rows(), title=title)
