"""Which rows of a diary are nights: those that say so, or say nothing."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.files.tables import Rows
from nightproof.sleep.annotations.columns import spaced

_MAIN = r"((over)?night(ly|time| time)?|nocturnal|main|major|primary|long|nacht)( ?(sleep|schlaf|period|rest))?"
_SAYS_NOTHING = (
    r"|na|n a|no naps?|not a nap|non nap|stages|classic|"  # The last two are Fitbit's methods of scoring.
    r"(week|work|free|school|rest|holi) ?(day|end|night)s?|work|free|school"
)
_NONWEAR = r"non? ?wear|not worn|off ?wrist|((watch|device) )?(off|removed)"
_YES = ("1", "true", "yes", "y")


class Kinds(NamedTuple):
    """Whether each row is a night, a nap or a time without the device. It may be none of these."""

    is_night: NDArray[np.bool_]
    is_nap: NDArray[np.bool_]
    is_nonwear: NDArray[np.bool_]


def kinds_of(rows: Rows) -> Kinds:
    """Read a column of types, or one of flags such as `is_nap`."""
    is_night, is_nap, is_nonwear = np.ones(len(rows), bool), np.zeros(len(rows), bool), np.zeros(len(rows), bool)
    if "kind" in rows:
        texts, codes = rows.distinct("kind")
        kinds = list(map(spaced, texts))
        # Beside a main or long sleep, as Oura has it, plain sleep is a shorter one.
        has_main = any(re.fullmatch("(main|major|long) sleep", kind) for kind in kinds)
        nights = f"{_MAIN}|{_SAYS_NOTHING}" if has_main else f"{_MAIN}|{_SAYS_NOTHING}|sleep( period)?|asleep|schlaf"
        is_night = np.array([bool(re.fullmatch(nights, kind)) for kind in kinds])[codes]
        is_nap = np.array([bool(re.search(r"\bnap", kind)) for kind in kinds])[codes] & ~is_night
        is_nonwear = np.array([bool(re.fullmatch(_NONWEAR, kind)) for kind in kinds])[codes]
    for role in filter(rows.__contains__, ("is nap", "is night")):
        flags = np.array([text.lower() for text in rows.strings(role)])
        is_nap |= np.isin(flags, _YES) if role == "is nap" else ~np.isin(flags, (*_YES, ""))
    return Kinds(is_night & ~is_nap, is_nap, is_nonwear)
