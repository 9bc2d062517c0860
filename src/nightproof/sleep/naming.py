"""The id of a recording that is known only by the name of its file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from nightproof.files.hashing import sha256

VALID_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,127}")
_SUFFIXES = re.compile(
    r"(?i)(\.(gt3x|agd|awd|mtn|edf|cwa|bin|csv|tsv|txt|RData|parquet|xlsx?|ods|jsonl?|ndjson|gz|bz2|xz|zst))+$"
)
# ActiLife writes "P01 (2024-04-30)", and GENEActiv "P01_left wrist_012345_2024-05-07 10-01-59".
# Actiware writes "P01_6_5_2023_12_00_00_PM_New_Analysis".
_MAKERS_NAME = re.compile(
    r"(.+?)(?: ?\(\d{4}-\d\d-\d\d\)\w*|_[^_]*_\d{5,6}_\d{4}-\d\d-\d\d \d\d-\d\d-\d\d"
    r"|_\d\d?_\d\d?_\d{4}_\d\d?_\d\d_\d\d_\w+)"
)


def stem_of(name: str) -> str:
    """A file's name without its suffixes.

    >>> stem_of("p01.gt3x.RData.csv")
    'p01'
    """
    return _SUFFIXES.sub("", name)


def short_id(name: str) -> str:
    """The subject's code where a device's software wrote the name, and otherwise the `full_id`.

    >>> short_id("P01 (2024-04-30).gt3x"), short_id("12345__012345_2024-05-07 10-01-59.bin"), short_id("Zoë B.csv")
    ('P01', '12345', 'Zoe_B')
    >>> short_id("P01_6_5_2023_12_00_00_PM_New_Analysis.csv")
    'P01'
    """
    match = _MAKERS_NAME.fullmatch(stem_of(name))
    return full_id(match[1] if match else name)


def full_id(name: str) -> str:
    """The whole name, with `_` for each run of characters that an id may not have."""
    if VALID_ID.fullmatch(stem := stem_of(name)):
        return stem
    letters = "".join(letter for letter in unicodedata.normalize("NFKD", stem) if not unicodedata.combining(letter))
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", letters).strip("_-")
    if plain and len(plain) <= 128 and not any(letter.isalnum() and not letter.isascii() for letter in letters):
        return plain
    # Letters of another script would all be lost, so a digest stands for them.
    return "-".join(filter(None, (plain[:100], sha256(letters.encode(errors="backslashreplace"))[:8])))


def ids_of(names: Iterable[str]) -> dict[str, str]:
    """The id for each of these file names. Where two have the same short id, each keeps its full one."""
    names = list(names)
    shares = Counter(short_id(stem) for stem in set(map(stem_of, names)))
    return {name: short_id(name) if shares[short_id(name)] == 1 else full_id(name) for name in names}
