"""SHA-256 of bytes and files, and seals that let a file vouch for itself."""

import hashlib
import re
from pathlib import Path

from nightproof.errors import InputError

UNSEALED = "0" * 64
LONGEST_KEPT = 1_000
_SEAL = re.compile(rb'"self_sha256": "([0-9a-f]{64})"')


class ChangedError(InputError):
    """A stored file is not the one that the evidence names."""

    def __init__(self, path: Path | str, fault: str = "has changed since it was written") -> None:
        super().__init__(path, fault)  # These are what a worker sends back.
        self._path, self._fault = path, fault

    @property
    def for_command(self) -> str:
        return f"{self._path} {self._fault}. Restore it from a copy."


def sha256(*pieces: bytes | memoryview) -> str:
    """The hex digest of bytes."""
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


def sha256_of(path: Path) -> str:
    """The hex digest of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def abridged(text: str) -> str:
    """A text that serves only to be told from others, cut to its start and its digest if it is long."""
    content = text.encode(errors="backslashreplace")
    if len(content) <= LONGEST_KEPT:
        return content.decode()
    return f"{content[:100].decode(errors='ignore')}...{sha256(content)}"


def check_hash(path: Path, expected: str) -> None:
    """Refuse a file that is missing or has another digest."""
    if not path.is_file():
        raise ChangedError(path, "is missing")
    if sha256_of(path) != expected:
        raise ChangedError(path)


def read_checked(path: Path, expected: str) -> bytes:
    """Read a file once, and refuse those very bytes if they have another digest."""
    if not path.is_file():
        raise ChangedError(path, "is missing")
    content = path.read_bytes()
    if sha256(content) != expected:
        raise ChangedError(path)
    return content


def sealed(content: bytes) -> bytes:
    """Set the last `"self_sha256"` in a document to the digest that the document has with zeros there."""
    seals = list(_SEAL.finditer(content))
    if not seals:
        return b""
    before, after = content[: seals[-1].start(1)], content[seals[-1].end(1) :]
    return before + sha256(before + UNSEALED.encode() + after).encode() + after


def check_seal(content: bytes, where: Path | str) -> None:
    """Refuse a document whose seal is missing or broken."""
    if not content or sealed(content) != content:
        raise ChangedError(where)
