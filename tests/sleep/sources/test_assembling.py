import random
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builders import instant, moments, read_recordings, write, write_recording

from nightproof import InputError
from nightproof.files.tables import parquet
from nightproof.sleep import store
from nightproof.sleep.series import Clock

AUTUMN = moments("2018-11-04T00:30:00-04:00", 2500)
AUTUMN_CLOCK = Clock(instant("2018-11-04T00:30:00-04:00"), ((0, -14_400), (1080, -18_000)))
HEADER = "series_id,step,timestamp,enmo,anglez"


def bare(times):
    return [time.replace(tzinfo=None) for time in times]


def one(tmp_path, times, **reading):
    return read_recordings(write_recording(tmp_path / "r.csv", times), **reading)["p1"]


def test_an_offset_change_is_followed_as_recorded(tmp_path):
    series = one(tmp_path, AUTUMN).series
    assert (series.clock, len(series), series.present.all()) == (AUTUMN_CLOCK, 2500, True)


def test_a_time_zone_gives_offsets_to_bare_utc_and_unix_times(tmp_path):
    for times in (bare(AUTUMN), [time.astimezone(UTC) for time in AUTUMN], [int(time.timestamp()) for time in AUTUMN]):
        assert one(tmp_path, times, timezone="America/New_York").series.clock == AUTUMN_CLOCK


def test_without_a_zone_bare_times_are_one_local_clock(tmp_path):
    assert one(tmp_path, bare(AUTUMN[:100])).series.clock == Clock(instant("2018-11-04T00:30"), zoned=False)
    with pytest.raises(InputError, match=r"two different rows for 2018-11-04T01:00:00\..*--timezone"):
        one(tmp_path, bare(AUTUMN))


@pytest.mark.parametrize(
    ("start", "offsets"),
    [
        ("2018-11-04T00:30-04:00", ((0, -14_400), (1080, -18_000))),
        ("2018-03-11T01:30-05:00", ((0, -18_000), (360, -14_400))),
    ],
)
def test_a_device_that_kept_one_offset_is_put_on_its_zones_clock(tmp_path, start, offsets):
    times = moments(start, 2500, datetime.fromisoformat(start).tzinfo)
    for written in (times, bare(times) if "-03-" in start else times):
        assert one(tmp_path, written, timezone="America/New_York").series.clock == Clock(instant(start), offsets)
    assert one(tmp_path, times, timezone="Asia/Tokyo").series.clock == Clock(instant(start), offsets[:1])


def test_a_device_that_runs_straight_through_the_repeated_hour_has_kept_its_offset(tmp_path):
    recording = one(tmp_path, bare(moments("2018-11-04T00:30Z", 2500, UTC)), timezone="America/New_York")
    assert recording.series.clock.isoformat(2499) == "2018-11-04T02:58:15-05:00"  # Its own clock said 03:58:15.


def test_a_column_that_numbers_the_rows_is_not_taken_for_series(tmp_path):
    with pytest.raises(InputError, match="number the rows"):
        read_recordings(write(tmp_path / "r.csv", "id,time,enmo,anglez", *((n, AUTUMN[n], 0, 9) for n in range(50))))


def test_the_suffixes_that_ggir_piles_up_are_no_part_of_an_id(tmp_path):
    assert list(read_recordings(write(tmp_path / "P01.gt3x.RData.csv", "time,enmo,anglez", (AUTUMN[0], 0, 9)))) == [
        "P01"
    ]


def test_a_gap_is_missing_samples_and_nothing_shifts(tmp_path):
    times = moments("2020-01-01T00:59:00Z", 600, UTC)
    series = one(tmp_path, times[:13] + times[492:]).series
    assert (times[12].time().isoformat(), times[492].time().isoformat()) == ("01:00:00", "01:40:00")
    assert np.flatnonzero(~series.present).tolist() == list(range(13, 492))
    assert (len(series), series.enmo[492]) == (600, np.float32(0.013))


def test_an_identical_row_is_dropped_and_counted_and_a_differing_one_refused(tmp_path):
    rows = [f"p1,2020-01-01 00:00:{second:02},{second / 100},NA" for second in (0, 5, 5, 10)]
    recording = read_recordings(write(tmp_path / "r.csv", "id,time,enmo,anglez", *rows))["p1"]
    assert (len(recording.series), recording.issues) == (3, {"repeated_rows": 1})
    with pytest.raises(InputError, match='recording "p1" has two different rows for 2020-01-01T00:00:05'):
        read_recordings(write(tmp_path / "r.csv", "id,time,enmo,anglez", *rows, "p1,2020-01-01 00:00:05,0.05,3"))


def test_row_order_row_groups_and_files_make_no_difference(tmp_path, monkeypatch):
    rows = [(id_, step, time.isoformat(), step / 1e4, step % 90) for id_ in "abc" for step, time in enumerate(AUTUMN)]

    def stored(*files):
        return {id_: b"".join(store.encode(recording, None)) for id_, recording in read_recordings(*files).items()}

    expected = stored(write(tmp_path / "sorted.csv", HEADER, *rows))
    monkeypatch.setattr(parquet, "_PART_ROWS", 2000)
    for order in (sorted(rows, key=lambda row: row[1]), random.Random(0).sample(rows, len(rows))):
        table = pa.table(list(zip(*order, strict=True)), names=HEADER.split(","))
        pq.write_table(table, tmp_path / "r.parquet", row_group_size=1100)
        halves = write(tmp_path / "1.csv", HEADER, *order[:4000]), write(tmp_path / "2.csv", HEADER, *order[4000:])
        assert stored(tmp_path / "r.parquet") == stored(*halves) == expected


def test_a_file_without_ids_is_one_series_and_may_have_date_and_time_apart(tmp_path):
    path = write(
        tmp_path / "007.csv", "Date;Time;ENMO;Angle-Z", "31.12.2019;23:59:55;0,1;20", "01.01.2020;00:00:00;0,2;30"
    )
    series = read_recordings(path)["007"].series
    assert (series.clock.start, series.anglez.tolist()) == (instant("2019-12-31T23:59:55"), [20, 30])


def test_steps_that_start_late_keep_their_meaning(tmp_path):
    series = read_recordings(write(tmp_path / "r.csv", HEADER, ("a", 2, AUTUMN[2], 0, 9), ("a", 3, AUTUMN[3], 0, 9)))[
        "a"
    ].series
    assert (series.clock.start, series.present.tolist()) == (AUTUMN_CLOCK.start, [False, False, True, True])


@pytest.mark.parametrize("wrong", [0, 1500, 2499])
def test_a_step_that_disagrees_with_its_timestamp_is_refused_with_its_row(tmp_path, wrong):
    rows = [("a", step + (step == wrong), time, 0, 9) for step, time in enumerate(AUTUMN)]
    with pytest.raises(InputError, match=rf"row {wrong + 2}: .* is not the time of step {wrong + 1}"):
        read_recordings(write(tmp_path / "r.csv", HEADER, *rows))


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (moments("2020-01-01T00:00Z", 50, every=7), "a row every 7 s"),
        (moments("2020-01-01T00:00Z", 50, every=300), "a row every 300 s"),
        (moments("2020-01-01T00:00Z", 50, every=1), "a row every 1 s"),
        (moments("2020-01-01T00:00Z", 500, every=0.1), "a row every 1 s"),
        ([*AUTUMN[:9], "2018-11-04 00:31:02-04:00"], "row 11: .* off the 5 s grid"),
        ([*AUTUMN[:9], "2118-11-04 00:31:00-04:00"], "the limit is two years"),
        ([*AUTUMN[:9], "9018-11-04 00:31:00-04:00"], "from 1900 to 2199"),
        ([*AUTUMN[:9], "2018-11-04 00:31:00"], "row 11: only some of its timestamps have a UTC offset"),
        ([*AUTUMN[:9], ""], "row 11: timestamp .* is blank"),
        (["00:00:00", "00:00:05"], "has no date"),
        ([1_600_000_000, 1_600_000_005], "--timezone"),
    ],
)
def test_clocks_that_cannot_be_trusted_are_refused(tmp_path, times, message):
    with pytest.raises(InputError, match=message):
        one(tmp_path, times)


@pytest.mark.parametrize(
    ("enmo", "angle", "flag"), [(1000, 1, {"enmo_unit": "mg"}), (1, np.pi / 180, {"angle_unit": "rad"})]
)
def test_other_units_are_refused_with_the_flag_that_converts_them(tmp_path, enmo, angle, flag):
    rows = [("a", step, time, enmo * 0.02, angle * (step % 180 - 90)) for step, time in enumerate(AUTUMN)]
    path, [(name, unit)] = write(tmp_path / "r.csv", HEADER, *rows), flag.items()
    with pytest.raises(InputError, match=f"--{name.replace('_', '-')} {unit}"):
        read_recordings(path)
    series = read_recordings(path, **flag)["a"].series
    assert (series.enmo[0], series.anglez[0]) == pytest.approx((0.02, -90))


def test_a_label_column_holds_numbers_or_stages(tmp_path):
    cells = ["1", "0", "", "1.0", "N2", "Wake", "REM", "?", "TRUE"]
    path = write(
        tmp_path / "r.csv",
        "time,enmo,anglez,PSG",
        *((time, 0, 9, cell) for time, cell in zip(AUTUMN, cells, strict=False)),
    )
    assert read_recordings(path, labels="psg")["r"].labels.tolist() == [1, 0, -1, 1, 6, 0, 8, -1, 1]


def test_kaggles_own_file_and_a_device_file_are_read(shared, tmp_path):
    files = [tmp_path / "kaggle.parquet", tmp_path / "watch.gt3x"]
    for file, name in zip(files, ["cmidss/test_series.parquet", "devices/pygt3x_small.gt3x"], strict=True):
        file.symlink_to(shared / name)
    recordings = read_recordings(*files)
    assert recordings["038441c925bb"].series.clock == Clock(instant("2018-08-14T15:30-04:00"), ((0, -14_400),))
    assert recordings["watch"].series.clock.zoned
    assert len(recordings) == 4


def test_rows_with_date_and_time_apart_may_be_shuffled(tmp_path):
    times = random.Random(0).sample(moments("2020-01-01T12:00Z", 40_000, UTC), 40_000)
    path = write(tmp_path / "r.csv", "date,time,enmo,anglez", *((time.date(), time.time(), 0, 9) for time in times))
    assert read_recordings(path)["r"].series.present.sum() == 40_000


def test_a_device_without_an_offset_takes_the_zones_at_its_start(shared, tmp_path):
    (tmp_path / "w.cwa").symlink_to(shared / "devices/ggirread_ax3.cwa")
    bare_clock, clock = (
        read_recordings(tmp_path / "w.cwa", timezone=zone)["w"].series.clock for zone in (None, "Asia/Tokyo")
    )
    assert clock == Clock(bare_clock.start - 9 * 3600, ((0, 9 * 3600),))


def test_a_new_offset_under_an_unbroken_wall_clock_is_a_gap(tmp_path):
    series = one(tmp_path, ["2020-01-01 00:00:00Z", "2020-01-01 00:00:05Z", "2020-01-01 00:00:10-01:00"]).series
    assert np.flatnonzero(series.present).tolist() == [0, 1, 722]


@pytest.mark.parametrize("first", [-3, 0.5])
def test_steps_are_whole_and_not_negative(tmp_path, first):
    with pytest.raises(InputError, match=r"row 2: step .* whole number from 0"):
        read_recordings(write(tmp_path / "r.csv", HEADER, *(("a", first + n, AUTUMN[n], 0, 9) for n in range(2))))
