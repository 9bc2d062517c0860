"""A bundle: the public part of a run, as a zip that is only ever read in memory."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from nightproof.errors import InputError, some
from nightproof.files.evidence import Evidence, Upgrade
from nightproof.files.hashing import ChangedError, sha256
from nightproof.files.packing import open_archive
from nightproof.files.publishing import check_suffix, publish
from nightproof.sleep.detectors.base import BuiltIn
from nightproof.sleep.detectors.builtin import restored
from nightproof.sleep.metrics.agreement import Agreement, with_old_name
from nightproof.sleep.metrics.events import EventMetrics
from nightproof.sleep.metrics.frames import FrameMetrics
from nightproof.sleep.metrics.stages import StageMetrics
from nightproof.sleep.series import Layout
from nightproof.sleep.targets import ANNOTATED, RECORDED, Target
from nightproof.study.folder import Folder
from nightproof.study.runs import MODEL, Origin, StoredRun
from nightproof.workers import Workers

MAX_BYTES = 64 << 20
_MANIFEST, _CARD = "bundle.json", "MODEL_CARD.md"


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    return stored | {"agreement": stored["agreement"] and with_old_name(stored["agreement"]), "stages": None}


class BundleRecord(Evidence, frozen=True):
    """`bundle.json`. It is built field by field, from nothing that names a series, a group, a date or a path."""

    schema: ClassVar[str] = "nightproof.bundle/v2"
    upgrades: ClassVar[tuple[Upgrade, ...]] = (_from_version_1,)
    name: str
    target: Target
    origin: Origin
    partition: str
    exposure: str
    simulated: bool
    n_series: int
    n_groups: int
    frames: FrameMetrics | None
    events: EventMetrics | None
    agreement: Agreement | None
    stages: StageMetrics | None
    frozen: dict[str, str]
    index_sha256: str
    files: dict[str, str]
    left_out: int = 0


@dataclass(frozen=True)
class OpenBundle:
    """A bundle whose every byte was checked."""

    path: Path
    public: BundleRecord
    members: dict[str, bytes]

    @property
    def layout(self) -> Layout:
        """The recordings that it was scored on. The first release knew only one kind."""
        try:
            return msgspec.convert(self.public.origin.detector.get("recordings", {}), Layout)
        except msgspec.ValidationError as error:
            raise InputError(f"{self.path}: it does not say what recordings it is for ({error}).") from None

    def detector(self) -> BuiltIn:
        """The bundled detector, ready to apply."""
        try:
            if self.public.target.kind not in (ANNOTATED.kind, RECORDED.kind):
                raise InputError("its target is unknown to this release.")
            return restored(self.public.origin.detector.get("kind"), self.members.get(MODEL, b""), self.public.target)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None


def write_bundle(path: Path, output: Path, card: Callable[[BundleRecord], str]) -> BundleRecord:
    """Bundle a run that lies in its study."""
    check_suffix(output, ".zip")
    run = StoredRun.open(path)
    folder = Folder.open(run.study, Workers())
    study, metrics, people = folder.manifest, run.metrics, folder.frozen.groups
    if run.record.name in (*people, *people.values()):
        raise InputError(f"{path} has the name of a recording or a person. Score it again under another --name.")
    if study.files["frozen/protocol.json"] != run.record.protocol_sha256:
        raise InputError(f"{path} was scored in another study. Bundle it there.")
    members = {MODEL: run.content(MODEL)} if MODEL in run.record.files else {}

    def public() -> BundleRecord:
        return BundleRecord(
            name=run.record.name,
            target=metrics.target,
            origin=run.record.origin.public(),
            partition=metrics.partition,
            exposure=metrics.exposure,
            simulated=metrics.simulated,
            n_series=metrics.n_series,
            n_groups=metrics.n_groups,
            left_out=run.record.left_out,
            frames=metrics.frames,
            events=metrics.events,
            agreement=metrics.agreement,
            stages=metrics.stages,
            frozen={
                name.removeprefix("frozen/"): digest
                for name, digest in study.files.items()
                if name.startswith("frozen/")
            },
            index_sha256=metrics.index_sha256,
            files={name: sha256(content) for name, content in sorted(members.items())},
        )

    members[_CARD] = card(public()).encode()
    publish(output, _zipped({_MANIFEST: public().encode(), **members}))
    return public()


def read_bundle(path: Path) -> OpenBundle:
    """Read a bundle, from anyone. Nothing is unpacked to disk, and nothing in it is run."""
    members = _unzipped(path)
    public = BundleRecord.decode(members[_MANIFEST], f"{path}: {_MANIFEST}")
    for name in sorted((public.files.keys() | members.keys()) - {_MANIFEST}):
        if name not in members or sha256(members[name]) != public.files.get(name):
            raise ChangedError(f"{path}: {name}")
    return OpenBundle(path, public, members)


def check_packing(bundle: OpenBundle) -> None:
    """Refuse a bundle whose members are whole, but whose zip is not the one that was written."""
    if bundle.path.read_bytes() != _zipped(bundle.members):
        raise ChangedError(bundle.path, "has whole members, but its zip structure has changed")


def _zipped(members: dict[str, bytes]) -> bytes:
    """Uncompressed and undated, so that the same members give the same bytes on any system."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in sorted(members):
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = 3, 0o100644 << 16
            archive.writestr(member, members[name])
    return content.getvalue()


def _unzipped(path: Path) -> dict[str, bytes]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is too large for a bundle; the limit is {MAX_BYTES >> 20} MiB.")
    with open_archive(path, MAX_BYTES) as archive:
        names = archive.names
        if _MANIFEST not in names or len(set(names) & {_MANIFEST, _CARD, MODEL}) != len(names):
            raise InputError(f"{path}: a bundle holds {_MANIFEST}, {_CARD} and {MODEL}; this holds {some(names)}.")
        archive.check(*names)
        return {name: archive.read(name) for name in names}
