"""The verbs that make a study: `freeze`, `run` and `demo`."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from nightproof.api.entry import (
    Groups,
    PathLike,
    Stages,
    TrainedOn,
    as_list,
    located,
    located_groups,
    named_stages,
    names_in,
    owned_by,
    verb,
)
from nightproof.api.steps import labelled_source, simulate
from nightproof.api.study import Report, Study
from nightproof.errors import InputError, quoted, some
from nightproof.sleep.metrics.headlines import metric_named
from nightproof.sleep.reading import Reading
from nightproof.study import freezing
from nightproof.study.folder import DEFAULT_METRIC, Folder
from nightproof.study.frozen import Design
from nightproof.study.labelling import names_a_file
from nightproof.study.scoring import Predictions, named_predictions, score_built_ins, score_predictions
from nightproof.workers import Workers

if TYPE_CHECKING:
    from concurrent.futures import Executor


@verb
def freeze(
    source: PathLike,
    output: PathLike,
    *,
    events: PathLike | None = None,
    labels: PathLike | None = None,
    context: int | None = None,
    parquet: PathLike | None = None,
    stages: Stages | None = None,
    epoch_seconds: int | None = None,
    channels: str | Sequence[str] | None = None,
    mix_makers: bool = False,
    leave_out: str | Sequence[str] | None = None,
    groups: Groups | None = None,
    seed: int | None = None,
    folds: int | None = None,
    metric: str | None = None,
    frozen: PathLike | None = None,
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
) -> Study:
    """Check and store recordings, derive their labels, and freeze a split by person.

    Asking again for the same study opens it. With other input or keywords, an existing `output` is refused.

    Args:
        source: A table of recordings, or a folder of tables, device files or stored series.
        output: The folder for the study.
        events: Annotated nights: a diary, or a table of onsets and wakeups.
        labels: Recorded sleep instead: the name of a column in the recordings, or a hypnogram's file or folder.
        context: How many frames are scored or left out together. The default is 2 hours' worth, or 1 with `labels`.
        parquet: The file that sleepkit's HDF5 files came from, unless it lies beside them.
        stages: The stage that each code stands for, such as `{0: "wake", 1: "light", 2: "deep", 3: "rem"}`.
        epoch_seconds: How long an epoch lasts, where they are numbered. The default is 30.
        channels: Further columns for detectors to use, such as `["heart_rate"]`.
        mix_makers: Whether one study may hold the counts of several makers, which are different units.
        leave_out: The ids of recordings to make the study without. Its summary and its methods say so.
        groups: The person behind each recording: a mapping, or a file. Without it, each is another person's.
        seed: The seed of the split. The default is 0.
        folds: Lead with so many folds, in which everyone is scored by a model that never saw them. A study whose test
            partition is too small to rank leads with 10 folds anyway.
        metric: What runs are ranked by, such as `"kappa"` or `"event_ap"`. The default is `"macro_f1"`, or
            `"stage_kappa"` without sensors.
        frozen: A split that sleepkit or Nightproof froze before, to check and adopt.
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
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study", seed=1)
    >>> {name: partition.subjects for name, partition in study.summary.partitions.items()}
    {'train': 8, 'validation': 1, 'test': 3}
    """
    earlier = None if frozen is None else freezing.EarlierSplit.read(located(frozen))
    if earlier is not None:
        context = earlier.context if context is None else context
        seed = earlier.seed if seed is None else seed
    people = located_groups(groups)
    found, labelling = labelled_source(
        source, events=events, labels=labels, context=context, parquet=parquet, besides=[people]
    )
    order = freezing.Order(
        source=found,
        labelling=labelling,
        reading=Reading(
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
            channels=names_in(channels),
            mix_makers=mix_makers,
            leave_out=names_in(leave_out),
        ),
        groups=people,
        earlier=earlier,
        design=Design(seed=0 if seed is None else seed, folds=folds),
        metric=metric_named(metric or (DEFAULT_METRIC if found.has_sensors else "stage_kappa")),
    )
    return Study.of(freezing.freeze(order, located(output), Workers(workers, scheduler, executor)))


@verb
def run(
    source: PathLike,
    output: PathLike,
    *,
    predictions: PathLike | Sequence[PathLike] | None = None,
    trained_on: TrainedOn = None,
    unscored: str | None = None,
    events: PathLike | None = None,
    labels: PathLike | None = None,
    context: int | None = None,
    parquet: PathLike | None = None,
    stages: Stages | None = None,
    epoch_seconds: int | None = None,
    channels: str | Sequence[str] | None = None,
    mix_makers: bool = False,
    leave_out: str | Sequence[str] | None = None,
    groups: Groups | None = None,
    seed: int | None = None,
    folds: int | None = None,
    metric: str | None = None,
    frozen: PathLike | None = None,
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
) -> Report:
    """`freeze` a study, `score` the built-in detectors on test and on any folds that it leads with, and `report`.

    Any `predictions` are scored on the partition that leads, all as one look. Hypnograms need no sensors, and then
    everyone is scored. A device may have its own `stages={"oura": {1: "deep"}}` and `columns={"oura:stage": "level"}`.

    Args:
        source: A table of recordings, or a folder of tables, device files or stored series.
        output: The folder for the study.
        predictions: Others' answers to score too: each a column of `source`, a file, or a folder of files.
        trained_on: What your model learned from: `"train"`, `"none"`, `"out-of-fold"`, or a file or list of ids.
            Without it the run has its numbers, but can win no comparison. A detector with a `fit` method is fitted
            here, and needs none.
        unscored: `"wake"`, to count the epochs that a device's hypnogram leaves out as wake.
        events: Annotated nights: a diary, or a table of onsets and wakeups.
        labels: Recorded sleep instead: the name of a column in the recordings, or a hypnogram's file or folder.
        context: How many frames are scored or left out together. The default is 2 hours' worth, or 1 with `labels`.
        parquet: The file that sleepkit's HDF5 files came from, unless it lies beside them.
        stages: The stage that each code stands for, such as `{0: "wake", 1: "light", 2: "deep", 3: "rem"}`.
        epoch_seconds: How long an epoch lasts, where they are numbered. The default is 30.
        channels: Further columns for detectors to use, such as `["heart_rate"]`.
        mix_makers: Whether one study may hold the counts of several makers, which are different units.
        leave_out: The ids of recordings to make the study without. Its summary and its methods say so.
        groups: The person behind each recording: a mapping, or a file. Without it, each is another person's.
        seed: The seed of the split. The default is 0.
        folds: Lead with so many folds, in which everyone is scored by a model that never saw them. A study whose test
            partition is too small to rank leads with 10 folds anyway.
        metric: What runs are ranked by, such as `"kappa"` or `"event_ap"`. The default is `"macro_f1"`, or
            `"stage_kappa"` without sensors.
        frozen: A split that sleepkit or Nightproof froze before, to check and adopt.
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
    >>> report = nightproof.run(nightproof.simulate("recordings"), "study", folds=3)
    >>> sorted(place.name for place in report.rankings["test"].conditions)
    ['clock', 'hdcza', 'inactivity', 'trees']
    """
    is_new, codes = not located(output).exists(), named_stages(stages)
    tables = _tables(predictions, located(source))
    _check_owners([*(codes or ()), *(columns or ())], tables)
    study = freeze(
        source,
        output,
        events=events,
        labels=labels,
        context=context,
        parquet=parquet,
        stages=owned_by("", codes),
        epoch_seconds=epoch_seconds,
        channels=channels,
        mix_makers=mix_makers,
        leave_out=leave_out,
        groups=groups,
        seed=seed,
        folds=folds,
        metric=metric,
        frozen=frozen,
        timezone=timezone,
        date_format=date_format,
        enmo_unit=enmo_unit,
        angle_unit=angle_unit,
        columns=owned_by("", columns),
        diary_date=diary_date,
        twelve_hour=twelve_hour,
        trust_clock=trust_clock,
        workers=workers,
        scheduler=scheduler,
        executor=executor,
    )
    try:
        reading = msgspec.structs.replace(_for_predictions(study.folder), unscored=unscored)
        tables = _with_their_own(tables, reading, codes, columns)
        _score_others(study.folder, located(source), tables, trained_on)
    except InputError:
        if is_new:  # Nothing was shown, and it would stand in the way of the corrected command.
            shutil.rmtree(study.path)
        raise
    if study.folder.coverage.channels:
        score_built_ins(study.folder)
    return study.report()


def _tables(predictions: PathLike | Sequence[PathLike] | None, source: Path) -> list[Predictions]:
    """The predictions under their names. How to read them is known only once the study is frozen."""
    named = [
        each if isinstance(each, str) and not names_a_file(each, source) else located(each)
        for each in as_list(predictions)
    ]
    return named_predictions(named, source, Reading())


def _check_owners(keys: Sequence[str], tables: Sequence[Predictions]) -> None:
    """Refuse a setting such as `oura:stage` that is for no device."""
    names = [table.name for table in tables]
    for whose in (key.rpartition(":")[0] for key in keys):
        if whose and whose not in names:
            raise InputError(
                f"the name before a colon in --stages or --column must be one of the predictions, {some(names)}; "
                f"got {quoted(whose)}. The reference's take no name."
            )


def _with_their_own(
    tables: Sequence[Predictions], shared: Reading, stages: Mapping[str, str] | None, columns: Mapping[str, str] | None
) -> list[Predictions]:
    """Give each table the `shared` reading, with any codes and columns that were named for it alone."""
    own = []
    for table in tables:
        reading = msgspec.structs.replace(
            shared,
            stages=owned_by(table.name, stages) or shared.stages,
            columns=owned_by(table.name, columns) or shared.columns,
        )
        own.append(table._replace(reading=reading))
    return own


def _score_others(folder: Folder, source: Path, tables: Sequence[Predictions], trained_on: TrainedOn) -> None:
    if not tables and trained_on is not None:
        raise InputError("--trained-on says what --predictions learned from. Add those.")
    if not tables and not folder.coverage.channels:
        raise InputError(
            f"{source} has no column of counts, nor enmo and anglez, so no built-in detector can run. "
            "Name each device or model to score, with --predictions."
        )
    if tables:
        score_predictions(folder, tables, partition=folder.frozen.protocol.lead, trained_on=trained_on)


def _for_predictions(folder: Folder) -> Reading:
    """A study's flags for reading, but for the columns that were named in its diary or hypnogram."""
    reading = msgspec.structs.replace(folder.manifest.request.reading, channels=None, mix_makers=False, leave_out=None)
    return reading if folder.manifest.annotations is None else msgspec.structs.replace(reading, columns=None)


@verb
def demo(
    output: PathLike = "nightproof-demo",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: "Executor | None" = None,
) -> Report:
    """Simulate a cohort of 80 people, and `run` on it.

    Args:
        output: The folder for the study.
        workers: How many local threads to use. The default is one for each core, up to 8.
        scheduler: The address of a Dask cluster to work on instead, which shares this filesystem.
        executor: Or any `concurrent.futures` executor.
    """
    with tempfile.TemporaryDirectory() as folder:
        recordings = simulate(Path(folder, "recordings"), people=80, nights=4)
        return run(recordings, output, workers=workers, scheduler=scheduler, executor=executor)
