"""The charts of runs: where their frames, events and nights go wrong."""

from collections.abc import Mapping, Sequence

import numpy as np

from nightproof.reporting.charts.axes import around, from_zero
from nightproof.reporting.charts.model import RUN_TONES, Axis, Cell, Key, Mark, Matrix, Plane, mark
from nightproof.sleep.metrics.estimates import Estimate
from nightproof.sleep.metrics.events import TOLERANCES
from nightproof.sleep.metrics.frames import DISTANCES
from nightproof.sleep.series import MINUTE
from nightproof.sleep.stages import written
from nightproof.sleep.targets import Target
from nightproof.stats.jackknife import Floats
from nightproof.study.runs import StoredRun


def class_names(target: Target) -> tuple[str, str]:
    """What to call classes 0 and 1. An annotated period is not sleep."""
    return ("outside", "inside") if target.nightly else ("wake", "sleep")


def label_of(run: StoredRun) -> str:
    """A run's name, which never hides that it is descriptive."""
    return f"{run.record.name} (descriptive)" if run.record.exposure == "descriptive" else run.record.name


def tones_of(runs: Sequence[StoredRun]) -> list[tuple[StoredRun, str]]:
    """The first runs, as many as can be told apart, each with the colour that it has in every chart."""
    return list(zip(runs, RUN_TONES, strict=False))


def confusion_chart(run: StoredRun) -> Matrix | None:
    """The frames by reference and observed class, with their share of the row."""
    if run.metrics.frames is None:
        return None
    names: Sequence[str] = class_names(run.record.target)
    table: Sequence[Sequence[int]] = run.metrics.frames.confusion
    if stages := run.metrics.stages:
        names, table = list(map(written, stages.classes)), stages.confusion
    return Matrix(
        title=label_of(run),
        rows=[f"reference {name}" for name in names],
        columns=[f"observed {name}" if len(names) == 2 else name for name in names],
        cells=[[_cell(n, sum(row), right=i == j) for j, n in enumerate(row)] for i, row in enumerate(table)],
    )


def distance_chart(runs: Sequence[StoredRun]) -> Plane | None:
    """The share of frames that are wrong, in each band of distance from a transition."""
    curves = {
        (run, tone): [band.error for band in frames.error_by_distance]
        for run, tone in tones_of(runs)
        if (frames := run.metrics.frames)
    }
    tops = [limit for curve in curves.values() for error in curve for limit in (error.value, error.high)]
    edges = [(float(number), f"{minutes}") for number, minutes in enumerate(DISTANCES)]
    x = Axis(0, len(DISTANCES), [*edges, (len(DISTANCES), "∞")], "minutes from the nearest transition")
    y = from_zero(tops, "epochs wrong", percent=True)
    return _curves("Error by distance to a transition", curves, np.arange(0.5, len(DISTANCES), dtype=float), x, y)


def tolerance_chart(runs: Sequence[StoredRun]) -> Plane | None:
    """Event AP at each tolerance."""
    curves = {
        (run, tone): list(events.by_tolerance.values())
        for run, tone in tones_of(runs)
        if (events := run.metrics.events)
    }
    minutes = np.array(TOLERANCES) / MINUTE
    x = around([0, minutes[-1]], "tolerance, minutes", most=7)._replace(low=0)
    return _curves("Event AP by tolerance", curves, minutes, x, around([0, 1], "event AP"))


def _cell(n: int, of: int, *, right: bool) -> Cell:
    share = n / of if of else 0
    text = f"{share:.1%}".replace("100.0", "100")
    if 0 < share < 0.001:
        text = "<0.1%"
    elif 0.999 < share < 1:
        text = ">99.9%"
    return Cell(text if of else "n/a", f"{n:,}", "blue" if right else "red", share**0.5)


def _curves(
    title: str, curves: Mapping[tuple[StoredRun, str], Sequence[Estimate]], at: Floats, x: Axis, y: Axis
) -> Plane | None:
    marks: list[Mark] = []
    legend = []
    for number, ((run, tone), curve) in enumerate(curves.items()):
        # Each is moved a little aside, so that intervals don't hide each other.
        aside = at + (number - (len(curves) - 1) / 2) * (x.high - x.low) / 120
        value, low, high = np.array([(each.value, each.low, each.high) for each in curve], float).T
        key = Key("ring" if run.record.exposure == "descriptive" else "dot", tone, label_of(run))
        legend.append(key)
        marks[:0] = [
            mark("rule", tone, aside, low, aside, high),
            mark("dashes" if key.shape == "ring" else "line", tone, aside[:-1], value[:-1], aside[1:], value[1:]),
            mark(key.shape, tone, aside, value),
        ]
    caption = "Whiskers are 95% intervals over people."
    return Plane(title=title, caption=caption, x=x, y=y, marks=marks, legend=legend, height=220) if curves else None
