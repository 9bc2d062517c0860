"""The verbs that freeze: `freeze`, and its steps `ingest`, `audit` and `split`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from nightproof.api.options import (
    FreezeOptions,
    Groups,
    PathLike,
    SourceOptions,
    WorkerOptions,
    among,
    check_keywords,
    located,
    located_groups,
    plain,
)
from nightproof.api.results import Summary
from nightproof.api.shown import shown
from nightproof.api.study import Study
from nightproof.errors import InputError
from nightproof.sleep.reading import Reading
from nightproof.sleep.sources.finding import Source, find_source
from nightproof.study import freezing, steps
from nightproof.study.auditing import Labelling, names_a_file
from nightproof.study.comparing import DEFAULT_METRIC
from nightproof.study.frozen import read_frozen
from nightproof.tasks.manifest import read_manifest
from nightproof.workers import Workers


def freeze(source: PathLike, output: PathLike, **options: Unpack[FreezeOptions]) -> Study:
    """Check and store recordings, derive their labels from `events` or `labels`, and freeze a split and an index.

    Asking again for the same study opens it. With other input or options, an existing `output` is refused.

    >>> study = freeze(cohort, tmp / "study", seed=1)
    >>> {name: partition.subjects for name, partition in study.summary.partitions.items()}
    {'train': 8, 'validation': 1, 'test': 3}
    """
    return frozen_study(source, output, options, simulated=False)


def ingest(
    source: PathLike, output: PathLike, *, labels: str | None = None, **options: Unpack[SourceOptions]
) -> Summary:
    """Check every row of a table, a folder of tables or device files, and store one HDF5 file per series.

    >>> ingest(cohort, tmp / "stored").series
    12
    """
    check_keywords(options, SourceOptions)
    if labels is not None and names_a_file(labels):
        raise InputError("ingest stores a column of labels. Give a hypnogram file to audit or freeze instead.")
    found = find_source(located(source))
    return shown(steps.ingest_cohort(found, located(output), reading_of(options), labels, workers_of(options)), Summary)


def audit(
    data: PathLike,
    output: PathLike,
    *,
    events: PathLike | None = None,
    labels: PathLike | None = None,
    context: int | None = None,
    parquet: PathLike | None = None,
    **options: Unpack[SourceOptions],
) -> Summary:
    """Derive the labels of stored series, and write what can be scored to a `coverage.json`.

    >>> _ = ingest(cohort, tmp / "stored")
    >>> audit(tmp / "stored", tmp / "coverage.json", events=cohort / "train_events.csv").target.kind
    'sleepkit.annotated_period_membership/v1'
    """
    check_keywords(options, SourceOptions)
    source, labelling = _labelled(data, events, labels, context, parquet)
    return shown(
        steps.audit_cohort(source, labelling, located(output), reading_of(options), workers_of(options)), Summary
    )


def split(
    *,
    output: PathLike,
    data: PathLike | None = None,
    coverage: PathLike | None = None,
    manifest: PathLike | Iterable[str] | Mapping[str, Any] | None = None,
    seed: int = 0,
    groups: Groups | None = None,
    **options: Unpack[WorkerOptions],
) -> Summary:
    """Freeze a split of audited series (`data` and `coverage`), or of any tasks (`manifest`).

    >>> split(manifest=[f"task-{i}" for i in range(100)], output=tmp / "frozen").partitions["test"].subjects
    15
    """
    workers, supplied, seed = Workers(**options), located_groups(groups), plain(seed=seed)["seed"]
    if manifest is not None and data is None and coverage is None:
        return shown(steps.split_tasks(read_manifest(manifest), located(output), seed, supplied), Summary)
    if manifest is not None or data is None or coverage is None:
        raise InputError("give either --data with its --coverage, or a --manifest of tasks.")
    return shown(
        steps.split_cohort(located(data), located(coverage), located(output), seed, supplied, workers), Summary
    )


def frozen_study(source: PathLike, output: PathLike, options: FreezeOptions, *, simulated: bool) -> Study:
    """`freeze`, for recordings that may be marked as simulated."""
    check_keywords(options, FreezeOptions)
    seed, context = plain(seed=options.get("seed"), context=options.get("context")).values()
    adopted = options.get("frozen")
    earlier = None if adopted is None else (located(adopted), read_frozen(located(adopted)))
    if earlier and (contexts := earlier[1].protocol.context_policy) and context is None:
        context = contexts.features_per_context
    groups = located_groups(options.get("groups"))
    found, labelling = _labelled(
        source, options.get("events"), options.get("labels"), context, options.get("parquet"), groups
    )
    order = freezing.Order(
        source=found,
        labelling=labelling,
        reading=reading_of(options),
        groups=groups,
        earlier=earlier,
        seed=seed if seed is not None else earlier[1].protocol.seed if earlier else 0,
        metric=options.get("metric", DEFAULT_METRIC),
        simulated=simulated,
    )
    return Study.of(freezing.freeze(order, located(output), workers_of(options)))


def reading_of(options: Mapping[str, object]) -> Reading:
    """The keywords about users' files."""
    given = {name: value for name, value in among(options, Reading.__struct_fields__).items() if value is not False}
    given["columns"] = dict(given.get("columns") or {}) or None
    return Reading(**given)


def workers_of(options: Mapping[str, object]) -> Workers:
    """The keywords about workers."""
    return Workers(**among(options, WorkerOptions.__annotations__))


def _labelled(
    source: PathLike,
    events: PathLike | None,
    labels: PathLike | None,
    context: int | None,
    parquet: PathLike | None,
    groups: Groups | None = None,
) -> tuple[Source, Labelling]:
    nights = None if events is None else located(events)
    stages = labels if labels is None or (isinstance(labels, str) and not names_a_file(labels)) else located(labels)
    besides = [file for file in (nights, stages, groups) if isinstance(file, Path)]
    found = find_source(located(source), besides=besides, parquet=None if parquet is None else located(parquet))
    return found, Labelling.chosen(found, nights, stages, context)
