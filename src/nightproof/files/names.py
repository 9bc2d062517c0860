"""The names and cells of users' tables, as far as they can be spoken of without Arrow."""

import re
import unicodedata
from functools import lru_cache

from nightproof.errors import quoted

UNSTORED = "unstored formula "
"""How a workbook's cell is marked if it holds a formula whose value was never worked out."""


@lru_cache(maxsize=4096)
def simplified(name: str) -> str:
    """A name without its letter case, spaces, punctuation and bracketed unit.

    >>> simplified(" Angle-Z (deg)")
    'anglez'
    """
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=.)[(\[][^(\[]*[)\]]\s*$", "", plain))


def cell_fault(column: str, cell: str, fault: str) -> str:
    """Say what is wrong with a cell. If it is a formula without a value, then that is the cause."""
    if cell.startswith(UNSTORED):
        fault = "is a formula without a stored value. Open the workbook in Excel or LibreOffice, and save it."
    return f"{column} {quoted(cell.removeprefix(UNSTORED))} {fault}"
