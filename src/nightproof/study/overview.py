"""What a report shows beside the metrics: the series that went worst."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nightproof.comparison.engine import compare
from nightproof.comparison.results import Comparison
from nightproof.comparison.settings import Settings
from nightproof.sleep.detectors.protocol import Event
from nightproof.sleep.frames import Labelled
from nightproof.sleep.metrics.tallies import Grouped
from nightproof.sleep.nonwear import find_nonwear
from nightproof.sleep.series import MINUTE, STRIDE, Clock
from nightproof.sleep.spans import Spans, as_spans, bridged, runs_of
from nightproof.sleep.traces import Trace
from nightproof.stats.jackknife import defined
from nightproof.study.comparing import units_of
from nightproof.study.dataset import Dataset
from nightproof.study.folder import Folder
from nightproof.study.runs import StoredRun

_EVENT_REACH = 5 * MINUTE


@dataclass(frozen=True, eq=False)
class Timeline:
    """One series with the spans of its reference that are `inside` or `unknown`, and those that each run `found`."""

    trace: Trace
    inside: Spans
    unknown: Spans
    found: dict[str, Spans] = field(default_factory=dict)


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


def timelines(folder: Folder, ids: Sequence[str], runs: Sequence[StoredRun]) -> list[Timeline]:
    """Read some series, and mark on each what the runs found."""
    chosen = Dataset.of(ids, folder.cohort, folder.coverage, folder.workers)
    lines = list(chosen.map(partial(_timeline, nightly=chosen.target.nightly), "Drawing actograms"))
    spans = {run.record.name: _marked(run, {line.trace.id: line.trace.clock for line in lines}) for run in runs}
    return [replace(line, found={name: of[line.trace.id] for name, of in spans.items()}) for line in lines]


def _timeline(labelled: Labelled, *, nightly: bool) -> Timeline:
    series = labelled.series
    nonwear = find_nonwear(series) if nightly else np.zeros(len(series), bool)
    return Timeline(Trace.of(series, nonwear), runs_of(labelled.labels == 1), runs_of(labelled.unknown))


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
