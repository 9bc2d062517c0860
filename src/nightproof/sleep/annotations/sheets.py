"""The tables of a diary or a hypnogram: the sheets of a workbook, or the files in a folder."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from nightproof.errors import InputError, quoted, refuse_by_kind, some
from nightproof.files.folders import files_of
from nightproof.files.packing import suffix_of
from nightproof.files.tables import SUFFIXES, Roles, Table, open_tables
from nightproof.files.tables.delimited import DelimitedTable
from nightproof.sleep.annotations.edf import EdfStages
from nightproof.sleep.annotations.fitbit import fitbit_stages
from nightproof.sleep.annotations.stage_lists import stage_list

T = TypeVar("T")
SHEET_SUFFIXES = (*SUFFIXES, ".txt", ".json", ".edf")
"""Of the files that are read from a folder."""


class Sheet(NamedTuple):
    """A table, and the `name` of its sheet or its file, after any subfolder. It says whose it is, if no column does."""

    table: Table
    name: str


def open_sheets(path: Path, roles: Roles, fits: Callable[[Table], bool]) -> tuple[list[Sheet], list[str]]:
    """The tables that fit, and a sentence that names all else. If none does, the likeliest can say what it lacks."""
    if path.is_dir():
        named = {"_".join(file.relative_to(path).parts): file for file in files_of(path)}
        names, files = list(named), {name: file for name, file in named.items() if suffix_of(file) in SHEET_SUFFIXES}
        sheets = [Sheet(table, name) for name, file in files.items() for table in _tables_in(file, roles, fits)]
        if not sheets:
            raise InputError(f"{path} holds no table. Give a file, or a folder with a file for each person.")
    else:
        sheets = [Sheet(table, table.title) for table in _tables_in(path, roles, fits)]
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
    errors: dict[str, InputError] = {}
    for table, name in sheets:
        if "id" not in table:
            table.constants["id"] = name or table.path.name
        try:
            series, how = read(table)
        except InputError as error:
            errors.setdefault(name, error)
            continue
        whose = (
            f"for each {quoted(table.matches['id'][0])}" if "id" in table.matches else "under the id in its file's name"
        )
        names[f"{whose}, {how}"].append(name)
        for id_, part in series.items():
            parts[id_].append(part)
    refuse_by_kind(errors)
    return parts, [f"in {some(own, 3)}, {how}" if len(sheets) > 1 else how for how, own in names.items()]


def _tables_in(file: Path, roles: Roles, fits: Callable[[Table], bool]) -> list[Table]:
    if file.suffix.lower() == ".edf":
        return [EdfStages(file, roles)]
    if "stage" in roles and suffix_of(file) == ".json" and (logs := fitbit_stages(file, roles)):
        return [logs]
    tables = open_tables(file, roles)
    may_be_a_list = "stage" in roles and isinstance(tables[0], DelimitedTable) and not fits(tables[0])
    listed = stage_list(file, roles) if may_be_a_list else None
    return [listed] if listed and fits(listed) else tables
