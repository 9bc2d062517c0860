"""The steps of `freeze`, one by one: `ingest`, `audit` and `split`; and `simulate`, for something to try them on."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nightproof.api.entry import Groups, PathLike, Stages, located, located_groups, named_stages, names_in, verb
from nightproof.api.results import Summary
from nightproof.api.shown import shown
from nightproof.errors import InputError, check_whole
from nightproof.files.publishing import publishing
from nightproof.protocol.lists import IdList
from nightproof.protocol.splitting import USUAL_SHARES, checked_shares
from nightproof.sleep import simulation
from nightproof.sleep.reading import Reading
from nightproof.sleep.sources.finding import CohortSource, find_hypnograms, find_source
from nightproof.study import steps
from nightproof.study.frozen import Design
from nightproof.study.labelling import Labelling, names_a_file
from nightproof.tasks.manifest import read_manifest
from nightproof.workers import Workers

if TYPE_CHECKING:
    from concurrent.futures import Executor


@verb
def simulate(output: PathLike, *, people: int = 12, nights: int = 3, seed: int = 0) -> Path:
    """Write simulated recordings with their annotated nights, and give their folder.

    Args:
        output: The folder to make.
        people: How many people to simulate.
        nights: How many nights each is recorded for.
        seed: The seed of the simulation.

    >>> import nightproof
    >>> nightproof.simulate("recordings", people=7, nights=2).name
    'recordings'
    """
    check_whole("--people", people, 1, 1_000)
    check_whole("--nights", nights, 1, 100)
    check_whole("--seed", seed, 0)
    with publishing(located(output)) as draft:
        draft.mkdir()
        simulation.write_cohort(draft, people=people, nights=nights, seed=seed)
        simulation.mark_as_simulated(draft)
    return located(output)


@verb
def ingest(
    source: PathLike,
    output: PathLike,
    *,
    labels: str | None = None,
    stages: Stages | None = None,
    channels: str | Sequence[str] | None = None,
    timezone: str | None = None,
    date_format: str | None = None,
    enmo_unit: str | None = None,
    angle_unit: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: "Executor | None" = None,
) -> Summary:
    """Check every row of some recordings, and store each as an HDF5 file.

    Args:
        source: A table of recordings, or a folder of tables or device files.
        output: The folder for the stored series.
        labels: The name of a column of recorded sleep, to store too.
        stages: The stage that each code stands for, such as `{0: "wake", 1: "light", 2: "deep", 3: "rem"}`.
        channels: Further columns for detectors to use, such as `["heart_rate"]`.
        timezone: Where recordings without local offsets were made, such as `"Europe/Berlin"` or `"-05:00"`.
        date_format: `"dmy"`, `"mdy"`, `"ymd"` or a pattern such as `"%d/%m/%Y"`, where dates are ambiguous.
        enmo_unit: `"g"` or `"mg"`, for ENMO in tables. The default is g.
        angle_unit: `"deg"` or `"rad"`, for anglez in tables. The default is degrees.
        workers: How many local threads to use. The default is one for each core, up to 8.
        scheduler: The address of a Dask cluster to work on instead, which shares this filesystem.
        executor: Or any `concurrent.futures` executor.

    >>> import nightproof
    >>> nightproof.ingest(nightproof.simulate("recordings"), "cohort").series
    12
    """
    if labels is not None and names_a_file(labels, located(source)):
        raise InputError("ingest stores a column of labels. Give a hypnogram file to audit or freeze instead.")
    reading = Reading(
        timezone=timezone,
        date_format=date_format,
        enmo_unit=enmo_unit,
        angle_unit=angle_unit,
        stages=named_stages(stages),
        channels=names_in(channels),
    )
    found, pool = find_source(located(source)), Workers(workers, scheduler, executor)
    return shown(steps.ingest_cohort(found, located(output), reading, labels, pool), Summary)


@verb
def audit(
    data: PathLike,
    output: PathLike,
    *,
    events: PathLike | None = None,
    labels: PathLike | None = None,
    context: int | None = None,
    groups: Groups | None = None,
    parquet: PathLike | None = None,
    stages: Stages | None = None,
    epoch_seconds: int | None = None,
    mix_makers: bool = False,
    timezone: str | None = None,
    date_format: str | None = None,
    enmo_unit: str | None = None,
    angle_unit: str | None = None,
    columns: Mapping[str, str] | None = None,
    diary_date: str | None = None,
    twelve_hour: bool = False,
    trust_clock: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: "Executor | None" = None,
) -> Summary:
    """Derive the labels of stored series, and count what can be scored.

    Args:
        data: A folder of HDF5 files, from `ingest` or from sleepkit.
        output: The JSON file for the audit.
        events: Annotated nights: a diary, or a table of onsets and wakeups.
        labels: Recorded sleep instead: the name of a column in the recordings, or a hypnogram's file or folder.
        context: How many frames are scored or left out together. The default is 2 hours' worth, or 1 with `labels`.
        groups: The person behind each recording, where a diary names people: a mapping, or a file.
        parquet: The file that sleepkit's HDF5 files came from, unless it lies beside them.
        stages: The stage that each code stands for, such as `{0: "wake", 1: "light", 2: "deep", 3: "rem"}`.
        epoch_seconds: How long an epoch lasts, where they are numbered. The default is 30.
        mix_makers: Whether one study may hold the counts of several makers, which are different units.
        timezone: Where recordings without local offsets were made, such as `"Europe/Berlin"` or `"-05:00"`.
        date_format: `"dmy"`, `"mdy"`, `"ymd"` or a pattern such as `"%d/%m/%Y"`, where dates are ambiguous.
        enmo_unit: `"g"` or `"mg"`, for ENMO in tables. The default is g.
        angle_unit: `"deg"` or `"rad"`, for anglez in tables. The default is degrees.
        columns: The column for each role that has an unusual name, such as `{"onset": "Fell asleep"}`.
        diary_date: Whose date stands beside times of day: `"night"`, `"onset"`, `"wakeup"` or `"calendar"`.
        twelve_hour: Whether a diary's onsets such as 11:30 are at night.
        trust_clock: Whether to keep nights that would fit the recordings' movement better at other times.
        workers: How many local threads to use. The default is one for each core, up to 8.
        scheduler: The address of a Dask cluster to work on instead, which shares this filesystem.
        executor: Or any `concurrent.futures` executor.

    >>> import nightproof
    >>> _ = nightproof.ingest(nightproof.simulate("recordings"), "cohort")
    >>> nightproof.audit("cohort", "coverage.json", events="recordings/train_events.csv").target.kind
    'sleepkit.annotated_period_membership/v1'
    """
    reading = Reading(
        timezone=timezone,
        date_format=date_format,
        enmo_unit=enmo_unit,
        angle_unit=angle_unit,
        columns=columns,
        diary_date=diary_date,
        twelve_hour=twelve_hour,
        trust_clock=trust_clock,
        stages=named_stages(stages),
        epoch_seconds=epoch_seconds,
        mix_makers=mix_makers,
    )
    source, labelling = labelled_source(data, events=events, labels=labels, context=context, parquet=parquet)
    pool = Workers(workers, scheduler, executor)
    return shown(steps.audit_cohort(source, labelling, located(output), reading, located_groups(groups), pool), Summary)


@verb
def split(
    *,
    output: PathLike,
    data: PathLike | None = None,
    coverage: PathLike | None = None,
    manifest: IdList | None = None,
    seed: int = 0,
    shares: str | Sequence[int] | None = None,
    folds: int | None = None,
    groups: Groups | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: "Executor | None" = None,
) -> Summary:
    """Freeze a split of audited series, or of any tasks.

    Args:
        output: The folder for the frozen split.
        data: A folder of stored series.
        coverage: Their audit, from `audit` or from sleepkit.
        manifest: Or the ids of any tasks: a list, or a file.
        seed: The seed of the split.
        shares: For tasks, the percentages of train, validation and test. The default is `(70, 15, 15)`.
        folds: Lead with so many folds, in which everyone is scored by a model that never saw them. A study whose test
            partition is too small to rank leads with 10 folds anyway.
        groups: The group of each id, which is kept whole: a mapping, or a file.
        workers: How many local threads to use. The default is one for each core, up to 8.
        scheduler: The address of a Dask cluster to work on instead, which shares this filesystem.
        executor: Or any `concurrent.futures` executor.

    >>> import nightproof
    >>> nightproof.split(manifest=[f"task-{i}" for i in range(100)], output="frozen").partitions["test"].subjects
    15
    """
    pool, supplied = Workers(workers, scheduler, executor), located_groups(groups)
    if (shares is not None and manifest is None) or (folds is not None and manifest is not None):
        raise InputError("--shares is for a --manifest of tasks, and --folds for recordings.")
    design = Design(seed=seed, shares=USUAL_SHARES if shares is None else checked_shares(shares), folds=folds)
    if manifest is not None and data is None and coverage is None:
        summary = steps.split_tasks(read_manifest(manifest), located(output), design=design, groups=supplied)
    elif manifest is None and data is not None and coverage is not None:
        summary = steps.split_cohort(
            located(data), located(coverage), located(output), design=design, groups=supplied, workers=pool
        )
    else:
        raise InputError("give either --data with its --coverage, or a --manifest of tasks.")
    return shown(summary, Summary)


def labelled_source(
    source: PathLike,
    *,
    events: PathLike | None,
    labels: PathLike | None,
    context: int | None,
    parquet: PathLike | None,
    besides: Iterable[object] = (),
) -> tuple[CohortSource, Labelling]:
    """Find the recordings, and where their labels come from. Files `besides` them may lie in their folder."""
    is_a_column = isinstance(labels, str) and not names_a_file(labels, located(source))
    nights, stages = located(events), str(labels) if is_a_column else located(labels)
    others = [file for file in (nights, stages, *besides) if isinstance(file, Path)]
    hypnograms = find_hypnograms(located(source)) if is_a_column and parquet is None else None
    found = hypnograms or find_source(located(source), besides=others, parquet=located(parquet))
    return found, Labelling.chosen(found, nights, stages, context)
