"""Single-file HTML pages. They hold no script, and load nothing."""

from dataclasses import replace
from typing import TYPE_CHECKING

from nightproof.comparison.results import Comparison, Ranking
from nightproof.reporting.charts.comparisons import interval_chart
from nightproof.reporting.charts.rankings import ranking_chart
from nightproof.reporting.pages.rendering import render

if TYPE_CHECKING:
    from nightproof.study.detecting import Nights
    from nightproof.study.overview import Overview


def comparison_page(result: Comparison) -> str:
    """The page of `compare --html`."""
    return render("comparison.html" if result.n_tasks else "waiting.html", result=result)


def ranking_page(result: Ranking) -> str:
    """The page of `rank --html`."""
    return render("ranking.html", result=result)


def study_page(overview: "Overview") -> bytes:
    """A study's `report.html`. Its last line seals it."""
    from nightproof.reporting.pages.of_study import sealed_page  # Only a study pays for PyArrow and h5py.

    return sealed_page(overview)


def nights_page(result: "Nights") -> str:
    """The page of `detect --html`."""
    from nightproof.reporting.pages.of_nights import nights_page

    return nights_page(result)


def main_plot(result: Comparison | Ranking, partition: str | None = None) -> str:
    """The chart that shows a result best, as a fragment for a notebook."""
    chart = interval_chart(result) if isinstance(result, Comparison) else ranking_chart(result)
    return render("notebook.html", chart=replace(chart, title=f"On {partition}: {chart.title}") if partition else chart)
