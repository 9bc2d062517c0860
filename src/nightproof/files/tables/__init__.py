"""The one table reader: CSV, TSV, Parquet, JSON Lines, JSON records and xlsx, with columns found by name."""

from pathlib import Path

from nightproof.errors import InputError
from nightproof.files.tables.rows import Rows
from nightproof.files.tables.table import Roles, Table

__all__ = ["SUFFIXES", "Roles", "Rows", "Table", "open_table"]

SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".xlsx")
_NOT_TABLES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as a plain .xlsx",
    b"\x1f\x8b": "compressed. Unpack it first",
    b"\x89HDF": "an HDF5 file, not a table. Give the folder that holds it",
}


def open_table(path: Path, roles: Roles) -> Table:
    """Open a table, and find the column for each role among its usual names."""
    with path.open("rb") as file:
        magic = file.read(4)
    suffix = path.suffix.lower()
    if not magic:
        raise InputError(f"{path}: the file is empty.")
    for start, fault in _NOT_TABLES.items():
        if magic.startswith(start):
            raise InputError(f"{path}: this is {fault}.")
    if magic == b"PAR1" or suffix == ".parquet":
        from nightproof.files.tables.parquet import ParquetTable

        return ParquetTable(path, roles)
    if magic == b"PK\x03\x04" or suffix == ".xlsx":
        from nightproof.files.tables.workbook import WorkbookTable

        return WorkbookTable(path, roles)
    if suffix in (".json", ".jsonl", ".ndjson") or magic.startswith((b'{"', b"[{")):
        from nightproof.files.tables.records import RecordsTable

        return RecordsTable(path, roles)
    from nightproof.files.tables.delimited import DelimitedTable

    return DelimitedTable(path, roles)
