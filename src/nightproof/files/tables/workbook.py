"""The sheets of Excel's .xlsx workbooks."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from nightproof.errors import InputError
from nightproof.files.names import UNSTORED
from nightproof.files.packing import Archive, open_archive
from nightproof.files.tables.sheets import Row, Sheet, filled_down

_FORMULA = re.compile(rb"<(\w+:)?f[ >]")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# Libraries that write formulas cannot work them out, and ask Excel to. Excel drops the request when it saves.
_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')


@contextmanager
def open_workbook(path: Path) -> Iterator[list[Sheet]]:
    """The visible sheets. Cells hold what Excel last computed, whatever their display format."""
    warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styling that it would drop on saving.
    try:
        with open_archive(path) as archive, ExitStack() as stack:
            archive.check(*archive.names)
            book = _Book(path, archive, stack)
            sheets = [sheet for sheet in book.values.worksheets if sheet.sheet_state == "visible"]
            yield [Sheet(sheet.title if len(sheets) > 1 else "", book.rows(sheet)) for sheet in sheets]
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise InputError(f"{path}: this is not a whole .xlsx workbook ({error}).") from None


class _Book:
    """openpyxl streams either the values or the formulas of a sheet, and neither tells which cells are merged."""

    def __init__(self, path: Path, archive: Archive, stack: ExitStack) -> None:
        self._path, self._archive, self._stack = path, archive, stack
        self.values = self._load(data_only=True)

    def rows(self, sheet: Any) -> Iterator[Row]:
        xml = self._archive.read(sheet._worksheet_path)
        sheet.reset_dimensions()  # Some writers record too small a size, which would cut the sheet short.
        rows = self._with_formulas(sheet) if _FORMULA.search(xml) else sheet.iter_rows(values_only=True)
        yield from filled_down(rows, [range_boundaries(cells.decode()) for cells in _MERGED.findall(xml)])

    def _load(self, *, data_only: bool) -> Any:
        file = self._stack.enter_context(self._path.open("rb"))
        return self._stack.enter_context(closing(openpyxl.load_workbook(file, read_only=True, data_only=data_only)))

    def _with_formulas(self, sheet: Any) -> Iterator[Row]:
        """Mark each formula that has no value, or only the 0 that XlsxWriter stores in place of one."""
        formulas = self._load(data_only=False)[sheet.title]
        formulas.reset_dimensions()
        settings = self._archive.read("xl/workbook.xml") if "xl/workbook.xml" in self._archive.names else b""
        placeholders = (None, 0) if _NEVER_CALCULATED.search(settings) else (None,)

        def value(stored: Any, typed: Any) -> object:
            is_unstored = typed.data_type == "f" and stored.data_type == "n" and stored.value in placeholders
            return f"{UNSTORED}{getattr(typed.value, 'text', typed.value)}" if is_unstored else stored.value

        for stored_row, typed_row in zip(sheet.iter_rows(), formulas.iter_rows(), strict=True):
            yield tuple(map(value, stored_row, typed_row))
