"""Catch sensor values in the wrong unit before they are scored as if right."""

import numpy as np

from nightproof.errors import InputError
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import MINUTE, Series

_MAX_MEAN_G = 1.0  # Only hard running reaches it; an ordinary day averages 0.03 g, which is 30 mg.
_MAX_G = 32.0  # Beyond the range of wrist accelerometers.


def check_units(series: Series, reading: Reading, where: str) -> None:
    """Refuse ENMO that looks like milli-g and angles that look like radians, unless the user has named the unit."""
    present = slice(None) if series.present.all() else series.present
    enmo, anglez = series.enmo[present], series.anglez[present]
    if not len(enmo):
        return
    if reading.enmo_unit is None and (enmo.max() > _MAX_G or enmo.mean() > _MAX_MEAN_G):
        raise InputError(
            f"{where}: ENMO averages {enmo.mean(dtype=float):.3g} and reaches {enmo.max():.3g}, too much for g. "
            "If it is in milli-g, read it with --enmo-unit mg; if it really is in g, --enmo-unit g."
        )
    low, high = float(anglez.min()), float(anglez.max())
    if (largest := max(-low, high)) > 180:
        raise InputError(
            f"{where}: anglez reaches {largest:.4g} degrees, and it should lie within ±90. Check its unit."
        )
    if reading.angle_unit is None and largest < np.pi / 2 + 0.01 and high - low > 0.25 and len(anglez) > 5 * MINUTE:
        raise InputError(
            f"{where}: anglez stays within ±{largest:.2f}, as radians do. "
            "If it is in radians, add --angle-unit rad; if it really is in degrees, --angle-unit deg."
        )
