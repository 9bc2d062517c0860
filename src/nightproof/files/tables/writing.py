"""Write a table in the format that its name promises: CSV, unless the suffix is that of another."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from nightproof.errors import printable

WRITTEN = (".csv", ".tsv", ".xlsx", ".parquet")
WRITTEN_IN_PARTS = (".csv", ".tsv", ".parquet")
_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")


def write_records(path: Path, kind: type[msgspec.Struct], records: Iterable[msgspec.Struct]) -> None:
    """Write a small table, with a column for each field."""
    write_table(path, kind.__struct_fields__, list(map(msgspec.structs.astuple, records)))


def write_table(path: Path, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Write a small table, in one of the `WRITTEN` formats."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        _write_workbook(path, [header, *rows])
    elif suffix == ".parquet":
        with path.open("wb") as file:
            pq.write_table(pa.table({name: [row[at] for row in rows] for at, name in enumerate(header)}), file)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter=_delimiter(path), lineterminator="\n")
            writer.writerows(map(_as_text, row) for row in (header, *rows))


def write_parts(path: Path, schema: pa.Schema, parts: Iterable[pa.Table]) -> None:
    """Write a large table, in a format that is `WRITTEN_IN_PARTS`. No text in it may need quotes."""
    with path.open("wb") as file:
        if path.suffix.lower() == ".parquet":
            writer = pq.ParquetWriter(file, schema)
        else:
            file.write(f"{_delimiter(path).join(schema.names)}\n".encode())
            plainly = pyarrow.csv.WriteOptions(include_header=False, delimiter=_delimiter(path), quoting_style="none")
            writer = pyarrow.csv.CSVWriter(file, schema, write_options=plainly)
        with writer:
            for part in parts:
                writer.write_table(part)


def _delimiter(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from taking a user's text for a formula."""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_MARKS) else cell


def _write_workbook(path: Path, rows: Sequence[Sequence[object]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell_of(value: object) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, printable(value))
        cell.data_type = "s"  # Never a formula.
        return cell

    for row in rows:
        sheet.append(list(map(cell_of, row)))
    book.save(path)
