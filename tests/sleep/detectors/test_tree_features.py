"""Every feature of `trees`, against a version that looks at one window at a time."""

import numpy as np
import pytest
from builders import series_of

from nightproof.sleep.detectors.tree_features import NAMES, Features

BLOCKS = 720


@pytest.fixture(scope="module")
def series():
    """Six hours in ten-minute spells, from nearly still to restless, with a short gap and a long one."""
    rng = np.random.default_rng(0)
    anglez, enmo = rng.normal(size=(2, 6 * BLOCKS)) * np.exp(rng.uniform(-3, 3, 36)).repeat(120)
    anglez[1000] = anglez[2400:2520] = np.nan
    return series_of(anglez, 0.01 * np.abs(enmo))


@pytest.fixture(scope="module")
def found(series):
    return dict(zip(NAMES, Features(series).at(np.arange(BLOCKS - 1)).T, strict=True))


@pytest.fixture(scope="module")
def signals(series):
    """The value of each signal in each block that holds data."""

    def changes(values):
        each = np.abs(np.diff(np.where(np.isnan(series.anglez), np.nan, values), prepend=np.nan)).reshape(-1, 6)
        return {block: row[~np.isnan(row)] for block, row in enumerate(each) if not np.isnan(row).all()}

    turns = changes(series.anglez)
    largest = np.array([row.max() for row in turns.values()])
    return {
        "largest": dict(zip(turns, largest, strict=True)),
        "turn": {block: np.log1p(row).mean() for block, row in turns.items()},
        "jolt": {block: row.max() > 0.02 for block, row in changes(series.enmo).items()},
        "unusual": {block: (largest < row.max()).mean() ** 4 for block, row in turns.items()},
    }


def means(signal, side, minutes):
    first, last = {
        "before": (1 - 2 * minutes, 0),
        "after": (0, 2 * minutes - 1),
        "around": (-int(minutes), int(minutes)),
    }[side]
    windows = (range(block + int(first), block + int(last) + 1) for block in range(BLOCKS))
    held = ([float(signal[block]) for block in window if block in signal] for window in windows)
    return np.array([sum(values) / max(len(values), 1) for values in held])


@pytest.mark.parametrize("signal", ["turn", "jolt", "unusual"])
def test_a_mean_takes_the_blocks_of_its_window_that_hold_data(found, signals, signal):
    windows = [("before", 0.5), *((side, n) for side in ("before", "after", "around") for n in (2, 5, 15, 40))]
    for side, minutes in windows:
        expected = means(signals[signal], side, minutes)[1:]
        np.testing.assert_allclose(found[f"{signal}_{side}_{minutes}"], expected, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("signal", ["turn", "jolt"])
@pytest.mark.parametrize("minutes", [5, 15, 40])
def test_a_rank_is_the_share_of_the_series_own_levels_that_are_lower(found, signals, signal, minutes):
    around = means(signals[signal], "around", minutes)
    levels = around[list(signals[signal])[::10]]
    expected = [(levels < value).mean() for value in around[1:]]
    np.testing.assert_allclose(found[f"{signal}_rank_{minutes}"], expected, rtol=1e-6)


def test_stillness_ends_at_a_movement_a_gap_or_an_end_of_the_series(found, signals):
    movements = {"jolt": signals["jolt"]}
    for degrees in (1, 3, 10, 30):
        movements[f"move_{degrees}"] = {block: value > degrees for block, value in signals["largest"].items()}
    for turn in (0.7, 1.4):
        for minutes in (0.5, 2, 5):
            around = means(signals["turn"], "around", minutes)
            movements[f"burst_{turn}_{minutes}"] = {block: around[block] > turn for block in signals["turn"]}
    for name, moved in movements.items():
        moves = np.array([block for block in range(-1, BLOCKS + 1) if moved.get(block, True)])
        since = np.array([block - moves[moves <= block].max() for block in range(1, BLOCKS)]) / 2
        until = np.array([moves[moves >= block].min() - block for block in range(1, BLOCKS)]) / 2
        for kind, expected in {"since": since, "until": until, "between": since + until}.items():
            np.testing.assert_array_equal(found[f"{kind}_{name}"], expected, f"{kind}_{name}")
