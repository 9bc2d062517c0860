"""Users' text files, in UTF-8, UTF-16 or Windows-1252."""

from pathlib import Path

from nightproof.errors import InputError

_CODECS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
"""By preference: nearly any bytes are Windows-1252, so that comes last."""


def encoding_of(path: Path) -> str:
    """Name the encoding of a text file, judged by its first half megabyte."""
    from charset_normalizer import from_bytes

    with path.open("rb") as file:
        head = file.read(1 << 19) + file.readline(1 << 24)
        head += file.read(1).strip(bytes(range(1, 256)))  # The second half of a UTF-16 line end.
    fits = from_bytes(head, steps=1, cp_isolation=list(_CODECS), threshold=10, preemptive_behaviour=False)
    for name, codec in _CODECS.items():
        if any(name in fit.could_be_from_charset for fit in fits):
            return codec
    raise InputError(f"{path}: this is not a text file in UTF-8, UTF-16 or Windows-1252.")


def read_lines(path: Path) -> list[str]:
    """The lines of a text file that hold something, without the spaces around them."""
    try:
        text = path.read_text(encoding_of(path))
    except UnicodeError as error:
        raise InputError(f"{path}: this is not readable text ({error}). Save it as UTF-8.") from None
    return [stripped for line in text.split("\n") if (stripped := line.strip())]
