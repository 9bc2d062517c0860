"""Calibration of simulated devices whose true scale and offset are known."""

import numpy as np
import pytest

from nightproof.sleep.devices.averaging import to_samples
from nightproof.sleep.devices.calibration import calibrate
from nightproof.sleep.devices.raw import Raw

SCALE, OFFSET = np.array([1.04, 0.97, 1.02]), np.array([0.03, -0.05, 0.06])


def postures(count=200):
    points = np.random.default_rng(1).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def device(points, noise=0.004):
    """Hold each point for 10 s at 10 Hz, as a miscalibrated device would read it."""
    true = np.repeat(points, 100, axis=0)
    read = (true - OFFSET) / SCALE + np.random.default_rng(2).normal(0, noise, true.shape)
    return Raw(1_709_553_600 * 10**9 + 10**8 * np.arange(len(true)), read.T.astype(np.float32), 10, None)


def assert_recovered(calibration):
    np.testing.assert_allclose(calibration.scale.ravel(), SCALE, atol=1e-3)
    np.testing.assert_allclose(calibration.offset.ravel(), OFFSET, atol=1e-3)
    assert calibration.notes == ()


def test_a_simulated_miscalibration_is_recovered():
    assert_recovered(calibrate(device(postures())))


def test_calibrated_samples_have_the_true_angle_and_no_enmo():
    epochs = to_samples(device(postures(), noise=0))
    np.testing.assert_allclose(
        epochs.channels["anglez"], np.repeat(np.degrees(np.arcsin(postures()[:, 2])), 2), atol=0.01
    )
    assert epochs.channels["enmo"].max() < 1e-4


def test_clipped_zero_and_stray_windows_do_not_bend_the_fit():
    strays = [*[(8, 8, 8)] * 50, *[OFFSET] * 50, *1.5 * postures(3)]
    assert_recovered(calibrate(device(np.vstack([postures(), strays]), noise=0)))


def test_windows_just_under_the_limit_of_13_mg_count_as_still():
    assert_recovered(calibrate(device(postures(), noise=0.012)))


@pytest.mark.parametrize(
    ("points", "noise", "reason"),
    [
        (postures(51), 0.004, "fewer than 52 whole windows"),
        (postures(), 0.018, "never still"),
        (postures()[postures()[:, 2] > -0.2], 0.004, r"do not cover the sphere (beyond ±0.3 g on z)"),
        (postures() / 2, 0.004, "more than 25%"),
    ],
)
def test_a_device_that_cannot_be_calibrated_is_left_alone_with_the_reason(points, noise, reason):
    calibration = calibrate(device(points, noise))
    assert (calibration.scale.ravel().tolist(), calibration.offset.ravel().tolist()) == ([1, 1, 1], [0, 0, 0])
    assert reason in calibration.notes[0]


def test_an_error_that_stays_above_10_mg_is_noted():
    points = postures() * np.random.default_rng(3).normal(1, 0.03, (200, 1))
    assert "ENMO may be biased" in calibrate(device(points)).notes[0]
