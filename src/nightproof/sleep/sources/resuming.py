"""Scans that outlast an interruption. Reading the recordings is where a large cohort's hours go."""

import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np

from nightproof.files.hashing import sha256
from nightproof.files.publishing import writing_whole
from nightproof.sleep.sources.scanning import Description, Pieces, Scan

_RELEASE = version("nightproof")


class _Index(msgspec.Struct, frozen=True):
    """Where each series lies in a file of rows that has this checksum."""

    checksum: int
    description: Description
    places: dict[str, list[list[list[int]]]]


@dataclass(frozen=True)
class KeptScan:
    """A scan whose rows are kept in a `folder`. They serve again for the same file, flags and release."""

    scan: Scan
    folder: Path

    def __call__(self) -> dict[str, Pieces]:
        source, stat = self.scan.source, self.scan.source.stat()
        request = replace(self.scan, scratch=Path()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, _RELEASE
        rows = self.folder / f"{sha256(ascii(request).encode())}.rows"
        with suppress(OSError, msgspec.DecodeError):
            index = msgspec.json.decode(rows.with_suffix(".json").read_bytes(), type=_Index)
            if index.checksum == _checksum(rows):  # A machine that crashed may not have written it all.
                return {id_: Pieces(source, rows, np.array(at), index.description) for id_, at in index.places.items()}
        if found := replace(self.scan, scratch=rows)():
            places = {id_: pieces.places.tolist() for id_, pieces in found.items()}
            index = _Index(_checksum(rows), next(iter(found.values())).description, places)
            with suppress(UnicodeError), writing_whole(self.folder, rows.with_suffix(".json")) as file:
                file.write(msgspec.json.encode(index))
        return found


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
