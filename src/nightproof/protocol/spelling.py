"""Ids that another tool or a spreadsheet has spelled otherwise."""

import re
from collections.abc import Collection

from nightproof.errors import InputError, listed_places, quoted


def refuse_misspelt(named: Collection[str], recorded: Collection[str], where: object) -> list[str]:
    """Refuse the ids that have no recording, but closely resemble one that has. Give the others that have none."""
    strangers = sorted(id_ for id_ in named if id_ not in recorded)
    alike = {loosely(id_): id_ for id_ in recorded} if strangers else {}
    if meant := [(quoted(id_), quoted(alike[loosely(id_)])) for id_ in strangers if loosely(id_) in alike]:
        (typed, suggestion), *others = meant
        also = f" Likewise {listed_places([' for '.join(pair) for pair in others])}." if others else ""
        raise InputError(f"{where}: no recording is named {typed}. Ids are text; did you mean {suggestion}?{also}")
    return strangers


def loosely(id_: str) -> str:
    """An id as it may come back from another tool: without case, punctuation, leading zeros, .0 or a file suffix."""
    return re.sub(r"(?<!\d)0+(?=\d)|[\W_]", "", re.sub(r"[.,]0+$|\.[a-z].*", "", id_.casefold()))
