"""Real exports, held to what their makers' software scored in them."""

import csv
import re
from contextlib import suppress
from datetime import datetime, time

import numpy as np
import openpyxl
import pandas as pd
import pytest
from builders import read_recordings

import nightproof


def detected(path, tmp_path, detector):
    result = nightproof.detect(path, tmp_path / "n.csv", epochs=tmp_path / "e.csv", detector=detector)
    return [night for night in result.nights if night.valid], pd.read_csv(tmp_path / "e.csv")


@pytest.mark.parametrize("source", [".agd", "-10sec60sec.agd", "-Sadeh.csv"])
@pytest.mark.parametrize(("detector", "export"), [("sadeh", "Sadeh"), ("cole-kripke", "ColeKripke")])
def test_actilifes_scoring_is_met_in_every_minute(shared, tmp_path, source, detector, export):
    stem = f"{shared}/counts/actilife/GT3XPlus-RawData-Day01"
    epochs, theirs = detected(stem + source, tmp_path, detector)[1], pd.read_csv(f"{stem}-{export}.csv")
    assert epochs.state.tolist() == theirs["Sleep or Awake?"].map({"S": "sleep", "W": "wake"}).tolist()
    assert epochs.timestamp[0] == "2012-06-27T10:54:00"


def test_actilifes_period_and_its_measures(shared, tmp_path):
    (night,) = detected(shared / "counts/actilife/GT3XPlus-RawData-Day01.agd", tmp_path, None)[0]
    theirs = pd.read_csv(shared / "counts/actilife/GT3XPlus-RawData-Day01-sleep-periods.csv").iloc[0]
    assert (f"{night.onset}Z", f"{night.wakeup}Z") == (theirs.onset, theirs.out_bed_time)
    assert (night.total_sleep_time, night.awakenings) == (theirs.total_sleep_time, theirs.nb_awakenings)


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(("name", "column"), [("eng", 6), ("fr", 7), ("ger_no_light", 6), ("dutch", 6)])
def test_actiwares_scoring_is_met_in_every_scored_epoch(shared, tmp_path, name, column):
    path = shared / f"counts/actiware/{name}.csv"
    rows = [row for row in rows_of(path) if len(row) > column and row[0].isdigit() and row[column]]
    theirs = np.array([row[column] for row in rows])
    is_scored, ours = np.isin(theirs, ["0", "1"]), detected(path, tmp_path, "oakley")[1].probability.to_numpy()
    assert is_scored.sum() > 50
    assert (ours[is_scored] != (theirs[is_scored] == "0")).sum() <= 1


@pytest.mark.parametrize("detector", ["oakley", "device"])
@pytest.mark.parametrize(
    ("name", "label", "sleep_time"), [("eng", "SLEEP", 11), ("fr", "SOMMEIL", None), ("ger_no_light", "SCHLAF", 18)]
)
def test_actiwares_periods_and_sleep_times(shared, tmp_path, name, label, sleep_time, detector):
    path = shared / f"counts/actiware/{name}.csv"
    theirs, nights = [row for row in rows_of(path) if row[:1] == [label]], detected(path, tmp_path, detector)[0]
    for night, row in zip(nights, theirs, strict=True):
        start, end = [cell.zfill(8) for cell in row if re.fullmatch(r"\d+:\d\d:\d\d", cell)]
        assert (night.onset[11:], night.wakeup[11:]) == (start, end)
        assert sleep_time is None or night.total_sleep_time == float(row[sleep_time].replace(",", "."))


@pytest.mark.parametrize(
    ("name", "start", "seconds", "samples", "first_counts"),
    [
        ("ggirread_ActiGraph13.csv", "2013-08-26T09:00", 60, 248, [0]),
        ("ggirread_ActiGraph13_timestamps_headers.csv", "2017-09-12T15:00", 60, 17, []),
        ("ggirread_Actiwatch.AWD", "2009-10-01T17:00", 60, 329, [0, 498, 394]),
        ("pyactigraphy_example_01.AWD", "1918-01-23T13:58", 60, 18_401, [0, 0, 0, 149]),
        ("pyactigraphy_test_sample_aw4.AWD", "2011-02-22T12:00", 60, 31_854, [1124, 2460]),
        ("pyactigraphy_test_sample_awl.AWD", "1996-11-10T16:22", 60, 12_774, [776, 584]),
        ("pyactigraphy_test_sample_aws.AWD", "1999-01-14T15:07", 60, 1_521, [208, 36]),
        ("pyactigraphy_test_sample.mtn", "2018-05-23T17:30", 5, 5_978, [0]),
        ("pyactigraphy_test_sample_atr.txt", "1918-01-01T09:00", 60, 5_760, [1851, 2683]),
    ],
)
def test_every_other_file_opens(shared, name, start, seconds, samples, first_counts):
    (recording,) = read_recordings(shared / "counts/other" / name).values()
    series = recording.series
    assert (series.clock.isoformat(0), series.clock.sample_seconds, len(series)) == (f"{start}:00", seconds, samples)
    assert series.counts[: len(first_counts)].tolist() == first_counts


def test_trees_find_most_of_the_wake_of_real_people_out_of_fold(shared, tmp_path):
    from sklearn.metrics import roc_curve

    study = nightproof.freeze(shared / "walch/epochs.parquet", tmp_path / "s", labels="stage", channels="pulse_sd")
    answers = pd.read_parquet(study.score("trees", partition="folds").path / "predictions.parquet")
    index = pd.read_parquet(study.path / "index/folds.parquet")
    missed_wake, found_sleep, _ = roc_curve(index.target[index.context_eligible], answers.probability)
    assert 1 - np.interp(0.93, found_sleep, missed_wake) >= 0.70


def as_excel_takes(cell):
    """A cell of a CSV as the number, date or time that Excel makes of it."""
    for parse in (float, lambda text: datetime.strptime(f"{text}Z", "%I:%M %p%z").time(), time.fromisoformat):
        with suppress(ValueError):
            return cell if cell.isalpha() else parse(cell)
    return cell or None


def saved_as_a_workbook(path, rows, *other_sheets):
    book = openpyxl.Workbook(write_only=True)
    for own in (rows, *other_sheets):
        sheet = book.create_sheet()
        for row in own:
            sheet.append(list(map(as_excel_takes, row)))
    book.save(path)
    return path


@pytest.mark.parametrize(
    "name",
    ["actiware/dutch.csv", "actilife/GT3XPlus-RawData-Day01-Sadeh.csv", "other/ggirread_ActiGraph13.csv"],
)
def test_an_export_that_was_saved_again_in_excel_reads_the_same(shared, tmp_path, name):
    path = shared / "counts" / name
    (original,) = read_recordings(path).values()
    (resaved,) = read_recordings(saved_as_a_workbook(tmp_path / "p1.xlsx", rows_of(path))).values()
    ours, theirs = resaved.series, original.series
    assert (ours.clock, ours.layout, ours.marked_nonwear) == (theirs.clock, theirs.layout, theirs.marked_nonwear)
    np.testing.assert_equal(ours.channels, theirs.channels)


def test_an_export_beside_another_sheet_is_refused(shared, tmp_path):
    rows = rows_of(shared / "counts/other/ggirread_ActiGraph13.csv")
    with pytest.raises(nightproof.InputError, match="one of several sheets"):
        read_recordings(saved_as_a_workbook(tmp_path / "p1.xlsx", [["Notes"]], rows))


def test_a_night_that_the_diary_lacks_is_sought_in_the_exports_own_rest(shared, tmp_path):
    path = shared / "counts/actiware/eng.csv"
    first, *others = (night for night in nightproof.detect(path, tmp_path / "alone.csv").nights if night.valid)
    (tmp_path / "diary.csv").write_text(f"id,onset,wakeup\neng,{first.onset},{first.wakeup}")
    result = nightproof.detect(path, tmp_path / "guided.csv", events=tmp_path / "diary.csv")
    assert others
    assert [night for night in result.nights if night.valid][1:] == others
    assert "own interval of rest stands in" in str(result)
