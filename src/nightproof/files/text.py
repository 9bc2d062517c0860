"""The one place where users' bytes become text: UTF-8, UTF-16 or Windows-1252."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nightproof.errors import InputError
from nightproof.files.packing import open_bytes

_BLOCK_BYTES = 1 << 19


def encoding_of(path: Path) -> str:
    """Name the encoding of a text file."""
    with open_bytes(path) as file:
        return _encoding(file, path)


def text_of(content: bytes, where: object) -> str:
    """The text that some bytes hold."""
    with refusing_other_text(where):
        return content.decode(_encoding(io.BytesIO(content), where))


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[IO[str]]:
    """Open a text file. Its `encoding` need not be found again where it is known."""
    with (
        open_bytes(path) as file,
        refusing_other_text(path),
        io.TextIOWrapper(file, encoding or encoding_of(path)) as text,
    ):
        yield text


def read_lines(path: Path) -> list[str]:
    """The lines of a text file that hold something, without the spaces around them."""
    with open_text(path) as text:
        return [stripped for line in text if (stripped := line.strip())]


@contextmanager
def refusing_other_text(where: object) -> Iterator[None]:
    """Refuse text that stops being in the encoding in which it began."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise not_text(where, error) from None


def not_text(where: object, cause: object) -> InputError:
    """The refusal of bytes that are in no one encoding."""
    return InputError(
        f"{where}: this is not text in one of UTF-8, UTF-16 and Windows-1252 throughout ({cause}). Save it as UTF-8."
    )


def _encoding(file: IO[bytes], where: object) -> str:
    """ASCII reads alike in them all, so the first lines with any other byte are those that tell."""
    blocks = iter(lambda: file.read(_BLOCK_BYTES), b"")
    if (sample := next((block for block in blocks if not block.isascii()), None)) is None:
        return "utf-8"
    sample += file.readline(1 << 24)
    sample += b"\0" if file.read(1) == b"\0" else b""  # The second half of a UTF-16 line end.

    from charset_normalizer import from_bytes

    # Judge only whether the bytes decode. How much they look like prose says nothing of a table.
    found = from_bytes(
        sample,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if found is None:
        raise not_text(where, "some of its bytes fit none")
    return "utf-8-sig" if found.encoding == "utf_8" else found.encoding
