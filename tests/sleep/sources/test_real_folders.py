"""Recordings as devices, pipelines and people leave them."""

import gzip
from datetime import UTC

import numpy as np
import pandas as pd
import pytest
from builders import instant, moments, read_recordings, write, write_recording

import nightproof
from nightproof import InputError

TIMES = moments("2020-01-01T22:00-05:00", 900)


def frame(tmp_path, id_):
    path = write_recording(tmp_path / "scratch.csv", TIMES, id_, ord(id_[0]) % 10)
    return pd.read_csv(path)


def ingested(source, tmp_path, **options):
    summary = nightproof.ingest(source, tmp_path / "cohort", **options)
    return sorted(path.stem for path in (tmp_path / "cohort").iterdir()), str(summary)


def test_every_file_in_a_folder_is_read_or_named(tmp_path):
    (source := tmp_path / "raw").mkdir()
    frame(tmp_path, "a").to_json(source / "a.json", orient="records")
    frame(tmp_path, "b").to_csv(source / "b.txt", sep="\t", index=False)
    (source / "c.csv.gz").write_bytes(gzip.compress(frame(tmp_path, "c").to_csv(index=False).encode()))
    write(source / "README.txt", "Collected in January.")
    ids, said = ingested(source, tmp_path)
    assert ids == ["a", "b", "c"]
    assert 'Passed over 1 file that is no recording: "README.txt".' in said


def test_hive_partitions_give_the_ids(tmp_path):
    pd.concat(frame(tmp_path, id_) for id_ in "ab").to_parquet(tmp_path / "raw", partition_cols=["series_id"])
    assert ingested(tmp_path / "raw", tmp_path)[0] == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "id_"), [("P01 (2024-04-30).csv", "P01"), ("12345__012345_2024-05-07 10-01-59.csv", "12345")]
)
def test_an_id_is_derived_from_a_makers_name_and_shown(tmp_path, name, id_):
    frame(tmp_path, "a").drop(columns="series_id").to_csv(tmp_path / name, index=False)
    ids, said = ingested(tmp_path / name, tmp_path)
    assert ids == [id_]
    assert f'"{id_}" for "{name}"' in said


def test_ggirs_own_epochs(shared, tmp_path):
    assert ingested(next(shared.glob("ggir/MECSLEEP01*")), tmp_path)[0] == ["MECSLEEP01"]


@pytest.mark.parametrize("reading", [{}, {"enmo_unit": "g"}])
def test_a_code_for_missing_is_no_value(tmp_path, reading):
    rows = frame(tmp_path, "a")
    rows.loc[5, "enmo"] = -99
    rows.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match="falls to -99, which no sensor gives"):
        read_recordings(tmp_path / "a.csv", **reading)


def test_int96_is_utc(faults):
    zoned, int96 = (
        read_recordings(faults / f"tables/{name}.parquet", timezone="Europe/Amsterdam")["a"].series.clock
        for name in ("zoned", "int96")
    )
    assert int96 == zoned
    assert zoned.start == instant("2023-10-28T23:00Z")


def test_a_device_keeps_the_offset_of_the_day_it_was_set_up(faults):
    [recording] = read_recordings(faults / "devices/set_before_dst.cwa", timezone="Europe/London").values()
    assert recording.series.clock.isoformat(0) == "2023-03-27T12:00:00+01:00"  # Its own clock said 11:00.


def test_decimal_commas_in_a_geneactiv_header(faults):
    comma, dot = (read_recordings(faults / f"devices/{name}.bin")[name].series for name in ("comma", "dot"))
    assert comma.clock == dot.clock
    assert np.array_equal(comma.anglez, dot.anglez, equal_nan=True)


def test_recordings_in_utc_need_to_be_told_the_diarys_zone(tmp_path):
    (source := tmp_path / "raw").mkdir()
    for tilt, id_ in enumerate("abcdefg"):
        write_recording(source / f"{id_}.csv", moments("2020-01-01T21:00Z", 1800, UTC), id_, tilt)
    diary = write(tmp_path / "d.csv", "id,onset,wakeup", *((id_, "2020-01-01 22:10", "23:00") for id_ in "abcdefg"))
    with pytest.raises(InputError, match=r'timezone="UTC"'):
        nightproof.freeze(source, tmp_path / "study", events=diary)
    for zone, minutes in (("UTC", 70), ("Europe/Berlin", 10)):
        study = nightproof.freeze(source, tmp_path / zone[:3], events=diary, timezone=zone)
        assert study.dataset("all")[0].labels.argmax() == 12 * minutes
