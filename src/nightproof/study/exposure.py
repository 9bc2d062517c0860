"""Whether a run is held out: what it learned from is known, and shares no group with what it is scored on."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from nightproof.files.evidence import plain_json
from nightproof.files.hashing import sha256
from nightproof.sleep.ids import refuse_misspelt
from nightproof.study.frozen import Frozen
from nightproof.tasks.manifest import read_manifest

TrainedOn = str | Path | Collection[str] | None


class Learned(NamedTuple):
    """What to record of a run's training, and the study's groups in it (None if they are unknown)."""

    trained_on: str
    sha256: str | None
    groups: frozenset[str] | None

    def exposure(self, frozen: Frozen, partition: str) -> str:
        """`held_out` or `descriptive`."""
        scored = map(frozen.groups.get, frozen.ids(partition))
        return "held_out" if self.groups is not None and self.groups.isdisjoint(scored) else "descriptive"


def learned_from(frozen: Frozen, declared: TrainedOn, *, fitted: bool) -> Learned:
    """Combine what the user declared with whether the detector is `fitted` here, on the training partition."""
    train = frozenset(frozen.groups[id_] for id_ in frozen.ids("train"))
    word = declared if isinstance(declared, str) else None
    if word == "train" or (fitted and (declared is None or word == "none")):
        return Learned("train", None, train)
    if declared is None:
        return Learned("unknown", None, None)
    if word == "none":
        return Learned("none", None, frozenset())
    # A list may name series or groups, of this cohort or another.
    where = Path(declared) if isinstance(declared, str | Path) else None
    listed, groups = set(read_manifest(where or list(declared))), set(frozen.groups.values())  # type: ignore[arg-type]
    refuse_misspelt(listed, groups | frozen.groups.keys(), where or "trained_on")
    seen = {frozen.groups[id_] for id_ in listed & frozen.groups.keys()} | (listed & groups)
    return Learned("listed", sha256(plain_json(sorted(listed))), frozenset(seen | (train if fitted else set())))
