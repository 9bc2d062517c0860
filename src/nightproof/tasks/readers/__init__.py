"""One small reader for each format. A reader gives all that a file holds as long tables, and chooses nothing.

To add a format, write a module with `read(file)`, and name it in `recognition`.
"""

from importlib import import_module
from typing import Any

from nightproof.tasks.long_table import LongTable
from nightproof.tasks.readers.file import File


def read(file: File, format: str) -> list[LongTable]:
    """The tables of a file. Only a workbook or an object of several lists has more than one."""
    tables: list[LongTable] = _reader(format).read(file)
    return tables


def benchmark_of(file: File, format: str) -> str:
    """The benchmark that a whole log is of, found without reading its samples; or nothing."""
    reader = _reader(format)
    return str(reader.benchmark_of(file)) if hasattr(reader, "benchmark_of") else ""


def _reader(format: str) -> Any:
    """A format's module, imported only now so that no file pays for another format's libraries."""
    return import_module(f"nightproof.tasks.readers.{format.replace('-', '_')}")
