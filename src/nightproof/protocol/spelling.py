"""Ids that another tool or a spreadsheet has spelled otherwise."""

import re
from collections.abc import Collection

from nightproof.errors import InputError, quoted


def refuse_misspelt(named: Collection[str], recorded: Collection[str], where: object) -> None:
    """Refuse an id that has no recording, but closely resembles one that has."""
    strangers = sorted(id_ for id_ in named if id_ not in recorded)
    alike = {loosely(id_): id_ for id_ in recorded} if strangers else {}
    for id_ in strangers:
        if suggestion := alike.get(loosely(id_)):
            raise InputError(
                f"{where}: no recording is named {quoted(id_)}. Ids are text; did you mean {quoted(suggestion)}?"
            )


def loosely(id_: str) -> str:
    """An id as it may come back from another tool: without case, punctuation, leading zeros, .0 or a file suffix."""
    return re.sub(r"(?<!\d)0+(?=\d)|[\W_]", "", re.sub(r"[.,]0+$|\.[a-z].*", "", id_.casefold()))
