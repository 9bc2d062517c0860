"""Rehash everything in a study, a frozen folder, a run or a bundle, and name each file that differs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from zipfile import is_zipfile

from nightproof.errors import InputError
from nightproof.files.evidence import NewerFormatError, Record
from nightproof.files.hashing import check_hash, check_seal, sha256_of
from nightproof.protocol.looks import Ledger
from nightproof.protocol.splitting import EVERYONE
from nightproof.study.bundles import check_packing, read_bundle
from nightproof.study.folder import SCORABLE, Folder, LaterIndex, read_study_file
from nightproof.study.frozen import read_frozen, read_protocol
from nightproof.study.looking import problems_of
from nightproof.study.recomputing import recompute
from nightproof.study.runs import RunRecord, StoredRun, is_run, run_paths
from nightproof.workers import Workers


class Verification(Record, frozen=True):
    """`checked` is a number of files. Each problem names its file.

    Only a published `last_record_sha256` can show that the last record of the `looks` was not deleted.
    """

    kind: str
    ok: bool
    checked: int
    problems: tuple[str, ...]
    notes: tuple[str, ...] = ()
    looks: int | None = None
    last_record_sha256: str | None = None


class _Findings:
    def __init__(self) -> None:
        self.checked, self.problems, self.notes = 0, list[str](), list[str]()
        self.ledger: Ledger | None = None

    @contextmanager
    def checking(self, files: int = 1) -> Iterator[None]:
        """Note a refusal, and go on to the next file."""
        self.checked += files
        try:
            yield
        except NewerFormatError:
            raise
        except InputError as error:
            self.problems.append(str(error))

    def check_ledger(self, within: Path, protocol: Path) -> None:
        with self.checking(0):
            self.ledger = Ledger.read(within, sha256_of(protocol)) if protocol.is_file() else None
            self.checked += len(self.ledger.records) if self.ledger else 0

    def check_hashes(self, folder: Path, files: Mapping[str, str]) -> None:
        for name, digest in files.items():
            with self.checking():
                check_hash(folder / name, digest)


def verify(path: Path, workers: Workers, cohort: Path | None) -> Verification:
    """Check whatever is at a path."""
    findings = _Findings()
    path.stat()
    if path.is_file() and path.stat().st_size and (path.suffix.lower() == ".zip" or is_zipfile(path)):
        kind = "bundle"
        with findings.checking():
            check_packing(read_bundle(path))
    elif (path / "study.json").exists() or (path / "frozen").is_dir():
        kind = "study"
        _study(path, workers, cohort, findings)
    elif (path / "protocol.json").exists() or (path / "split.json").exists():
        kind = "frozen split"
        _frozen(path, findings)
    elif is_run(path):
        kind = "run"
        _run(path, findings)
    else:
        raise InputError(f"{path} is not a study, a frozen split, a run or a bundle.")
    ledger = findings.ledger if findings.ledger and findings.ledger.records else None
    return Verification(
        kind=kind,
        ok=not findings.problems,
        checked=findings.checked,
        problems=tuple(dict.fromkeys(findings.problems)),
        notes=tuple(findings.notes),
        looks=ledger.looks if ledger else None,
        last_record_sha256=ledger.last_sha256 if ledger else None,
    )


def _study(path: Path, workers: Workers, cohort: Path | None, findings: _Findings) -> None:
    with findings.checking():
        findings.check_hashes(path, read_study_file(path).files)
    for partition in ("train", *EVERYONE):
        if (index := path / "index" / f"{partition}.parquet").exists() or run_paths(path, partition):
            with findings.checking():
                findings.check_hashes(
                    index.parent, {index.name: LaterIndex.read(index.with_suffix(".json")).index.sha256}
                )
    runs = [run for partition in SCORABLE for folder in run_paths(path, partition) if (run := _run(folder, findings))]
    if (report := path / "report.html").exists():
        with findings.checking():
            check_seal(report.read_bytes(), report)
    with findings.checking(0):
        folder = Folder.open(path, workers, cohort)
        findings.checked += len(folder.coverage.subjects)
        problems, findings.notes = recompute(folder, [] if findings.problems else runs)
        findings.problems += problems
        findings.check_ledger(path, path / "frozen" / "protocol.json")
    if findings.ledger:
        findings.problems += problems_of(path, findings.ledger, runs)


def _frozen(path: Path, findings: _Findings) -> None:
    with findings.checking():
        findings.check_hashes(path, read_protocol(path)[0].files)
        read_frozen(path)
        findings.check_ledger(path, path / "protocol.json")


def _run(path: Path, findings: _Findings) -> StoredRun | None:
    with findings.checking():
        record = RunRecord.read(path / "run.json")
        findings.check_hashes(path, record.files)
        return StoredRun(path, record)
    return None
