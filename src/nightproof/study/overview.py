"""All that a study's report shows: the rankings, the closest pair, and the series that went worst."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nightproof.comparison.engine import compare
from nightproof.comparison.results import Comparison, Ranking
from nightproof.comparison.settings import Settings
from nightproof.protocol.looks import Ledger
from nightproof.protocol.splitting import EVERYONE
from nightproof.sleep.detectors.protocol import Event
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.metrics.headlines import HEADLINES, metric_named
from nightproof.sleep.nonwear import find_nonwear
from nightproof.sleep.series import Clock
from nightproof.sleep.spans import Spans, as_spans, bridged, runs_of
from nightproof.sleep.stages import UNSCORED, Codes, codes_named
from nightproof.sleep.traces import Trace
from nightproof.stats.jackknife import defined
from nightproof.study.dataset import Dataset
from nightproof.study.folder import Folder
from nightproof.study.judging import ranking_of, units_of
from nightproof.study.runs import StoredRun, stored_runs

MOST_DRAWN = 6
"""So many runs can be told apart by their colours."""
_FROM_MOST_TELLING = ("test", "folds", "all", "validation", "train")
_MAIN_TIMELINES, _LESSER_TIMELINES = 60, 4
_HYPNOGRAMS = 12
_EVENT_MINUTES = 5


@dataclass(frozen=True, eq=False)
class Timeline:
    """One series with the spans of its reference that are `inside` or `unknown`, and those that each run `found`."""

    trace: Trace
    inside: Spans
    unknown: Spans
    found: dict[str, Spans] = field(default_factory=dict)
    reference: Codes | None = None
    """The code of each frame's recorded stage."""
    staged: dict[str, Codes] = field(default_factory=dict)
    """The same as each run with stages has it, in the eligible frames."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored:
    """The runs on one partition, in the order of its ranking and with the descriptive ones last.

    `metrics` are the headline metrics that any of them has, with the study's own first. `closest` is the second run
    against the first, person by person. `timelines` are of the series in which the first run has the worst `scores` in
    the metric that they are `sorted_by`; they are None where the recordings were not found.
    """

    name: str
    is_main: bool
    runs: Sequence[StoredRun]
    ranking: Ranking | None
    metrics: list[str]
    closest: Comparison | None
    sorted_by: str
    scores: dict[str, float | None]
    timelines: list[Timeline] | None


@dataclass(frozen=True, eq=False)
class Overview:
    """A study, and its partitions that have runs, led by the one whose results count for most."""

    folder: Folder
    metric: str
    ledger: Ledger
    rankings: dict[str, Ranking]
    partitions: list[Scored]


def overview_of(folder: Folder, metric: str | None) -> Overview:
    """Rank a study's runs by a metric, or by the frozen one, and read all that its report draws."""
    runs, metric = stored_runs(folder), metric_named(metric or folder.manifest.request.metric)
    preferred = (folder.frozen.protocol.lead, *_FROM_MOST_TELLING)
    names = sorted(runs, key=preferred.index)
    rankings = {name: ranking for name in names if (ranking := ranking_of(runs[name], metric))}
    if names[:1] == ["test"] and "test" in rankings and rankings["test"].reason:  # It can have no verdict.
        of_everyone = [name for name in names if name in EVERYONE and name in rankings and rankings[name].pairs]
        names = of_everyone + [name for name in names if name not in of_everyone]
    partitions = [_scored(folder, runs[name], rankings.get(name), metric, is_main=name == names[0]) for name in names]
    ledger = Ledger.read(folder.path, folder.manifest.files["frozen/protocol.json"])
    return Overview(folder, metric, ledger, {name: rankings[name] for name in names if name in rankings}, partitions)


def _scored(
    folder: Folder, runs: Sequence[StoredRun], ranking: Ranking | None, own_metric: str, *, is_main: bool
) -> Scored:
    place = {each.name: number for number, each in enumerate(ranking.contenders_first)} if ranking else {}
    runs = sorted(runs, key=lambda run: place.get(run.record.name, len(place)))
    shown = [name for name, each in HEADLINES.items() if not each.measure or name == own_metric]
    metrics = [name for name in shown if any(run.metrics.headline(name) for run in runs)]
    metrics.sort(key=lambda name: name != own_metric)
    sorted_by = next((name for name in metrics if runs[0].metrics.headline(name)), "accuracy")
    scores = worst_first(runs[0], sorted_by)
    most = _MAIN_TIMELINES if folder.coverage.channels else _HYPNOGRAMS
    drawn = list(scores)[: most if is_main else _LESSER_TIMELINES]
    return Scored(
        name=runs[0].record.partition,
        is_main=is_main,
        runs=runs,
        ranking=ranking,
        metrics=metrics,
        closest=compare(units_of([runs[1], runs[0]], own_metric), Settings(boot=1))
        if ranking and ranking.pairs
        else None,
        sorted_by=sorted_by,
        scores=scores,
        timelines=timelines(folder, drawn, runs[:MOST_DRAWN]) if folder.cohort.is_dir() else None,
    )


def worst_first(run: StoredRun, metric: str) -> dict[str, float | None]:
    """A run's metric in each series alone. The series in which it is undefined come last."""
    alone = run.metrics.by_series()
    pooled = alone.pooled(metric)
    values = pooled.alone if pooled else np.full(len(alone.names), np.nan)
    order = np.argsort(-values if HEADLINES[metric].lower_is_better else values, kind="stable")
    return {alone.names[position]: defined(values[position]) for position in order}


def timelines(folder: Folder, ids: Sequence[str], runs: Sequence[StoredRun]) -> list[Timeline]:
    """Read some series, and mark on each what the runs found."""
    chosen = Dataset.of(ids, folder.cohort, folder.coverage, folder.workers)
    lines = list(chosen.map(partial(_timeline, nightly=chosen.target.nightly), "Drawing actograms"))
    spans = {run.record.name: _marked(run, {line.trace.id: line.trace.clock for line in lines}) for run in runs}
    stages = {run.record.name: _stages(run, lines) for run in runs if run.metrics.stages}
    return [
        replace(
            line,
            found={name: of[line.trace.id] for name, of in spans.items()},
            staged={name: of[line.trace.id] for name, of in stages.items()},
        )
        for line in lines
    ]


def _timeline(labelled: LabelledSeries, *, nightly: bool) -> Timeline:
    series = labelled.series
    nonwear = find_nonwear(series) if nightly else np.zeros(len(series), bool)
    return Timeline(
        Trace.of(series, nonwear),
        runs_of(labelled.labels == 1),
        runs_of(labelled.unknown),
        reference=None if nightly else labelled.target_codes,
    )


def _marked(run: StoredRun, clocks: Mapping[str, Clock]) -> dict[str, Spans]:
    """A run's periods; for recorded labels its frames of sleep, which are what is scored; or else its events."""
    periods = run.periods() if run.record.target.nightly else _asleep(run, clocks)
    if periods is not None:
        return {id_: periods.get(id_, as_spans([])) for id_ in clocks}
    events = run.events() or {}
    return {id_: _strongest(events.get(id_, []), clock) for id_, clock in clocks.items()}


def _asleep(run: StoredRun, clocks: Mapping[str, Clock]) -> dict[str, Spans]:
    found = {}
    for id_, rows in _predictions(run, clocks):
        steps = rows["step"].to_numpy()[rows["probability"].to_numpy() >= 0.5]
        found[id_] = bridged(steps[:, None] + (np.array([0, clocks[id_].stride]) - clocks[id_].stride // 2), 0)
    return found


def _stages(run: StoredRun, lines: Sequence[Timeline]) -> dict[str, Codes]:
    clocks = {line.trace.id: line.trace.clock for line in lines}
    found = {line.trace.id: np.full_like(line.reference, UNSCORED) for line in lines if line.reference is not None}
    for id_, rows in _predictions(run, clocks):
        frames = (rows["step"].to_numpy() - clocks[id_].frame + 1) // clocks[id_].stride
        found[id_][frames] = codes_named(rows["stage"].to_numpy())
    return found


def _predictions(run: StoredRun, ids: Collection[str]) -> Iterator[tuple[str, pa.Table]]:
    file = pq.ParquetFile(pa.BufferReader(run.content("predictions.parquet")))
    for number in range(file.num_row_groups):  # Each holds one series.
        rows = file.read_row_group(number, use_threads=False)
        if (id_ := rows["series_id"][0].as_py()) in ids:
            yield id_, rows


def _strongest(events: Sequence[Event], clock: Clock) -> Spans:
    """Around each day's onset and wakeup with the highest score: a submission has hundreds of weak ones."""
    ranked = sorted(events, key=lambda event: event.score)
    days = clock.day_of([event.step for event in ranked]).tolist()
    best = {(day, event.event): event.step for day, event in zip(days, ranked, strict=True)}
    reach = clock.samples(_EVENT_MINUTES)
    return as_spans([(step - reach, step + reach) for step in sorted(best.values())])
