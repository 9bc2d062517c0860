"""Charts as Matplotlib figures, made without pyplot and without a change to any global setting."""

import io
import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.text import Text

from nightproof.reporting.charts.fonts import literal
from nightproof.reporting.charts.model import LINES, POINTS, TONES, Axis, Chart, Key, Mark, Matrix, Plane, Strips

_INK, _MUTED, _GRID = TONES["ink"][0], TONES["muted"][0], "#e9ecf1"
_PIXEL = 0.75
_ROW_INCHES = 0.36
_LABEL = 44
_LETTERS_PER_INCH = 14


class NotebookFigure(Figure):
    """A figure that shows in a notebook even though pyplot has never been imported."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def figure_of(charts: Sequence[Chart], *, simulated: bool = False, heading: str = "") -> Figure:
    """Draw one chart, or several side by side."""
    columns = min(len(charts), 2 if len(charts) == 4 else 3)
    rows, width = math.ceil(len(charts) / columns), 4.2 if columns > 1 or isinstance(charts[0], Matrix) else 9
    heading = ". ".join(filter(None, [heading, "Simulated data" if simulated else ""]))
    height = rows * max(map(_inches, charts)) + 0.3 * bool(heading)
    layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.06)
    figure = NotebookFigure(figsize=(columns * width, height), layout=layout, facecolor="white")
    if heading:
        _write(figure.suptitle("", color=_MUTED, fontsize=10), heading)
    for chart, panel in zip(charts, figure.subfigures(rows, columns, squeeze=False).flat, strict=False):
        _draw(chart, panel, int(width * _LETTERS_PER_INCH))
    return figure


def _inches(chart: Chart) -> float:
    if isinstance(chart, Matrix):
        return 2.8
    body = _ROW_INCHES * len(chart.rows) + 0.2 if isinstance(chart, Strips) else chart.height / 72
    return body + 1.3 + 0.22 * math.ceil(len(chart.legend) / 4)


def _draw(chart: Chart, panel: SubFigure, letters: int) -> None:
    axes = panel.add_subplot(facecolor="none")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor=_INK)
    axes.grid(False)
    axes.set_axisbelow(True)
    _write(panel.suptitle("", x=0.01, ha="left", fontsize=12, color=_INK), chart.title, letters * 3 // 4)
    if chart.caption:
        caption = panel.supxlabel("", x=0.01, ha="left", fontsize=8, color=_MUTED)
        _write(caption, chart.caption)
        caption.set_text(textwrap.fill(caption.get_text(), letters))
    if isinstance(chart, Matrix):
        _matrix(axes, chart)
    elif isinstance(chart, Strips):
        _rows(axes, chart)
    else:
        _plane(axes, chart)
    if chart.legend:
        _legend(axes, chart.legend, letters)


def _plane(axes: Axes, chart: Plane) -> None:
    _ruler(axes.xaxis, chart.x)
    _ruler(axes.yaxis, chart.y)
    axes.grid(True, axis=chart.grid, color=_GRID)
    _marks(axes, chart.marks, chart.x)
    axes.set(xlim=chart.x[:2], ylim=chart.y[:2])


def _rows(axes: Axes, chart: Strips) -> None:
    size = max(len(chart.rows), 1)
    middles = [size - number - 0.5 for number in range(len(chart.rows))]
    labels = [row.label for row in chart.rows]
    _ruler(axes.xaxis, chart.x)
    _ruler(axes.yaxis, Axis(0, size, list(zip(middles, labels, strict=True))))
    axes.grid(True, axis="x", color=_GRID)
    _marks(axes, (_lifted(each, 0, size) for each in chart.behind), chart.x)
    for middle, row in zip(middles, chart.rows, strict=True):
        _marks(axes, (_lifted(each, middle - 0.5, 1) for each in row.marks), chart.x)
        beside = axes.text(1.02, middle, "", transform=axes.get_yaxis_transform(), va="center", size=9, color=_INK)
        value = f"{row.value} ({row.detail})" if row.detail else row.value
        _write(beside, f"{value}, {row.tag}" if row.tag else value)
    axes.set(xlim=chart.x[:2], ylim=(0, size))


def _matrix(axes: Axes, chart: Matrix) -> None:
    for ruler, names in ((axes.xaxis, chart.columns), (axes.yaxis, chart.rows)):
        _ruler(ruler, Axis(0, len(names), [(number + 0.5, name) for number, name in enumerate(names)]))
    axes.tick_params(labeltop=True, labelbottom=False)
    for y, row in enumerate(chart.cells):
        for x, cell in enumerate(row):
            shade = (TONES[cell.tone][0], 0.05 + 0.35 * cell.strength)
            axes.add_patch(Rectangle((x + 0.015, y + 0.02), 0.97, 0.96, facecolor=shade, linewidth=0))
            for text, down, size in ((cell.value, 0.42, 14), (cell.detail, 0.68, 9)):
                _write(axes.text(x + 0.5, y + down, "", ha="center", va="center", size=size, color=_INK), text)
    axes.set(xlim=(0, len(chart.columns)), ylim=(len(chart.rows), 0))


def _lifted(drawn: Mark, base: float, height: float) -> Mark:
    at = drawn.at.copy()
    at[:, 1::2] = base + height * at[:, 1::2]
    return drawn._replace(at=at)


def _marks(axes: Axes, marks: Iterable[Mark], x: Axis) -> None:
    for shape, tone, at in marks:
        # With one zorder, they are drawn in the order given.
        style: dict[str, Any] = _style(shape, tone) | {"zorder": 2}
        if shape in POINTS:
            axes.add_line(Line2D(at[:, 0], at[:, 1], clip_on=False, **style))
        elif shape in LINES:
            axes.add_collection(LineCollection(list(at.reshape(-1, 2, 2)), **style))
        elif shape == "band":
            axes.add_collection(PolyCollection([np.concatenate([at[:, :2], at[::-1, 2:]])], **style))
        elif shape == "profile":
            edges = np.linspace(x.low, x.high, at.shape[1]).repeat(2)
            outlines = [np.column_stack([edges, np.roll(levels.repeat(2), -1)]) for levels in at]
            axes.add_collection(PolyCollection(outlines, **style))
        else:
            axes.add_collection(PolyCollection(list(at[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]), **style))


def _style(shape: str, tone: str) -> dict[str, Any]:
    colour = TONES[tone][0]
    if shape in POINTS:
        face, alpha = "white" if shape == "ring" else colour, 0.6 if shape == "speck" else 1
        size = 0.9 * _PIXEL * POINTS[shape]
        return {"color": colour, "marker": "o", "markersize": size, "mfc": face, "linestyle": "", "alpha": alpha}
    if shape in LINES:
        return {"color": colour, "linewidth": _PIXEL * LINES[shape], "linestyle": "--" if shape == "dashes" else "-"}
    if shape == "hatch":
        return {"facecolor": "none", "edgecolor": TONES["faint"][0], "hatch": "/////", "linewidth": 0}
    return {"facecolor": colour, "linewidth": 0}


def _ruler(ruler: Ruler, axis: Axis) -> None:
    ruler.set_ticks([at for at, _ in axis.ticks], [literal(label, _LABEL)[0] for _, label in axis.ticks])
    for text, (_, label) in zip(ruler.get_majorticklabels(), axis.ticks, strict=True):
        _write(text, label, _LABEL)
    title = f"← {axis.ends[0]}     {axis.title}     {axis.ends[1]} →" if axis.ends else axis.title
    _write(ruler.set_label_text("", fontsize=9, color=_MUTED), title, 2 * _LABEL)


def _legend(axes: Axes, keys: Sequence[Key], letters: int) -> None:
    handles: list[Artist] = [
        Line2D([], [], **_style(shape, tone)) if shape in POINTS | LINES else Patch(**_style(shape, tone))
        for shape, tone, _ in keys
    ]
    for handle, key in zip(handles, keys, strict=True):
        if key.tone == "plain":
            handle.set(edgecolor=_MUTED, linewidth=0.5)
    widest = min(max(len(key.label) for key in keys), _LABEL)
    place: dict[str, Any] = {
        "loc": "lower center",
        "bbox_to_anchor": (0.5, 1),
        "ncols": max(1, letters // (widest + 14)),
    }
    legend = axes.legend(handles, ["-"] * len(keys), frameon=False, fontsize=9, labelcolor=_INK, **place)
    for text, key in zip(legend.get_texts(), keys, strict=True):
        _write(text, key.label, _LABEL)


def _write(artist: Text, text: str, most: int | None = None) -> None:
    shown, properties = literal(text, most)
    artist.set(text=shown, **properties)
