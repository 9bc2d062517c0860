"""One self-contained HDF5 file per series, in sleepkit's layout."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import msgspec
import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.files.evidence import check_schema, schema_of
from nightproof.sleep.ids import id_of_stored
from nightproof.sleep.series import ANGLE_CHANNELS, DAY_SECONDS, MAX_SAMPLES, SAMPLE_SECONDS, Clock, Series
from nightproof.sleep.stages import N4, SLEEP

SCHEMA = "nightproof.series/v2"
_MOST_BYTES = 64 * MAX_SAMPLES


@dataclass(frozen=True, eq=False)
class Recording:
    """A series with the codes of its recorded stages as `labels`, if asked for, and what reading it found."""

    series: Series
    labels: NDArray[np.int8] | None = None
    issues: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    ours: bool = True
    """False for a file that sleepkit wrote, whose values nothing has checked yet."""


class _Header(msgspec.Struct):
    schema: str
    clock: Clock
    labels: str | None
    issues: dict[str, int]
    notes: tuple[str, ...]
    nonwear: tuple[tuple[int, int], ...] = ()
    """Version 1 has none."""
    channels: tuple[str, ...] = ANGLE_CHANNELS
    maker: str | None = None


def encode(recording: Recording, labels: str | None) -> list[memoryview]:
    """The bytes of a file, in pieces. `/data` has local seconds of day, then each channel; `/header` has the rest."""
    series, content = recording.series, io.BytesIO()
    header = _Header(
        schema=SCHEMA,
        clock=series.clock,
        labels=labels,
        issues=recording.issues,
        notes=recording.notes,
        nonwear=series.marked_nonwear,
        channels=tuple(series.channels),
        maker=series.maker,
    )
    reserved = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    reserved.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    with h5py.File(content, "w") as file:
        file.create_dataset("header", data=np.bytes_(msgspec.json.encode(header)), track_times=False)
        if recording.labels is not None:
            file.create_dataset("labels", data=recording.labels, track_times=False)
        # h5py copies under a global lock, so it only reserves the place of the samples.
        shape = (1 + len(series.channels), len(series))
        data = file.create_dataset("data", shape, "<f4", dcpl=reserved, fill_time="never", track_times=False)
        start, end, size = data.id.get_offset(), data.id.get_offset() + data.nbytes, file.id.get_filesize()
    rows = (np.ascontiguousarray(row, "<f4").data for row in (series.seconds_of_day, *series.channels.values()))
    around = content.getvalue()
    return [memoryview(around[:start].ljust(start, b"\0")), *rows, memoryview(around[end:].ljust(size - end, b"\0"))]


def decode(content: bytes, path: Path, labels: str | None, clock: Clock | None = None) -> Recording:
    """Read the bytes of our file or sleepkit's. Without a `clock`, sleepkit's has times of day but no date."""
    try:
        with h5py.File(io.BytesIO(content)) as file:
            header = _header(_array(file, "header", path, content).tobytes(), path) if "header" in file else None
            data, names = _array(file, "data", path, content), header.channels if header else ANGLE_CHANNELS
            if data.dtype != np.float32 or data.ndim != 2 or len(data) != 1 + len(names) or not data.size:
                raise InputError(
                    f"{path}: /data must be float32 and shaped [{1 + len(names)}, n]; "
                    f"it is {data.dtype} {list(data.shape)}."
                )
            stored_as = "labels" if header and header.labels == labels else labels
            recorded = None if stored_as is None or labels is None else _array(file, stored_as, path, content)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise InputError(f"{path}: this is not a whole HDF5 recording ({error}).") from None
    if recorded is not None:
        recorded = _labels(recorded, N4 if header else SLEEP, f"{path}: /{stored_as}")
    if recorded is not None and recorded.shape != data[0].shape:
        raise InputError(f"{path}: /{labels} must hold one label for each of its {len(data[0]):,} samples.")
    clock = header.clock if header else clock or _undated(data[0], path)
    series = Series(
        id_of_stored(path),
        clock,
        dict(zip(names, data[1:], strict=True)),
        header.nonwear if header else (),
        data.shape[1],
        header.maker if header else None,
    )
    vars(series)["seconds_of_day"] = data[0]
    return (
        Recording(series, recorded, header.issues, header.notes) if header else Recording(series, recorded, ours=False)
    )


def has_clock(path: Path) -> bool:
    """Whether a file holds its own UTC clock, as sleepkit's do not."""
    try:
        with h5py.File(path, locking=False) as file:
            return "header" in file
    except (OSError, KeyError, RuntimeError) as error:
        raise InputError(f"{path}: this is not a whole HDF5 recording ({error}).") from None


def _array(file: Any, name: str, path: Path, content: bytes) -> NDArray[Any]:
    link = None if "/" in name else file.get(name, getlink=True)
    if link is None:
        raise InputError(f"{path}: there is no dataset {quoted(name)}. For labels, ingest the source with --labels.")
    dataset = file[name] if isinstance(link, h5py.HardLink) else None
    if not isinstance(dataset, h5py.Dataset) or dataset.is_virtual or dataset.external or dataset.dtype.hasobject:
        raise InputError(
            f"{path}: /{name} must be a plain array in this file, not a link or a virtual or external one."
        )
    if dataset.nbytes > _MOST_BYTES or max(dataset.shape, default=0) > MAX_SAMPLES:
        raise InputError(f"{path}: /{name} is too long; the limit is {MAX_SAMPLES:,} samples (two years).")
    if (offset := dataset.id.get_offset()) is not None:  # Stored whole, so it needs no copy.
        return np.frombuffer(content, dataset.dtype, dataset.size, offset).reshape(dataset.shape)
    array = np.asarray(dataset[()])
    array.flags.writeable = False
    return array


def _header(text: bytes, path: Path) -> _Header:
    check_schema(schema_of(text), SCHEMA, path)
    return msgspec.json.decode(text, type=_Header)


def _labels(labels: NDArray[Any], highest: int, where: str) -> NDArray[np.int8]:
    if labels.dtype.kind == "f":
        labels = np.where(np.isnan(labels), -1, labels)
    if labels.dtype.kind not in "biuf" or not ((labels >= -1) & (labels <= highest) & (labels % 1 == 0)).all():
        raise InputError(f"{where} must hold only 1 (asleep), 0 (awake) and -1 (unknown).")
    codes = labels.astype(np.int8)
    codes.flags.writeable = False
    return codes


def _undated(seconds: NDArray[np.float32], path: Path) -> Clock:
    """A clock that starts on 1 January 1970, and takes each jump in the time of day as a change of offset."""
    jumps = (np.diff(seconds) - SAMPLE_SECONDS + DAY_SECONDS // 2) % DAY_SECONDS - DAY_SECONDS // 2
    if not np.isfinite(seconds).all() or (jumps % 900).any():
        raise InputError(f"{path}: the first row of /data must be local seconds of day, 5 s apart.")
    steps = np.flatnonzero(jumps)
    changes = zip((steps + 1).tolist(), jumps[steps].astype(np.int64).cumsum().tolist(), strict=True)
    return Clock(int(seconds[0]), ((0, 0), *changes), zoned=False)
