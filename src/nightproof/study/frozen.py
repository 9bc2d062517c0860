"""A frozen split: the files that say which ids are in which partition, and what that was derived from."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from nightproof.errors import InputError, check_whole, some
from nightproof.files.evidence import Evidence, Record, Upgrade, adding, plain_json, schema_of
from nightproof.files.hashing import ChangedError, read_checked, sha256
from nightproof.files.strict_json import parse_json
from nightproof.protocol.grouping import Grouping
from nightproof.protocol.splitting import (
    USUAL_FOLDS,
    USUAL_SHARES,
    Fold,
    Shares,
    Split,
    assign,
    assignment_in_words,
    checked_groups,
    folds_of,
)
from nightproof.sleep.counts import Counts, total
from nightproof.sleep.detectors.builtin import names_for
from nightproof.sleep.series import Layout
from nightproof.sleep.targets import POLICIES, ContextPolicy, Policy, Target, context_policy
from nightproof.stats.paired import units_needed
from nightproof.study.coverage import Audit, Coverage, check_rules

_SLEEPKIT_SCHEMA = "sleepkit.frozen_split/v1"
_FILES = {"split.json", "groups.json", "sources.json"}


@dataclass(frozen=True, kw_only=True)
class Design:
    """How to split. `folds` is their number, if the user asked to lead with them."""

    seed: int
    shares: Shares = USUAL_SHARES
    folds: int | None = None

    def __post_init__(self) -> None:
        check_whole("--seed", self.seed, 0)
        if self.folds is not None:
            check_whole("--folds", self.folds, 2, 1_000)


class Partition(Record, frozen=True):
    """The number of ids and groups in a partition; for series, also their summed counts."""

    subjects: int
    groups: int
    counts: Counts | None = None
    both_candidate_classes_retained: bool | None = None


class Protocol(Evidence, frozen=True, kw_only=True):
    """`protocol.json`. A split of tasks has no coverage, target or policies.

    `lead` is the partition whose results are the study's answer, which is fixed before anything is scored.
    """

    schema: ClassVar[str] = "nightproof.frozen_split/v2"
    upgrades: ClassVar[tuple[Upgrade, ...]] = (adding(),)  # Version 1 had the defaults, as sleepkit's has.
    seed: int
    shares: Shares = USUAL_SHARES
    folds: int = USUAL_FOLDS
    lead: str = "test"
    assignment: str
    grouping: str
    files: dict[str, str]
    supplied_groups_sha256: str | None
    coverage_sha256: str | None = None
    adopted_protocol_sha256: str | None = None
    target: Target | None = None
    policy: Policy | None = None
    context_policy: ContextPolicy | None = None
    partitions: dict[str, Partition]


@dataclass(frozen=True)
class Frozen(Split):
    """The contents of a frozen folder. `files` has the bytes of each file."""

    protocol: Protocol
    files: dict[str, bytes]

    def write(self, folder: Path) -> None:
        """Write the files into a new folder within a draft."""
        folder.mkdir()
        for name, content in self.files.items():
            (folder / name).write_bytes(content)

    def folds(self) -> list[Fold]:
        """The folds of a cross-validation by group."""
        return folds_of(self.groups, self.protocol.seed, self.protocol.folds)


def freeze_split(
    grouping: Grouping,
    design: Design,
    audit: Audit | None = None,
    coverage_sha256: str | None = None,
    adopted: str | None = None,
) -> Frozen:
    """Split audited series, or any ids."""
    has_nothing_to_fit = isinstance(audit, Coverage) and not audit.channels
    shares = (0, 0, 100) if has_nothing_to_fit else design.shares
    groups, split = grouping.groups, assign(grouping.groups, design.seed, shares)
    lead = "test"
    if audit and (design.folds or len(set(map(groups.get, split["test"]))) < _fewest_to_rank(audit)):
        lead = "folds"
    files = {"groups.json": plain_json(groups), "split.json": plain_json(split)}
    if audit:
        files["sources.json"] = plain_json({id_: subject.source_h5_sha256 for id_, subject in audit.subjects.items()})
    own_groups = "series_id_only" if audit else "task_id_only"
    protocol = Protocol(
        seed=design.seed,
        shares=shares,
        folds=min(design.folds or USUAL_FOLDS, len(set(groups.values()))),
        lead="all" if has_nothing_to_fit else lead,
        assignment=assignment_in_words(shares),
        grouping="supplied_not_verified" if grouping.supplied_sha256 else own_groups,
        files={name: sha256(content) for name, content in sorted(files.items())},
        supplied_groups_sha256=grouping.supplied_sha256,
        coverage_sha256=coverage_sha256,
        adopted_protocol_sha256=adopted,
        target=audit.target if audit else None,
        policy=POLICIES[audit.target.kind] if audit else None,
        context_policy=_in_our_words(audit.context_policy) if audit else None,
        partitions={name: _partition(ids, groups, audit) for name, ids in split.items()},
    )
    return Frozen(split, groups, protocol, files | {"protocol.json": protocol.encode()})


def _fewest_to_rank(audit: Audit) -> int:
    """With fewer people, no pair of the built-in detectors can have a verdict. For four of them, that is 8."""
    detectors = len(names_for(audit.layout if isinstance(audit, Coverage) else Layout()))
    return units_needed(0.05 / math.comb(max(detectors, 4), 2))


def read_protocol(folder: Path) -> tuple[Protocol, bytes]:
    """Read our protocol or sleepkit's."""
    path = folder / "protocol.json"
    if not path.is_file():
        raise InputError(f"{folder} is not a frozen split: it has no protocol.json.")
    content = path.read_bytes()
    protocol = (Protocol.from_foreign if schema_of(content) == _SLEEPKIT_SCHEMA else Protocol.decode)(content, path)
    if set(protocol.files) != (_FILES if protocol.target else _FILES - {"sources.json"}):
        raise InputError(f"{path}: it must name the hashes of {some(sorted(_FILES))}, and no others.")
    if protocol.target and protocol.policy and protocol.context_policy:
        check_rules(protocol.target.kind, protocol.policy, protocol.context_policy, path)
    return protocol, content


def read_frozen(folder: Path) -> Frozen:
    """Read a frozen folder, checking its hashes and that its split is the one that its groups and seed give."""
    protocol, content = read_protocol(folder)
    files = {name: read_checked(folder / name, digest) for name, digest in protocol.files.items()}
    groups = parse_json(files["groups.json"], folder / "groups.json")
    groups = checked_groups(groups, list(groups) if isinstance(groups, dict) else (), folder / "groups.json")
    split = assign(groups, protocol.seed, protocol.shares)
    if parse_json(files["split.json"], folder / "split.json") != split:
        raise ChangedError(folder / "split.json", f"is not the split that seed {protocol.seed} in protocol.json gives")
    sizes = {name: (partition.subjects, partition.groups) for name, partition in protocol.partitions.items()}
    if sizes != {name: (len(ids), len(set(map(groups.get, ids)))) for name, ids in split.items()}:
        raise ChangedError(folder / "protocol.json", "does not give the sizes of the partitions in split.json")
    return Frozen(split, groups, protocol, files | {"protocol.json": content})


def adopt(earlier: Frozen, folder: Path, design: Design, audit: Audit, coverage_sha256: str) -> Frozen:
    """Freeze an earlier split again, provided that this audit gives the same sources, target and counts."""
    if earlier.protocol.target is None or earlier.protocol.target.kind != audit.target.kind:
        raise InputError(
            f"{folder} was frozen for another target than {audit.target.kind}. Give the labels that it used."
        )
    sources = parse_json(earlier.files["sources.json"], folder / "sources.json")
    ours = {id_: subject.source_h5_sha256 for id_, subject in audit.subjects.items()}
    if differing := sorted(
        id_
        for id_ in ours.keys() | earlier.groups
        if not isinstance(sources, dict) or sources.get(id_) != ours.get(id_)
    ):
        raise InputError(
            f"{folder} was frozen on other HDF5 files: {some(differing)} differ. Give the folder that it was frozen on."
        )
    grouping = Grouping(checked_groups(earlier.groups, ours, folder), earlier.protocol.supplied_groups_sha256)
    frozen = freeze_split(grouping, design, audit, coverage_sha256, sha256(earlier.files["protocol.json"]))
    if frozen.protocol.partitions != earlier.protocol.partitions:
        raise InputError(f"{folder} has other counts than this audit. Give the annotations and --context that it used.")
    return frozen


def _in_our_words(policy: ContextPolicy) -> ContextPolicy:
    return context_policy(policy.features_per_context, policy.window_samples, policy.stride_samples)


def _partition(ids: list[str], groups: dict[str, str], audit: Audit | None) -> Partition:
    sizes = len(ids), len(set(map(groups.get, ids)))
    if audit is None:
        return Partition(*sizes)
    counts = total(audit.subjects[id_].counts for id_ in ids)
    return Partition(*sizes, counts, counts.retained_sleep_targets > 0 and counts.retained_wake_targets > 0)
