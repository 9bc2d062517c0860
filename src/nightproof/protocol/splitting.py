"""Ids in, assignment out: the 70/15/15 split that depends on nothing but the groups and the seed."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from nightproof.errors import InputError, check_whole, quoted, some

PARTITIONS = ("train", "validation", "test")
MIN_GROUPS = 7
ASSIGNMENT = (
    'Groups are sorted by the SHA-256 of "sleepkit.split/v1" NUL seed NUL group. '
    "Of g groups, the first g*70//100 train, the next g*15//100 validate, and the rest test."
)


@dataclass(frozen=True)
class Split:
    """The ids of each partition, and the group of each id."""

    split: dict[str, list[str]]
    groups: dict[str, str]

    def ids(self, partition: str) -> list[str]:
        """The ids of one partition, or of `all` of them."""
        return sorted(self.groups) if partition == "all" else self.split[partition]


def assign(groups: Mapping[str, str], seed: int) -> dict[str, list[str]]:
    """Give each partition its sorted ids, keeping every group whole.

    >>> assign({name: name for name in "abcdefg"}, seed=0)["validation"]
    ['b']
    """
    check_whole("--seed", seed, 0)
    distinct = set(groups.values())
    if len(distinct) < MIN_GROUPS:
        raise InputError(
            f"a split needs at least {MIN_GROUPS} groups to fill its partitions; there are {len(distinct)}."
        )
    ranked = sorted(distinct, key=lambda group: (_rank(seed, group), group))
    train, validation = training_groups(len(ranked)), len(ranked) * 15 // 100
    parts = (ranked[:train], ranked[train : train + validation], ranked[train + validation :])
    ids = sorted(groups)
    return {
        name: [id_ for id_ in ids if groups[id_] in part]
        for name, part in zip(PARTITIONS, map(set, parts), strict=True)
    }


def training_groups(groups: int) -> int:
    """How many of so many groups are in the training partition."""
    return groups * 70 // 100


def checked_groups(groups: object, ids: Collection[str], where: object, *, exact: bool = True) -> dict[str, str]:
    """Refuse anything but a usable group for each id. Unless `exact`, other ids may have one too."""
    if not isinstance(groups, Mapping):
        raise InputError(f'{where}: groups must be an object from id to group, such as {{"night-1": "person-1"}}.')
    if missing := [id_ for id_ in ids if id_ not in groups]:
        raise InputError(f"{where}: there is no group for {some(missing)}. Every id needs one.")
    if exact and (extra := sorted(map(str, groups.keys() - set(ids)))):
        raise InputError(f"{where}: there are groups for unknown ids: {some(extra)}. Remove or correct them.")
    for id_ in ids:
        group = groups[id_]
        if not isinstance(group, str) or not group.strip() or "\0" in group or not _is_unicode(group):
            raise InputError(
                f"{where}: the group of {quoted(id_)} must be text, not blank and without NUL; got {group!r}."
            )
    return {id_: groups[id_] for id_ in ids}


def _rank(seed: int, group: str) -> str:
    return hashlib.sha256(f"sleepkit.split/v1\0{seed}\0{group}".encode(errors="surrogatepass")).hexdigest()


def _is_unicode(text: str) -> bool:
    return text.isascii() or text.encode(errors="replace").decode() == text
