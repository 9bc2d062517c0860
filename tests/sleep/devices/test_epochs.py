"""Anglez and ENMO of simulated and real readings, against their slow definitions."""

import math
from collections import defaultdict
from itertools import pairwise

import actfast
import numpy as np
import pytest

from nightproof.errors import InputError
from nightproof.sleep.devices import raw as raw_module
from nightproof.sleep.devices import read_device
from nightproof.sleep.devices.averaging import to_samples
from nightproof.sleep.devices.raw import Raw

START = 1_709_553_600


def readings(seconds, xyz, rate):
    times = START * 10**9 + np.rint(np.asarray(seconds) * 1e9).astype(np.int64)
    return Raw(times, np.asarray(xyz, np.float32).T, rate, None)


def slow_epochs(times, xyz, rate):
    """The definition, one reading at a time."""
    step, samples = max(rate // 10, 1), defaultdict(list)
    width = round(5 * rate / step) // 2 * 2 + 1
    pauses = [i for i in range(1, len(times)) if times[i] - times[i - 1] > 10**9]
    for first, last in pairwise([0, *pauses, len(times)]):
        thinned = xyz[first:last:step].astype(float)
        size = min(width, len(thinned) - 1 + len(thinned) % 2)
        medians = [np.median(thinned[at : at + size], axis=0) for at in range(len(thinned) - size + 1)]
        for i in range(first, last):
            x, y, z = medians[min(max((i - first) // step - size // 2, 0), len(medians) - 1)]
            angle = math.degrees(math.atan2(z, math.hypot(x, y)))
            samples[times[i] // (5 * 10**9)].append((angle, max(math.hypot(*xyz[i]) - 1, 0)))
    keys = range(min(samples), max(samples) + 1)
    return 5 * keys[0], np.array([np.mean(samples.get(key, [(np.nan, np.nan)]), axis=0) for key in keys]).T


def assert_matches_definition(epochs, times, xyz, rate):
    start, (anglez, enmo) = slow_epochs(times, xyz, rate)
    assert epochs.start == start
    np.testing.assert_allclose(epochs.channels["anglez"], anglez, atol=1e-3, rtol=0)
    np.testing.assert_allclose(epochs.channels["enmo"], enmo, atol=1e-5, rtol=0)


@pytest.mark.parametrize("block", [97, 2**16])
@pytest.mark.parametrize("rate", [10, 25, 100])
def test_a_drifting_recording_with_pauses_matches_the_definition_in_blocks_of_any_size(rate, block, monkeypatch):
    monkeypatch.setattr(raw_module, "BLOCK", block)
    rng, seconds = np.random.default_rng(rate), 3.3 + np.arange(90 * rate) / (0.985 * rate)
    seconds = seconds[(seconds < 30) | (np.abs(seconds - 42) < 1) | (np.abs(seconds - 46) < 0.06) | (seconds > 58)]
    xyz = np.sin(seconds[:, None] / [3, 5, 7]) + rng.normal(0, 0.2, (len(seconds), 3))
    raw = readings(seconds, xyz, rate)
    assert_matches_definition(to_samples(raw), raw.times, raw.xyz.T, rate)


@pytest.mark.parametrize(
    ("name", "rate"),
    [
        ("actfast_actigraph.gt3x", 60),
        ("actfast_geneactiv.bin", 60),
        ("ggirread_ax3.cwa", 100),
        ("ggirread_ax6.cwa", 100),
    ],
)
def test_real_files_match_the_definition_applied_to_actfasts_readings(shared, name, rate):
    path = shared / "devices" / name
    table = next(table for table in actfast.read(path)["timeseries"].values() if "acceleration" in table)
    assert_matches_definition(read_device(path), table["datetime"], table["acceleration"], rate)


@pytest.mark.parametrize(
    ("xyz", "anglez", "enmo"),
    [((0, 0, 1), 90, 0), ((0, 0, -0.5), -90, 0), ((3**0.5, 0, 1), 30, 1), ((0.9, 1.2, 0), 0, 0.5)],
)
def test_a_constant_reading_gives_its_angle_and_its_excess_over_gravity(xyz, anglez, enmo):
    epochs = to_samples(readings(np.arange(100) / 10, [xyz] * 100, 10))
    assert epochs.channels["anglez"].dtype == epochs.channels["enmo"].dtype == np.float32
    assert (epochs.channels["anglez"].tolist(), epochs.channels["enmo"].tolist()) == (
        pytest.approx([anglez] * 2),
        pytest.approx([enmo] * 2),
    )


def test_a_turn_stays_at_its_time_when_the_true_rate_is_not_the_nominal_one():
    seconds = np.arange(97 * 600) / 97
    epochs = to_samples(readings(seconds, np.where(seconds[:, None] < 500, (0, 0, 1), (0, 0, -1)), 100))
    np.testing.assert_allclose(epochs.channels["anglez"], [90] * 100 + [-90] * 20, atol=4)


def test_a_run_of_zero_readings_is_missing_and_not_still():
    epochs = to_samples(readings(np.arange(300) / 10, np.repeat([(0, 0, 1), (0, 0, 0), (0, 0, 1)], 100, axis=0), 10))
    assert (
        np.isnan(epochs.channels["anglez"]).tolist() == np.isnan(epochs.channels["enmo"]).tolist() == [0, 0, 1, 1, 0, 0]
    )


def test_a_recording_of_nothing_but_zeros_is_refused():
    with pytest.raises(InputError, match="only readings of zero"):
        to_samples(readings(np.arange(100) / 10, np.zeros((100, 3)), 10))
