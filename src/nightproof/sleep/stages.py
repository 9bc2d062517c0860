"""Sleep stages: their codes, their spellings, and the levels of detail at which two hypnograms can be compared."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nightproof.files.names import simplified

Codes = NDArray[np.int8]
UNSCORED, WAKE, SLEEP, NREM, LIGHT, DEEP, N1, N2, N3, REM, N4 = range(-1, 10)
"""These are stored, so they never change. Every code over 0 is sleep."""
NAMES = np.array(["wake", "sleep", "nrem", "light", "deep", "n1", "n2", "n3", "rem", "n4", "unscored"])
"""The name of each code, -1 included."""

_SPELLINGS = {
    WAKE: "false w wake awake wk s0 wach éveil eveil veille vigilia veglia wakker",
    SLEEP: "true s sleep asleep unspecified",
    NREM: "n nrem nonrem",
    LIGHT: "light core leichtschlaf",
    DEEP: "deep sws tiefschlaf",
    N1: "n1 s1 nrem1",
    N2: "n2 s2 nrem2",
    N3: "n3 s3 nrem3",
    N4: "n4 s4 nrem4",
    REM: "r rem",
    UNSCORED: "na nan null none u unscored unknown undefined ns nostage notscored "
    "m mt movement movementtime a art artifact artefact artefakt bewegung",
}
_CODES = {name: code for code, names in _SPELLINGS.items() for name in names.split()} | {"": UNSCORED}


@dataclass(frozen=True, eq=False)
class Level:
    """The classes of one level of detail, each with the codes that it takes in."""

    classes: Mapping[str, tuple[int, ...]]

    def holds(self, codes: Iterable[int]) -> bool:
        """Whether each of these codes belongs to one of its classes."""
        return set(codes) <= {UNSCORED, *(code for own in self.classes.values() for code in own)}

    def positions(self, codes: Codes) -> NDArray[np.intp]:
        """The place of each code's class, or -1 where it has none."""
        return np.array(self.places)[codes]

    @cached_property
    def places(self) -> list[int]:
        """The same for every code in turn."""
        found = {code: place for place, own in enumerate(self.classes.values()) for code in own}
        return [found.get(code, -1) for code in range(len(NAMES))]


LEVELS = (
    Level({"wake": (WAKE,), "n1": (N1,), "n2": (N2,), "n3": (N3, N4, DEEP), "rem": (REM,)}),
    Level({"wake": (WAKE,), "light": (LIGHT, N1, N2), "deep": (DEEP, N3, N4), "rem": (REM,)}),
    Level({"wake": (WAKE,), "nrem": (NREM, LIGHT, DEEP, N1, N2, N3, N4), "rem": (REM,)}),
    Level({"wake": (WAKE,), "sleep": tuple(range(SLEEP, N4 + 1))}),
)


def finest_level(codes: Iterable[int]) -> Level:
    """The most detailed level that has a class for each of these codes.

    >>> list(finest_level([WAKE, N1, N2, LIGHT]).classes)
    ['wake', 'light', 'deep', 'rem']
    """
    found = set(codes)
    return next(level for level in LEVELS if level.holds(found))


def written(name: str) -> str:
    """A class as people write it."""
    return name.upper() if name.startswith("n") or name == "rem" else name


def as_key(text: str) -> str:
    """A user's code in one spelling, so that `2`, `2.0` and `2,0` are the same."""
    try:
        return f"{float(text.replace(',', '.')):g}"
    except ValueError:
        return text.strip().casefold()


def code_of(text: str, named: Mapping[str, str] | None = None) -> int | None:
    """The code of a stage, or None. Of numbers, only 1, 0 and -1 have a meaning unless the user `named` them.

    >>> code_of("Sleep stage 2") == N2, code_of("2"), code_of("2", {"2": "deep"}) == DEEP
    (True, None, True)
    """
    key, meanings = as_key(text), {as_key(code): name for code, name in (named or {}).items()}
    if key in meanings:
        return code_of(meanings[key])
    if key.lstrip("-").replace(".", "").isdigit():
        return ({"-1": UNSCORED} if named else {"1": SLEEP, "0": WAKE, "-1": UNSCORED}).get(key)
    name = simplified(text).removeprefix("hkcategoryvaluesleepanalysis")
    bare = re.sub("^(sleepstage|stage|stadium|stade)", "", name)
    if bare != name and bare in ("1", "2", "3", "4"):
        return _CODES[f"n{bare}"]
    spellings = (bare, bare.removeprefix("sleep"), bare.removeprefix("asleep"), bare.removesuffix("sleep"))
    return next((_CODES[spelling] for spelling in spellings if spelling in _CODES), None)


def means_in_bed(text: str) -> bool:
    """Whether a row only says that someone was in bed, as Apple Health's do."""
    return simplified(text).endswith("inbed")


def is_a_stage(event: str, named: Mapping[str, str] | None = None) -> bool:
    """A movement or an artefact is marked within an epoch, and is not its stage, unless it says so."""
    if event.casefold().startswith(("sleep stage", "stage", "movement time")):
        return True
    return code_of(event, named) not in (None, UNSCORED)


def codes_named(names: ArrayLike) -> Codes:
    """The codes of stages that a program gave by name. A number is no name, since tools number them differently."""
    distinct, positions = np.unique(np.asarray(names).astype(str), return_inverse=True)
    codes = [None if as_key(name).isdigit() else code_of(name) for name in distinct.tolist()]
    if None in codes:
        raise ValueError(f"{distinct[codes.index(None)].item()!r} is no stage; use {', '.join(NAMES[:-1])}")
    return np.array(codes, np.int8)[positions]


def sleep_or_wake(codes: Codes) -> Codes:
    """1 for any sleep, 0 for wake and -1 for unscored."""
    return np.minimum(codes, SLEEP)
