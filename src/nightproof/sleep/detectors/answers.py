"""A detector's answer for one series, checked and put in one form."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.sleep.detectors.edges import scored_events
from nightproof.sleep.detectors.periods import nightly_periods
from nightproof.sleep.detectors.protocol import Detection, Event
from nightproof.sleep.frames import valid_frames
from nightproof.sleep.series import Series
from nightproof.sleep.spans import Spans, as_spans, lengths

EVENTS = ("onset", "wakeup")


@dataclass(frozen=True, eq=False)
class Answer:
    """A `probability` for each frame (NaN where none was given) with the `periods`, or `events`, or all three."""

    probability: NDArray[np.float64] | None
    periods: Spans | None
    events: list[Event] | None


def checked(given: object, series: Series, needed: NDArray[np.bool_], *, nightly: bool) -> Answer:
    """Refuse an answer of the wrong shape, or without a probability from 0 to 1 for each frame that is `needed`.

    An answer without periods gets them from its probabilities. If nights are scored, so does one without events, but
    only if it answers every valid frame: many true events lie outside the frames that are needed.
    """
    detection = given if isinstance(given, Detection) else Detection(given)  # type: ignore[arg-type]
    try:
        events = None if detection.events is None else sorted(map(_event, detection.events))
        if detection.probability is None and events is not None:
            return Answer(None, None, events)
        probability = _probability(detection.probability, needed)
        if events is None and nightly and not np.isnan(probability[valid_frames(series)]).any():
            events = scored_events(_filled(probability), series)
        if detection.periods is None:
            return Answer(probability, nightly_periods(probability >= 0.5, series.clock), events)
        periods = as_spans(sorted(as_spans(detection.periods).tolist()))
        if (lengths(periods) <= 0).any():
            raise ValueError("each period must end after it begins")
    except (TypeError, ValueError) as error:
        raise InputError(f"the detector's answer for series {quoted(series.id)} cannot be scored: {error}.") from error
    return Answer(probability, periods, events)


def _probability(given: object, needed: NDArray[np.bool_]) -> NDArray[np.float64]:
    probability = np.asarray(given, float)
    if probability.shape != needed.shape:
        raise ValueError(
            f"it needs one probability for each of {len(needed):,} frames, and has shape {probability.shape}"
        )
    if (faulty := needed & ~((probability >= 0) & (probability <= 1))).any():
        raise ValueError(f"frame {faulty.argmax()} has {probability[faulty.argmax()]}, not a probability from 0 to 1")
    return probability


def _filled(probability: NDArray[np.float64]) -> NDArray[np.float64]:
    """Run smoothly through the frames without an answer, so that their edges do not pass for events."""
    known = np.flatnonzero((probability >= 0) & (probability <= 1))
    return np.interp(np.arange(len(probability)), known, probability[known]) if len(known) else np.zeros(0)


def _event(given: Event) -> Event:
    step, name, score = given
    if name not in EVENTS or not np.isfinite([step, score]).all() or step != int(step) or abs(step) >= 2**31:
        raise ValueError(f"an event is a whole step, onset or wakeup, and a finite score; got {given}")
    return Event(int(step), name, float(score))
