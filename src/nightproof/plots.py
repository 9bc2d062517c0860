"""Each plot of the reports, as a function that returns a Matplotlib figure. Save one with its `savefig`."""

from collections.abc import Collection, Sequence

from matplotlib.figure import Figure

from nightproof.api.entry import verb
from nightproof.api.results import Nights, Run
from nightproof.api.study import Report, Study
from nightproof.comparison.results import Comparison, Ranking
from nightproof.errors import InputError, check_whole, quoted, some
from nightproof.reporting.charts import actograms, comparisons, rankings, suites
from nightproof.reporting.charts import runs as run_charts
from nightproof.reporting.charts.bland_altman import agreement_charts
from nightproof.reporting.charts.coverage import coverage_chart
from nightproof.reporting.charts.figures import figure_of
from nightproof.reporting.charts.hypnograms import hypnogram_chart
from nightproof.reporting.charts.model import RUN_TONES, Chart
from nightproof.reporting.charts.timetables import DAYS, Timetable
from nightproof.sleep.traces import Trace
from nightproof.study import overview
from nightproof.study.runs import StoredRun

__all__ = [
    "actogram",
    "bland_altman",
    "confusion",
    "coverage",
    "differences",
    "error_by_distance",
    "event_ap",
    "groups",
    "interval",
    "looks",
    "pairs",
    "ranking",
    "slices",
    "verdicts",
]


@verb
def interval(result: Comparison) -> Figure:
    """The difference and its interval, against zero and any margin.

    >>> import nightproof
    >>> result = nightproof.compare({"t1": 0, "t2": 1}, {"t1": 1, "t2": 1}, margin=0.1)
    >>> nightproof.plots.interval(result).savefig("interval.png")
    """
    _expect(result, Comparison, "compare")
    return figure_of([comparisons.interval_chart(result)], simulated=result.simulated)


@verb
def looks(result: Comparison) -> Figure:
    """The interval of a plan or a trial, narrowing look by look.

    >>> import nightproof
    >>> result = nightproof.trial(range(200), lambda task: task % 2, lambda task: 1, output="trial")
    >>> nightproof.plots.looks(result).savefig("looks.png")
    """
    _expect(result, Comparison, "compare")
    if not result.stopping or not result.stopping.looks:
        raise InputError("this comparison has had no look. Give the result of trial, or of compare with --plan.")
    return figure_of([comparisons.looks_chart(result)], simulated=result.simulated)


@verb
def slices(result: Comparison) -> Figure:
    """The forest plot of a comparison's metrics, and of the first one's slices.

    >>> import nightproof
    >>> result = nightproof.compare([0, 1, 1, 0], [1, 1, 0, 1], by={0: "easy", 1: "easy", 2: "hard", 3: "hard"})
    >>> nightproof.plots.slices(result).savefig("slices.png")
    """
    _expect(result, Comparison, "compare")
    charts = [suites.metrics_chart(result)] if len(result.metrics) > 1 else []
    charts += [suites.slices_chart(result)] if result.slices else []
    if not charts:
        raise InputError("this comparison has one metric and no slices. Compare with --by, or with several metrics.")
    return figure_of(charts, simulated=result.simulated)


@verb
def differences(result: Comparison) -> Figure:
    """The 2×2 table of single 0/1 scores; for any others, a histogram of the differences.

    >>> import nightproof
    >>> result = nightproof.compare({"t1": 0, "t2": 1}, {"t1": 1, "t2": 1})
    >>> nightproof.plots.differences(result).savefig("table.png")
    """
    _expect(result, Comparison, "compare")
    return figure_of([comparisons.differences_chart(result)], simulated=result.simulated)


@verb
def groups(result: Comparison) -> Figure:
    """Who gained and who lost: the difference in each group, or in the 12 at each end.

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> runs = [study.score(name, partition="all") for name in ("inactivity", "hdcza")]
    >>> nightproof.plots.groups(nightproof.compare(*runs)).savefig("groups.png")
    """
    _expect(result, Comparison, "compare")
    if not result.groups:
        raise InputError("this comparison has no groups. Compare two runs, or give groups or group_by.")
    return figure_of([comparisons.groups_chart(result)], simulated=result.simulated)


@verb
def ranking(result: Ranking) -> Figure:
    """Each condition's own score and interval. A study's rankings are in `Report.rankings`.

    >>> import nightproof
    >>> result = nightproof.rank({"old": {"t1": 0, "t2": 1}, "new": {"t1": 1, "t2": 1}})
    >>> nightproof.plots.ranking(result).savefig("ranking.png")
    """
    _expect(result, Ranking, "rank")
    return figure_of([rankings.ranking_chart(result)], simulated=result.simulated)


@verb
def pairs(result: Ranking) -> Figure:
    """The forest plot of every pair; with over six conditions, of the best against each other one.

    >>> import nightproof
    >>> result = nightproof.rank({"old": {"t1": 0, "t2": 1}, "new": {"t1": 1, "t2": 1}})
    >>> nightproof.plots.pairs(result).savefig("pairs.png")
    """
    return figure_of([rankings.pairs_chart(_paired(result))], simulated=result.simulated)


@verb
def verdicts(result: Ranking) -> Figure:
    """Who beats whom, as a grid of all the pairs.

    >>> import nightproof
    >>> result = nightproof.rank({"old": {"t1": 0, "t2": 1}, "new": {"t1": 1, "t2": 1}})
    >>> nightproof.plots.verdicts(result).savefig("grid.png")
    """
    return figure_of([rankings.verdicts_chart(_paired(result))], simulated=result.simulated)


@verb
def coverage(study: Study | Report) -> Figure:
    """The share of a study's samples that is labelled, and of its frames that is scored.

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> nightproof.plots.coverage(study).savefig("coverage.png")
    """
    folder = _study(study).folder
    chart = coverage_chart(folder.coverage.counts, folder.coverage.target, folder.coverage.context)
    return figure_of([chart], simulated=folder.manifest.request.simulated)


@verb
def confusion(*runs: Run) -> Figure:
    """The confusion matrix of each of up to six runs.

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> nightproof.plots.confusion(study.score("clock"), study.score("hdcza")).savefig("confusion.png")
    """
    return _of_runs(runs, list(map(run_charts.confusion_chart, _stored(runs))), "predictions for epochs")


@verb
def error_by_distance(*runs: Run) -> Figure:
    """The share of frames that each of up to six runs gets wrong, by their distance from a transition.

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> nightproof.plots.error_by_distance(study.score("hdcza")).savefig("distance.png")
    """
    return _of_runs(runs, [run_charts.distance_chart(_stored(runs))], "predictions for epochs")


@verb
def event_ap(*runs: Run) -> Figure:
    """The event AP of up to six runs, at each tolerance.

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> nightproof.plots.event_ap(study.score("hdcza")).savefig("events.png")
    """
    return _of_runs(runs, [run_charts.tolerance_chart(_stored(runs))], "events that were scored")


@verb
def bland_altman(run: Run) -> Figure:
    """Observed minus reference for each night or series, with the bias (solid) and limits of agreement (dashed).

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> len(nightproof.plots.bland_altman(study.score("hdcza")).axes)
    3
    """
    (stored,) = _stored([run])
    return _of_runs(
        [run],
        [chart for _, charts in agreement_charts([stored]) for chart in charts],
        "periods",
        run_charts.label_of(stored),
    )


@verb
def actogram(
    source: Study | Report | Nights, series: str | None = None, *runs: Run, first_day: int = 0, days: int = DAYS
) -> Figure:
    """One recording's movement and non-wear, with a row for each day from noon to noon.

    From `detect`'s result it shows the nights; `series` may then be left out if there is only one. From a study it
    shows the reference, and what up to six `runs` found.

    >>> import nightproof
    >>> study = nightproof.freeze(nightproof.simulate("recordings"), "study")
    >>> nightproof.plots.actogram(study, "sim000", study.score("hdcza", partition="all")).savefig("actogram.png")
    >>> result = nightproof.detect("recordings", "nights.csv")
    >>> nightproof.plots.actogram(result, "sim000").savefig("nights.png")
    """
    check_whole("first_day", first_day, 0, 10_000)
    check_whole("days", days, 1, 1_000)
    if isinstance(source, Nights):
        if runs:
            raise InputError("runs are drawn on a study's actogram. Give the study, or no runs.")
        trace = source.traces[_one_of(source.traces, series)]
        nights = [night for night in source.nights if night.series_id == trace.id]
        return figure_of([actograms.nights_chart(_laid_out(trace, first_day, days), nights)])
    folder, stored = _study(source).folder, _stored(runs) if runs else []
    series = _one_of(folder.frozen.groups, series)
    for run in stored:
        is_of_this_study = run.record.protocol_sha256 == folder.manifest.files["frozen/protocol.json"]
        if not is_of_this_study or series not in run.metrics.series:
            raise InputError(f"{run.path} was not scored on {quoted(series)} of this study.")
    (line,) = overview.timelines(folder, [series], stored)
    chart = actograms.actogram_chart(_laid_out(line.trace, first_day, days), line, folder.coverage.target, stored)
    if not folder.coverage.channels:
        chart = hypnogram_chart(line, stored) or chart
    return figure_of([chart], simulated=folder.manifest.request.simulated)


def _one_of(ids: Collection[str], series: str | None) -> str:
    if series is None and len(ids) == 1:
        return next(iter(ids))
    if series is None or series not in ids:
        raise InputError(f"there is no recording {quoted(series)}. Name one of {some(list(ids))}.")
    return series


def _laid_out(trace: Trace, first_day: int, days: int) -> Timetable:
    table = Timetable.of(trace, first_day, days)
    check_whole("first_day", first_day, 0, table.days - 1)
    return table


def _expect(given: object, kind: type, function: str) -> None:
    if not isinstance(given, kind):
        raise InputError(
            f"this plot takes a {kind.__name__}, as nightproof.{function} returns; got {type(given).__name__}."
        )
    if isinstance(given, Comparison) and not given.n_tasks:
        raise InputError("this comparison has had no look yet, so there is nothing to draw. Run more of its tasks.")


def _paired(result: Ranking) -> Ranking:
    _expect(result, Ranking, "rank")
    if not result.pairs:
        raise InputError("this ranking has only one run, and so no pairs. Score another.")
    return result


def _study(given: Study | Report) -> Study:
    study = given.study if isinstance(given, Report) else given
    _expect(study, Study, "freeze")
    return study


def _stored(runs: Sequence[Run]) -> list[StoredRun]:
    check_whole("the number of runs", len(runs), 1, len(RUN_TONES))
    for run in runs:
        _expect(run, Run, "score")
    if len({run.metrics.target.kind for run in runs}) > 1:
        raise InputError("these runs have different targets, which are never mixed. Plot them apart.")
    return [run.stored for run in runs]


def _of_runs(runs: Sequence[Run], charts: Sequence[Chart | None], needed: str, heading: str = "") -> Figure:
    if not (present := [chart for chart in charts if chart]):
        raise InputError(f"this plot needs a run with {needed}.")
    return figure_of(present, simulated=any(run.metrics.simulated for run in runs), heading=heading)
