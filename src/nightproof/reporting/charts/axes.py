"""Axes with round ticks, few enough to be read on a phone."""

import math
from collections.abc import Iterable

from nightproof.reporting.charts.model import Axis

_STEPS = (1, 2, 5, 10)
_CLOCK_STEPS = (15, 30, 60, 120, 180, 240, 360, 720, 1440)
_PADDING = 0.05


def around(
    values: Iterable[float | None], title: str = "", *, percent: bool = False, unit: str = "", most: int = 6
) -> Axis:
    """An axis that holds the values, with at most so many ticks. For a `percent`, they are labelled times 100.

    >>> [label for _, label in around([0.61, None, 0.83], percent=True, unit="%").ticks]
    ['60%', '65%', '70%', '75%', '80%']
    """
    low, high = _padded(values)
    factor, rough = 100 if percent else 1, (high - low) / most
    power = 10.0 ** math.floor(math.log10(rough))
    step = next((size * power for size in _STEPS if size * power > rough), 10 * power)
    digits = max(0, -math.floor(math.log10(step * factor) + 1e-9))
    ticks = [(at, f"{at * factor:z,.{digits}f}{unit}".replace("-", "−")) for at in _multiples(step, low, high)]
    return Axis(low, high, ticks[:: 1 + (max((len(label) for _, label in ticks), default=0) > 6)], title)


def from_zero(values: Iterable[float | None], title: str, *, percent: bool = False) -> Axis:
    """An axis that begins at zero, for amounts."""
    top = max((value for value in values if value), default=1)
    axis = around([0, top], title, percent=percent, unit="%" if percent else "")
    return axis._replace(low=0, ticks=[tick for tick in axis.ticks if tick[0] >= 0 and (percent or tick[0] % 1 == 0)])


def clock(low: float, high: float, title: str = "", most: int = 6) -> Axis:
    """An axis in minutes since some noon, labelled with the time of day.

    >>> [label for _, label in clock(590, 800, most=4).ticks]
    ['22:00', '23:00', '00:00', '01:00']
    """
    step = next((size for size in _CLOCK_STEPS if size * most >= high - low), 1440 * math.ceil((high - low) / 1440))
    ticks = [(at, f"{(at // 60 + 12) % 24:02.0f}:{at % 60:02.0f}") for at in _multiples(step, low, high)]
    return Axis(low, high, ticks, title)


def _padded(values: Iterable[float | None]) -> tuple[float, float]:
    finite = [value for value in values if value is not None and math.isfinite(value)] or [0, 1]
    low, high = min(finite), max(finite)
    size = max(abs(low), abs(high))
    padding = _PADDING * (high - low if high - low > 1e-9 * size else size or 1)
    return low - padding, high + padding


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [number * step for number in range(math.ceil(low / step), math.floor(high / step) + 1)]
