"""Decode a file with actfast a piece at a time, and trust nothing in the result unchecked."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted
from nightproof.sleep.devices.raw import AGAIN, SECOND, Raw, check_span, put_in_order
from nightproof.sleep.devices.spilled import Spilled
from nightproof.sleep.series import SAMPLE_SECONDS

PIECE_BYTES = 1 << 23
_MAX_G = 64
_RATES = 5, 3200


def decode(pieces: Iterable[bytes], suffix: str, offset: int | None) -> tuple[Raw, int]:
    """Return the readings, and the number of parts that were skipped as damaged. Each piece is a file of its own.

    The readings go to a temporary file. Of their times, only those are kept at which a sample or a pause begins.
    """
    xyz, rate, damaged = Spilled(np.float32), 0.0, 0
    kept_times, kept_at, pauses, latest = [], [], [], np.empty(0, np.int64)
    with tempfile.TemporaryDirectory() as folder:
        for piece in pieces:
            (path := Path(folder, f"piece{suffix}")).write_bytes(piece)
            own_times, readings, skipped = _decoded(path)
            damaged += skipped
            if not len(own_times):
                continue
            times = np.append(latest, own_times)
            put_in_order(times)
            first = xyz.shape[1] - len(latest)
            rate = rate or _rate_of(times)
            begins = np.flatnonzero(np.diff(times // (SAMPLE_SECONDS * SECOND), prepend=-1))
            kept_times.append(times[begins])
            kept_at.append(first + begins)
            pauses.append(first + 1 + np.flatnonzero(np.diff(times) > SECOND))
            latest = times[-1:].copy()
            xyz.append(readings)
    put_in_order(latest)
    check_span(int(kept_times[0][0]), int(latest[0]))
    firsts = np.concatenate([*kept_at, [xyz.shape[1] - 1, xyz.shape[1]]])
    return Raw(
        np.concatenate([*kept_times, latest]), xyz, rate, offset, firsts=firsts, pauses=np.concatenate(pauses)
    ), damaged


def _decoded(path: Path) -> tuple[NDArray[np.int64], NDArray[np.float32], int]:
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
    if len(xyz) and not -_MAX_G <= xyz.min() <= xyz.max() <= _MAX_G:
        raise InputError(f"holds readings beyond {_MAX_G} g, so its factory calibration is damaged. {AGAIN}")
    return times, xyz, len(result["warnings"])


def _rate_of(times: NDArray[np.int64]) -> float:
    rate = round(SECOND / max(float(np.median(np.diff(times[:1000], append=times[-1]))), 1), 2)
    if not _RATES[0] <= rate <= _RATES[1]:
        raise InputError(f"its rate is {rate:g} Hz, outside {_RATES[0]} to {_RATES[1]} Hz. {AGAIN}")
    return rate
