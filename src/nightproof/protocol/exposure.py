"""Whether a run is held out: what it learned from is known, and shares no group with what it is scored on."""

import os
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from nightproof.errors import InputError, quoted, some
from nightproof.files.evidence import plain_json
from nightproof.files.hashing import sha256
from nightproof.protocol.lists import read_ids
from nightproof.protocol.spelling import loosely, refuse_misspelt
from nightproof.protocol.splitting import Split

OUT_OF_FOLD = "out-of-fold"
TrainedOn = str | os.PathLike[str] | Collection[str] | None


class Learned(NamedTuple):
    """What to record of a run's training, and the study's groups in it (None if they are unknown)."""

    trained_on: str
    sha256: str | None
    groups: frozenset[str] | None
    outsiders: int = 0
    """How many of the listed ids are not this study's."""

    def exposure(self, split: Split, partition: str) -> str:
        """`held_out` or `descriptive`."""
        return "held_out" if self.seen(split, partition) == 0 else "descriptive"

    def seen(self, split: Split, partition: str) -> int | None:
        """How many of a partition's groups it learned from, if that is known."""
        return (
            None if self.groups is None else len(self.groups.intersection(map(split.groups.get, split.ids(partition))))
        )


def learned_from(split: Split, declared: TrainedOn, *, fitted_for: str | None) -> Learned:
    """Combine what the user declared with what the detector learns here, if it is `fitted_for` some partition."""
    train = frozenset(split.groups[id_] for id_ in split.ids("train"))
    fitted = Learned(OUT_OF_FOLD, None, frozenset()) if fitted_for == "folds" else Learned("train", None, train)
    word = declared if isinstance(declared, str) else None
    if word == "train":
        return Learned("train", None, train)
    if fitted_for and (declared is None or word in ("none", OUT_OF_FOLD)):
        return fitted
    if word == OUT_OF_FOLD:
        return Learned(OUT_OF_FOLD, None, frozenset())
    if declared is None:
        return Learned("unknown", None, None)
    if word == "none":
        return Learned("none", None, frozenset())
    # A list may name series or groups, of this cohort or another.
    where = declared if isinstance(declared, str | os.PathLike) else "trained_on"
    listed, groups = read_ids(declared, where), set(split.groups.values())
    _check_list(listed, groups | split.groups.keys(), where)
    seen = {split.groups[id_] for id_ in split.groups.keys() & listed} | groups.intersection(listed)
    digest, outsiders = sha256(plain_json(sorted(set(listed)))), set(listed) - groups - split.groups.keys()
    return Learned(
        "listed", digest, frozenset(seen | train if fitted_for and fitted_for != "folds" else seen), len(outsiders)
    )


def _check_list(listed: list[Any], known: Collection[str], where: object) -> None:
    """A line that names one of ours in some other way would make a leak look held out."""
    if odd := [line for line in listed if not isinstance(line, str)]:
        raise InputError(f"{where}: the id {quoted(odd[0])} is not text. Write it in quotes.")
    refuse_misspelt(listed, known, where)
    loosely_known = {loosely(id_): id_ for id_ in known}
    by_code = {_code_of(id_): id_ for id_ in sorted(known) if _code_of(id_)}
    by_number = {re.sub(r"\D", "", code): id_ for code, id_ in by_code.items()}
    for line in (line for line in listed if line not in known):
        words = re.findall(r"[^\W_]+", line)[:200]
        phrases = ("-".join(words[start : start + size]) for start in range(len(words)) for size in range(1, 9))
        if id_ := next(filter(None, (loosely_known.get(loosely(phrase)) for phrase in phrases)), None):
            raise InputError(
                f"{where}: {quoted(line)} holds the id {quoted(id_)} within other text. Give one bare id on each line."
            )
        if id_ := by_code.get(_code_of(line)) or (line.isdigit() and by_number.get(line.lstrip("0"))):
            raise InputError(
                f"{where}: {quoted(line)} is no id here, but may be the same person as {quoted(id_)}. "
                "List them as this study does, or leave out those who are not in it."
            )
    if not any(line in known for line in listed):
        raise InputError(
            f"{where}: it names nobody in this study, whose ids are like {some(sorted(known), 2)}. "
            "Correct the ids. If the model really learned only from outsiders, say --trained-on none."
        )


def _code_of(id_: str) -> str:
    """An id up to the end of its first number, which is often the person's, as in P03b or P03_v1."""
    match = re.match(r"\D*\d+", id_)
    return loosely(match[0]) if match else ""
