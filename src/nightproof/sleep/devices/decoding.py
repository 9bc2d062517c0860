"""Decode a file with actfast, and trust nothing in the result unchecked."""

from pathlib import Path

import numpy as np

from nightproof.errors import InputError, quoted
from nightproof.sleep.devices.raw import AGAIN, SECOND, Raw, put_in_order

_MAX_G = 64
_RATES = 5, 3200


def decode(path: Path, offset: int | None) -> tuple[Raw, int]:
    """Return the readings, and the number of parts of the file that were skipped as damaged."""
    try:
        import actfast
    except ImportError:
        raise InputError('needs actfast to be read. In a clone of Nightproof, run: pip install ".[devices]"') from None
    try:
        result = actfast.read(path, lenient=True)
    except BaseException as error:
        # A Rust panic is not an Exception, and its class cannot be imported.
        if not isinstance(error, ValueError | OSError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"cannot be decoded: {quoted(ascii(str(error))[1:-1])}. {AGAIN}") from None
    table = result["timeseries"]["high_frequency"]
    times, xyz = table["datetime"], table["acceleration"]
    put_in_order(times)
    if not -_MAX_G <= xyz.min() <= xyz.max() <= _MAX_G:
        raise InputError(f"holds readings beyond {_MAX_G} g, so its factory calibration is damaged. {AGAIN}")
    rate = round(SECOND / max(float(np.median(np.diff(times[:1000], append=times[-1]))), 1), 2)
    if not _RATES[0] <= rate <= _RATES[1]:
        raise InputError(f"its rate is {rate:g} Hz, outside {_RATES[0]} to {_RATES[1]} Hz. {AGAIN}")
    return Raw(times, xyz.T, rate, offset), len(result["warnings"])
