import csv

import numpy as np
from builders import moments, write_recording

import nightproof


def test_wristpys_output_is_read_as_it_is_and_its_nights_are_found(shared, tmp_path):
    source = shared / "devices/wristpy_three_nights.csv"
    nights = nightproof.detect(source, tmp_path / "nights.csv").nights
    theirs = np.array([row["sleep_windows_epoch"] == "true" for row in csv.DictReader(source.read_text().splitlines())])
    assert [night.night for night in nights] == [1, 2, 3]
    assert all(theirs[night.onset_step : night.wakeup_step].mean() > 0.7 for night in nights)


def test_a_series_without_a_period_has_one_blank_row(tmp_path):
    nightproof.detect(write_recording(tmp_path / "r.csv", moments("2020-01-01T22:00Z", 99)), tmp_path / "nights.csv")
    assert (tmp_path / "nights.csv").read_text().splitlines()[1:] == ["p1,,,,,,,"]
