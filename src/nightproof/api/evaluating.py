"""The verbs that work on a study: `score`, `report`, `verify` and `bundle`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from nightproof.api.entry import PathLike, Stages, TrainedOn, located, verb
from nightproof.api.results import Bundle, Run, Verification
from nightproof.api.shown import shown
from nightproof.api.study import Report, Study
from nightproof.reporting.studies import model_card
from nightproof.sleep.detectors.protocol import Detector
from nightproof.study import bundles, verifying
from nightproof.workers import Workers

if TYPE_CHECKING:
    from concurrent.futures import Executor


@verb
def score(
    study: PathLike,
    detector: str | Detector | None = None,
    *,
    predictions: PathLike | Sequence[PathLike] | Mapping[str, PathLike] | None = None,
    name: str | Sequence[str] | None = None,
    partition: str | None = None,
    trained_on: TrainedOn = None,
    columns: Mapping[str, str] | None = None,
    date_format: str | None = None,
    diary_date: str | None = None,
    trust_clock: bool = False,
    stages: Stages | None = None,
    epoch_seconds: int | None = None,
    unscored: str | None = None,
    data: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: "Executor | None" = None,
) -> Run:
    """Score a detector, or a table of predictions, on one partition of a study.

    Args:
        study: A study, or its folder.
        detector: The name of a built-in detector, or any object with a `detect(series)` method.
        predictions: Or a table of probabilities, periods, events or stages that another tool made. Several, in a
            list or by name, are one look: the result is then the first's run, and its `others` are the rest.
        name: The name of the run, or of each. The default is the detector's, or the file's.
        partition: Whom to score: `"train"`, `"validation"`, `"test"`, `"folds"` or `"all"`. The default is validation,
            or all in a study without sensors.
        trained_on: What your model learned from: `"train"`, `"none"`, `"out-of-fold"`, or a file or list of ids.
            Without it the run has its numbers, but can win no comparison. A detector with a `fit` method is fitted
            here, and needs none.
        columns: The column for each role that has an unusual name, such as `{"onset": "Fell asleep"}`.
        date_format: `"dmy"`, `"mdy"`, `"ymd"` or a pattern such as `"%d/%m/%Y"`, where dates are ambiguous.
        diary_date: Whose date stands beside times of day: `"night"`, `"onset"`, `"wakeup"` or `"calendar"`.
        trust_clock: Whether to keep nights that would fit the recordings' movement better at other times.
        stages: The stage that each code stands for, such as `{0: "wake", 1: "light", 2: "deep", 3: "rem"}`.
        epoch_seconds: How long an epoch lasts, where they are numbered. The default is 30.
        unscored: `"wake"`, to count the epochs that a device's hypnogram leaves out as wake.
        data: Where the recordings are now, if they were read in place and they or the study have moved.
        workers: How many local threads to use. The default is one for each core, up to 8.
        scheduler: The address of a Dask cluster to work on instead, which shares this filesystem.
        executor: Or any `concurrent.futures` executor.

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> run = nightproof.score(study, "hdcza", partition="all")
    >>> run.exposure, run.metrics.n_series
    ('held_out', 12)
    """
    return _opened(study, data, Workers(workers, scheduler, executor)).score(
        detector,
        predictions=predictions,
        name=name,
        partition=partition,
        trained_on=trained_on,
        columns=columns,
        date_format=date_format,
        diary_date=diary_date,
        trust_clock=trust_clock,
        stages=stages,
        epoch_seconds=epoch_seconds,
        unscored=unscored,
    )


@verb
def report(
    study: PathLike,
    *,
    metric: str | None = None,
    tables: PathLike | None = None,
    data: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: "Executor | None" = None,
) -> Report:
    """Rank a study's runs, and write its `report.html`.

    Args:
        study: A study, or its folder.
        metric: Rank by this metric in place of the frozen one. The report says so.
        tables: A folder to make, with the results as CSV files.
        data: Where the recordings are now, if they were read in place and they or the study have moved.
        workers: How many local threads to use. The default is one for each core, up to 8.
        scheduler: The address of a Dask cluster to work on instead, which shares this filesystem.
        executor: Or any `concurrent.futures` executor.

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> nightproof.report(study).path.name
    'report.html'
    """
    return _opened(study, data, Workers(workers, scheduler, executor)).report(metric=metric, tables=tables)


@verb
def verify(
    path: PathLike,
    *,
    data: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: "Executor | None" = None,
) -> Verification:
    """Check that nothing has changed, and recompute what a study claims. The result is true if all holds.

    Args:
        path: A study, a frozen split, a run or a bundle.
        data: Where the recordings are now, if they were read in place and they or the study have moved.
        workers: How many local threads to use. The default is one for each core, up to 8.
        scheduler: The address of a Dask cluster to work on instead, which shares this filesystem.
        executor: Or any `concurrent.futures` executor.

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> nightproof.verify(study).ok
    True
    """
    return shown(verifying.verify(located(path), Workers(workers, scheduler, executor), located(data)), Verification)


@verb
def bundle(run: PathLike, output: PathLike) -> Bundle:
    """Write the public part of a run: its model and pooled metrics, without any id, date or path.

    Args:
        run: A run, or its folder.
        output: The zip file to write.

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> list(nightproof.bundle(study.score("clock"), "clock.zip").files)
    ['MODEL_CARD.md', 'model.txt']
    """
    return shown(bundles.write_bundle(located(run), located(output), model_card), Bundle)


def _opened(study: PathLike, data: PathLike | None, pool: Workers) -> Study:
    """A study that is open already keeps its own workers and recordings, unless others are given."""
    if isinstance(study, Study) and data is None and pool == Workers():
        return study
    if isinstance(study, Study):
        data, pool = data or study.folder.cohort, study.folder.workers if pool == Workers() else pool
    return Study(study, data=data, workers=pool.workers, scheduler=pool.scheduler, executor=pool.executor)
