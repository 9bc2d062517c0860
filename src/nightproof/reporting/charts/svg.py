"""Marks as SVG paths that stretch to any width. The words stay outside them, as HTML, and so keep their size."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.reporting.charts.model import LINES, POINTS, Axis, Mark, mark
from nightproof.stats.jackknife import Floats

WIDTH = 1440
_CROWD, _CROWD_GRID = 2_000, (16, 3)


class Path(NamedTuple):
    """One SVG path."""

    shape: str
    tone: str
    data: str


def paths(marks: Iterable[Mark], x: Axis, y: Axis, height: int) -> Iterator[Path]:
    """Draw in a box that is `WIDTH` by `height`. Neighbouring marks of one look become one path."""
    for (shape, tone), alike in groupby(marks, lambda each: (each.shape, each.tone)):
        if data := "".join(_data(each, x, y, height) for each in alike):
            yield Path(shape, tone, data)
            if shape == "ring":
                yield Path("hole", tone, data)


def grid(x: Axis, y: Axis, along: str) -> Mark:
    """The lines at the ticks of one axis."""
    at = [value for value, _ in (x if along == "x" else y).ticks]
    return mark("rule", "grid", *((at, y.low, at, y.high) if along == "x" else (x.low, at, x.high, at)))


def _data(drawn: Mark, x: Axis, y: Axis, height: int) -> str:
    if drawn.shape == "profile":
        return "".join(map(_profile, (height * (1 - y.share(drawn.at))).round().astype(int)))
    at: Floats = np.empty(drawn.at.shape)
    at[:, 0::2] = (WIDTH * x.share(drawn.at[:, 0::2])).round()
    at[:, 1::2] = (height * (1 - y.share(drawn.at[:, 1::2]))).round(1)
    if drawn.shape in POINTS:
        if len(at) > _CROWD:  # Points that nearly coincide are drawn once.
            at = np.unique((at / _CROWD_GRID).round(), axis=0) * _CROWD_GRID
        return "".join(f"M{left:g} {top:g}h.1" for left, top in at.tolist())
    if drawn.shape == "band":
        outline = np.concatenate([at[:, :2], at[::-1, 2:]]).tolist()
        return "M" + "L".join(f"{left:g} {top:g}" for left, top in outline) + "z" if outline else ""
    if drawn.shape in LINES:
        return "".join(f"M{x0:g} {y0:g}L{x1:g} {y1:g}" for x0, y0, x1, y1 in at.tolist())
    return "".join(f"M{x0:g} {y0:g}H{x1:g}V{y1:g}H{x0:g}z" for x0, y0, x1, y1 in at.tolist())


def _profile(levels: NDArray[np.int64]) -> str:
    rises = np.diff(levels)
    changes = np.flatnonzero(rises)
    if not len(changes):
        return ""
    # A flat stretch after the last movement would print as a hairline, and pass for more recording.
    edges = np.append(changes, changes[-1] if levels[-1] == levels[0] else len(rises)) * WIDTH // len(rises)
    steps = "".join(map("v{}h{}".format, rises[changes].tolist(), np.diff(edges).tolist()))
    return f"M{edges[0]} {levels[0]}{steps}V{levels[0]}z"
