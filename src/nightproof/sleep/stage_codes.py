"""A table's column of stages as codes, and whether those were named rightly."""

import re
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from nightproof.errors import InputError
from nightproof.files.names import simplified
from nightproof.files.tables import Rows
from nightproof.sleep.stages import Codes, code_of, written
from nightproof.stats.confusion import kappa

_GOOD_KAPPA, CLEAR_GAIN = 0.5, 0.3
_A_NIGHT_IN_ONE_CELL = re.compile(r"[\d,; \[\]]{20,}")


def stage_codes(rows: Rows, role: str, named: Mapping[str, str] | None = None) -> Codes:
    """The codes of a column of stages, or of 1 (asleep) and 0. Any other number must be `named`."""
    texts, positions = rows.distinct(role)
    known = [code_of(text, named) for text in texts]
    if None in known and _A_NIGHT_IN_ONE_CELL.fullmatch(texts[odd := known.index(None)]):
        fault = "seems to hold a whole night's stages. Give a row for each stage, with its timestamp and duration."
        rows.refuse(int(np.argmax(positions == odd)), role, fault)
    rows.refuse_any(
        np.array([code is None for code in known])[positions],
        role,
        "is no known stage. Tools number their stages differently, so name each code with --stages, as in "
        "0=wake,1=light,2=deep,3=rem,9=unscored. Or write W, N1, N2, N3 and REM; or 1 (asleep) and 0.",
    )
    codes = np.array(known, np.int8)
    if simplified(rows.names[role]) in ("wake", "awake", "iswake", "isawake") and not named:
        is_flag = np.array([bool(re.fullmatch(r"(?i)[01]([.,]0*)?|true|false", text)) for text in texts], bool)
        codes[is_flag] = 1 - codes[is_flag]
    return np.asarray(codes[positions])


def agrees_far_better(otherwise: float, as_it_is: float, gain: float = CLEAR_GAIN) -> bool:
    """Whether the kappa of a device's stages, read another way, is both good and clearly higher."""
    return otherwise >= max(_GOOD_KAPPA, as_it_is + gain)


def check_codes_fit(confusion: Sequence[Sequence[int]], classes: Sequence[str], where: object) -> None:
    """Refuse a device that would agree far better with the reference if its stages were called otherwise.

    The message has no figure, since no look is on record yet.
    """
    orders = list(permutations(range(len(classes))))
    with np.errstate(invalid="ignore"):
        kappas = np.nan_to_num(kappa(np.stack([np.array(confusion, float)[:, order] for order in orders], axis=-1)))
    if agrees_far_better(kappas.max(), kappas[0]):
        moves = [(classes[own], classes[at]) for at, own in enumerate(orders[kappas.argmax()]) if own != at]
        swaps = " and ".join(f"its {written(own)} were {written(other)}" for own, other in moves)
        raise InputError(
            f"{where}: it would agree far better with the reference if {swaps}. "
            "Check its --stages. If they are right as they are, add --trust-clock."
        )
