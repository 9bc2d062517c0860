"""Time the device reader on a simulated week at 100 Hz, and compare it with wristpy where that is importable.

    python benchmarks/devices.py [--days 7] [FILE ...]

Each FILE is a real recording on which to measure agreement. Every timing is taken in a process of its own.
"""

import argparse
import importlib.util
import logging
import multiprocessing
import resource
import struct
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.devices import read_device

RATE, COUNTS_PER_G, START = 100, 256, 1_709_553_600  # 2024-03-04T12:00:00
SCALE, OFFSET = np.array([1.03, 0.98, 1.01]), np.array([0.02, -0.03, 0.04])
Samples = tuple[NDArray[np.int64], NDArray[np.floating], NDArray[np.floating]]


def write_week(path: Path, days: float = 7) -> None:
    """Write a simulated, miscalibrated ActiGraph recording from noon on. The name of `path` must end in .gt3x."""
    rng, seconds = np.random.default_rng(0), round(days * 86_400)
    ticks = [(second + 62_135_596_800) * 10**7 for second in (START, START + seconds)]
    info = (
        f"Serial Number: MOS2SIMULATED\nSample Rate: {RATE}\nStart Date: {ticks[0]}\nLast Sample Time: {ticks[1]}\n"
        f"TimeZone: -05:00:00\nAcceleration Scale: {COUNTS_PER_G}\nAcceleration Min: -8.0\nAcceleration Max: 8.0\n"
    )
    # The parameters record gives the rate, and the scale as a 24-bit fraction (0.5) with an exponent (9).
    parameters = np.array([[1 | 10 << 16, RATE, 55 << 16, 9 << 24 | 1 << 22]], "<u4").view(np.uint8)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo("info.txt"), info)
        with archive.open(zipfile.ZipInfo("log.bin"), "w", force_zip64=days > 40) as log:
            log.write(_records(21, np.array([START]), parameters))
            # wristpy needs a battery, a light and a wear record.
            for kind, size in (2, 2), (5, 2), (13, 6):
                log.write(_records(kind, np.array([START]), np.zeros((1, size), np.uint8)))
            for begin in range(0, seconds, 3600):
                stamps = START + np.arange(begin, min(begin + 3600, seconds))
                payloads = _pack(_simulate_hour(rng, asleep=11 <= begin // 3600 % 24 < 19))
                log.write(_records(0, stamps, payloads[: len(stamps)]))


def write_cwa(path: Path, days: int) -> None:
    """The same recording as an Axivity AX3's, in sectors of 80 readings."""
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        file.write(struct.pack("<2sH32xB987x", b"MD", 1020, 0x4A))
        for hour in range(24 * days):
            first = RATE * 3600 * hour + 80 * np.arange(4500)
            seconds = -(-first // RATE)
            day, of_day = np.divmod(12 * 3600 + seconds, 86_400)
            stamps = 24 << 26 | 3 << 22 | day + 4 << 17 | of_day // 3600 << 12 | of_day // 60 % 60 << 6 | of_day % 60
            words = np.zeros((4500, 256), "<u2")
            words[:, :2], words[:, 12], words[:, 14] = (0x5841, 508), 0x324A, 80
            words[:, 7], words[:, 8], words[:, 13] = stamps & 0xFFFF, stamps >> 16, seconds * RATE - first
            words[:, 15:255] = _simulate_hour(rng, asleep=11 <= hour % 24 < 19).reshape(4500, 240).view("<u2")
            words[:, 255] = -words.sum(axis=1, dtype=np.int64) & 0xFFFF
            file.write(words.tobytes())


def write_bin(path: Path, days: int) -> None:
    """The same recording as a GENEActiv's, in pages of 300 readings."""
    rng, gains = np.random.default_rng(0), [f"{axis} {term}" for axis in "xyz" for term in ("gain:25600", "offset:0")]
    lines = ["Device Identity", *[""] * 10, "Time Zone:GMT -05", "Calibration Data", *gains, "Volts:300", "Lux:800", ""]
    lines += ["Memory Status", f"Number of Pages:{28_800 * days}"]
    with path.open("w") as file:
        file.write("\n".join(lines + [""] * (59 - len(lines))) + "\n")
        for hour in range(24 * days):
            x, y, z = (_simulate_hour(rng, asleep=11 <= hour % 24 < 19).astype(np.int64) & 0xFFF).T
            readings = (x << 36 | y << 24 | z << 12).astype(">u8").view(np.uint8).reshape(1200, 300, 8)[:, :, 2:]
            for number, page in enumerate(readings, 1200 * hour):
                time_ = str(np.datetime64(START + 3 * number, "s")).replace("T", " ")
                file.write(
                    f"Recorded Data\nDevice Unique Serial Code:0\nSequence Number:{number}\nPage Time:{time_}:000\n"
                    "Unassigned:\nTemperature:30.0\nBattery voltage:4.0\nDevice Status:Recording\n"
                    f"Measurement Frequency:100.0\n{page.tobytes().hex().upper()}\n"
                )


def _simulate_hour(rng: np.random.Generator, *, asleep: bool) -> NDArray[np.int16]:
    """Postures of 20 minutes asleep or 30 s awake. Four in five of the waking ones have movement on top."""
    postures = 3 if asleep else 120
    gravity = rng.normal(size=(postures, 1, 3))
    gravity /= np.linalg.norm(gravity, axis=2, keepdims=True)
    noise = np.where(asleep | (rng.random((postures, 1, 1)) < 0.2), 0.005, 0.15)
    true = gravity + noise * rng.standard_normal((postures, 3600 * RATE // postures, 3), np.float32)
    return np.rint((true - OFFSET) / SCALE * COUNTS_PER_G).astype(np.int16).reshape(-1, 3)


def _pack(xyz: NDArray[np.int16]) -> NDArray[np.uint8]:
    first, second = (xyz[:, [1, 0, 2]].reshape(-1, 2) & 0xFFF).T
    packed = np.column_stack([first >> 4, first << 4 | second >> 8, second]).astype(np.uint8)
    return packed.reshape(-1, RATE * 9 // 2)


def _records(kind: int, seconds: NDArray[np.int64], payloads: NDArray[np.uint8]) -> bytes:
    heads = np.zeros(len(seconds), "u1,u1,<u4,<u2")
    heads["f0"], heads["f1"], heads["f2"], heads["f3"] = 0x1E, kind, seconds, payloads.shape[1]
    body = np.hstack([heads.view(np.uint8).reshape(-1, 8), payloads])
    return np.column_stack([body, ~np.bitwise_xor.reduce(body, axis=1)]).tobytes()


def with_nightproof(path: Path) -> Samples:
    """The second, anglez and ENMO of each sample."""
    epochs = read_device(path)
    return (
        epochs.start + 5 * np.arange(len(epochs.channels["enmo"])),
        epochs.channels["anglez"],
        epochs.channels["enmo"],
    )


def with_wristpy(path: Path, *, median: bool = False) -> Samples:
    """The same from wristpy, whose own pipeline takes no rolling median and so does less work."""
    from wristpy.processing import calibration, metrics

    logging.getLogger("wristpy").setLevel(logging.CRITICAL)
    readings = calibration.CalibrationDispatcher("ggir").run(_wristpy_readings(path), return_input_on_error=True)
    anglez = metrics.angle_relative_to_horizontal(_wristpy_medians(readings) if median else readings)
    enmo = metrics.euclidean_norm_minus_one(readings)
    seconds = enmo.time.dt.epoch("s").to_numpy()
    angles = np.interp(seconds, anglez.time.dt.epoch("s").to_numpy(), anglez.measurements.ravel())
    return seconds, angles, enmo.measurements.ravel()


def _wristpy_medians(readings: Any) -> Any:
    from wristpy.core import computations, models

    # Its window runs from 3 s before a reading to 2 s after, so its centre is half a second early.
    medians = computations.moving_median(readings, 5)
    return models.Measurement(measurements=medians.measurements, time=medians.time.dt.offset_by("-500ms"))


def _wristpy_readings(path: Path) -> Any:
    import actfast
    from wristpy.core.models import Measurement
    from wristpy.io.readers import readers

    if path.suffix != ".cwa":
        return readers.read_watch_data(path).acceleration
    # wristpy does not open .cwa files, but its metrics take their readings.
    table = actfast.read(path)["timeseries"]["high_frequency"]
    times = readers.unix_epoch_time_to_polars_datetime(table["datetime"])
    return Measurement(measurements=table["acceleration"], time=times)


def _timed(read: Callable[[Path], Samples], path: Path) -> tuple[Samples, float, float]:
    began = time.perf_counter()
    samples = read(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return samples, time.perf_counter() - began, peak


def measure(read: Callable[[Path], Samples], path: Path) -> Samples:
    """Print the time, imports included, and the peak memory of one reading."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        samples, seconds, peak = pool.submit(_timed, read, path).result()
    print(f"{read.__name__}: {seconds:.1f} s, peak {peak / 1e6:,.0f} MB")
    return samples


def compare(label: str, ours: Samples, theirs: Samples) -> None:
    """Print the absolute differences over the samples that both have, but for those at an end or beside a pause."""
    inner = theirs[0][1:-1][theirs[0][2:] - theirs[0][:-2] == 10]
    here, there = np.searchsorted(ours[0], inner), np.searchsorted(theirs[0], inner)
    anglez, enmo = (np.abs(ours[column][here] - theirs[column][there]) for column in (1, 2))
    print(
        f"{label}: {len(here):,} samples; anglez differs by {np.median(anglez):.2f}° (median), "
        f"{anglez.max():.2f}° (most); ENMO by {enmo.max():.1e} g (most)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=float, default=7, help="length of the simulated recording; 0 skips it")
    parser.add_argument("files", nargs="*", type=Path)
    options, has_wristpy = parser.parse_args(), importlib.util.find_spec("wristpy") is not None
    if options.days:
        with tempfile.TemporaryDirectory() as folder:
            write_week(path := Path(folder, "simulated.gt3x"), options.days)
            print(f"{options.days:g} simulated days at {RATE} Hz, {path.stat().st_size / 1e6:,.0f} MB")
            ours = measure(with_nightproof, path)
            if has_wristpy:
                compare("simulated", ours, measure(with_wristpy, path))
    if not has_wristpy:
        print("wristpy is not installed, so nothing was compared.")
        return
    for file in options.files:
        ours = with_nightproof(file)
        try:
            compare(f"{file.name}, wristpy as it is", ours, with_wristpy(file))
            compare(f"{file.name}, with its rolling median", ours, with_wristpy(file, median=True))
        except (OSError, ValueError) as error:
            print(f"{file.name}: wristpy cannot read it ({type(error).__name__})")


if __name__ == "__main__":
    main()
