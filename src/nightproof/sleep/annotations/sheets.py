"""The tables of a diary or a hypnogram: the sheets of a workbook, or the files in a folder."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from nightproof.errors import InputError, quoted, some
from nightproof.files.folders import entries_of
from nightproof.files.packing import suffix_of
from nightproof.files.tables import SUFFIXES, Roles, Table, open_tables
from nightproof.sleep.annotations.edf import EdfStages

T = TypeVar("T")
SHEET_SUFFIXES = (*SUFFIXES, ".txt", ".json", ".edf")
"""Of the files that are read from a folder."""


class Sheet(NamedTuple):
    """A table, and the `name` of its sheet or its file. That says whose it is, where no column does."""

    table: Table
    name: str


def open_sheets(path: Path, roles: Roles, fits: Callable[[Table], bool]) -> tuple[list[Sheet], list[str]]:
    """The tables that fit, and a sentence that names all else. If none does, the likeliest can say what it lacks."""
    if path.is_dir():
        names = [entry.name for entry in entries_of(path)]
        files = [path / name for name in names if suffix_of(path / name) in SHEET_SUFFIXES]
        sheets = [Sheet(table, file.name) for file in files if file.is_file() for table in _tables_in(file, roles)]
        if not sheets:
            raise InputError(f"{path} holds no table. Give a file, or a folder with a file for each person.")
    else:
        sheets = [Sheet(table, table.title) for table in _tables_in(path, roles)]
        names = [sheet.name for sheet in sheets]
    if len(names) == len(sheets) == 1:
        return sheets, []
    fitting = [sheet for sheet in sheets if fits(sheet.table) and sheet.table.has_rows()]
    fitting = fitting or [max(sheets, key=lambda sheet: (len(sheet.table.matches), len(sheet.table.header)))]
    used = {sheet.name for sheet in fitting}
    others = [name for name in names if name not in used]
    others += [f"{name}: {table.title}" for table, name in sheets if name in used and (table, name) not in fitting]
    return fitting, [f"Passed over {some(others)}, where no nights are."] if others else []


def read_sheets(
    sheets: Sequence[Sheet], read: Callable[[Table], tuple[Mapping[str, T], str]]
) -> tuple[dict[str, list[T]], list[str]]:
    """Each series' part of each sheet, and each distinct way in which sheets were read."""
    parts: dict[str, list[T]] = defaultdict(list)
    names: dict[str, list[str]] = defaultdict(list)
    for table, name in sheets:
        if "id" not in table and (name or isinstance(table, EdfStages)):
            table.constants["id"] = name or table.path.name
        series, how = read(table)
        whose = f"for each {quoted(table.matches['id'][0])}" if "id" in table.matches else "for the id in its name"
        names[f"{whose}, {how}"].append(name)
        for id_, part in series.items():
            parts[id_].append(part)
    return parts, [f"in {some(own, 3)}, {how}" if len(sheets) > 1 else how for how, own in names.items()]


def _tables_in(file: Path, roles: Roles) -> list[Table]:
    return [EdfStages(file, roles)] if file.suffix.lower() == ".edf" else open_tables(file, roles)
