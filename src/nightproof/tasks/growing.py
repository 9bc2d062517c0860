"""Files that another program may still be writing."""

import os
import shutil
import tempfile
import weakref
import zipfile
from pathlib import Path

from nightproof.errors import InputError, UnfinishedError
from nightproof.files.packing import ZIP
from nightproof.files.strict_json import parse_json
from nightproof.tasks.verdict_words import PLAIN_WORDS

_JSON_LINES, _DELIMITED = (".jsonl", ".ndjson"), (".csv", ".tsv")
_LOOKED_AT = 1 << 24
_WORDS = {word.encode() for word in PLAIN_WORDS if len(word) > 1}  # A lone n may be a word's start.


class WholeLines:
    """Gives a file as it is, or a copy without a last line that is cut short. The copies last as long as this does."""

    def __init__(self) -> None:
        self._scratch = Path(tempfile.mkdtemp())
        weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)

    def of(self, path: Path) -> Path:
        """Refuse a file of which nothing can be read yet."""
        suffix = path.suffix.lower()
        with path.open("rb") as file:
            start = file.read(_LOOKED_AT)
            file.seek(max(path.stat().st_size - _LOOKED_AT, len(start)))
            content = start + file.read()  # Its two ends, or all of it.
            size = file.tell()
        if content.startswith(ZIP) and not zipfile.is_zipfile(path):
            raise UnfinishedError(f"{path}: the archive has no end yet.")
        if content.startswith(b"PAR1") and not content[4:].endswith(b"PAR1"):
            raise UnfinishedError(f"{path}: the Parquet file has no end yet.")
        if suffix not in _JSON_LINES + _DELIMITED or b"\0" in content[:4]:
            return path
        *lines, last = content.split(b"\n")
        is_json = suffix in _JSON_LINES
        is_cut = bool(last.strip()) and _is_cut(last, lines, is_json=is_json)
        whole_lines = lines if is_cut else [*lines, last]
        header_lines = 0 if is_json else 1
        if sum(bool(line.strip()) for line in whole_lines) <= header_lines:
            raise UnfinishedError(f"{path}: it has no rows yet.")
        if not is_cut:
            return path
        copy = Path(tempfile.mkdtemp(dir=self._scratch), path.name)
        shutil.copyfile(path, copy)
        os.truncate(copy, size - len(last))
        return copy


def _is_cut(last: bytes, lines: list[bytes], *, is_json: bool) -> bool:
    """Whether a line without a line break is less than a whole row. Many whole files end without one too."""
    if is_json:
        try:
            parse_json(last, "", allow_nan=True)
        except InputError:
            return True
        return False
    if not lines:
        return True
    separator = max((b",", b";", b"\t"), key=lines[0].count)
    cell, above = last.rpartition(separator)[2], {line.rstrip().rpartition(separator)[2] for line in lines[1:]}
    known = {word.lower() for word in above} | _WORDS
    is_begun = cell.lower() not in known and any(word.startswith(cell.lower()) for word in known)
    may_go_on = is_begun and not cell[-1:].isdigit()  # A whole number may well be the whole score.
    return last.count(separator) < lines[0].count(separator) or last.count(b'"') % 2 == 1 or may_go_on
