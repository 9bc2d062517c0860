"""Bias and limits of agreement, observed minus reference (Menghini et al. 2021, Sleep 44:zsaa170)."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from nightproof.files.evidence import Record
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.metrics.estimates import Estimate, estimate
from nightproof.sleep.metrics.measures import HOURS_BETWEEN_NIGHTS, Pairs, sleep_measures, unit_of
from nightproof.sleep.metrics.trends import Trend, trend_of
from nightproof.sleep.series import DAY_SECONDS
from nightproof.sleep.spans import Spans, lengths
from nightproof.stats.jackknife import Floats, Sums, mean_of

_MARGIN_MINUTES = 30


class AgreementTally(msgspec.Struct, frozen=True):
    """The reference and observed value of each measure, per night or series. Clock times are minutes since noon."""

    pairs: Pairs
    nights: int = 0
    missed: int = 0
    unanswered: int = 0


class MeanAndSD(Record, frozen=True):
    """Of a measure, over the nights or series that are compared."""

    mean: float
    sd: float | None


class Limits(Record, frozen=True):
    """95% of single differences are expected between `loa_low` and `loa_high`."""

    unit: str
    n: int
    bias: Estimate
    loa_low: Estimate
    loa_high: Estimate
    absolute_error: Estimate | None = None
    reference: MeanAndSD | None = None
    observed: MeanAndSD | None = None
    trend: Trend | None = None


class Agreement(Record, frozen=True, omit_defaults=True):
    """Annotated nights give the first three measures and the counts of nights; recorded labels give the others."""

    onset: Limits | None = None
    wakeup: Limits | None = None
    period_length: Limits | None = None
    nights: int | None = None
    nights_missed: int | None = None
    nights_unanswered: int | None = None
    total_sleep_time: Limits | None = None
    wake_after_sleep_onset: Limits | None = None
    sleep_efficiency: Limits | None = None
    sleep_onset_latency: Limits | None = None
    wake_within_sleep: Limits | None = None
    stages: dict[str, Limits] | None = None

    @property
    def measures(self) -> dict[str, Limits]:
        """The measures that this run has."""
        own = {name: value for name, value in msgspec.structs.asdict(self).items() if isinstance(value, Limits)}
        return own | (self.stages or {})


def with_old_name(measures: dict[str, Any]) -> dict[str, Any]:
    """What the first release stored as wake after sleep onset left out the final wake."""
    return {"wake_within_sleep" if name == "wake_after_sleep_onset" else name: each for name, each in measures.items()}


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
    reference, observed = (
        sleep_measures(asleep[labelled.eligible], clock.minutes(clock.stride))
        for asleep in (labelled.targets == 1, probability >= 0.5)
    )
    gaps = np.diff(labelled.series.frame_steps[labelled.eligible])
    if gaps.max(initial=0) > HOURS_BETWEEN_NIGHTS * clock.hour:  # A later night's latency would pass for waking.
        reference |= {"sleep_onset_latency": np.nan, "wake_after_sleep_onset": np.nan}
    return AgreementTally(
        {name: _paired(np.array([reference[name]]), np.array([observed[name]])) for name in reference}
    )


def agreement(groups: Sequence[Sequence[AgreementTally]]) -> Agreement:
    """Pool the tallies of each group's series."""
    every = [tally for tallies in groups for tally in tallies]
    measures = {name: _limits(pairs_of(groups, name), unit_of(name)) for name in every[0].pairs}
    if "onset" not in measures:
        stages = {name: measures.pop(name) for name in list(measures) if name not in Agreement.__struct_fields__}
        return Agreement(**measures, stages=stages or None)  # type: ignore[arg-type]
    nights, missed, unanswered = np.sum([(t.nights, t.missed, t.unanswered) for t in every], axis=0).tolist()
    return Agreement(nights=nights, nights_missed=missed, nights_unanswered=unanswered, **measures)  # type: ignore[arg-type]


def absolute_error(groups: Sequence[Sequence[AgreementTally]], name: str) -> Sums | None:
    """The mean absolute error of a measure, if the run has that."""
    return _absolute_error(pairs_of(groups, name)) if name in groups[0][0].pairs else None


def pairs_of(groups: Sequence[Sequence[AgreementTally]], name: str) -> list[Floats]:
    """Each group's reference and observed values of a measure, shaped [k, 2]."""
    return [np.array([pair for tally in tallies for pair in tally.pairs[name]]).reshape(-1, 2) for tallies in groups]


def _absolute_error(groups: Sequence[Floats]) -> Sums:
    totals, sizes = np.array([(np.abs(pairs[:, 1] - pairs[:, 0]).sum(), len(pairs)) for pairs in groups]).T
    return mean_of(totals, sizes)


def _mean_and_sd(values: Floats) -> MeanAndSD | None:
    sd = float(values.std(ddof=1)) if len(values) > 1 else None
    return MeanAndSD(float(values.mean()), sd) if len(values) else None


def _paired(reference: Floats, observed: Floats) -> list[tuple[float, float]]:
    return [(a, b) for a, b in zip(reference.tolist(), observed.tolist(), strict=True) if not np.isnan(a + b)]


def _limits(groups: Sequence[Floats], unit: str) -> Limits:
    errors, (reference, observed) = [pairs[:, 1] - pairs[:, 0] for pairs in groups], np.concatenate(groups).T
    sizes, sums, squares = np.array([(len(each), each.sum(), (each**2).sum()) for each in errors]).T
    counts = np.column_stack([sizes > 0, sizes, sizes**2, sums, sums**2 / np.maximum(sizes, 1), squares])
    return Limits(
        unit=unit,
        n=int(sizes.sum()),
        bias=estimate(mean_of(sums, sizes)),
        loa_low=estimate(Sums(counts, sizes, lambda totals: _limit(totals, -1.96))),
        loa_high=estimate(Sums(counts, sizes, lambda totals: _limit(totals, 1.96))),
        absolute_error=estimate(_absolute_error(groups), (0, np.inf)),
        reference=_mean_and_sd(reference),
        observed=_mean_and_sd(observed),
        trend=trend_of(groups),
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
