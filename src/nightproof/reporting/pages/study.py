"""What goes into a study's report, and how much of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from markupsafe import Markup

from nightproof.comparison.results import Comparison, Ranking
from nightproof.files.hashing import UNSEALED, sealed
from nightproof.reporting import studies
from nightproof.reporting.charts import runs as run_charts
from nightproof.reporting.charts.actograms import actogram_chart
from nightproof.reporting.charts.coverage import coverage_chart
from nightproof.reporting.charts.model import RUN_TONES
from nightproof.reporting.charts.rankings import contenders_first
from nightproof.reporting.charts.timetables import Timetable
from nightproof.reporting.pages.methods import methods
from nightproof.reporting.pages.rendering import render
from nightproof.sleep.metrics.tallies import HEADLINES
from nightproof.study import overview
from nightproof.study.folder import Folder
from nightproof.study.runs import StoredRun
from nightproof.study.summary import summarise

_FROM_MOST_TELLING = ("test", "all", "validation", "train")
_ACTOGRAMS, _ACTOGRAM_BYTES = 60, 3_200_000
_LESSER = 15
"""The partitions after the first get this many times fewer actograms."""


class Actogram(NamedTuple):
    """One series, the score by which it was chosen, and its drawing."""

    id: str
    group: str
    score: float | None
    html: Markup


@dataclass(frozen=True, eq=False)
class Scored:
    """The runs on one partition, in the order of its ranking and with the descriptive ones last."""

    folder: Folder
    name: str
    runs: Sequence[StoredRun]
    ranking: Ranking | None
    main: bool

    @property
    def metrics(self) -> list[str]:
        """The headline metrics that any run has, with the study's own first."""
        present = [name for name in HEADLINES if any(run.metrics.headline(name) for run in self.runs)]
        return sorted(present, key=lambda name: name != self.folder.manifest.request.metric)

    @cached_property
    def closest(self) -> Comparison | None:
        """The second run against the first, group by group."""
        if self.ranking is None or not self.ranking.pairs:
            return None
        return overview.by_group(self.runs[1], self.runs[0], self.folder.manifest.request.metric)

    @property
    def sorted_by(self) -> str:
        """The metric of the first run by which series are worst."""
        return next((name for name in self.metrics if self.runs[0].metrics.headline(name)), "accuracy")

    def actograms(self) -> Iterator[Actogram]:
        """The worst series first, for as long as the page stays light."""
        share, drawn = 1 if self.main else _LESSER, self.runs[: len(RUN_TONES)]
        scores, room = overview.worst_first(self.runs[0], self.sorted_by), _ACTOGRAM_BYTES // share
        for line in overview.timelines(self.folder, list(scores)[: _ACTOGRAMS // share], drawn):
            chart = actogram_chart(Timetable.of(line.trace), line, self.folder.coverage.target, drawn)
            id_, html = line.trace.id, render("actogram.html", chart=chart)
            yield Actogram(id_, self.folder.frozen.groups[id_], scores[id_], Markup(html))
            if (room := room - len(html)) < 0:
                return


def in_order(runs: Sequence[StoredRun], ranking: Ranking | None) -> list[StoredRun]:
    """The ranked runs, with the descriptive ones after the others, and then those that are not ranked."""
    place = {each.name: number for number, each in enumerate(contenders_first(ranking))} if ranking else {}
    return sorted(runs, key=lambda run: place.get(run.record.name, len(place)))


def sealed_page(folder: Folder, runs: Mapping[str, Sequence[StoredRun]], rankings: Mapping[str, Ranking]) -> bytes:
    """The report, led by the partition whose results count for most."""
    names = sorted(runs, key=_FROM_MOST_TELLING.index)
    if "all" in rankings and rankings["all"].pairs and "test" in rankings and rankings["test"].reason:
        names.sort(key=lambda name: name != "all")  # A small study, whose test partition can have no verdict.
    partitions = [
        Scored(folder, name, in_order(runs[name], rankings.get(name)), rankings.get(name), name == names[0])
        for name in names
    ]
    main, coverage = partitions[0] if partitions else None, folder.coverage
    page = render(
        "study.html",
        folder=folder,
        summary=summarise(coverage, folder.frozen, folder.manifest),
        partitions=partitions,
        coverage=coverage_chart(coverage.counts, coverage.target, coverage.context),
        methods=methods(folder, main.runs if main else (), main.ranking if main else None),
        studies=studies,
        run_charts=run_charts,
    )
    return sealed(f'{page}\n<!-- "schema": "nightproof.report/v1", "self_sha256": "{UNSEALED}" -->\n'.encode())
