"""Ids in, assignment out: the split and the folds, which depend on nothing but the groups and the seed."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nightproof.errors import InputError, check_whole, quoted, some

PARTITIONS = ("train", "validation", "test")
EVERYONE = ("folds", "all")
"""The partitions that hold every id."""
Shares = tuple[int, int, int]
USUAL_SHARES: Shares = (70, 15, 15)
USUAL_FOLDS = 10


@dataclass(frozen=True)
class Split:
    """The ids of each partition, and the group of each id."""

    split: dict[str, list[str]]
    groups: dict[str, str]

    def ids(self, partition: str) -> list[str]:
        """The ids of one partition."""
        return sorted(self.groups) if partition in EVERYONE else self.split[partition]


class Fold(NamedTuple):
    """The ids to fit a model on, and those that it then scores."""

    fit_on: list[str]
    score: list[str]


def assign(groups: Mapping[str, str], seed: int, shares: Shares = USUAL_SHARES) -> dict[str, list[str]]:
    """Give each partition its sorted ids, keeping every group whole.

    >>> assign({name: name for name in "abcdefg"}, seed=0)["validation"]
    ['b']
    """
    ranked, ids = _ranked(groups, seed), sorted(groups)
    if len(ranked) < (fewest := max(-(-100 // share) for share in shares if share)):
        raise InputError(
            f"a split needs at least {fewest} people or groups to fill its partitions; there are {len(ranked)}."
        )
    train, validation = (len(ranked) * share // 100 for share in shares[:2])
    parts = (set(ranked[:train]), set(ranked[train : train + validation]), set(ranked[train + validation :]))
    return {name: [id_ for id_ in ids if groups[id_] in part] for name, part in zip(PARTITIONS, parts, strict=True)}


def assignment_in_words(shares: Shares) -> str:
    """The rule of a split, for its protocol."""
    return (
        'Groups are sorted by the SHA-256 of "sleepkit.split/v1" NUL seed NUL group. '
        f"Of g groups, the first g*{shares[0]}//100 train, the next g*{shares[1]}//100 validate, and the rest test."
    )


def folds_of(groups: Mapping[str, str], seed: int, count: int) -> list[Fold]:
    """Deal the groups, in the split's order, into so many folds, or into one each where they are fewer."""
    ranked, ids = _ranked(groups, seed), sorted(groups)
    return [
        Fold([id_ for id_ in ids if groups[id_] not in own], [id_ for id_ in ids if groups[id_] in own])
        for own in (set(ranked[first::count]) for first in range(min(count, len(ranked))))
    ]


def checked_shares(given: str | Sequence[int]) -> Shares:
    """The percentages of train, validation and test.

    >>> checked_shares("50,0,50")
    (50, 0, 50)
    """
    parts = [part.strip() for part in given.split(",")] if isinstance(given, str) else list(map(str, given))
    shares = [int(part) for part in parts if part.isascii() and part.isdigit() and len(part) < 4]
    if len(parts) != 3 or len(shares) != 3 or sum(shares) != 100 or not shares[2]:
        raise InputError(
            "--shares must be three whole percentages for train, validation and test, such as 50,0,50. "
            f"They add up to 100, and the last is not 0; got {quoted(given)}."
        )
    return shares[0], shares[1], shares[2]


def checked_groups(groups: object, ids: Collection[str], where: object, *, exact: bool = True) -> dict[str, str]:
    """Refuse anything but a usable group for each id. Unless `exact`, other ids may have one too."""
    if not isinstance(groups, Mapping):
        raise InputError(f'{where}: groups must be an object from id to group, such as {{"night-1": "person-1"}}.')
    checked = {id_: groups[id_] for id_ in ids if id_ in groups}
    if len(checked) < len(ids) and (missing := [id_ for id_ in ids if id_ not in groups]):
        raise InputError(f"{where}: there is no group for {some(missing)}. Every id needs one.")
    if exact and (extra := sorted(map(str, groups.keys() - set(ids)))):
        raise InputError(f"{where}: there are groups for unknown ids: {some(extra)}. Remove or correct them.")
    if not _are_names(checked.values()):
        id_ = next(id_ for id_, group in checked.items() if not _are_names([group]))
        raise InputError(
            f"{where}: the group of {quoted(id_)} must be text, not blank and without NUL; got {groups[id_]!r}."
        )
    return checked


def _ranked(groups: Mapping[str, str], seed: int) -> list[str]:
    check_whole("--seed", seed, 0)
    return sorted(set(groups.values()), key=lambda group: (_rank(seed, group), group))


def _rank(seed: int, group: str) -> str:
    return hashlib.sha256(f"sleepkit.split/v1\0{seed}\0{group}".encode(errors="surrogatepass")).hexdigest()


def _are_names(groups: Collection[Any]) -> bool:
    try:
        return b"\0" not in "".join(groups).encode() and all(map(str.strip, groups))
    except (TypeError, UnicodeError):
        return False
