"""The files that `detect` writes, and which existing ones it may replace."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from nightproof.errors import InputError
from nightproof.files.packing import read_bytes
from nightproof.files.publishing import check_suffix
from nightproof.files.tables import open_table
from nightproof.files.tables.writing import WRITTEN, WRITTEN_IN_PARTS
from nightproof.sleep.nights.epochs import EPOCHS
from nightproof.sleep.nights.means import Means
from nightproof.sleep.nights.table import Night

_END_OF_OUR_TITLE = b"| Nightproof nights</title>"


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
        for path in self.paths:
            if self.paths.count(path) > 1 or path in inputs:
                raise InputError(f"{path} is given twice. Give each output a name of its own.")
        self._check(self.nights, WRITTEN, Night.__struct_fields__)
        self._check(self.means, WRITTEN, Means.__struct_fields__)
        self._check(self.epochs, WRITTEN_IN_PARTS, EPOCHS.names)
        self._check(self.page, (".html", ".htm"), None)

    def _check(self, path: Path | None, suffixes: Sequence[str], columns: Sequence[str] | None) -> None:
        if path is None:
            return
        check_suffix(path, *suffixes)
        if not os.path.lexists(path):
            return
        if not _is_ours(path, columns):
            raise InputError(
                f"{path} already exists, and is not as detect writes it, so it stays. Choose another name."
            )
        if not self.overwrite:
            raise InputError(f"{path} already exists. Add --overwrite, or choose another name.")


def _is_ours(path: Path, columns: Sequence[str] | None) -> bool:
    """Whether a file is a table with just these columns; without any, whether it is a page of nights."""
    try:
        if columns is None:
            return _END_OF_OUR_TITLE in read_bytes(path, 4096)
        return open_table(path, {name: (name,) for name in columns}).header == list(columns)
    except (InputError, OSError):
        return False
