"""`Study`: a frozen study, and all that can be done with it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from nightproof.api.entry import PathLike, Stages, TrainedOn, as_list, located, named_stages, verb
from nightproof.api.results import Run, Summary
from nightproof.api.shown import Shown, shown
from nightproof.api.verdicts import Ranking, plotted
from nightproof.errors import InputError, check_choice
from nightproof.files.publishing import publish
from nightproof.protocol.looks import Look
from nightproof.protocol.splitting import Fold
from nightproof.reporting.blocks import Block
from nightproof.reporting.looks import WHAT_A_LOOK_IS, looks_table
from nightproof.reporting.pages import study_page
from nightproof.reporting.rankings import ranking_blocks
from nightproof.reporting.studies import summary_blocks
from nightproof.sleep.detectors.protocol import Detector
from nightproof.sleep.features import Deviations, Normaliser, deviations_of, fit_normaliser
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.reading import Reading
from nightproof.study.dataset import Dataset
from nightproof.study.folder import SCORABLE, Folder
from nightproof.study.overview import overview_of
from nightproof.study.runs import stored_runs
from nightproof.study.scoring import named_predictions, score_detector, score_predictions
from nightproof.study.summary import summarise
from nightproof.study.tables import write_tables
from nightproof.workers import Workers

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Study(Shown):
    """Open a study's folder, refusing it if its evidence has changed.

    Args:
        path: The folder.
        data: Where the recordings are now, if they were read in place and they or the study have moved.
        workers: How many local threads to use. The default is one for each core, up to 8.
        scheduler: The address of a Dask cluster to work on instead, which shares this filesystem.
        executor: Or any `concurrent.futures` executor.

    >>> import nightproof
    >>> _ = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> nightproof.Study("study").summary.series
    12
    """

    __slots__ = ("_folder",)

    @verb
    def __init__(
        self,
        path: PathLike,
        *,
        data: PathLike | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        executor: "Executor | None" = None,
    ) -> None:
        self._folder = Folder.open(located(path), Workers(workers, scheduler, executor), located(data))

    @classmethod
    def of(cls, folder: Folder) -> Self:
        """The public face of a folder that is open already."""
        study = cls.__new__(cls)
        study._folder = folder
        return study

    @property
    def folder(self) -> Folder:
        """Its evidence, as it was read."""
        return self._folder

    @property
    def path(self) -> Path:
        """Its folder."""
        return self._folder.path

    @property
    def summary(self) -> Summary:
        """Its target, counts, rejected nights and partitions."""
        return shown(summarise(self._folder.coverage, self._folder.frozen, self._folder.manifest), Summary)

    @verb
    def dataset(self, partition: str) -> Dataset:
        """The labelled recordings of a partition, each loaded when it is asked for.

        Args:
            partition: `"train"`, `"validation"`, `"test"`, `"folds"` or `"all"`.

        >>> import nightproof
        >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
        >>> example = study.dataset("train")[0]
        >>> len(example.labels), example.features.shape
        (54000, (8999, 5))
        """
        return self._folder.dataset(partition)

    def folds(self) -> list[Fold]:
        """The folds, each as a pair: the ids to fit a model on, and the ids that it then scores.

        >>> import nightproof
        >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study", folds=4)
        >>> [(len(fit_on), len(score)) for fit_on, score in study.folds()]
        [(9, 3), (9, 3), (9, 3), (9, 3)]
        """
        return self._folder.frozen.folds()

    @verb
    def normaliser(self) -> Normaliser:
        """Fit the normaliser of the five features, on every frame of the training recordings that has sensor data.

        >>> import nightproof
        >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
        >>> study.normaliser()(study.dataset("test")[0].features).shape
        (8999, 5)
        """
        return fit_normaliser(self.dataset("train").map(_deviations, "Computing features"))

    @verb
    def score(
        self,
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
    ) -> Run:
        """Score a detector, or a table of predictions, on one partition.

        Args:
            detector: The name of a built-in detector, or any object with a `detect(series)` method.
            predictions: Or a table of probabilities, periods, events or stages that another tool made. Several, in a
                list or by name, are one look: the result is then the first's run, and its `others` are the rest.
            name: The name of the run, or of each. The default is the detector's, or the file's.
            partition: Whom to score: `"train"`, `"validation"`, `"test"`, `"folds"` or `"all"`. The default is
                validation, or all in a study without sensors.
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

        >>> import nightproof
        >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
        >>> class Quiet:
        ...     def detect(self, series):
        ...         return series.enmo[series.frame_steps] < 0.01
        >>> study.score(Quiet()).exposure, study.score(Quiet(), name="declared", trained_on="none").exposure
        ('descriptive', 'held_out')
        """
        partition = partition or ("validation" if self._folder.coverage.channels else "all")
        paths, names = as_list(predictions), as_list(name)
        if isinstance(predictions, Mapping):
            paths, names = list(predictions.values()), names or list(predictions)
        if (detector is None) == (not paths):
            raise InputError("give either --detector NAME or --predictions FILE.")
        if len(names) not in (0, max(len(paths), 1)):
            raise InputError("give one --name for each run, in their order, or none.")
        if detector is not None:
            own_name = names[0] if names else None
            return Run(
                score_detector(self._folder, detector, partition=partition, name=own_name, trained_on=trained_on)
            )
        reading = Reading(
            columns=columns,
            date_format=date_format,
            diary_date=diary_date,
            trust_clock=trust_clock,
            epoch_seconds=epoch_seconds,
            unscored=unscored,
            stages=named_stages(stages),
        )
        tables = named_predictions(list(map(located, paths)), self.path, reading)
        if names:
            tables = [table._replace(name=own) for table, own in zip(tables, names, strict=True)]
        first, *others = score_predictions(self._folder, tables, partition=partition, trained_on=trained_on)
        return Run(first, tuple(map(Run, others)))

    @verb
    def runs(self, partition: str) -> dict[str, Run]:
        """The runs on a partition, by name.

        Args:
            partition: `"train"`, `"validation"`, `"test"`, `"folds"` or `"all"`.

        >>> import nightproof
        >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
        >>> _ = study.score("hdcza")
        >>> study.runs("validation")
        {'hdcza': <Run hdcza on validation>}
        """
        check_choice("--partition", partition, SCORABLE)
        return {run.record.name: Run(run) for run in stored_runs(self._folder).get(partition, ())}

    @verb
    def report(self, *, metric: str | None = None, tables: PathLike | None = None) -> "Report":
        """Rank the runs on each partition, and write `report.html`.

        Args:
            metric: Rank by this metric in place of the frozen one. The report says so.
            tables: A folder to make, with the results as CSV files.
        """
        overview = overview_of(self._folder, metric)
        if tables is not None:
            write_tables(overview, located(tables))
        publish(self.path / "report.html", study_page(overview), replace=True)
        rankings = {name: shown(ranking, Ranking) for name, ranking in overview.rankings.items()}
        return Report(self, rankings, tuple(record for record in overview.ledger.records if record.look))

    def to_dict(self) -> dict[str, Any]:
        return self.summary.to_dict()

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<Study {self.path.name}>"

    def _blocks(self) -> Iterable[Block]:
        return summary_blocks(self.summary)


@dataclass(frozen=True)
class Report(Shown):
    """A study whose `report.html` has been written, with the `rankings` by partition, and the `looks` so far."""

    study: Study
    rankings: dict[str, Ranking]
    looks: tuple[Look, ...]

    @property
    def path(self) -> Path:
        """The page."""
        return self.study.path / "report.html"

    def to_dict(self) -> dict[str, Any]:
        rankings = {partition: ranking.to_dict() for partition, ranking in self.rankings.items()}
        return {"study": self.study.to_dict(), "rankings": rankings, "looks": [look.to_dict() for look in self.looks]}

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(map(plotted, self.rankings.values(), self.rankings))

    def _blocks(self) -> Iterable[Block]:
        yield from summary_blocks(self.study.summary)
        for partition, ranking in self.rankings.items():
            yield from ranking_blocks(ranking, partition)
        if table := looks_table(self.looks):
            yield from (table, WHAT_A_LOOK_IS)


def _deviations(labelled: LabelledSeries) -> Deviations:
    return deviations_of(labelled.series)
