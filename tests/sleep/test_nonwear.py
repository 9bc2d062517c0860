import numpy as np
import pandas as pd
import pytest
from builders import moments, read_recordings, series_of, write
from hypothesis import given
from hypothesis import strategies as st

import nightproof
from nightproof import InputError
from nightproof.sleep.annotations import read_nights
from nightproof.sleep.devices.averaging import to_samples
from nightproof.sleep.devices.raw import Raw
from nightproof.sleep.nonwear import filled_in, find_nonwear, flat
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import HOUR
from nightproof.sleep.spans import as_spans, mask_of

DAY = 24 * HOUR


@given(
    st.lists(st.sampled_from([0, 0, 0, 0.1, -0.1, 0.3, 2, np.nan]), min_size=1, max_size=80), st.sampled_from([4, 10])
)
def test_flat_windows_equal_a_slow_search(steps, width):
    angles = np.where(np.isnan(steps), np.nan, np.nancumsum(steps)).astype(np.float32)
    expected = np.zeros(len(angles), bool)
    for start in range(len(angles) - width + 1):
        expected[start : start + width] |= np.ptp(angles[start : start + width]) < 0.45
    assert mask_of(flat(series_of(angles), width, 0.45), len(angles)).tolist() == expected.tolist()


def test_only_runs_that_vary_and_recur_whole_days_apart_are_filled_in():
    angles = np.random.default_rng(0).uniform(-80, 80, 3 * DAY)
    angles[2 * DAY + 720 : 2 * DAY + 900] = angles[720:900]
    angles[DAY + 3000 : DAY + 3600] = angles[2400:3000]
    angles[DAY + 6000 : DAY + 6120] = angles[6000:6120]
    angles[9000:9600] = angles[DAY + 9000 : DAY + 9600] = 10
    assert filled_in(series_of(angles)).tolist() == [[720, 900], [2 * DAY + 720, 2 * DAY + 900]]


def test_a_nudged_device_is_still_on_its_table_and_a_handled_one_is_not():
    def nonwear_hours(between):
        return find_nonwear(series_of([*[0] * HOUR, *between, *[40] * (HOUR // 2)])).sum() / HOUR

    assert nonwear_hours([20, 30]) == pytest.approx(1.5, abs=0.01)
    assert nonwear_hours([20, -30] * 6) == 1


def test_a_flat_signal_finds_what_wristpy_marked(shared, tmp_path):
    rows = pd.read_csv(shared / "devices/wristpy_three_nights.csv")
    rows.drop(columns="nonwear_epoch").to_parquet(tmp_path / "bare.parquet")
    found = find_nonwear(read_recordings(tmp_path / "bare.parquet")["bare"].series)
    assert found[rows.nonwear_epoch].mean() > 0.99
    assert found[~rows.nonwear_epoch].mean() < 0.02


def test_hardly_any_real_sleep_is_called_nonwear(shared):
    nights = read_recordings(shared / "ichi14/series.parquet", labels="asleep").values()
    assert np.concatenate([find_nonwear(night.series)[night.labels == 1] for night in nights]).mean() < 0.01
    [(id_, real)] = read_recordings(shared / "cmidss/038441c925bb.parquet").items()
    edges = read_nights(shared / "cmidss/train_events.csv", Reading()).series[id_].edges(real.series.clock)
    annotated = mask_of(as_spans(edges[~np.isnan(edges).any(axis=1)]), len(real.series))
    assert not find_nonwear(real.series)[annotated].any()


def test_simulated_sleepers_are_not_called_nonwear(frozen_once):
    assert not any(find_nonwear(each.series)[each.labels == 1].any() for each in frozen_once.dataset("all"))


def test_raw_readings_give_the_hours_in_which_two_axes_hardly_vary():
    rng, quarter = np.random.default_rng(0), 900 * 10
    xyz = rng.normal([[0], [0], [1]], 0.1, (3, 20 * quarter)).astype(np.float32)
    xyz[:2, 2 * quarter : 7 * quarter] *= 0.03
    xyz[:1, 8 * quarter : 13 * quarter] *= 0.03
    xyz[:2, 15 * quarter : 18 * quarter] *= 0.03
    times = 1_600_000_200 * 10**9 + np.arange(20 * quarter) * 10**8
    assert to_samples(Raw(times, xyz, 10, None)).nonwear.tolist() == [[2 * 180, 7 * 180]]


@pytest.mark.parametrize(
    ("name", "off", "on"), [("nonwear_epoch", "true", "false"), ("invalidepoch", 1, 0), ("Worn", "No", "")]
)
def test_a_files_own_column_is_stored_with_the_series(tmp_path, name, off, on):
    times = moments("2020-01-01T22:00-05:00", 400)
    rows = [(time, 0.01, step % 2 * 40, off if 100 <= step < 300 else on) for step, time in enumerate(times)]
    nightproof.ingest(write(tmp_path / "p.csv", f"time,enmo,anglez,{name}", *rows[::-1]), tmp_path / "cohort")
    [night] = nightproof.detect(tmp_path / "cohort", tmp_path / "nights.csv").nights
    assert night.nonwear_minutes == pytest.approx(200 / 12, abs=0.01)


def test_a_column_of_that_name_with_other_values_is_refused(tmp_path):
    with pytest.raises(InputError, match='wear "left" must be true or false'):
        read_recordings(write(tmp_path / "p.csv", "time,enmo,anglez,wear", "2020-01-01 22:00,0,9,left"))
