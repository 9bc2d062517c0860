"""Freeze a study in one step: ingest, audit, split and index, all published together."""

import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from nightproof.errors import InputError
from nightproof.files.evidence import plain_json
from nightproof.files.folders import content_sha256, files_of
from nightproof.files.hashing import ChangedError, check_hash, sha256, sha256_of
from nightproof.files.packing import suffix_of
from nightproof.files.publishing import clear_drafts, kept_for_another_try, publishing, refuse_existing
from nightproof.protocol.grouping import Grouping, GroupsSource, groups_content, read_grouping, read_subgroups
from nightproof.sleep.ids import stored_path
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock
from nightproof.sleep.sources.finding import CohortSource
from nightproof.study.auditing import audit
from nightproof.study.copies import check_one_person_is_one_group
from nightproof.study.coverage import Audit, Coverage
from nightproof.study.folder import Folder, Manifest, Request, read_study_file
from nightproof.study.frozen import Design, Frozen, adopt, freeze_split, read_frozen
from nightproof.study.index import IndexFile, Outline, write_index
from nightproof.study.labelling import Labelling
from nightproof.study.subgroups import SUBGROUPS, Subgroups
from nightproof.workers import Workers

_INDEXED = ("validation", "test")


class EarlierSplit(NamedTuple):
    """A frozen folder to adopt, with its contents."""

    path: Path
    frozen: Frozen

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read ours or sleepkit's."""
        return cls(path, read_frozen(path))

    @property
    def seed(self) -> int:
        """The seed that it was split with."""
        return self.frozen.protocol.seed

    @property
    def context(self) -> int | None:
        """The frames in each of its contexts."""
        policy = self.frozen.protocol.context_policy
        return policy.features_per_context if policy else None


@dataclass(frozen=True, kw_only=True)
class Order:
    """What to freeze, and how."""

    source: CohortSource
    labelling: Labelling
    reading: Reading
    groups: GroupsSource
    earlier: EarlierSplit | None
    design: Design
    metric: str

    def __post_init__(self) -> None:
        if self.design.folds and not self.source.has_sensors:
            raise InputError("without sensors nothing is fitted, and everyone is scored. Leave out --folds.")
        if self.metric == "event_ap" and not self.labelling.target.nightly:
            raise InputError("--metric event_ap needs annotated events, and recorded labels have none.")
        if self.earlier and (self.groups is not None or self.design.seed != self.earlier.seed):
            raise InputError("--frozen brings its own seed and groups. Leave out --seed and --groups.")

    @property
    def source_files(self) -> list[Path]:
        """The files that the recordings are read from."""
        return [*self.source.raw, *self.source.stored.values()]

    def people(self, ids: Collection[str]) -> dict[str, str]:
        """Whose each of these recordings is."""
        if self.earlier:
            return {id_: self.earlier.frozen.groups.get(id_, id_) for id_ in ids}
        return read_grouping(self.groups, ids, exact=False).groups

    def request(self, workers: Workers) -> Request:
        """Identify the input by its content. A file's name counts only where there are several."""
        hashes = list(workers.map(sha256_of, self.source_files, "Hashing the source"))
        named = plain_json(dict(zip(map(self._name_of, self.source_files), hashes, strict=True)))
        return Request(
            source_sha256=hashes[0] if len(hashes) == 1 else sha256(named),
            events_sha256=self.labelling.sha256(),
            groups_sha256=None if self.groups is None else sha256(groups_content(self.groups)),
            frozen_sha256=sha256(self.earlier.frozen.files["protocol.json"]) if self.earlier else None,
            target=self.labelling.target.kind,
            labels=self.labelling.column,
            context=self.labelling.context_on(Clock(0)),  # As asked for; the coverage has what that came to.
            seed=self.design.seed,
            folds=self.design.folds,
            metric=self.metric,
            reading=self.reading,
            simulated=self.source.is_simulated,
        )

    def _name_of(self, file: Path) -> str:
        return file.relative_to(self.source.path).as_posix() if self.source.path in file.parents else file.name


def freeze(order: Order, output: Path, workers: Workers) -> Folder:
    """Make a study, or open the one that the same order made before."""
    workers = workers if order.source.has_sensors else workers.for_light_work()
    if (output / "study.json").exists():
        _check_same(read_study_file(output).request, order.request(workers), output)
        clear_drafts(output)
        folder = Folder.open(output, workers, order.source.path if order.source.stored else None)
        check_sources(folder.cohort, folder.coverage, folder.coverage.subjects, workers)
        return folder
    refuse_existing(output)
    refuse_within_store(output, order.source)
    with publishing(output) as draft, kept_for_another_try(output) as kept:
        draft.mkdir()
        manifest, coverage, frozen = _fill(draft, order, output, workers, kept)
    return Folder(
        path=output,
        cohort=(output / manifest.cohort).resolve(),
        manifest=manifest,
        coverage=coverage,
        frozen=frozen,
        workers=workers,
    )


def check_sources(cohort: Path, audited: Audit, ids: Iterable[str], workers: Workers) -> None:
    """Refuse any of these stored series that is not as it was audited."""
    expected = [(stored_path(cohort, id_), audited.subjects[id_].source_h5_sha256) for id_ in ids]
    workers.each(_check_source, expected, "Hashing recordings")


def refuse_within_store(output: Path, source: CohortSource) -> None:
    """A folder that is read in place is never changed."""
    if source.stored and output.resolve().is_relative_to(source.path.resolve()):
        raise InputError(f"{source.path} is read in place and never changed. Choose an --output outside it.")


def _fill(
    draft: Path, order: Order, output: Path, workers: Workers, kept: Path | None
) -> tuple[Manifest, Coverage, Frozen]:
    stamps = _stamps(order.source_files)
    read_grouping(order.groups, (), exact=False)  # An unreadable file is refused before the long work.
    coverage, read, outlines = audit(
        order.source,
        order.labelling,
        order.reading,
        workers,
        scratch=draft.parent,
        cohort=draft / "cohort",
        people=order.people,
        kept=kept,
    )
    _check_overlap(coverage, order.labelling)
    frozen, files, annotations = _write_evidence(draft, order, coverage)
    cohort = order.source.path if order.source.stored else draft / "cohort"
    with ThreadPoolExecutor(1 + len(_INDEXED)) as aside:  # Each of these jobs can use only one core.
        requesting = aside.submit(order.request, workers)
        indexing = {name: aside.submit(_write_index, draft, name, outlines, coverage, frozen) for name in _INDEXED}
        check_sources(cohort, coverage, coverage.subjects, workers)  # None may have changed since it was audited.
    index = {partition: future.result() for partition, future in indexing.items()}
    request = requesting.result()
    if _stamps(order.source_files) != stamps or request.events_sha256 != coverage.events_sha256:
        raise InputError(f"{order.source.path} or its annotations changed while they were being read. Run this again.")
    files |= {f"index/{partition}.parquet": written.sha256 for partition, written in index.items()}
    place = _way_to(cohort, output) if order.source.stored else "cohort"
    manifest = Manifest(
        cohort=Path(place).as_posix(),
        annotations=annotations,
        request=request,
        files=dict(sorted(files.items())),
        index=index,
        recordings_read=read,
    )
    _written(draft / "study.json", manifest.encode())
    return manifest, coverage, frozen


def _way_to(cohort: Path, study: Path) -> str:
    """The cohort's path from the study. From one of Windows's drives to another there is only an absolute one."""
    try:
        return os.path.relpath(cohort.resolve(), study.resolve())
    except ValueError:
        return str(cohort.resolve())


def _write_evidence(draft: Path, order: Order, coverage: Coverage) -> tuple[Frozen, dict[str, str], str | None]:
    """Write the audit, a copy of the annotations and the split. Give the split, every hash, and the copy's name."""
    audited = _written(draft / "coverage.json", coverage.encode())
    if order.earlier:
        frozen = adopt(order.earlier.frozen, order.earlier.path, order.design, coverage, audited)
    else:
        grouping = read_grouping(order.groups, coverage.subjects, exact=not order.reading.leave_out)
        frozen = freeze_split(grouping, order.design, coverage, audited)
    check_one_person_is_one_group(coverage, Grouping(frozen.groups, frozen.protocol.supplied_groups_sha256))
    frozen.write(draft / "frozen")
    files = {"coverage.json": audited} | {f"frozen/{name}": sha256(content) for name, content in frozen.files.items()}
    if subgroups := read_subgroups(order.groups, frozen.groups):
        files[SUBGROUPS] = _written(draft / SUBGROUPS, Subgroups(dict(sorted(subgroups.items()))).encode())
    if order.labelling.file is None or coverage.events_sha256 is None:
        return frozen, files, None
    copy = _copy_annotations(order.labelling.file, draft)
    if content_sha256(copy) != coverage.events_sha256:
        raise ChangedError(order.labelling.file)
    copies = files_of(copy) if copy.is_dir() else [copy]
    return frozen, files | {file.relative_to(draft).as_posix(): sha256_of(file) for file in copies}, copy.name


def _copy_annotations(original: Path, draft: Path) -> Path:
    if not original.is_dir():
        suffixes = dict.fromkeys([suffix_of(original), original.suffix.lower()])
        return shutil.copyfile(original, draft / f"annotations{''.join(suffixes)}")
    for file in files_of(original):
        copy = draft / "annotations" / file.relative_to(original)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return draft / "annotations"


def _write_index(
    draft: Path, partition: str, outlines: Mapping[str, Outline], coverage: Coverage, frozen: Frozen
) -> IndexFile:
    (draft / "index").mkdir(exist_ok=True)
    own = [outlines[id_] for id_ in frozen.ids(partition)]
    return write_index(draft / "index" / f"{partition}.parquet", partition, own, coverage.target, frozen)


def _check_overlap(coverage: Coverage, labelling: Labelling) -> None:
    """A study without any label is of no use, and would stand in the way of the corrected one."""
    if labelling.column and coverage.counts.unknown_samples == coverage.counts.samples and not coverage.channels:
        raise InputError(f"--labels {labelling.column} has no stage in any row. Name the reference's column.")
    missed = {"outside_the_recording", "epochs_outside_the_recording"} & coverage.issues.keys()
    if missed and coverage.counts.unknown_samples == coverage.counts.samples:
        id_, subject = next(pair for pair in coverage.subjects.items() if missed & pair[1].issues.keys())
        first, last = map(subject.clock.isoformat, (0, subject.counts.samples - 1))
        raise InputError(
            f"{labelling.file} labels nothing: its dates lie outside the recordings. {id_} runs from {first} to {last}."
        )


def _check_same(frozen: Request, asked: Request, output: Path) -> None:
    before, now = ({**msgspec.structs.asdict(request), **request.reading.to_dict()} for request in (frozen, asked))
    if differing := [name.removesuffix("_sha256") for name in now if name != "reading" and now[name] != before[name]]:
        raise InputError(
            f"{output} already exists, and was frozen with other input or options ({', '.join(differing)}). "
            "Nothing is overwritten; choose another --output."
        )


def _check_source(expected: tuple[Path, str]) -> None:
    check_hash(*expected)


def _stamps(files: list[Path]) -> list[tuple[int, int]]:
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files)]


def _written(path: Path, content: bytes) -> str:
    path.write_bytes(content)
    return sha256(content)
