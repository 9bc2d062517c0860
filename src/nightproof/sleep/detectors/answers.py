"""A detector's answer for one series, checked and put in one form."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nightproof.errors import InputError, quoted
from nightproof.sleep.detectors.edges import scored_events
from nightproof.sleep.detectors.periods import nightly_periods
from nightproof.sleep.detectors.protocol import Detection, Event
from nightproof.sleep.frames import valid_frames
from nightproof.sleep.series import Series
from nightproof.sleep.spans import Spans, as_spans, lengths
from nightproof.sleep.stages import UNSCORED, WAKE, Codes, codes_named

EVENTS = ("onset", "wakeup")


@dataclass(frozen=True, eq=False)
class Answer:
    """A `probability` for each frame (NaN where none was given) with the `periods`, or `events`, or all three."""

    probability: NDArray[np.float64] | None
    periods: Spans | None
    events: list[Event] | None
    stages: Codes | None = None


def checked(given: object, series: Series, needed: NDArray[np.bool_], *, nightly: bool) -> Answer:
    """Refuse an answer of the wrong shape, or without a probability from 0 to 1 for each frame that is `needed`.

    An answer without periods gets them from its probabilities. If nights are scored, so does one without events, but
    only if it answers every valid frame: many true events lie outside the frames that are needed.
    """
    try:
        detection = _as_detection(given)
        events = None if detection.events is None else sorted(map(_event, detection.events))
        if detection.probability is None and detection.stages is None and events is not None:
            return Answer(None, None, events)
        stages = None if detection.stages is None else _stages(detection.stages, needed)
        if stages is not None and detection.probability is None:
            probability = np.where(stages == UNSCORED, np.nan, stages > WAKE)
        else:
            probability = _probability(detection.probability, needed)
        if stages is not None and (needed & ((stages > WAKE) != (probability >= 0.5))).any():
            raise ValueError("its probability of sleep must be 0.5 or more exactly where its stage is not wake")
        if stages is None and not series.channels:  # A study of hypnograms is ranked by stages, however few.
            stages = (probability >= 0.5).astype(np.int8)
        stages = None if nightly else stages
        if events is None and nightly and not np.isnan(probability[valid_frames(series)]).any():
            events = scored_events(_filled(probability), series)
        if detection.periods is None:
            return Answer(probability, nightly_periods(probability >= 0.5, series.clock), events, stages)
        periods = as_spans(sorted(as_spans(detection.periods).tolist()))
        if (lengths(periods) <= 0).any():
            raise ValueError("each period must end after it begins")
    except (TypeError, ValueError) as error:
        raise InputError(f"the detector's answer for {quoted(series.id)} cannot be scored: {error}.") from error
    return Answer(probability, periods, events, stages)


def _as_detection(given: object) -> Detection:
    if isinstance(given, Detection):
        return given
    values = np.asarray(given)
    is_text = values.dtype.kind in "UT" or (values.dtype.kind == "O" and isinstance(next(values.flat, None), str))
    return Detection(None, stages=values) if is_text else Detection(values)


def _stages(given: ArrayLike, needed: NDArray[np.bool_]) -> Codes:
    stages = codes_named(given)
    if stages.shape != needed.shape:
        raise ValueError(f"it needs one stage for each of {len(needed):,} frames, and has shape {stages.shape}")
    if (faulty := needed & (stages == UNSCORED)).any():
        raise ValueError(f"frame {faulty.argmax()} has no stage")
    return stages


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
