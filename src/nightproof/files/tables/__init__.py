"""The one table reader: CSV, TSV, Parquet, JSON and xlsx, compressed or not, with columns found by name."""

from pathlib import Path

from nightproof.errors import InputError, some
from nightproof.files.packing import ZIP, read_bytes, suffix_of
from nightproof.files.tables.rows import Rows
from nightproof.files.tables.table import Roles, Table

__all__ = ["SUFFIXES", "Roles", "Rows", "Table", "open_table", "open_tables"]

SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".xlsx")
_NOT_TABLES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as a plain .xlsx",
    b"\x89HDF": "an HDF5 file, not a table. Give the folder that holds it",
}


def open_tables(path: Path, roles: Roles) -> list[Table]:
    """Open each table in a file, and find the column for each role among its usual names."""
    magic, suffix = read_bytes(path, 4), suffix_of(path)
    if not magic:
        raise InputError(f"{path}: the file is empty.")
    if magic in _NOT_TABLES:
        raise InputError(f"{path}: this is {_NOT_TABLES[magic]}.")
    if magic == b"PAR1" or suffix == ".parquet":
        from nightproof.files.tables.parquet import ParquetTable

        return [ParquetTable(path, roles)]
    if magic == ZIP or suffix == ".xlsx":
        from nightproof.files.tables.workbook import open_workbook

        return open_workbook(path, roles)
    if suffix in (".json", ".jsonl", ".ndjson") or magic.startswith((b'{"', b"[{")):
        from nightproof.files.tables.records import open_records

        return open_records(path, roles)
    from nightproof.files.tables.delimited import DelimitedTable

    return [DelimitedTable(path, roles)]


def open_table(path: Path, roles: Roles) -> Table:
    """Open the one table of a file that has columns for these roles."""
    tables = open_tables(path, roles)
    if len(fitting := [table.title for table in tables if len(table.matches) > 1]) > 1:
        raise InputError(f"{path}: the sheets {some(fitting)} each hold such a table. Join them, or keep one.")
    return max(tables, key=lambda table: len(table.matches))
