import csv
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from builders import contents, moments, write, write_recording

import nightproof
from nightproof.sleep.annotations import read_nights
from nightproof.sleep.reading import Reading


def test_wristpys_output_is_read_as_it_is_and_its_nights_are_found(shared, tmp_path):
    source = shared / "devices/wristpy_three_nights.csv"
    nights = nightproof.detect(source, tmp_path / "nights.csv").nights
    theirs = np.array([row["sleep_windows_epoch"] == "true" for row in csv.DictReader(source.read_text().splitlines())])
    assert [night.night for night in nights] == [1, 2, 3]
    assert all(theirs[night.onset_step : night.wakeup_step].mean() > 0.7 for night in nights)


def test_a_series_without_a_period_has_one_blank_row(tmp_path):
    nightproof.detect(write_recording(tmp_path / "r.csv", moments("2020-01-01T22:00Z", 99)), tmp_path / "nights.csv")
    assert (tmp_path / "nights.csv").read_text().splitlines()[1:] == [
        'p1,1,,,,,,,false,"no period found, as the night was not recorded",0.0,,,,,,,2020-01-01,false'
    ]


def test_the_table_has_the_format_that_its_name_promises(cohort, tmp_path):
    excel = partial(pd.read_excel, engine="openpyxl")
    readers = {"csv": pd.read_csv, "xlsx": excel, "parquet": pd.read_parquet, "tsv": pd.read_table}
    for suffix in readers:
        nightproof.detect(cohort, tmp_path / f"nights.{suffix}")
    first, *others = (read(tmp_path / f"nights.{suffix}") for suffix, read in readers.items())
    for other in others:
        pd.testing.assert_frame_equal(
            first.dropna(axis=1, how="all"), other.dropna(axis=1, how="all"), check_dtype=False
        )
    with pytest.raises(nightproof.InputError, match=r"would not be a \.sav file"):
        nightproof.detect(cohort, tmp_path / "nights.sav")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_its_own_files_are_replaced_only_when_asked(tmp_path, suffix):
    source = write_recording(tmp_path / "r.csv", moments("2020-01-01T22:00Z", 99))
    files = {"output": f"n.{suffix}", "means": f"m.{suffix}", "epochs": "e.csv", "html": "p.html"}
    files = {name: tmp_path / file for name, file in files.items()}
    nightproof.detect(source, **files)
    before = contents(tmp_path)
    with pytest.raises(nightproof.InputError, match="Add overwrite=True"):
        nightproof.detect(source, **files)
    assert contents(tmp_path) == before
    nightproof.detect(write_recording(source, moments("2020-01-01T22:00Z", 99), "p2"), **files, overwrite=True)
    assert not set(contents(tmp_path).items()) & set(before.items())


@pytest.mark.parametrize("taken", ["output", "means", "epochs"])
def test_a_recording_is_never_overwritten(tmp_path, taken):
    write_recording(tmp_path / "p1.csv", moments("2020-01-01T22:00Z", 99))
    files = {"output": tmp_path / "n.csv", taken: write_recording(tmp_path / "p2.csv", moments("2020-01-01T22:00Z", 9))}
    before = contents(tmp_path)
    with pytest.raises(nightproof.InputError, match="is not as this command writes it"):
        nightproof.detect(tmp_path, **files, overwrite=True)
    assert contents(tmp_path) == before


def test_a_diary_is_not_overwritten_under_another_spelling_nor_a_workbook_with_a_further_sheet(cohort, tmp_path):
    nightproof.detect(cohort, tmp_path / "n.xlsx")
    with pytest.raises(nightproof.InputError, match="is given twice"):
        nightproof.detect(cohort, tmp_path / "sub/../n.xlsx", events=tmp_path / "n.xlsx", overwrite=True)
    with pd.ExcelWriter(tmp_path / "n.xlsx", mode="a") as book:
        pd.DataFrame({"mine": [1]}).to_excel(book, sheet_name="notes")
    with pytest.raises(nightproof.InputError, match="is not as this command writes it"):
        nightproof.detect(cohort, tmp_path / "n.xlsx", overwrite=True)


def test_the_page_names_each_recorded_night_that_is_not_valid(cohort, tmp_path):
    rows = pd.read_parquet(cohort / "train_series.parquet")
    whose = rows.series_id.iloc[0]
    rows.loc[(rows.series_id == whose) & rows.step.between(17_280, 2 * 17_280), "anglez"] = 10
    rows.to_parquet(tmp_path / "r.parquet")
    nights = nightproof.detect(tmp_path / "r.parquet", tmp_path / "n.csv", html=tmp_path / "p.html").nights
    unworn = next(night for night in nights if (night.series_id, night.problem) == (whose, "not worn"))
    top = re.sub("<[^>]+>", " ", (tmp_path / "p.html").read_text("utf-8").partition("Each person's means")[0])
    assert re.search(rf"not valid.*{whose} +{unworn.night_of} +not worn", top)


def test_a_night_that_the_diary_lacks_is_named_and_marked(cohort, tmp_path):
    rows = pd.read_parquet(cohort / "train_series.parquet")
    rows[rows.series_id == rows.series_id[0]].to_parquet(tmp_path / "r.parquet")
    nights = [night for night in nightproof.detect(tmp_path / "r.parquet", tmp_path / "a.csv").nights if night.valid]
    typed = [f"{night.series_id},{'?' if night is nights[1] else night.onset},{night.wakeup},10" for night in nights]
    diary = write(tmp_path / "d.csv", "id,Lights off,wakeup,Mins to fall asleep", *typed)
    found = nightproof.detect(tmp_path / "r.parquet", tmp_path / "b.csv", events=diary)
    assert [night.guided for night in found.nights if night.valid] == [night is not nights[1] for night in nights]
    assert f"no times in bed for {nights[1].night_of}" in str(found)
    assert 'plus "Mins to fall asleep"' in read_nights(diary, Reading()).read[0]


def test_every_misspelt_id_of_a_diary_is_named_at_once(cohort, tmp_path):
    nights = [f"{id_},2020-01-01 23:00,2020-01-02 07:00" for id_ in ("SIM001", "sim2")]
    with pytest.raises(nightproof.InputError, match=r'did you mean "sim001"\? Likewise "sim2" for "sim002"'):
        nightproof.detect(cohort, tmp_path / "n.csv", events=write(tmp_path / "d.csv", "id,onset,wakeup", *nights))
