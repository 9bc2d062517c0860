"""A user's folder of files, as every system should see it."""

from pathlib import Path

from nightproof.files.evidence import plain_json
from nightproof.files.hashing import sha256, sha256_of

_LITTER = ("Thumbs.db", "desktop.ini", "_SUCCESS", "_metadata", "_common_metadata")


def entries_of(folder: Path) -> list[Path]:
    """What a folder holds, in one order on every system, but for what systems and programs leave lying around."""
    entries = (entry for entry in folder.iterdir() if entry.name[0] not in ".~" and entry.name not in _LITTER)
    return sorted(entries, key=lambda entry: entry.name)


def files_of(folder: Path) -> list[Path]:
    """Its files, and those of its subfolders, such as one for each person. A study in it is no part of it."""
    inner = [entry for entry in entries_of(folder) if entry.is_dir() and not (entry / "study.json").exists()]
    return [entry for each in (folder, *inner) for entry in entries_of(each) if entry.is_file()]


def content_sha256(path: Path) -> str:
    """The hash of a file, or of the names and hashes of a folder's files."""
    if not path.is_dir():
        return sha256_of(path)
    return sha256(plain_json({file.relative_to(path).as_posix(): sha256_of(file) for file in files_of(path)}))
