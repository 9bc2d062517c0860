"""What makes a list of task ids valid."""

import re
from collections.abc import Collection
from typing import Any

from nightproof.errors import InputError, quoted

MAX_TASKS = 10_000_000
ROW_NUMBER = re.compile(r"(?i)((row|sample|example|item|test.?case)[ _-]?)?\d+")
"""An id that may only count the rows."""


def check_ids(ids: Collection[Any], where: object) -> None:
    """Refuse no ids, too many, and any that is not a non-blank string."""
    if not ids:
        raise InputError(f"{where}: there are no tasks.")
    if len(ids) > MAX_TASKS:
        raise InputError(f"{where}: there are {len(ids):,} tasks; the limit is {MAX_TASKS:,}.")
    try:
        "".join(ids).encode()
    except TypeError:
        odd = next(task for task in ids if not isinstance(task, str))
        raise InputError(f"{where}: the id {quoted(odd)} is not a string. Write it in quotes.") from None
    except UnicodeError:
        raise InputError(f"{where}: an id holds half of a surrogate pair, which is not text. Rename it.") from None
    if not all(map(str.strip, ids)):
        raise InputError(f"{where}: an id is blank. Give every task a name.")
