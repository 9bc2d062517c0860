"""Whether a hypnogram is on the reference's clock. One that is an hour off would look like a useless device."""

import numpy as np

from nightproof.errors import InputError, quoted
from nightproof.sleep.annotations.hypnogram import Hypnogram
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.stage_codes import CLEAR_GAIN, agrees_far_better
from nightproof.sleep.stages import Codes, finest_level
from nightproof.stats.confusion import kappa
from nightproof.stats.jackknife import Floats

_POOR_KAPPA = 0.35
_FAR_MINUTES, _NEAR_MINUTES, _LEAST_MINUTES = 180, 15, 2
_NEAR_GAIN = 0.15
"""In 289 real nights of a wearable, scorers and models, no shift of 1 to 15 minutes gained over 0.08 in kappa."""


def check_alignment(hypnogram: Hypnogram, labelled: LabelledSeries) -> None:
    """Refuse stages that agree with the reference clearly better once they are moved."""
    series, clock = labelled.series, labelled.series.clock
    reference = np.where(labelled.eligible, labelled.target_codes, -1).astype(np.int8)
    far, near = (round(minutes / clock.minutes(clock.stride)) for minutes in (_FAR_MINUTES, _NEAR_MINUTES))
    steps = series.frame_steps[:1] + clock.stride * np.arange(-far, len(reference) + far)
    observed = hypnogram.at(steps + clock.instant, clock)
    as_it_is = _kappas(reference, observed[far:-far])[0]
    reach = far if as_it_is < _POOR_KAPPA else near
    minutes = np.arange(-reach, reach + 1) * clock.minutes(clock.stride)
    kappas = np.nan_to_num(_kappas(reference, observed[far - reach : far + len(reference) + reach]))
    if len(finest_level({*reference.tolist(), *observed.tolist()}).classes) == 2:
        # One long waking can be made to meet another by chance, so only the shifts of time zones are tried.
        kappas[minutes % 60 != 0] = 0
    best = int(kappas.argmax())
    gain = _NEAR_GAIN if abs(minutes[best]) <= _NEAR_MINUTES else CLEAR_GAIN
    if abs(minutes[best]) >= _LEAST_MINUTES and agrees_far_better(kappas[best], as_it_is, gain):
        remedy = (
            "its clock and --timezone" if clock.has_times_of_day else "that both number their epochs from one moment"
        )
        raise InputError(
            f"{hypnogram.moments[0].path}: the stages of {quoted(series.id)} seem to be {abs(minutes[best]):g} minutes "
            f"{'late' if minutes[best] > 0 else 'early'}: kappa is {as_it_is:.2f}, and would be {kappas[best]:.2f}. "
            f"Check {remedy}. If they are right as they are, add --trust-clock."
        )


def _kappas(reference: Codes, observed: Codes) -> Floats:
    """Kappa at each place that the reference can take along the longer observation, where most of both is scored."""
    level = finest_level({*reference.tolist(), *observed.tolist()})
    classes = np.arange(len(level.classes))[:, None]
    ours, theirs = (1.0 * (level.positions(codes) == classes) for codes in (reference, observed))
    matrices = np.array([[np.correlate(column, row) for column in theirs] for row in ours])
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(2 * matrices.sum(axis=(0, 1)) > ours.sum(), kappa(matrices), np.nan)
