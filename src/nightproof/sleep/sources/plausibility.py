"""Catch sensor values in the wrong unit, and codes for missing ones, before they are scored as if right."""

import numpy as np

from nightproof.errors import InputError
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Series

_MAX_MEAN_G = 1.0  # Only hard running reaches it; an ordinary day averages 0.03 g, which is 30 mg.
_MAX_G = 32.0  # Beyond the range of wrist accelerometers.
_MIN_G = -0.05  # ENMO is never negative, but a tool that does not cut it off at 0 gives a little less.
_MAX_DEGREES = 95  # Filtering can overshoot a right angle a little.
_A_CODE = "which no sensor gives. If that marks a missing value, leave those cells empty."


def check_units(series: Series, reading: Reading, where: str) -> None:
    """Refuse what no sensor gives, and what looks like milli-g or radians unless the user has named the unit."""
    if "counts" in series.channels and (series.counts < 0).any():
        raise InputError(f"{where}: its counts fall to {np.nanmin(series.counts):g}, {_A_CODE}")
    if not series.layout.has_angles:
        return
    present = slice(None) if series.present.all() else series.present
    enmo, anglez = series.enmo[present], series.anglez[present]
    if not len(enmo):
        return
    least, most = float(enmo.min()), float(enmo.max())
    if least < _MIN_G:
        raise InputError(f"{where}: ENMO falls to {least * (1000 if reading.enmo_unit == 'mg' else 1):.4g}, {_A_CODE}")
    if reading.enmo_unit is None and (most > _MAX_G or enmo.mean() > _MAX_MEAN_G):
        code = f" If {most:g} marks a missing value, leave those cells empty." if np.median(enmo) < 0.5 else ""
        raise InputError(
            f"{where}: ENMO averages {enmo.mean(dtype=float):.3g} and reaches {most:.3g}, too much for g. "
            f"If it is in milli-g, read it with --enmo-unit mg; if it really is in g, --enmo-unit g.{code}"
        )
    if most > _MAX_G:
        raise InputError(f"{where}: ENMO reaches {most:.4g} g, {_A_CODE}")
    low, high = float(anglez.min()), float(anglez.max())
    if (largest := max(-low, high)) > _MAX_DEGREES:
        raise InputError(f"{where}: anglez reaches {max(low, high, key=abs):.4g} degrees, beyond ±90, {_A_CODE}")
    if (
        reading.angle_unit is None
        and largest < np.pi / 2 + 0.01
        and high - low > 0.25
        and series.clock.minutes(len(anglez)) > 5
    ):
        raise InputError(
            f"{where}: anglez stays within ±{largest:.2f}, as radians do. "
            "If it is in radians, add --angle-unit rad; if it really is in degrees, --angle-unit deg."
        )
