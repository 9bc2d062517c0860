"""A table's column of stages, as codes."""

import re
from collections.abc import Mapping

import numpy as np

from nightproof.files.names import simplified
from nightproof.files.tables import Rows
from nightproof.sleep.stages import Codes, code_of


def stage_codes(rows: Rows, role: str, named: Mapping[str, str] | None = None) -> Codes:
    """The codes of a column of stages, or of 1 (asleep) and 0. Any other number must be `named`."""
    texts, positions = rows.distinct(role)
    known = [code_of(text, named) for text in texts]
    rows.refuse_any(
        np.array([code is None for code in known])[positions],
        role,
        "is no known stage. Tools number their stages differently, so name each code with --stages, as in "
        "0=wake,1=light,2=deep,3=rem. Or write W, N1, N2, N3 and REM; or 1 (asleep) and 0.",
    )
    codes = np.array(known, np.int8)
    if simplified(rows.names[role]) in ("wake", "awake", "iswake", "isawake") and not named:
        is_flag = np.array([bool(re.fullmatch(r"(?i)[01]([.,]0*)?|true|false", text)) for text in texts], bool)
        codes[is_flag] = 1 - codes[is_flag]
    return np.asarray(codes[positions])
