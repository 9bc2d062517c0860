"""An opened study: its manifest, and the evidence that this vouches for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from nightproof.errors import InputError, check_choice
from nightproof.files.evidence import Evidence, Record, Upgrade, adding
from nightproof.files.hashing import check_hash, read_checked
from nightproof.files.publishing import publish, publishing
from nightproof.protocol.splitting import EVERYONE, PARTITIONS
from nightproof.sleep.reading import Reading
from nightproof.study.coverage import Coverage
from nightproof.study.dataset import Dataset
from nightproof.study.frozen import Frozen, read_frozen
from nightproof.study.index import IndexFile, outline_of, write_index
from nightproof.workers import Workers

DEFAULT_METRIC = "macro_f1"
SCORABLE = (*PARTITIONS, *EVERYONE)


class Request(Record, frozen=True):
    """The input and options that a study was frozen with. Only the same ones may continue it."""

    source_sha256: str
    events_sha256: str | None
    groups_sha256: str | None
    frozen_sha256: str | None
    target: str
    labels: str | None
    context: int
    seed: int
    metric: str
    reading: Reading
    simulated: bool
    folds: int | None = None


class Manifest(Evidence, frozen=True):
    """`study.json`. Paths are relative to the study, and `files` has the hash of each piece of frozen evidence."""

    schema: ClassVar[str] = "nightproof.study/v2"
    upgrades: ClassVar[tuple[Upgrade, ...]] = (adding(recordings_read=[]),)
    cohort: str
    annotations: str | None
    request: Request
    files: dict[str, str]
    index: dict[str, IndexFile]
    recordings_read: tuple[str, ...]


class LaterIndex(Evidence, frozen=True):
    """`index/<partition>.json`, which vouches for an index that was first needed after freezing."""

    schema: ClassVar[str] = "nightproof.later_index/v1"
    index: IndexFile


@dataclass(frozen=True, eq=False)
class Folder:
    """A study whose frozen evidence was unchanged when it was opened."""

    path: Path
    cohort: Path
    manifest: Manifest
    coverage: Coverage
    frozen: Frozen
    workers: Workers

    @classmethod
    def open(cls, path: Path, workers: Workers, cohort: Path | None = None) -> Self:
        """Open a study. `cohort` says where its recordings are, if they lie outside it and one of the two has moved."""
        manifest = read_study_file(path)
        for name in manifest.files.keys() - {"coverage.json"}:
            check_hash(path / name, manifest.files[name])
        coverage = Coverage.decode(
            read_checked(path / "coverage.json", manifest.files["coverage.json"]), path / "coverage.json"
        )
        cohort = cohort or (path / manifest.cohort).resolve()
        return cls(
            path=path,
            cohort=cohort,
            manifest=manifest,
            coverage=coverage,
            frozen=read_frozen(path / "frozen"),
            workers=workers if coverage.channels else workers.for_light_work(),
        )

    def dataset(self, partition: str) -> Dataset:
        """The series of one partition, or of `all`."""
        check_choice("--partition", partition, SCORABLE)
        if not self.cohort.is_dir():
            raise InputError(
                f"the recordings of {self.path} are no longer in {self.cohort}. Say where they are with --data."
            )
        return Dataset.of(self.frozen.ids(partition), self.cohort, self.coverage, self.workers)

    def index_path(self, partition: str) -> Path:
        """Where the index of a partition is, or will be."""
        return self.path / "index" / f"{partition}.parquet"

    def index(self, partition: str) -> IndexFile:
        """The index of a partition, which is written now if this is the first time that it is needed."""
        if partition in self.manifest.index:
            return self.manifest.index[partition]
        path = self.index_path(partition)
        voucher = path.with_suffix(".json")
        if not path.exists():
            with _unless_published(path), publishing(path) as draft:
                outlines = self.dataset(partition).map(outline_of, f"Indexing {partition}")
                written = write_index(draft, partition, outlines, self.coverage.target, self.frozen)
                with _unless_published(voucher):  # It comes first, so that no index is ever without one.
                    publish(voucher, LaterIndex(written).encode())
        index = LaterIndex.read(voucher).index
        check_hash(path, index.sha256)
        return index


def read_study_file(path: Path) -> Manifest:
    """Read the `study.json` of a folder."""
    if not (path / "study.json").exists() and not (path / "frozen").is_dir():
        raise InputError(f"{path} is not a study: it has no study.json. Make one with nightproof freeze.")
    return Manifest.read(path / "study.json")


@contextmanager
def _unless_published(path: Path) -> Iterator[None]:
    """Another run may need the same file at the same time, and either's will do."""
    try:
        yield
    except InputError:
        if not path.exists():
            raise
