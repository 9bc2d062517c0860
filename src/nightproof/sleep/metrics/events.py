"""Event AP, the metric of Kaggle's CMIDSS competition."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from nightproof.files.evidence import Record
from nightproof.sleep.annotations.policy import Reference
from nightproof.sleep.detectors.answers import EVENTS
from nightproof.sleep.detectors.protocol import Event
from nightproof.sleep.metrics.estimates import SHARE, Estimate, estimate
from nightproof.sleep.series import SAMPLE_SECONDS
from nightproof.stats.average_precision import precision_sums_left_out
from nightproof.stats.jackknife import Floats

TOLERANCES = (12, 36, 60, 90, 120, 150, 180, 240, 300, 360)
_BLOCK_CELLS = 1 << 17


class Matches(msgspec.Struct, frozen=True):
    """One series and class: how many events are true, and its predictions. Bit k of a hit is tolerance k."""

    true: int
    scores: tuple[float, ...]
    hits: tuple[int, ...]


EventTally = tuple[Matches, Matches]


def is_silent(tally: EventTally) -> bool:
    """Whether a series has true events and no prediction."""
    return any(each.true for each in tally) and not any(each.hits for each in tally)


class EventMetrics(Record, frozen=True):
    """`ap` is the mean over tolerances, then over the classes in the truth. Tolerances are in steps of 5 s."""

    ap: Estimate
    by_class: dict[str, Estimate]
    by_tolerance: dict[int, Estimate]
    n_true: int
    n_predicted: int
    predictions_per_night: float
    series_without_predictions: int


def tally_events(reference: Reference, events: Sequence[Event], sample_seconds: int = SAMPLE_SECONDS) -> EventTally:
    """Match one series' predictions. They are discarded if it has no true event."""
    ranked = (
        sorted(events, key=lambda event: (-event.score, event.step)) if reference.onsets or reference.wakeups else []
    )
    tolerances = [steps * SAMPLE_SECONDS / sample_seconds for steps in TOLERANCES]
    onsets, wakeups = ([event for event in ranked if event.event == name] for name in EVENTS)
    return _matches(reference.onsets, onsets, tolerances), _matches(reference.wakeups, wakeups, tolerances)


def _matches(truth: Sequence[int], ranked: Sequence[Event], tolerances: Sequence[float]) -> Matches:
    """A prediction takes the nearest free true event with |error| < tolerance; the earlier on a tie."""
    taken, hits = [0] * len(truth), []
    for step, _, _ in ranked:
        hit, near = 0, range(bisect_left(truth, step - tolerances[-1]), bisect_right(truth, step + tolerances[-1]))
        for error, position in sorted((abs(truth[position] - step), position) for position in near):
            wide_enough = (1 << len(tolerances)) - (1 << bisect_right(tolerances, error))
            won = wide_enough & ~hit & ~taken[position]
            hit, taken[position] = hit | won, taken[position] | won
        hits.append(hit)
    return Matches(len(truth), tuple(event.score for event in ranked), tuple(hits))


class _Curve:
    """The predictions of one class in all groups, by falling score."""

    def __init__(self, groups: Sequence[Sequence[Matches]]) -> None:
        every = [(group, matches) for group, series in enumerate(groups) for matches in series]
        scores = np.array([score for _, matches in every for score in matches.scores], float)
        order = np.argsort(-scores, kind="stable")
        hits = np.array([hit for _, matches in every for hit in matches.hits], int)[order]
        self.true = np.array([sum(matches.true for matches in series) for series in groups], float)
        self.groups = np.repeat([group for group, _ in every], [len(matches.hits) for _, matches in every])[order]
        # Equal scores are one threshold, so each prediction has the precision at the last of its equals.
        last = np.searchsorted(-scores[order], -scores[order], side="right") - 1
        self._hits, self._last = hits, last
        matched = (np.flatnonzero(hits >> bit & 1) for bit in range(len(TOLERANCES)))
        self._matched = [(at, last[at], np.searchsorted(at, last[at], side="right") - 1) for at in matched]

    def areas(self, weights: Floats) -> Floats:
        """Recall gained times precision, summed, for each row of weights and each tolerance."""
        each = weights[:, self.groups]
        predicted, areas = np.maximum(each.cumsum(axis=1), 1), []
        for at, last, last_matched in self._matched:
            gained = each[:, at]
            areas.append((gained * gained.cumsum(axis=1)[:, last_matched] / predicted[:, last]).sum(axis=1))
        return _per_true_event(np.column_stack(areas), weights @ self.true)

    def left_out(self) -> Floats:
        """The areas without each group in turn."""
        hits = self._hits[:, None] >> np.arange(len(TOLERANCES)) & 1
        sums = precision_sums_left_out(hits, self._last, self.groups.astype(np.intp), len(self.true))
        return _per_true_event(sums, self.true.sum() - self.true)


def _per_true_event(sums: Floats, true: Floats) -> Floats:
    return np.asarray(sums / np.where(true > 0, true, np.nan)[:, None])


class Precisions:
    """Average precision by class and tolerance, shaped [..., 2, 10]. It is NaN for a class that is not in the truth."""

    def __init__(self, groups: Sequence[Sequence[EventTally]], frames: Floats) -> None:
        self._groups = groups
        self._curves = [_Curve([[tally[event] for tally in tallies] for tallies in groups]) for event in (0, 1)]
        self.true = np.array([curve.true for curve in self._curves])
        self.predictions = sum(len(curve.groups) for curve in self._curves)
        self.sizes = np.where(self.true.any(axis=0), np.maximum(frames, 1), 0)

    @property
    def silent_series(self) -> int:
        """How many series have true events and no prediction."""
        return sum(is_silent(tally) for tallies in self._groups for tally in tallies)

    @cached_property
    def value(self) -> Floats:
        return self.weighted(np.ones((1, len(self.sizes))))

    @cached_property
    def alone(self) -> Floats:
        return np.concatenate([Precisions([tallies], np.ones(1)).value for tallies in self._groups])

    @cached_property
    def left_out(self) -> Floats:
        return np.stack([curve.left_out() for curve in self._curves], axis=1)

    def weighted(self, weights: Floats) -> Floats:
        blocks = ([curve.areas(weights[rows]) for curve in self._curves] for rows in self._blocks(len(weights)))
        return np.concatenate([np.stack(block, axis=1) for block in blocks])

    def _blocks(self, rows: int) -> Iterator[slice]:
        size = max(1, _BLOCK_CELLS // max(self.predictions, len(self.sizes)))
        return (slice(first, first + size) for first in range(0, rows, size))


@dataclass(frozen=True, eq=False)
class EventAP:
    """The mean of some classes and tolerances, as a pooled metric."""

    precisions: Precisions
    classes: tuple[int, ...] = (0, 1)
    tolerances: tuple[int, ...] = tuple(range(len(TOLERANCES)))

    @property
    def sizes(self) -> Floats:
        return self.precisions.sizes

    @property
    def value(self) -> float:
        return float(self._mean(self.precisions.value)[0])

    @property
    def alone(self) -> Floats:
        return self._mean(self.precisions.alone)

    @property
    def left_out(self) -> Floats:
        return self._mean(self.precisions.left_out)

    def weighted(self, weights: Floats) -> Floats:
        return self._mean(self.precisions.weighted(weights))

    def _mean(self, areas: Floats) -> Floats:
        by_class = areas[:, self.classes][:, :, self.tolerances].mean(axis=2)
        present = (~np.isnan(by_class)).sum(axis=1)
        return np.asarray(np.nansum(by_class, axis=1) / np.where(present, present, np.nan))


def event_metrics(precisions: Precisions) -> EventMetrics | None:
    """All the event metrics; None where there is no true event."""
    if not precisions.true.any():
        return None
    return EventMetrics(
        ap=estimate(EventAP(precisions), SHARE),
        by_class={name: estimate(EventAP(precisions, classes=(i,)), SHARE) for i, name in enumerate(EVENTS)},
        by_tolerance={
            steps: estimate(EventAP(precisions, tolerances=(i,)), SHARE) for i, steps in enumerate(TOLERANCES)
        },
        n_true=int(precisions.true.sum()),
        series_without_predictions=precisions.silent_series,
        n_predicted=precisions.predictions,
        predictions_per_night=precisions.predictions / float(precisions.true.max(axis=0).sum()),
    )
