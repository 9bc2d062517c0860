"""The page of `detect --html`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from nightproof.reporting import nights as night_words
from nightproof.reporting.charts.actograms import nights_chart
from nightproof.reporting.charts.model import Plane
from nightproof.reporting.charts.timetables import DAYS, Timetable
from nightproof.reporting.pages.rendering import render
from nightproof.sleep.nights.table import Night
from nightproof.sleep.traces import Trace
from nightproof.study.detecting import Nights


def nights_page(result: Nights) -> str:
    """Each person's means, and each recording's actogram and nights."""
    by_series = defaultdict(list)
    for night in result.nights:
        by_series[night.series_id].append(night)
    return render("nights.html", result=result, by_series=by_series, night_words=night_words, charts_of=_charts)


def _charts(trace: Trace, nights: Sequence[Night]) -> Iterator[Plane]:
    for first_day in range(0, Timetable.of(trace, most_days=0).days, DAYS):
        yield nights_chart(Timetable.of(trace, first_day), nights)
