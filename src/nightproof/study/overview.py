"""What a report shows beside the metrics: the series that went worst, laid out by the wall clock."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from nightproof.comparison.engine import compare
from nightproof.comparison.results import Comparison
from nightproof.comparison.settings import Settings
from nightproof.sleep.detectors.protocol import Event
from nightproof.sleep.frames import Labelled
from nightproof.sleep.metrics.tallies import Grouped
from nightproof.sleep.series import DAY_SECONDS, MINUTE, SAMPLE_SECONDS, STRIDE, Clock
from nightproof.sleep.spans import Spans, as_spans, bridged, covered
from nightproof.stats.jackknife import Floats, defined
from nightproof.study.comparing import units_of
from nightproof.study.dataset import Dataset
from nightproof.study.folder import Folder
from nightproof.study.runs import StoredRun

CELLS = 1440
DAYS = 56
_MOVEMENT_BINS = 288
_UNRECORDED = -2
_EVENT_REACH = 5 * MINUTE


@dataclass(frozen=True, eq=False)
class Timetable:
    """One series in rows of `seconds` each, from the wall clock `origin`, cut into `CELLS` cells.

    The rows are some of its `days` from noon to noon, or a single one for a recording of at most a day. `steps` has
    the sample at which each cell begins, or -1. `movement` is the mean change of angle per sample, in degrees and in
    coarser bins. `found` has the cells that each run marks.
    """

    id: str
    clock: Clock
    origin: int
    seconds: int
    days: int
    steps: NDArray[np.int64]
    labels: NDArray[np.int8]
    missing: NDArray[np.bool_]
    movement: Floats
    found: dict[str, NDArray[np.bool_]] = field(default_factory=dict)


def by_group(a: StoredRun, b: StoredRun, metric: str) -> Comparison:
    """Two runs, for their scores group by group. Its verdict is not adjusted for any other run."""
    return compare(units_of([a, b], metric), Settings(boot=1))


def worst_first(run: StoredRun, metric: str) -> dict[str, float | None]:
    """A run's metric in each series alone. The series in which it is undefined come last."""
    alone = Grouped({id_: msgspec.structs.replace(tally, group=id_) for id_, tally in run.metrics.series.items()})
    pooled = alone.pooled(metric)
    values = pooled.alone if pooled else np.full(len(alone.names), np.nan)
    order = np.argsort(-values if metric == "log_loss" else values, kind="stable")
    return {alone.names[position]: defined(values[position]) for position in order}


def timetables(
    folder: Folder, ids: Sequence[str], runs: Sequence[StoredRun], first_day: int = 0, days: int = DAYS
) -> list[Timetable]:
    """Read some series, and mark on each what the runs found."""
    every = folder.dataset("all")
    entries = dict(zip(every.ids, every.entries, strict=True))
    chosen = Dataset([entries[id_] for id_ in ids], every.target, every.workers)
    tables = list(chosen.map(partial(_timetable, first_day, days), "Drawing actograms"))
    spans = {run.record.name: _marked(run, {table.id: table.clock for table in tables}) for run in runs}
    return [
        replace(
            table, found={name: covered(of[table.id], table.steps) & (table.steps >= 0) for name, of in spans.items()}
        )
        for table in tables
    ]


def _timetable(first_day: int, most: int, labelled: Labelled) -> Timetable:
    series = labelled.series
    origin, seconds, days = _window(series.clock, len(series))
    origin += first_day * seconds
    rows = max(0, min(most, days - first_day))
    steps = _steps_at(origin + np.arange(rows * CELLS) * seconds // CELLS, series.clock, len(series))
    steps = steps.reshape(rows, CELLS)
    recorded, reach = steps >= 0, math.ceil(seconds / CELLS / SAMPLE_SECONDS)

    def summed(values: NDArray[np.bool_] | NDArray[np.float32]) -> Floats:
        totals = np.append(0, values.cumsum(dtype=float))
        return np.asarray(np.where(recorded, totals[np.minimum(steps + reach, len(series))] - totals[steps], 0))

    angle = np.where(series.present, series.anglez, np.nan)
    turn = np.abs(np.diff(angle, prepend=angle[:1]))
    turned, counted = (
        summed(values).reshape(rows, _MOVEMENT_BINS, CELLS // _MOVEMENT_BINS).sum(axis=2)
        for values in (np.nan_to_num(turn), ~np.isnan(turn))
    )
    labels = np.where(recorded, labelled.labels[steps], _UNRECORDED)
    missing, movement = summed(~series.present) > 0, turned / np.maximum(counted, 1)
    return Timetable(series.id, series.clock, origin, seconds, days, steps, labels, missing, movement)


def _window(clock: Clock, samples: int) -> tuple[int, int, int]:
    """The wall clock at which the first row begins, the seconds in a row, and the number of rows."""
    ends = [step for begin, end, _ in clock.stretches(samples) for step in (begin, end - 1)]
    first, last = int(clock.local(ends).min()), int(clock.local(ends).max())
    if last - first < DAY_SECONDS:
        hour = first // 3600
        return 3600 * hour, 3600 * max(last // 3600 + 1 - hour, 2), 1
    days = clock.day_of(ends)
    return int(days.min()) * DAY_SECONDS + DAY_SECONDS // 2, DAY_SECONDS, int(np.ptp(days)) + 1


def _steps_at(wall: NDArray[np.int64], clock: Clock, samples: int) -> NDArray[np.int64]:
    """An hour that the clocks skip has no step, and one that they repeat has those of its second pass."""
    steps = np.full(len(wall), -1)
    for begin, end, offset in clock.stretches(samples):
        here = (wall - clock.start - offset) // SAMPLE_SECONDS
        steps = np.where((begin <= here) & (here < end), here, steps)
    return steps


def _marked(run: StoredRun, clocks: Mapping[str, Clock]) -> dict[str, Spans]:
    """A run's periods; for recorded labels its frames of sleep, which are what is scored; or else its events."""
    periods = run.periods() if run.record.target.nightly else _asleep(run, clocks)
    if periods is not None:
        return {id_: periods.get(id_, as_spans([])) for id_ in clocks}
    events = run.events() or {}
    return {id_: _strongest(events.get(id_, []), clock) for id_, clock in clocks.items()}


def _asleep(run: StoredRun, ids: Mapping[str, object]) -> dict[str, Spans]:
    file, found = pq.ParquetFile(pa.BufferReader(run.content("predictions.parquet"))), {}
    for number in range(file.num_row_groups):  # Each holds one series.
        rows = file.read_row_group(number, use_threads=False)
        if (id_ := rows["series_id"][0].as_py()) in ids:
            steps = rows["step"].to_numpy()[rows["probability"].to_numpy() >= 0.5]
            found[id_] = bridged(steps[:, None] + np.array([-STRIDE, STRIDE]) // 2, 0)
    return found


def _strongest(events: Sequence[Event], clock: Clock) -> Spans:
    """Around each day's onset and wakeup with the highest score: a submission has hundreds of weak ones."""
    ranked = sorted(events, key=lambda event: event.score)
    days = clock.day_of([event.step for event in ranked]).tolist()
    best = {(day, event.event): event.step for day, event in zip(days, ranked, strict=True)}
    return as_spans([(step - _EVENT_REACH, step + _EVENT_REACH) for step in sorted(best.values())])
