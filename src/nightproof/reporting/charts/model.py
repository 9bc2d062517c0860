"""What a chart is made of: marks in the units of the data, on axes, with their words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nightproof.stats.jackknife import Floats

TONES = {
    "ink": ("#1c2330", "#e7eaf0"),
    "muted": ("#667085", "#98a2b3"),
    "faint": ("#c3c9d4", "#4b5565"),
    "movement": ("#5d6779", "#8d97a8"),
    "plain": ("#ffffff", "#12161d"),
    "night": ("#c9d5f0", "#33436b"),
    "shade": ("#e9ebef", "#2b323e"),
    "margin": ("#d9efe6", "#1c4036"),
    "doubt": ("#f8c9a8", "#7a4220"),
    "nonwear": ("#d7d2c8", "#4a463f"),
    "missing": ("#f0e442", "#8f8500"),
    "blue": ("#0072b2", "#56b4e9"),
    "orange": ("#e69f00", "#e69f00"),
    "green": ("#009e73", "#1fbf91"),
    "purple": ("#cc79a7", "#dd8fba"),
    "red": ("#d55e00", "#f07f2e"),
    "sky": ("#56b4e9", "#c7e7fa"),
}
"""Each colour on light and on dark. The last six are from Okabe and Ito's palette for colour-blind readers."""
RUN_TONES = ("blue", "orange", "green", "purple", "red", "sky")

Shape = Literal["dot", "ring", "speck", "rule", "line", "dashes", "box", "band", "hatch", "profile"]
POINTS: dict[str, float] = {"dot": 9, "ring": 9, "speck": 6}
LINES: dict[str, float] = {"rule": 1, "line": 2, "dashes": 1.25}
"""The diameters and widths, in pixels."""


class Mark(NamedTuple):
    """Several of one shape. A row of `at` is `x, y` for a point, and `x0, y0, x1, y1` for a line or a box.

    The rows of a band are upright lines from left to right, whose ends are joined.
    For a profile it is the y of its base, and then the y of each of its equal steps along the whole x axis.
    """

    shape: Shape
    tone: str
    at: Floats


def mark(shape: Shape, tone: str, *columns: ArrayLike | Sequence[float | None] | None) -> Mark:
    """Broadcast the coordinates, and leave out whatever has an undefined one.

    >>> mark("dot", "ink", [1, None, 3], 0.5).at.tolist()
    [[1.0, 0.5], [3.0, 0.5]]
    """
    at = np.column_stack(np.broadcast_arrays(*(np.array(column, float, ndmin=1) for column in columns)))
    return Mark(shape, tone, at[np.isfinite(at).all(axis=1)])


class Axis(NamedTuple):
    """`low` is at the left or the bottom. `ends` say what each direction means."""

    low: float
    high: float
    ticks: Sequence[tuple[float, str]] = ()
    title: str = ""
    ends: tuple[str, str] | None = None

    def share(self, values: ArrayLike) -> Floats:
        """How far along the axis some values are, from 0 to 1."""
        return np.asarray((np.asarray(values, float) - self.low) / (self.high - self.low)).clip(0, 1)


UNIT = Axis(0, 1)


class Key(NamedTuple):
    """One entry of a legend."""

    shape: Shape
    tone: str
    label: str


class Row(NamedTuple):
    """A labelled strip, whose marks have y from 0 to 1. `value` is written beside it, over its `detail`."""

    label: str
    marks: Sequence[Mark]
    value: str = ""
    detail: str = ""
    tag: str = ""


class Cell(NamedTuple):
    """One cell of a matrix, shaded by a `strength` from 0 to 1."""

    value: str
    detail: str
    tone: str
    strength: float


@dataclass(frozen=True, kw_only=True)
class Titled:
    """The words of any chart."""

    title: str
    caption: str = ""
    legend: Sequence[Key] = ()


@dataclass(frozen=True, kw_only=True)
class Strips(Titled):
    """Strips that share an x axis, as in a forest plot. What is `behind` runs through all of them."""

    x: Axis
    rows: Sequence[Row]
    behind: Sequence[Mark] = ()


@dataclass(frozen=True, kw_only=True)
class Plane(Titled):
    """Marks on two axes, `height` pixels high at any width. `grid` names the axis whose ticks are ruled."""

    x: Axis
    y: Axis
    marks: Sequence[Mark]
    height: int = 200
    grid: Literal["x", "y"] = "y"


@dataclass(frozen=True, kw_only=True)
class Matrix(Titled):
    """A small table of counts."""

    rows: Sequence[str]
    columns: Sequence[str]
    cells: Sequence[Sequence[Cell]]


Chart = Strips | Plane | Matrix
