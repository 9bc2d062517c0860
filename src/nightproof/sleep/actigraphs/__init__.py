"""Actigraphs' files of activity counts, each turned into a plain table. Nothing of their headers is kept."""

import re
from collections.abc import Callable
from pathlib import Path

from nightproof.errors import InputError
from nightproof.files.packing import read_bytes, suffix_of
from nightproof.sleep.actigraphs.actilife import read_actilife
from nightproof.sleep.actigraphs.actiware import read_actiware
from nightproof.sleep.actigraphs.acttrust import read_acttrust
from nightproof.sleep.actigraphs.agd import read_agd
from nightproof.sleep.actigraphs.awd import read_awd
from nightproof.sleep.actigraphs.export import Export
from nightproof.sleep.actigraphs.motionwatch import read_motionwatch

Reader = Callable[[Path, str | None], Export]
"""It is given a file, and the user's `--date-format`."""

_BY_SUFFIX: dict[str, Reader] = {".agd": read_agd, ".awd": read_awd, ".mtn": read_motionwatch}
_BY_START: dict[bytes, Reader] = {
    rb"\A[^\n]{0,60}actiware|-- subject properties|activity[^\n]*interval status": read_actiware,
    rb"file created by actigraph|\A[^\n]*axis1[^\n]*sleep or awake": read_actilife,
    rb"condor instruments report|\A\W*date/time[^\n]*\Wpim\W": read_acttrust,
}
SUFFIXES = tuple(_BY_SUFFIX)
_MOST_BYTES = 1 << 30


def reader_of(path: Path) -> Reader | None:
    """The reader for a file, if its suffix or its first lines show that an actigraph's software wrote it."""
    if suffix_of(path) in _BY_SUFFIX:
        return _BY_SUFFIX[suffix_of(path)]
    if suffix_of(path) not in (".csv", ".tsv", ".txt", ".dat") or not path.is_file():
        return None
    start = read_bytes(path, 800).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe\r\n,; ").lower()
    return next((reader for pattern, reader in _BY_START.items() if re.search(pattern, start)), None)


def read_export(path: Path, date_format: str | None) -> Export | None:
    """Read a file, if it is an actigraph's."""
    if (reader := reader_of(path)) is None:
        return None
    if not 0 < path.stat().st_size <= _MOST_BYTES:
        raise InputError(f"{path}: the file is empty, or over the limit of 1 GiB. Export it again, or in parts.")
    return reader(path, date_format)
