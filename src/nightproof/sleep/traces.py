"""What is kept of a recording in order to draw it."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.series import Clock, Series
from nightproof.sleep.spans import Spans, as_spans, runs_of

BUSY_DEGREES = 40


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """`movement` is the mean change of angle per sample, in degrees, for each minute from the start.

    Counts are scaled so that their liveliest minutes are as high as a busy arm's.
    """

    id: str
    clock: Clock
    samples: int
    movement: NDArray[np.float16]
    missing: Spans
    nonwear: Spans
    guide: Spans = field(default_factory=lambda: as_spans(()))
    """The hours in bed that guided a search for its nights."""

    @classmethod
    def of(cls, series: Series, nonwear: NDArray[np.bool_]) -> Self:
        """Summarise a series."""
        is_measured, minutes = (
            series.present[:-1] & series.present[1:],
            np.arange(0, len(series), series.clock.samples(1)),
        )
        turned = np.add.reduceat(np.append(0, np.where(is_measured, _movement(series), 0)), minutes)
        measured = np.add.reduceat(np.append(False, is_measured), minutes, dtype=np.uint8)
        movement = (turned / np.maximum(measured, 1)).astype(np.float16)
        return cls(
            id=series.id,
            clock=series.clock,
            samples=len(series),
            movement=movement,
            missing=runs_of(~series.present & ~nonwear),
            nonwear=runs_of(nonwear),
        )


def _movement(series: Series) -> NDArray[np.floating]:
    """From the second sample on."""
    if series.layout.has_angles:
        return series.turns
    counts = np.nan_to_num(series.counts[1:]) if series.channels else np.zeros(len(series) - 1)
    busy = np.quantile(counts[counts > 0], 0.95) if counts.any() else 1
    return np.asarray(BUSY_DEGREES * np.minimum(counts / busy, 1))
