"""Actigraphs' files of activity counts, each turned into a plain table. Nothing of their headers is kept."""

import re
from collections.abc import Callable
from pathlib import Path

from nightproof.errors import InputError
from nightproof.files.packing import open_bytes, suffix_of
from nightproof.files.tables.reports import starts_of
from nightproof.sleep.actigraphs.actilife import read_actilife
from nightproof.sleep.actigraphs.actiware import read_actiware
from nightproof.sleep.actigraphs.acttrust import read_acttrust
from nightproof.sleep.actigraphs.agd import read_agd
from nightproof.sleep.actigraphs.awd import read_awd
from nightproof.sleep.actigraphs.export import Export, check_epochs
from nightproof.sleep.actigraphs.motionwatch import read_motionwatch

Reader = Callable[[Path, str | None], Export]
"""It is given a file, and the user's `--date-format`."""

_BY_SUFFIX: dict[str, Reader] = {".agd": read_agd, ".awd": read_awd, ".mtn": read_motionwatch}
_BY_START: dict[bytes, Reader] = {
    rb"\A[^\n]{0,60}actiware|-- subject properties|activity[^\n]*interval status": read_actiware,
    rb"file created by actigraph|\A[^\n]*axis1[^\n]*sleep or awake": read_actilife,
    rb"condor instruments report|\A#actlogmodel|(\A|\n)\W*date\W+time[^\n]*\Wpim\W": read_acttrust,
    rb"\A[^\n]*\n *\d\d?-\w{3}-\d{2,4}\s+\d\d?:\d\d *\r?\n *\w\w? *\r?\n": read_awd,
}
SUFFIXES = tuple(_BY_SUFFIX)
_MOST_MIB, _MOST_MIB_OF_XML = 1024, 128


def reader_of(path: Path) -> Reader | None:
    """The reader for a file, if its suffix or its first lines show that an actigraph's software wrote it."""
    if suffix_of(path) in _BY_SUFFIX:
        return _BY_SUFFIX[suffix_of(path)]
    if suffix_of(path) not in (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xls", ".ods") or not path.is_file():
        return None
    starts = [start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe\r\n,; ").lower() for start in starts_of(path)]
    fitting = (reader for pattern, reader in _BY_START.items() for start in starts if re.search(pattern, start))
    return next(fitting, None)


def read_export(path: Path, date_format: str | None) -> Export | None:
    """Read a file, if it is an actigraph's."""
    if (reader := reader_of(path)) is None:
        return None
    _check_size(path)
    return reader(path, date_format)


def _check_size(path: Path) -> None:
    """These files are held whole, so one that is too large is refused before it is read."""
    most = _MOST_MIB_OF_XML if suffix_of(path) == ".mtn" else _MOST_MIB
    size = lines = 0
    with open_bytes(path) as file:
        while block := file.read(1 << 20):
            size += len(block)
            if size > most << 20:
                raise InputError(f"{path}: the file is over the limit of {most:,} MiB. Export it in parts.")
            if suffix_of(path) != ".agd":
                lines += max(block.count(b"\n"), block.count(b"\r"))
                check_epochs(lines, path)
    if not size:
        raise InputError(f"{path}: the file is empty. Export it again.")
