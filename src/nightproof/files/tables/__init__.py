"""The one table reader: CSV, TSV, Parquet, JSON and workbooks, compressed or not, with columns found by name."""

from pathlib import Path

from nightproof.errors import InputError, some
from nightproof.files.packing import COMPRESSED_SUFFIXES, ZIP, read_bytes, suffix_of
from nightproof.files.tables.rows import Rows
from nightproof.files.tables.sheets import sheet_table
from nightproof.files.tables.spreadsheets import OLD_EXCEL, is_a_workbook, open_sheets
from nightproof.files.tables.table import Roles, Table

__all__ = ["SUFFIXES", "Roles", "Rows", "Table", "open_table", "open_tables"]

SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods")
"""Those that only tables have. A `.json` or `.txt` file may be one too."""


def open_tables(path: Path, roles: Roles) -> list[Table]:
    """Open each table in a file, and find the column for each role among its usual names."""
    if path.is_dir():
        raise InputError(
            f"{path}: this is a folder. Join its files into one table, with a column that says whose each is."
        )
    start, suffix = read_bytes(path, 100), suffix_of(path)
    magic = start[:4]
    if not magic:
        raise InputError(f"{path}: the file is empty.")
    if start.lstrip(b"\xef\xbb\xbf").startswith(b"<?xml"):
        raise InputError(f"{path}: this is XML, and not a table. Export it as text or CSV.")
    if magic == b"\x89HDF":
        raise InputError(f"{path}: this is an HDF5 file, not a table. Give the folder that holds it.")
    if magic in (b"PAR1", ZIP, OLD_EXCEL) and path.suffix.lower() in COMPRESSED_SUFFIXES:
        raise InputError(f"{path}: Parquet files and workbooks are read only as they are. Unpack it first.")
    if magic == ZIP and suffix == ".zip":
        raise InputError(f"{path}: this is a zip archive. Unpack it first, or compress the table with gzip.")
    if magic == b"PAR1" or suffix == ".parquet":
        from nightproof.files.tables.parquet import ParquetTable

        return [ParquetTable(path, roles)]
    if is_a_workbook(path):
        with open_sheets(path) as sheets:
            tables = [sheet_table(path, roles, sheet) for sheet in sheets]
            return [table for table in tables if any(table.header)] or [tables[0]]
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
