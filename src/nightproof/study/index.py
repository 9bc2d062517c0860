"""The scoring index: a row for every frame of every complete context, which says whether it is scored."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nightproof.files.evidence import Record
from nightproof.files.hashing import sha256, sha256_of
from nightproof.sleep.frames import UNKNOWN, LabelledSeries
from nightproof.sleep.series import Clock
from nightproof.sleep.spans import Spans, painted, runs_of
from nightproof.sleep.targets import Target
from nightproof.study.frozen import Frozen

SCHEMA = "nightproof.scoring_index/v1"
_REASONS = ("nonfinite_sensor", "unknown_target", "nonfinite_sensor_and_unknown_target")
NAMES = pa.dictionary(pa.int32(), pa.string())
_COUNTERS = (
    "output_index",
    "eligible_output_index",
    "context_start_sample",
    "context_end_sample",
    "feature_end_sample",
)
COLUMNS = pa.schema(
    [
        pa.field("subject", NAMES, nullable=False),
        *(pa.field(name, pa.int64(), nullable=name == "eligible_output_index") for name in _COUNTERS),
        pa.field("target", pa.int8(), nullable=False),
        *(pa.field(name, pa.bool_(), nullable=False) for name in ("sensor_valid", "target_known", "context_eligible")),
        pa.field("exclusion", NAMES),
    ]
)


class IndexFile(Record, frozen=True):
    """The hash and size of one partition's index."""

    sha256: str
    rows: int
    eligible_rows: int


class Outline(NamedTuple):
    """A series' indexed frames as spans, which are small enough to travel from a worker."""

    id: str
    frames: int
    context: int
    clock: Clock
    inside: Spans
    outside: Spans
    invalid: Spans


def outline_of(labelled: LabelledSeries) -> Outline:
    """Summarise the complete contexts of one series."""
    frames = len(labelled.eligible_contexts) * labelled.context
    targets, invalid = labelled.targets[:frames], ~labelled.sensor_valid[:frames]
    return Outline(
        id=labelled.series.id,
        frames=frames,
        context=labelled.context,
        clock=labelled.series.clock,
        inside=runs_of(targets == 1),
        outside=runs_of(targets == 0),
        invalid=runs_of(invalid),
    )


def rows_of(outline: Outline, rows_before: int, eligible_before: int) -> pa.Table:
    """The rows of one series. Both indexes count through the whole partition."""
    n, context, frame, stride = outline.frames, outline.context, outline.clock.frame, outline.clock.stride
    targets = painted(n, inside=outline.inside, outside=outline.outside)
    valid, known = painted(n, inside=outline.invalid, outside=()) != 1, targets != UNKNOWN
    faults = (~valid.reshape(-1, context).all(axis=1) + 2 * ~known.reshape(-1, context).all(axis=1)).astype(np.int32)
    faults, starts = faults.repeat(context), np.arange(0, n * stride, context * stride).repeat(context)
    eligible = faults == 0
    columns = [
        id_column(outline.id, n),
        np.arange(rows_before, rows_before + n),
        pa.array(eligible.cumsum() + (eligible_before - 1), mask=~eligible),
        starts,
        starts + ((context - 1) * stride + frame - 1),
        np.arange(frame - 1, frame - 1 + n * stride, stride),
        targets,
        valid,
        known,
        eligible,
        pa.DictionaryArray.from_arrays(pa.array(faults - 1, mask=eligible), _REASONS, safe=False),
    ]
    return pa.table(columns, schema=COLUMNS)


def write_index(path: Path, partition: str, outlines: Iterable[Outline], target: Target, frozen: Frozen) -> IndexFile:
    """Write a row group for each series that has a complete context."""
    metadata = {
        "schema": SCHEMA,
        "partition": partition,
        "protocol_sha256": sha256(frozen.files["protocol.json"]),
        "sources_sha256": frozen.protocol.files["sources.json"],
        "target": json.dumps(target.to_dict()),
    }
    rows = eligible = 0
    with parquet_writer(path, COLUMNS, metadata) as writer:
        for outline in outlines:
            if outline.frames:
                table = rows_of(outline, rows, eligible)
                writer.write_table(table, len(table))
                rows, eligible = rows + len(table), eligible + table["exclusion"].null_count
    return IndexFile(sha256_of(path), rows, eligible)


def id_column(id_: str, rows: int) -> pa.Array:
    """One series' id for so many rows, stored once."""
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [id_], safe=False)


def parquet_writer(path: Path, columns: pa.Schema, metadata: dict[str, str]) -> pq.ParquetWriter:
    """A writer for long, regular tables. Names are stored once, and read back as plain text."""
    encodings = {pa.int64(): "DELTA_BINARY_PACKED", pa.int8(): "DELTA_BINARY_PACKED", pa.float64(): "BYTE_STREAM_SPLIT"}
    writer = pq.ParquetWriter(
        path,
        columns,
        compression="zstd",
        use_dictionary=[field.name for field in columns if field.type == NAMES],
        column_encoding={field.name: encodings[field.type] for field in columns if field.type in encodings},
        write_statistics=[columns[0].name],
        store_schema=False,
    )
    writer.add_key_value_metadata(metadata)
    return writer
