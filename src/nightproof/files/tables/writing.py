"""Write a small table in the format that its name promises."""

import csv
from collections.abc import Sequence
from pathlib import Path

WRITTEN = (".csv", ".tsv", ".xlsx", ".parquet")


def write_table(path: Path, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Write CSV, unless the suffix is that of another of the `WRITTEN` formats."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        _write_workbook(path, [header, *rows])
    elif suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        with path.open("wb") as file:
            pq.write_table(pa.table({name: [row[at] for row in rows] for at, name in enumerate(header)}), file)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",", lineterminator="\n").writerows(
                [header, *rows]
            )


def _write_workbook(path: Path, rows: Sequence[Sequence[object]]) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(list(row))
    book.save(path)
