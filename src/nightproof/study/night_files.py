"""The files that `detect` writes, and which existing ones it may replace."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nightproof.errors import InputError
from nightproof.files.publishing import check_page, check_replaceable, check_suffix
from nightproof.files.tables import open_tables
from nightproof.files.tables.writing import WRITTEN, WRITTEN_IN_PARTS
from nightproof.sleep.nights.epochs import EPOCHS
from nightproof.sleep.nights.means import Means
from nightproof.sleep.nights.table import Night


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """The files to write, and whether to `overwrite` those that an earlier `detect` wrote."""

    nights: Path
    means: Path | None
    epochs: Path | None
    page: Path | None
    overwrite: bool

    @property
    def paths(self) -> list[Path]:
        """Those that were asked for."""
        return [path for path in (self.nights, self.means, self.epochs, self.page) if path is not None]

    def check(self, inputs: Collection[Path]) -> None:
        """Refuse names that promise another format, that are one and the same, or whose files must be kept."""
        places = [os.path.realpath(path).casefold() for path in (*self.paths, *inputs)]
        for path, place in zip(self.paths, places, strict=False):
            if places.count(place) > 1:
                raise InputError(f"{path} is given twice. Give each output a name of its own.")
        self._check(self.nights, WRITTEN, Night.__struct_fields__)
        self._check(self.means, WRITTEN, Means.__struct_fields__)
        self._check(self.epochs, WRITTEN_IN_PARTS, EPOCHS.names)
        check_page(self.page, "nights", overwrite=self.overwrite)

    def _check(self, path: Path | None, suffixes: Sequence[str], columns: Sequence[str]) -> None:
        if path is not None:
            check_suffix(path, *suffixes)
            check_replaceable(path, partial(_has_only, columns), overwrite=self.overwrite)


def _has_only(columns: Sequence[str], path: Path) -> bool:
    """Whether a file is one table with just these columns."""
    try:
        tables = open_tables(path, {name: (name,) for name in columns})
    except InputError:
        return False
    return [(table.header, table.title) for table in tables] == [(list(columns), "")]
