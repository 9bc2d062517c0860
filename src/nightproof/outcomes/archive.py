"""Members of a zip archive, which may be Zstandard, read within a limit."""

import io
import struct
import sys
import zipfile
import zlib
from pathlib import Path

from nightproof.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTANDARD = 93
_FREE_BYTES = 32 << 20
_MOST_BYTES = 1 << 30
_MOST_RATIO = 200
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
    struct.error,
    EOFError,
    RuntimeError,
    OverflowError,
    ValueError,
)


def read_member(path: Path, name: str) -> bytes | None:
    """The content of one member, or None if the archive lacks it."""
    try:
        with zipfile.ZipFile(path) as archive:
            if (member := archive.NameToInfo.get(name)) is None:
                return None
            _check_size(path, member)
            if member.compress_type == _ZSTANDARD:
                return _from_zstandard(path, member)
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("it is compressed with neither Deflate nor Zstandard")
            with archive.open(member) as stream:
                return stream.read(member.file_size)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path}: the archive is damaged or cut short ({error}).") from None


def _check_size(path: Path, member: zipfile.ZipInfo) -> None:
    if member.compress_size > path.stat().st_size:
        raise zipfile.BadZipFile(f"{member.filename} is larger than the archive")
    if member.file_size > min(_MOST_BYTES, max(_FREE_BYTES, _MOST_RATIO * member.compress_size)):
        raise InputError(
            f"{path}: {member.filename} expands to {member.file_size:,} bytes. The limit is {_FREE_BYTES >> 20} MiB "
            f"or {_MOST_RATIO} times its packed size, and never over {_MOST_BYTES >> 30} GiB."
        )


def _from_zstandard(path: Path, member: zipfile.ZipInfo) -> bytes:
    """zipfile would expand a member that lies about its size without bound, and stop after the first frame."""
    with path.open("rb") as stream:
        stream.seek(member.header_offset)
        name_bytes, extra_bytes = struct.unpack("<26xHH", stream.read(30))
        stream.seek(name_bytes + extra_bytes, io.SEEK_CUR)
        packed = stream.read(member.compress_size)
    with zstd.ZstdFile(io.BytesIO(packed)) as frames:
        content: bytes = frames.read(member.file_size)
    if zlib.crc32(content) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} does not match its checksum")
    return content
