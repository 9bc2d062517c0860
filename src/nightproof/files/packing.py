"""Zip archives and compressed files, unpacked as streams and never without a bound."""

import bz2
import gzip
import io
import lzma
import struct
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from nightproof.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZIP = b"PK\x03\x04"
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_FREE_BYTES = 8 << 20
_MOST_RATIO = 200
_MOST_STREAM_RATIO = 2_000
"""A recording of a device that lay still shrinks far more than an archive's members do."""
_ZSTANDARD = 93
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
# What the standard library's unpackers raise on a damaged file.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    struct.error,
    EOFError,
    OSError,
    RuntimeError,
    OverflowError,
    ValueError,
)


class Archive:
    """A zip archive, of which no member may unpack to more than `most_bytes`, or far more than its packed size."""

    def __init__(self, path: Path, file: IO[bytes], most_bytes: int) -> None:
        self._path, self._file, self._most_bytes = path, file, most_bytes
        with _refusing_damage(path):
            self._zip = zipfile.ZipFile(file)
        self.names = self._zip.namelist()

    def size(self, name: str) -> int:
        """The bytes to which a member unpacks."""
        return self._zip.getinfo(name).file_size

    def check(self, *names: str, most_bytes: int | None = None) -> None:
        """Refuse members that cannot be unpacked safely, or that together are too large."""
        members = [self._zip.getinfo(name) for name in names]
        for member in members:
            # zipfile stops at the declared size, but other methods have spent the memory by then.
            if (
                member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTANDARD)
                or member.flag_bits & 1
            ):
                raise InputError(
                    f"{self._path}: {member.filename} is encrypted, or packed with neither Deflate nor Zstandard. "
                    "Give the file as its program wrote it."
                )
        packed = min(sum(member.compress_size for member in members), self._path.stat().st_size)
        unpacked, most = sum(member.file_size for member in members), most_bytes or self._most_bytes
        if unpacked > min(most, max(_FREE_BYTES, _MOST_RATIO * packed)):
            raise InputError(
                f"{self._path}: {names[0] if len(names) == 1 else 'it'} expands to {unpacked:,} bytes; "
                f"the limit is {most >> 20:,} MiB, and above {_FREE_BYTES >> 20} MiB, {_MOST_RATIO} times its packed "
                "size."
            )

    def open(self, name: str) -> IO[bytes]:
        """A member as a stream."""
        self.check(name)
        member = self._zip.getinfo(name)
        with _refusing_damage(self._path):
            stream = self._from_zstandard(member) if member.compress_type == _ZSTANDARD else self._zip.open(member)
        return io.BufferedReader(_Unpacking(self._path, stream, member.file_size))

    def read(self, name: str, *, most_bytes: int | None = None) -> bytes:
        """The content of a member."""
        self.check(name, most_bytes=most_bytes)
        with self.open(name) as stream:
            return stream.read(self.size(name))

    def _from_zstandard(self, member: zipfile.ZipInfo) -> IO[bytes]:
        """zipfile would expand a member that lies about its size without bound, and stop after the first frame."""
        self._file.seek(member.header_offset)
        name_bytes, extra_bytes = struct.unpack("<26xHH", self._file.read(30))
        self._file.seek(name_bytes + extra_bytes, io.SEEK_CUR)
        packed = self._file.read(min(member.compress_size, self._path.stat().st_size))
        with zstd.ZstdFile(io.BytesIO(packed)) as frames:
            content: bytes = frames.read(member.file_size)
        if zlib.crc32(content) != member.CRC:
            raise zipfile.BadZipFile(f"{member.filename} does not match its checksum")
        return io.BytesIO(content)


@contextmanager
def open_archive(path: Path, most_bytes: int = 1 << 30) -> Iterator[Archive]:
    """Open a zip archive."""
    with path.open("rb") as file:
        yield Archive(path, file, most_bytes)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The content of a file, unpacked as it is read if it is compressed with gzip, bzip2, xz or Zstandard."""
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        start = file.peek(8)[:8]
        start = start[:3] + b"9" + start[4:] if start.startswith(b"BZh") else start  # That digit is bzip2's level.
        opener = next((opener for magic, opener in _OPENERS.items() if start.startswith(magic)), None)
        if opener is None:
            yield file
        else:
            limit = max(_FREE_BYTES, _MOST_STREAM_RATIO * path.stat().st_size)
            yield stack.enter_context(io.BufferedReader(_Unpacking(path, opener(file), limit)))


def read_bytes(path: Path, count: int = -1) -> bytes:
    """The whole content of a file, or so many of its first bytes, unpacked if it is compressed."""
    with open_bytes(path) as file:
        return file.read(count)


def suffix_of(path: Path) -> str:
    """The suffix that says what a file holds, in lower case.

    >>> suffix_of(Path("night.CSV.gz"))
    '.csv'
    """
    return (Path(path.stem) if path.suffix.lower() in COMPRESSED_SUFFIXES else path).suffix.lower()


class _Unpacking(io.RawIOBase):
    """A stream that is refused by name if it turns out damaged, or longer than its limit."""

    def __init__(self, path: Path, stream: IO[bytes], limit: int) -> None:
        self._path, self._stream, self._limit, self._done = path, stream, limit, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _refusing_damage(self._path):
            piece = self._stream.read(len(buffer))
        self._done += len(piece)
        if self._done > self._limit:
            raise InputError(
                f"{self._path}: it expands hugely; the limit is {self._limit >> 20:,} MiB. Unpack it first."
            )
        buffer[: len(piece)] = piece
        return len(piece)

    def close(self) -> None:
        self._stream.close()
        super().close()


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            f"{path}: it does not unpack, so it is damaged or cut short ({error}). Copy it again."
        ) from None
