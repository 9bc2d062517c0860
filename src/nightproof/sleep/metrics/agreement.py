"""Bias and limits of agreement, observed minus reference (Menghini et al. 2021, Sleep 44:zsaa170)."""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from nightproof.files.evidence import Record
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.metrics.estimates import Estimate, estimate
from nightproof.sleep.series import DAY_SECONDS
from nightproof.sleep.spans import Spans, lengths
from nightproof.stats.jackknife import Floats, Sums, mean_of

_MARGIN_MINUTES = 30


class AgreementTally(msgspec.Struct, frozen=True):
    """The reference and observed value of each measure, per night or series. Clock times are minutes since noon."""

    pairs: dict[str, list[tuple[float, float]]]
    nights: int = 0
    missed: int = 0
    unanswered: int = 0


class Limits(Record, frozen=True):
    """95% of single differences are expected between `loa_low` and `loa_high`."""

    unit: str
    n: int
    bias: Estimate
    loa_low: Estimate
    loa_high: Estimate


class Agreement(Record, frozen=True, omit_defaults=True):
    """Annotated nights give the first three measures and the counts of nights; recorded labels give the last three."""

    onset: Limits | None = None
    wakeup: Limits | None = None
    period_length: Limits | None = None
    nights: int | None = None
    nights_missed: int | None = None
    nights_unanswered: int | None = None
    total_sleep_time: Limits | None = None
    wake_after_sleep_onset: Limits | None = None
    sleep_efficiency: Limits | None = None

    @property
    def measures(self) -> dict[str, Limits]:
        """The measures that this run has."""
        return {name: value for name, value in msgspec.structs.asdict(self).items() if isinstance(value, Limits)}


def tally_nights(
    labelled: LabelledSeries, reference: Spans, observed: Spans, answered: NDArray[np.bool_] | None
) -> AgreementTally:
    """Pair each annotated night with the observed period that overlaps it most.

    Where only some frames were `answered`, a night counts only if they reach 30 minutes beyond both its ends.
    Otherwise the edge of the answers would pass for an onset.
    """
    clock, judged = labelled.series.clock, reference
    if answered is not None:
        silent = labelled.series.frame_steps[~answered]
        judged = reference[
            np.diff(np.searchsorted(silent, reference + clock.samples(_MARGIN_MINUTES) * np.array([-1, 1])))[:, 0] == 0
        ]
    overlap = np.minimum(judged[:, None, 1], observed[:, 1]) - np.maximum(judged[:, None, 0], observed[:, 0])
    found = (overlap > 0).any(axis=1)
    nights, periods = judged[found], observed[overlap[found].argmax(axis=1)] if found.any() else observed[:0]
    noon = clock.day_of(nights[:, :1]) * DAY_SECONDS + DAY_SECONDS // 2
    times = (clock.local(nights) - noon) / 60
    seen = times + clock.minutes(periods - nights)
    pairs = {
        "onset": _paired(times[:, 0], seen[:, 0]),
        "wakeup": _paired(times[:, 1], seen[:, 1]),
        "period_length": _paired(clock.minutes(lengths(nights)), clock.minutes(lengths(periods))),
    }
    return AgreementTally(pairs, len(reference), int((~found).sum()), len(reference) - len(judged))


def tally_sleep(labelled: LabelledSeries, probability: Floats) -> AgreementTally:
    """Summarise the eligible frames of one series, as the reference has them and as observed."""
    clock = labelled.series.clock
    both = [
        _sleep_measures(asleep[labelled.eligible], clock.minutes(clock.stride))
        for asleep in (labelled.targets == 1, probability >= 0.5)
    ]
    names = ("total_sleep_time", "wake_after_sleep_onset", "sleep_efficiency")
    return AgreementTally(
        {name: _paired(*values) for name, values in zip(names, np.array(both).T[..., None], strict=True)}
    )


def agreement(groups: Sequence[Sequence[AgreementTally]]) -> Agreement:
    """Pool the tallies of each group's series."""
    every = [tally for tallies in groups for tally in tallies]
    measures = {name: _limits(groups, name) for name in every[0].pairs}
    if "onset" not in measures:
        return Agreement(**measures)  # type: ignore[arg-type]
    nights, missed, unanswered = np.sum([(t.nights, t.missed, t.unanswered) for t in every], axis=0).tolist()
    return Agreement(nights=nights, nights_missed=missed, nights_unanswered=unanswered, **measures)


def _sleep_measures(asleep: NDArray[np.bool_], minutes: float) -> tuple[float, float, float]:
    """Minutes asleep, minutes awake between the first and last sleep, and the percentage of frames asleep."""
    if not len(asleep):
        return np.nan, np.nan, np.nan
    at = np.flatnonzero(asleep)
    awake = at[-1] - at[0] + 1 - len(at) if len(at) else np.nan
    return len(at) * minutes, awake * minutes, 100 * len(at) / len(asleep)


def _paired(reference: Floats, observed: Floats) -> list[tuple[float, float]]:
    return [(a, b) for a, b in zip(reference.tolist(), observed.tolist(), strict=True) if not np.isnan(a + b)]


def _limits(groups: Sequence[Sequence[AgreementTally]], name: str) -> Limits:
    errors = [np.array([seen - true for tally in tallies for true, seen in tally.pairs[name]]) for tallies in groups]
    sizes, sums, squares = np.array([(len(each), each.sum(), (each**2).sum()) for each in errors]).T
    counts = np.column_stack([sizes > 0, sizes, sizes**2, sums, sums**2 / np.maximum(sizes, 1), squares])
    return Limits(
        unit="percent" if name == "sleep_efficiency" else "minutes",
        n=int(sizes.sum()),
        bias=estimate(mean_of(sums, sizes)),
        loa_low=estimate(Sums(counts, sizes, lambda totals: _limit(totals, -1.96))),
        loa_high=estimate(Sums(counts, sizes, lambda totals: _limit(totals, 1.96))),
    )


def _limit(totals: Floats, z: float) -> Floats:
    """Add the variance within people to that between (Bland and Altman 2007, J Biopharm Stat 17:571).

    The second is estimated less a share of the first, and may come out negative. Only their sum is of use, and
    raising a part to 0 would let the few people with two nights set the width.
    """
    groups, n, n_squared, total, explained, squares = totals
    within = np.maximum(squares - explained, 0) / np.maximum(n - groups, 1)
    between = ((explained - total**2 / n) - (groups - 1) * within) * n / (n**2 - n_squared)
    return np.asarray(np.where(groups > 1, total / n + z * np.sqrt(np.maximum(between + within, 0)), np.nan))
