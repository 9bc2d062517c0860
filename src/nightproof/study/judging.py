"""Runs as the units of a comparison: one pooled metric, with the group as the unit."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from nightproof.comparison.ranking import rank
from nightproof.comparison.results import Condition, Ranking, Scale
from nightproof.comparison.suite import Measured
from nightproof.comparison.units import People
from nightproof.errors import InputError, counted, some
from nightproof.files.hashing import sha256_of
from nightproof.protocol.looks import Ledger
from nightproof.sleep.metrics.headlines import HEADLINES, metric_named
from nightproof.sleep.metrics.measures import MEASURES
from nightproof.sleep.metrics.stages import level_of
from nightproof.sleep.metrics.tallies import Grouped, shared_level
from nightproof.sleep.stages import Level, written
from nightproof.study.folder import DEFAULT_METRIC, Manifest
from nightproof.study.looking import WATCHED, look_again, seen_in
from nightproof.study.runs import StoredRun


def measured(runs: Sequence[StoredRun], metric: str | None, by: str | None, subgroups: Mapping[str, str]) -> Measured:
    """The runs by one metric, over everyone and in each of the subgroups that some column sorts them into."""
    whole = units_of(runs, metric)
    label = str(whole.scale.label)
    if by is None:
        return Measured(label, whole, {})
    if lacking := [person for person in whole.ids if person not in subgroups]:
        raise InputError(f"there is no {by} for {some(lacking)}. Give everyone one.")
    slices = [subgroups[person] for person in whole.ids]
    parts = {}
    for name in sorted(set(slices)):
        people = {person for person in whole.ids if subgroups[person] == name}
        parts[name] = units_of(runs, metric, among=people)
    return Measured(label, replace(whole, slices=slices), parts, sliced_by=by)


def units_of(
    runs: Sequence[StoredRun], metric: str | None, notes: tuple[str, ...] = (), among: Collection[str] | None = None
) -> People:
    """Line up runs that were scored on one index, for all their people or for those `among` some.

    The default metric is the one chosen when their study was frozen.
    """
    frozen = _frozen_metric(runs[0])
    metric = metric_named(metric or frozen or DEFAULT_METRIC)
    headline, level = HEADLINES[metric], shared_level(run.tallies.series for run in runs)
    first, coarse = runs[0].record, [text for run in runs if (text := _about_coarse_nights(run))]
    for run in runs:
        if (run.record.index_sha256, run.record.target.kind) != (first.index_sha256, first.target.kind):
            raise InputError(
                f"{runs[0].path} and {run.path} were scored on different indexes. Use one partition of one study."
            )
        if not _has(run, metric, level):
            has = [name for name, each in HEADLINES.items() if not each.measure and _has(run, name, level)]
            raise InputError(
                f"{run.path} has no {metric}: it is undefined for that output or those labels. "
                f"Choose another with --metric: {', '.join(has)}.{''.join(f' {text}' for text in coarse)}"
            )
    series = runs[0].tallies.series
    scored = {tally.group for tally in series.values() if tally.counts_towards(metric)}
    if empty := sorted({tally.group for tally in series.values()} - scored):
        notes += (f"Left out, with nothing to score: {counted(len(empty), 'person', 'people')} ({some(empty, 3)}).",)
    kept = [id_ for id_, tally in series.items() if tally.group in scored and (among is None or tally.group in among)]
    if headline.measure:
        kept, notes = _measured_by_all(runs, kept, headline.measure, level, notes)
    if level and metric.startswith("stage_"):
        notes += (f"Stages are compared at the finest level that all have: {', '.join(map(written, level.classes))}.",)
    grouped = [Grouped({id_: run.tallies.series[id_] for id_ in kept}, level) for run in runs]
    pooled = [found for groups in grouped if (found := headline.pool(groups))]
    low, high = headline.bounds
    costs = [groups.precisions.predictions for groups in grouped if groups.precisions and metric == "event_ap"]
    if frozen not in (None, metric):
        notes += (f"This is not the metric that was frozen, which is {HEADLINES[str(frozen)].label}.",)
    if sum(run.is_cross_validated for run in runs) > 1:
        notes += (
            "Between two models that were fitted in folds, the interval is widened: they share training data.",
            "The bootstrap is not widened.",
        )
    # Runs may lie in different copies of one study, and each has its own records.
    studies = dict.fromkeys(run.study for run in runs)
    ledgers = {study: look_again([run for run in runs if run.study == study]) for study in studies}
    cautions = list(dict.fromkeys(caution for run in runs for caution in run.cautions))
    cautions += coarse
    if None in ledgers.values() and first.partition in WATCHED:
        cautions.append("A run lies outside its study, so its looks are not allowed for.")
    cautions += [caution for ledger in ledgers.values() if ledger for caution in ledger.cautions]
    return People(
        conditions=[_condition(run, ledgers[run.study]) for run in runs],
        scale=Scale(low, None if math.isinf(high) else high, headline.lower_is_better, metric, label=headline.label),
        span=headline.span,
        ids=grouped[0].names,
        hashes={"index": first.index_sha256},
        notes=(*cautions, *notes),
        cautions=tuple(cautions),
        out_of_fold=frozenset(at for at, run in enumerate(runs) if run.is_cross_validated),
        simulated=runs[0].tallies.simulated,
        meaning=first.target.in_words,
        metrics=pooled,
        draws=max(len(grouped[0].names), sum(costs)),
    )


def ranking_of(runs: Sequence[StoredRun], metric: str) -> Ranking | None:
    """Rank the runs on a partition. It is None if no run has that metric."""
    having = [run for run in runs if _has(run, metric, None)]
    level = shared_level(run.tallies.series for run in having)
    ranked = [run for run in having if _has(run, metric, level)]
    others = [run.record.name for run in runs if run not in ranked]
    notes = (f"Not ranked, for lack of {metric}: {some(others)}.",) if others else ()
    return rank(units_of(ranked, metric, notes), 0.05) if ranked else None


def _condition(run: StoredRun, ledger: Ledger | None) -> Condition:
    standing = ledger.standing(seen_in(run.record).answers_sha256) if ledger else None
    return Condition(
        name=run.record.name,
        format="run",
        sha256=(sha256_of(run.path / "run.json"),),
        exposure=run.record.exposure,
        groups_seen=run.groups_seen,
        groups=run.groups,
        look=standing.look if standing else None,
        seen_with=standing.candidates if standing else 1,
    )


def _measured_by_all(
    runs: Sequence[StoredRun], ids: list[str], measure: str, level: Level | None, notes: tuple[str, ...]
) -> tuple[list[str], tuple[str, ...]]:
    """The series in which every run measured the same nights. A run must not gain by missing the hard ones."""

    def references(run: StoredRun, id_: str) -> tuple[float, ...]:
        measured = run.tallies.series[id_].measured(level)
        return tuple(reference for reference, _ in measured.pairs[measure]) if measured else ()

    nights = {id_: {references(run, id_) for run in runs} for id_ in ids}
    kept = [id_ for id_, each in nights.items() if len(each) == 1 and () not in each]
    if not kept:
        raise InputError(f"no recording has a {measure} from every run for the same nights. Choose another --metric.")
    if others := sorted(set(ids).difference(kept)):
        series = counted(len(others), "recording")
        notes += (f"Left out, as some run has no {MEASURES[measure]} for a night: {series} ({some(others, 3)}).",)
    return kept, notes


def _about_coarse_nights(run: StoredRun) -> str | None:
    """Name the few nights with only sleep and wake that cost a run the stages of all its others."""
    staged = {id_: tally.stages for id_, tally in run.tallies.series.items() if tally.stages}
    coarse = [id_ for id_, tally in staged.items() if len(level_of([tally]).classes) == 2]
    if not 0 < 2 * len(coarse) <= len(staged):
        return None
    return (
        f"{run.record.name} or the reference has only sleep and wake in {some(coarse)}, so no stages are compared. "
        "To compare them in the others, make the study with --leave-out."
    )


def _has(run: StoredRun, metric: str, level: Level | None) -> bool:
    return Grouped(run.tallies.series, level).pooled(metric) is not None


def _frozen_metric(run: StoredRun) -> str | None:
    manifest = run.study / "study.json"
    return Manifest.read(manifest).request.metric if manifest.is_file() else None
