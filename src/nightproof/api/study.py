"""`Study`: a frozen study, and all that can be done with it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, Unpack

from nightproof.api.comparing import Ranking, plotted
from nightproof.api.options import PathLike, WorkerOptions, located
from nightproof.api.results import Run, Summary
from nightproof.api.shown import Shown, shown
from nightproof.errors import InputError, check_choice
from nightproof.files.publishing import publish
from nightproof.reporting.blocks import Block
from nightproof.reporting.rankings import ranking_blocks
from nightproof.reporting.studies import summary_blocks
from nightproof.sleep.detectors.protocol import Detector
from nightproof.sleep.features import Deviations, Normaliser, deviations_of, fit_normaliser
from nightproof.sleep.frames import Labelled
from nightproof.sleep.reading import Reading
from nightproof.study.comparing import ranking_of
from nightproof.study.dataset import Dataset
from nightproof.study.folder import SCORABLE, Folder
from nightproof.study.runs import stored_runs
from nightproof.study.scoring import score_detector, score_predictions
from nightproof.study.summary import summarise
from nightproof.workers import Workers


class Study(Shown):
    """Open a study's folder, refusing it if its evidence has changed.

    `data` says where the recordings are, if they were read in place and the study or they have moved since.

    >>> Study(study.path).summary.series
    12
    """

    __slots__ = ("_folder",)

    def __init__(self, path: PathLike, *, data: PathLike | None = None, **options: Unpack[WorkerOptions]) -> None:
        self._folder = Folder.open(located(path), Workers(**options), None if data is None else located(data))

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

    def dataset(self, partition: str) -> Dataset:
        """The labelled series of `train`, `validation`, `test` or `all`, each loaded when it is asked for.

        >>> example = study.dataset("train")[0]
        >>> len(example.labels), example.features.shape
        (54000, (8999, 5))
        """
        return self._folder.dataset(partition)

    def normaliser(self) -> Normaliser:
        """Fit the normaliser of the five features, on every sensor-valid frame of the training series.

        >>> study.normaliser()(study.dataset("test")[0].features).shape
        (8999, 5)
        """
        return fit_normaliser(self.dataset("train").map(_deviations, "Computing features"))

    def score(
        self,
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
    ) -> Run:
        """Score a built-in detector by name, your own detector, or a table of `predictions`.

        A detector with a `fit` method is first given the training partition. For any other, and for predictions,
        say what it was `trained_on`: `"train"`, `"none"`, or ids. Otherwise the run is descriptive.

        >>> class Quiet:
        ...     def detect(self, series):
        ...         return series.enmo[series.frame_steps] < 0.01
        >>> study.score(Quiet()).exposure, study.score(Quiet(), name="declared", trained_on="none").exposure
        ('descriptive', 'held_out')
        """
        declared: Any = trained_on
        if detector is not None and predictions is None:
            return Run(score_detector(self._folder, detector, partition, name, declared))
        if detector is not None or predictions is None or name is None:
            raise InputError("give either --detector NAME, or --predictions FILE with a --name for the run.")
        reading = Reading(
            date_format=date_format,
            diary_date=diary_date,
            columns=dict(columns or {}) or None,
            trust_clock=trust_clock or None,
        )
        return Run(score_predictions(self._folder, located(predictions), partition, name, declared, reading))

    def runs(self, partition: str) -> dict[str, Run]:
        """The runs on a partition, by name.

        >>> study.score("hdcza") and study.runs("validation")
        {'hdcza': <Run hdcza on validation>}
        """
        check_choice("--partition", partition, SCORABLE)
        return {run.record.name: Run(run) for run in stored_runs(self._folder).get(partition, ())}

    def report(self) -> "Report":
        """Rank the runs on each partition, and write `report.html`."""
        from nightproof.reporting.pages import study_page

        runs = stored_runs(self._folder)
        found = {partition: ranking_of(self._folder, scored) for partition, scored in runs.items()}
        rankings = {partition: shown(ranking, Ranking) for partition, ranking in found.items() if ranking}
        publish(self.path / "report.html", study_page(self._folder, runs, rankings), replace=True)
        return Report(self, rankings)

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
    """A study whose `report.html` has been written, and the ranking of the runs on each partition."""

    study: Study
    rankings: dict[str, Ranking]

    @property
    def path(self) -> Path:
        """The page."""
        return self.study.path / "report.html"

    def to_dict(self) -> dict[str, Any]:
        rankings = {partition: ranking.to_dict() for partition, ranking in self.rankings.items()}
        return {"study": self.study.to_dict(), "rankings": rankings}

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(map(plotted, self.rankings.values(), self.rankings))

    def _blocks(self) -> Iterable[Block]:
        yield from summary_blocks(self.study.summary)
        for partition, ranking in self.rankings.items():
            yield from ranking_blocks(ranking, partition)


def _deviations(labelled: Labelled) -> Deviations:
    return deviations_of(labelled.series)
