"""A study's report, and how much of it is drawn."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from nightproof.files.hashing import UNSEALED, sealed
from nightproof.reporting import agreement, studies
from nightproof.reporting.charts import bland_altman
from nightproof.reporting.charts import runs as run_charts
from nightproof.reporting.charts.actograms import actogram_chart
from nightproof.reporting.charts.coverage import coverage_chart
from nightproof.reporting.charts.hypnograms import hypnogram_chart
from nightproof.reporting.charts.timetables import Timetable
from nightproof.reporting.looks import WHAT_A_LOOK_IS, looks_table
from nightproof.reporting.pages.methods import epochs, methods
from nightproof.reporting.pages.rendering import render
from nightproof.sleep.metrics.headlines import HEADLINES
from nightproof.study.folder import Folder
from nightproof.study.overview import Overview, Scored
from nightproof.study.summary import summarise

_MAIN_ACTOGRAM_BYTES, _LESSER_ACTOGRAM_BYTES = 3_200_000, 210_000


class Actogram(NamedTuple):
    """One series, the score by which it was chosen, and its drawing."""

    id: str
    group: str
    score: float | None
    html: Markup


def sealed_page(overview: Overview) -> bytes:
    """The report. Its last line seals it."""
    folder, coverage = overview.folder, overview.folder.coverage
    main = overview.partitions[0] if overview.partitions else None
    page = render(
        "study.html",
        folder=folder,
        summary=summarise(coverage, folder.frozen, folder.manifest),
        partitions=overview.partitions,
        coverage=coverage_chart(coverage.counts, coverage.target, coverage.context),
        methods=methods(folder, main.runs if main else (), main.ranking if main else None),
        epochs=" ".join(epochs(folder)),
        metric=overview.metric,
        looks=looks_table(overview.ledger.records),
        what_a_look_is=WHAT_A_LOOK_IS,
        last_record=overview.ledger.last_sha256 if overview.ledger.records else None,
        labels={name: metric.label for name, metric in HEADLINES.items()},
        actograms_of=partial(_actograms, folder),
        studies=studies,
        agreement_words=agreement,
        bland_altman=bland_altman,
        run_charts=run_charts,
    )
    return sealed(f'{page}\n<!-- "schema": "nightproof.report/v1", "self_sha256": "{UNSEALED}" -->\n'.encode())


def _actograms(folder: Folder, scored: Scored) -> Iterator[Actogram]:
    """The worst series first, for as long as the page stays light."""
    room = _MAIN_ACTOGRAM_BYTES if scored.is_main else _LESSER_ACTOGRAM_BYTES
    for line in scored.timelines or ():
        charts = [hypnogram_chart(line, scored.runs)]
        if folder.coverage.channels:
            charts.insert(0, actogram_chart(Timetable.of(line.trace), line, folder.coverage.target, scored.runs))
        id_, html = line.trace.id, "".join(render("actogram.html", chart=chart) for chart in charts if chart)
        yield Actogram(id_, folder.frozen.groups[id_], scored.scores[id_], Markup(html))
        if (room := room - len(html)) < 0:
            return
