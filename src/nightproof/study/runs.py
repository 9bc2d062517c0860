"""A run's folder: what was scored, its answers, and its metrics."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from nightproof.errors import InputError, counted, some
from nightproof.files.evidence import Evidence, Record, Upgrade, adding
from nightproof.files.hashing import check_hash, read_checked
from nightproof.protocol.exposure import OUT_OF_FOLD
from nightproof.protocol.splitting import USUAL_SHARES
from nightproof.sleep.detectors.builtin import name_of
from nightproof.sleep.detectors.protocol import Event
from nightproof.sleep.metrics.events import is_silent
from nightproof.sleep.metrics.tallies import Metrics, Tallies
from nightproof.sleep.reading import Reading
from nightproof.sleep.spans import Spans, as_spans
from nightproof.sleep.targets import Target
from nightproof.study.folder import SCORABLE, Folder
from nightproof.study.index import NAMES, parquet_writer

PREDICTIONS = pa.schema([("series_id", NAMES), ("step", pa.int64()), ("probability", pa.float64())])
STAGED_PREDICTIONS = PREDICTIONS.append(pa.field("stage", pa.string()))
TABLES = {
    "predictions": PREDICTIONS,
    "periods": pa.schema([("series_id", NAMES), ("onset", pa.int64()), ("wakeup", pa.int64())]),
    "events": pa.schema([("series_id", NAMES), ("step", pa.int64()), ("event", NAMES), ("score", pa.float64())]),
}
MODEL = "model.txt"


class Origin(Record, frozen=True):
    """What gave the answers: a built-in detector's definition, a Python class, or the hash of a table.

    `trained_on` is `train`, `none`, `out-of-fold`, `listed` (ids with hash `trained_on_sha256`) or `unknown`.
    Where the user `declared` it, it is recorded and not verified.
    """

    detector: dict[str, Any]
    trained_on: str
    declared: bool = False
    trained_on_sha256: str | None = None

    def without_defaults(self) -> "Origin":
        """With only those flags for reading a table that were given. The first release stored the others as null."""
        if "reading" not in self.detector:
            return self
        reading = msgspec.convert(self.detector["reading"], Reading).given()
        return msgspec.structs.replace(self, detector=self.detector | {"reading": reading})

    def public(self) -> "Origin":
        """Without the options that a table was read with, and without a hash from which few ids could be guessed."""
        return Origin(
            {key: value for key, value in self.detector.items() if key != "reading"}, self.trained_on, self.declared
        )


class RunRecord(Evidence, frozen=True):
    """`run.json`. Unless answers were given `everywhere`, they were given for eligible frames only.

    The exceptions are the series in `also_everywhere`. `groups_seen` are those of its partition that it learned from.
    """

    schema: ClassVar[str] = "nightproof.run/v2"
    upgrades: ClassVar[tuple[Upgrade, ...]] = (adding(groups_seen=None, outsiders=0, filled_in=0, also_everywhere=[]),)
    name: str
    partition: str
    target: Target
    origin: Origin
    exposure: str
    groups_seen: int | None
    outsiders: int
    """How many of the ids that it was said to be trained on are not this study's."""
    filled_in: int
    """How many epochs without a stage were taken for wake."""
    everywhere: bool
    also_everywhere: tuple[str, ...]
    index_sha256: str
    protocol_sha256: str
    files: dict[str, str]
    most_filled_in: tuple[str, int] | None = None
    """The series with the most epochs that were taken for wake, and how many."""
    strangers: tuple[str, ...] = ()
    """The ids in its table that are not this study's."""
    left_out: int = 0
    """How many recordings its study was made without."""


def left_out_in_words(recordings: int) -> str:
    """What goes with every result of a study that was made with `--leave-out`."""
    return f"This study was made without {counted(recordings, 'further recording')}, by its author's choice."


@dataclass(frozen=True, eq=False)
class StoredRun:
    """A run whose files were unchanged when it was opened."""

    path: Path
    record: RunRecord

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open a run's folder."""
        if not is_run(path):
            raise InputError(f"{path} is not a run: it has no run.json. Runs are in STUDY/runs/PARTITION/NAME.")
        record = RunRecord.read(path / "run.json")
        for name, digest in record.files.items():
            check_hash(path / name, digest)
        return cls(path, record)

    @property
    def study(self) -> Path:
        """The folder of its study, if it still lies in one."""
        return self.path.resolve().parent.parent.parent

    @cached_property
    def tallies(self) -> Tallies:
        """The counts in `metrics.json`."""
        return Tallies.decode(self.content("metrics.json"), self.path / "metrics.json")

    @cached_property
    def metrics(self) -> Metrics:
        """Those counts, pooled by today's formulae."""
        return self.tallies.pooled()

    @property
    def groups(self) -> int:
        """The number of groups in its partition."""
        return len({tally.group for tally in self.tallies.series.values()})

    @property
    def groups_seen(self) -> int | None:
        """How many of those it learned from, if that is known. For `train`, it follows from the split's shares."""
        if self.record.groups_seen is None and self.record.origin.trained_on == "train":
            trained = self.groups * USUAL_SHARES[0] // 100
            return {"train": self.groups, "all": trained, "folds": trained}.get(self.record.partition, 0)
        return self.record.groups_seen

    @property
    def is_cross_validated(self) -> bool:
        """Whether its models were fitted on the other people whom it scores."""
        return self.record.origin.trained_on == OUT_OF_FOLD

    @property
    def cautions(self) -> list[str]:
        """What must be said beside its score."""
        name, kind, cautions = self.record.name, str(self.record.origin.detector.get("kind")), []
        tallies = [tally.frames.confusion for tally in self.tallies.series.values() if tally.frames]
        with_sleep = [(outside, inside) for outside, inside in tallies if sum(inside)]
        without = sum(outside[1] + inside[1] == 0 for outside, inside in with_sleep)
        if without and without >= len(with_sleep) / 10:
            cautions.append(f"{name} finds no sleep at all in {without:,} of {counted(len(with_sleep), 'recording')}.")
        events = [tally.events for tally in self.tallies.series.values() if tally.events and not tally.frames]
        if (silent := sum(map(is_silent, events))) and silent >= len(events) / 10:
            among = counted(len(events), "recording")
            cautions.append(f"{name} predicts nothing for {silent:,} of {among}, whose nights count as missed.")
        if filled_in := self.record.filled_in:
            share = filled_in / sum(tally.eligible_frames for tally in self.tallies.series.values())
            caution = f"{name} gave no stage in {counted(filled_in, 'epoch')} ({share:.1%}), which count as wake."
            if most := self.record.most_filled_in:
                caution += f" {most[0]} has the most, {most[1]:,}: check that the device ran all night."
            cautions.append(caution)
        if self.record.origin.detector.get("reading", {}).get("trust_clock"):
            cautions.append(f"The clock and codes of {name} were taken on trust, and not held against the reference.")
        if strangers := self.record.strangers:
            cautions.append(f"{name} also has {some(strangers, 3)}, which this study lacks, and which are not scored.")
        if self.record.left_out:
            cautions.append(left_out_in_words(self.record.left_out))
        if outsiders := self.record.outsiders:
            cautions.append(f"The training list of {name} also has {counted(outsiders, 'id')} from outside this study.")
        if self.record.target.nightly and name_of(kind) and kind.endswith("/v1"):
            cautions.append(f"{name} was scored before non-wear was taken out. Score it again under another --name.")
        return cautions

    def content(self, name: str) -> bytes:
        """The checked bytes of one of its files."""
        return read_checked(self.path / name, self.record.files[name])

    def periods(self) -> dict[str, Spans] | None:
        """The periods of each series that has any; None for a run of events alone."""
        rows = self._rows("periods")
        return None if rows is None else {id_: as_spans(found) for id_, found in rows.items()}

    def events(self) -> dict[str, list[Event]] | None:
        """The events of each series that has any; None for a run without events."""
        rows = self._rows("events")
        return None if rows is None else {id_: list(map(Event._make, found)) for id_, found in rows.items()}

    def _rows(self, table: str) -> dict[str, list[list[Any]]] | None:
        if f"{table}.parquet" not in self.record.files:
            return None
        rows = defaultdict(list)
        columns = pq.ParquetFile(pa.BufferReader(self.content(f"{table}.parquet"))).read(use_threads=False).to_pydict()
        for id_, *values in zip(*columns.values(), strict=True):
            rows[id_].append(values)
        return rows


def is_run(path: Path) -> bool:
    """Whether a folder is a run's, even a damaged one."""
    return (path / "run.json").is_file() or path.parent.parent.name == "runs"


def run_paths(study: Path, partition: str) -> list[Path]:
    """The folders of the runs on a partition."""
    return sorted(path for path in (study / "runs" / partition).glob("[!.]*") if path.is_dir())


def stored_runs(folder: Folder) -> dict[str, list[StoredRun]]:
    """The runs on each partition that has any. One that was scored on another index is refused."""
    runs = {name: list(map(StoredRun.open, paths)) for name in SCORABLE if (paths := run_paths(folder.path, name))}
    for partition, scored in runs.items():
        for run in scored:
            if (run.record.name, run.record.index_sha256) != (run.path.name, folder.index(partition).sha256):
                raise InputError(f"{run.path} was renamed, or scored on another index. Move it out of the study.")
    return runs


def table_writer(folder: Path, table: str, metadata: Mapping[str, str], schema: pa.Schema = None) -> pq.ParquetWriter:
    """Start one of a run's tables, with its usual columns unless given others."""
    return parquet_writer(
        folder / f"{table}.parquet", schema or TABLES[table], {"schema": f"nightproof.{table}/v1", **metadata}
    )


def write_rows(
    folder: Path, table: str, rows: Mapping[str, Iterable[Iterable[object]]], metadata: Mapping[str, str]
) -> None:
    """Write the periods or events of every series."""
    records = [dict(zip(TABLES[table].names, (id_, *row), strict=True)) for id_, found in rows.items() for row in found]
    with table_writer(folder, table, metadata) as writer:
        writer.write_table(pa.Table.from_pylist(records, TABLES[table]))
