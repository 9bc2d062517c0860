"""The verbs that score and share: `run`, `demo`, `score`, `report`, `verify`, `bundle` and `detect`."""

import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Unpack, cast

from nightproof.api.freezing import freeze, frozen_study, reading_of, workers_of
from nightproof.api.options import (
    FreezeOptions,
    Groups,
    PathLike,
    SourceOptions,
    WorkerOptions,
    check_keywords,
    located,
    located_groups,
)
from nightproof.api.results import Bundle, Nights, Run, Verification
from nightproof.api.shown import shown
from nightproof.api.study import Report, Study
from nightproof.errors import InputError
from nightproof.reporting.pages import nights_page
from nightproof.reporting.studies import model_card
from nightproof.sleep.detectors import builtin
from nightproof.sleep.detectors.protocol import Detector, Trainable
from nightproof.sleep.simulation import write_cohort
from nightproof.sleep.sources.finding import find_source
from nightproof.sleep.targets import ANNOTATED
from nightproof.study import bundles, verifying
from nightproof.study.detecting import Outputs, Search, detect_nights
from nightproof.workers import Workers


def run(source: PathLike, output: PathLike, **options: Unpack[FreezeOptions]) -> Report:
    """`freeze` a study, `score` the built-in detectors on its test partition, and `report`.

    >>> sorted(place.name for place in run(cohort, tmp / "study").rankings["test"].conditions)
    ['clock', 'hdcza', 'inactivity', 'trees']
    """
    return _evaluate(freeze(source, output, **options))


def demo(output: PathLike = "nightproof-demo", **options: Unpack[WorkerOptions]) -> Report:
    """Simulate a cohort of 80 people, and `run` on it.

    >>> demo(tmp / "demo").study.summary.simulated
    True
    """
    with tempfile.TemporaryDirectory() as folder:
        write_cohort(Path(folder))
        study = frozen_study(folder, output, cast(FreezeOptions, options), simulated=True)
    return _evaluate(study)


def score(
    study: PathLike,
    detector: str | Detector | None = None,
    *,
    predictions: PathLike | None = None,
    name: str | None = None,
    partition: str = "validation",
    trained_on: PathLike | Collection[str] | None = None,
    date_format: str | None = None,
    diary_date: str | None = None,
    columns: Mapping[str, str] | None = None,
    trust_clock: bool = False,
    data: PathLike | None = None,
    **options: Unpack[WorkerOptions],
) -> Run:
    """Score a detector or a table of predictions on a study, as `Study.score` does.

    >>> scored = score(study, "hdcza", partition="all")
    >>> scored.exposure, scored.metrics.n_series
    ('held_out', 12)
    """
    return _opened(study, data, options).score(
        detector,
        predictions=predictions,
        name=name,
        partition=partition,
        trained_on=trained_on,
        date_format=date_format,
        diary_date=diary_date,
        columns=columns,
        trust_clock=trust_clock,
    )


def report(study: PathLike, *, data: PathLike | None = None, **options: Unpack[WorkerOptions]) -> Report:
    """Rank a study's runs, and write its `report.html`.

    >>> report(study).path.name
    'report.html'
    """
    return _opened(study, data, options).report()


def verify(path: PathLike, *, data: PathLike | None = None, **options: Unpack[WorkerOptions]) -> Verification:
    """Rehash a study, a frozen split, a run or a bundle, and recompute what it claims.

    >>> verify(study).ok
    True
    """
    return shown(
        verifying.verify(located(path), Workers(**options), None if data is None else located(data)), Verification
    )


def bundle(run: PathLike, output: PathLike) -> Bundle:
    """Write the public part of a run: its model and aggregate metrics, without any id, date or path.

    >>> list(bundle(score(study, "clock"), tmp / "clock.zip").files)
    ['MODEL_CARD.md', 'model.txt']
    """
    return shown(bundles.write_bundle(located(run), located(output), model_card), Bundle)


def detect(
    source: PathLike,
    output: PathLike,
    *,
    detector: str | None = None,
    bundle: PathLike | None = None,
    events: PathLike | None = None,
    groups: Groups | None = None,
    means: PathLike | None = None,
    epochs: PathLike | None = None,
    html: PathLike | None = None,
    parquet: PathLike | None = None,
    **options: Unpack[SourceOptions],
) -> Nights:
    """Find each night in new recordings, say whether it is valid, and write a table with its measures.

    >>> detect(cohort, tmp / "nights.csv").nights[0].series_id
    'sim000'
    """
    check_keywords(options, SourceOptions)
    if bundle is None:
        name, target = detector or "hdcza", ANNOTATED
        if isinstance(chosen := builtin.built_in(name, target), Trainable):
            raise InputError(f"{name} has to learn first. Score it in a study, bundle that run, and give --bundle.")
    elif detector is None:
        opened = bundles.read_bundle(located(bundle))
        chosen, name, target = opened.detector(), opened.public.name, opened.public.target
    else:
        raise InputError("give either --detector or --bundle, not both.")
    outputs = Outputs(located(output), *(None if path is None else located(path) for path in (means, epochs, html)))
    diary, people = None if events is None else located(events), located_groups(groups)
    besides = [file for file in (*outputs, diary, people) if isinstance(file, Path)]
    search = Search(
        source=find_source(located(source), besides=besides, parquet=None if parquet is None else located(parquet)),
        detector=chosen,
        name=name,
        target=target,
        diary=diary,
        groups=people,
        reading=reading_of(options),
    )
    return shown(detect_nights(search, outputs, nights_page, workers_of(options)), Nights)


def _evaluate(study: Study) -> Report:
    """Detectors that learn are left out where training lacks a class; the study's summary says so."""
    can_learn = study.summary.partitions["train"].both_candidate_classes_retained
    for name in builtin.NAMES:
        if can_learn or not isinstance(builtin.built_in(name, study.folder.coverage.target), Trainable):
            study.score(name, partition="test")
    return study.report()


def _opened(study: PathLike, data: PathLike | None, options: WorkerOptions) -> Study:
    return study if isinstance(study, Study) and data is None and not options else Study(study, data=data, **options)
