"""`coverage.json`: the audit of a cohort, and what a split needs to know of ours or of sleepkit's."""

from pathlib import Path
from typing import Annotated, ClassVar

import msgspec

from nightproof.errors import InputError, quoted
from nightproof.files.evidence import Evidence, Record, Upgrade, adding, schema_of
from nightproof.sleep.annotations.policy import Reference
from nightproof.sleep.counts import Counts, total
from nightproof.sleep.ids import check_names
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import FRAME, STRIDE, Clock, Layout
from nightproof.sleep.targets import ANNOTATED, POLICIES, RECORDED, ContextPolicy, Policy, Target

_SLEEPKIT_SCHEMA = "sleepkit.candidate_label_audit/v1"
Digest = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]


class Counted(Record, frozen=True):
    """What every audit says of a series."""

    source_h5_sha256: Digest
    counts: Counts


class SeriesAudit(Counted, frozen=True):
    """One audited series. `reference` is None where its labels are in its own file."""

    first_utc_seconds: int | None
    valid_nights: tuple[int, ...]
    issues: dict[str, int]
    notes: tuple[str, ...]
    clock: Clock
    reference: Reference | None
    fingerprint: str | None = None
    """Of its values alone, by which a copy is known. Version 1 has none."""
    namesake: str | None = None
    """The subject's code in the name of its file, where the files of other series have the same."""


class Coverage(Evidence, frozen=True):
    """Labels come from the table with hash `events_sha256`, or else from the column or dataset named `labels`."""

    schema: ClassVar[str] = "nightproof.coverage/v2"
    upgrades: ClassVar[tuple[Upgrade, ...]] = (adding(annotations_read=[], channels=["enmo", "anglez"]),)
    target: Target
    policy: Policy
    context_policy: ContextPolicy
    events_sha256: str | None
    labels: str | None
    reading: Reading
    counts: Counts
    issues: dict[str, int]
    annotations_read: tuple[str, ...]
    notes: tuple[str, ...]
    subjects: dict[str, SeriesAudit]
    channels: tuple[str, ...]
    makers: tuple[str, ...] = ()

    @property
    def layout(self) -> Layout:
        """What all its recordings hold."""
        return Layout(self.sample_seconds, self.channels, self.makers)

    @property
    def sample_seconds(self) -> int:
        """The length of every series' samples."""
        return next(iter(self.subjects.values())).clock.sample_seconds

    @property
    def context(self) -> int:
        """The frames in a context."""
        return self.context_policy.features_per_context


class _SleepkitAudit(Record, frozen=True):
    policy: Policy
    context_policy: ContextPolicy
    counts: Counts
    subjects: dict[str, Counted]
    source_subjects: int

    @property
    def target(self) -> Target:
        return ANNOTATED


Audit = Coverage | _SleepkitAudit


def decode_audit(content: bytes, path: Path) -> Audit:
    """Read our audit or sleepkit's, and refuse one whose rules are unknown or whose arithmetic is off."""
    audit: Audit
    if schema_of(content) != _SLEEPKIT_SCHEMA:
        audit = Coverage.decode(content, path)
    else:
        audit = _SleepkitAudit.from_foreign(content, path)
        if audit.source_subjects != len(audit.subjects):
            raise InputError(f"{path}: source_subjects is not the number of subjects. Audit again.")
    check_rules(audit.target.kind, audit.policy, audit.context_policy, path)
    check_names(audit.subjects, "series id", path)
    for id_, subject in audit.subjects.items():
        if fault := subject.counts.fault(audit.context_policy):
            raise InputError(f"{path}: in series {quoted(id_)}, {fault}. Audit again.")
    if total(subject.counts for subject in audit.subjects.values()) != audit.counts:
        raise InputError(f"{path}: its counts are not the sum of its series' counts. Audit again.")
    return audit


def check_rules(target: str, policy: Policy, contexts: ContextPolicy, path: Path) -> None:
    """Refuse a target, label policy or frame rule other than those that this release implements."""
    known = POLICIES.get(target)
    if (
        target not in (ANNOTATED.kind, RECORDED.kind)
        or not known
        or (policy.kind, policy.labels) != (known.kind, known.labels)
    ):
        raise InputError(f"{path}: the target {quoted(target)} with the policy {quoted(policy.kind)} is unknown here.")
    if (contexts.window_samples, contexts.stride_samples) not in (
        (FRAME, STRIDE),
        (1, 1),
    ) or contexts.features_per_context < 1:
        raise InputError(f"{path}: its context policy is unknown. Frames must be 12 samples long and 6 apart, or 1.")
