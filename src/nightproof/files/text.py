"""Users' text files, in UTF-8, UTF-16 or Windows-1252."""

from pathlib import Path

from nightproof.errors import InputError


def encoding_of(path: Path) -> str:
    """Name the encoding of a text file, judged by its first lines."""
    from charset_normalizer import from_bytes

    with path.open("rb") as file:
        head = file.read(1 << 14) + file.readline(1 << 24)
        head += file.read(1).strip(bytes(range(1, 256)))  # The second half of a UTF-16 line end.
    match = from_bytes(
        head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"{path}: this is not a text file in UTF-8, UTF-16 or Windows-1252.")
    return "utf-8-sig" if match.encoding in ("ascii", "utf_8") else match.encoding


def read_lines(path: Path) -> list[str]:
    """The lines of a text file that hold something, without the spaces around them."""
    try:
        text = path.read_text(encoding_of(path))
    except UnicodeError as error:
        raise InputError(f"{path}: this is not readable text ({error}). Save it as UTF-8.") from None
    return [stripped for line in text.split("\n") if (stripped := line.strip())]
