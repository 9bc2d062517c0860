"""Bland-Altman plots: each measure's differences against its reference value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nightproof.reporting.agreement import cells
from nightproof.reporting.charts.axes import around, clock
from nightproof.reporting.charts.model import Axis, Key, Mark, Plane, mark
from nightproof.reporting.charts.runs import tones_of
from nightproof.sleep.metrics.agreement import Limits, pairs_of
from nightproof.sleep.metrics.estimates import Estimate
from nightproof.sleep.metrics.measures import MEASURES, unit_of
from nightproof.sleep.metrics.tallies import Grouped
from nightproof.sleep.metrics.trends import intervals_of_lines
from nightproof.stats.jackknife import Floats
from nightproof.study.runs import StoredRun

LEGEND = (
    Key("line", "ink", "bias"),
    Key("dashes", "ink", "95% limits of agreement"),
    Key("band", "night", "95% interval of the bias"),
    Key("band", "shade", "95% interval of a limit"),
)
_UNITS = {"minutes": "min", "percent": "points"}
_PLACES_ON_A_CURVE = 9


class _Measure(NamedTuple):
    """One run's `limits` for a measure, and the pairs of reference and observed values of each person."""

    limits: Limits
    people: list[Floats]

    @property
    def pairs(self) -> Floats:
        return np.concatenate(self.people)


def agreement_charts(runs: Sequence[StoredRun]) -> list[tuple[StoredRun, list[Plane]]]:
    """The plots of the first few runs. Those of one measure share their scales."""
    measured = [(run, tone, _measured(run)) for run, tone in tones_of(runs) if run.metrics.agreement]
    axes = {
        name: _axes(name, [own[name] for _, _, own in measured if name in own])
        for name in {name for _, _, own in measured for name in own}
    }
    return [(run, [_plot(name, own[name], *axes[name], tone) for name in own]) for run, tone, own in measured]


def _measured(run: StoredRun) -> dict[str, _Measure]:
    """The share of a stage looks much like its minutes, and wake within sleep like wake after its onset."""
    measures, people = run.metrics.agreement.measures if run.metrics.agreement else {}, Grouped(run.metrics.series)
    return {
        name: _Measure(limits, pairs_of(people.agreement or (), name))
        for name, limits in measures.items()
        if not name.endswith("_percent") and not (name == "wake_within_sleep" and "wake_after_sleep_onset" in measures)
    }


def _axes(name: str, measured: Sequence[_Measure]) -> tuple[Axis, Axis]:
    unit, (reference, observed) = _UNITS[unit_of(name)], np.concatenate([each.pairs for each in measured]).T
    x = around(reference.tolist(), f"reference, {'%' if unit == 'points' else unit}", most=5)
    if name in ("onset", "wakeup"):
        x = clock(min(x.low, x.high - 60), x.high, "reference, time of day", most=4)
    lines = [value for each in measured for value in _lines(each, x)[1].ravel().tolist()]
    for each in measured:
        lines += [value for band in _bands(each, *_lines(each, x)[0]) for value in band.at[:, 1::2].ravel().tolist()]
    return x, around([0, *lines, *(observed - reference).tolist()], f"observed − reference, {unit}")


def _lines(measure: _Measure, x: Axis) -> tuple[Floats, Floats]:
    """Two places, and at those the bias and both limits. A fitted line goes no further than its data."""
    limits, trend = measure.limits, measure.limits.trend
    if trend and trend.bias and trend.half_width:
        ends = np.array([measure.pairs[:, 0].min(), measure.pairs[:, 0].max()])
        bias, half_width = trend.bias.at(ends), np.maximum(trend.half_width.at(ends), 0)
        return ends, np.array([bias, bias - half_width, bias + half_width])
    constants = np.array([limits.bias.value, limits.loa_low.value, limits.loa_high.value], float)
    return np.array([x.low, x.high]), np.column_stack([constants, constants])


def _bands(measure: _Measure, left: float, right: float) -> list[Mark]:
    """The intervals of both limits, and over them that of the bias."""
    limits, places = measure.limits, np.array([left, right])
    intervals = np.array([[(each.low, each.high)] for each in (limits.bias, limits.loa_low, limits.loa_high)], float)
    if limits.trend and limits.trend.bias:
        places = np.linspace(left, right, _PLACES_ON_A_CURVE, dtype=np.float64)
        intervals = intervals_of_lines(measure.people, limits.trend, places)
    tones = ("night", "shade", "shade")
    bands = [
        mark("band", tone, places, own[:, 0], places, own[:, 1]) for tone, own in zip(tones, intervals, strict=True)
    ]
    return bands[::-1]


def _plot(name: str, measure: _Measure, x: Axis, y: Axis, tone: str) -> Plane:
    (left, right), lines = _lines(measure, x)
    limits, pairs = measure.limits, measure.pairs
    marks = [
        *_bands(measure, left, right),
        mark("speck", tone, pairs[:, 0], pairs[:, 1] - pairs[:, 0]),
        mark("dashes", "ink", left, lines[1:, 0], right, lines[1:, 1]),
        mark("line", "ink", left, lines[0, 0], right, lines[0, 1]),
    ]
    title = MEASURES[name][0].upper() + MEASURES[name][1:]
    return Plane(title=title, caption=_caption(limits), x=x, y=y, marks=marks, height=150)


def _caption(limits: Limits) -> str:
    if not limits.n:
        return "There is nothing to compare."
    bias, between = cells(Estimate(limits.bias.value, limits.loa_low.value, limits.loa_high.value), 1)
    caption = f"Bias {bias} {_UNITS[limits.unit]}; limits {between}; n\xa0=\xa0{limits.n:,}."
    if (trend := limits.trend) and trend.bias and trend.bias.slope:
        slope, interval = cells(trend.bias_slope, 2)
        return f"{caption} Its slope is {slope} ({interval})."
    return f"{caption} The spread changes with the size." if trend and trend.half_width else caption
