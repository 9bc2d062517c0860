from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builders import instant, moments, write

from nightproof import InputError
from nightproof.files.tables import open_table
from nightproof.files.tables.times import NO_OFFSET, TimeReader


def read(path, date_format=None):
    table = open_table(path, {"time": ("time",)})
    return TimeReader(table, ("time",), date_format).read(table.read(), "time")


def spelled(tmp_path, *texts, date_format=None):
    return read(write(tmp_path / "t.csv", "time;x", *(f"{text};1" for text in texts)), date_format)


@pytest.mark.parametrize(
    ("text", "offset"),
    [
        ("2018-08-14T22:30:00-0400", -14_400),
        ("2018-08-14 22:30:00+05:30", 19_800),
        ("2018-08-14 22:30:00 +01", 3_600),
        ("2018-08-14t22:30:00.000z", 0),
        ("2018-08-14 22:30 UTC", 0),
        ("2018-08-14 22:29:59.9999", NO_OFFSET),
        ("2018/8/14 22:30", NO_OFFSET),
        ("14.08.2018 22:30", NO_OFFSET),
        ("8/14/18 10:30 PM", NO_OFFSET),
        ("14-Aug-18 22h30", NO_OFFSET),
        ("Tuesday, August 14th, 2018, 10:30 p.m.", NO_OFFSET),
        ("20180814 22:30:00", NO_OFFSET),
    ],
)
def test_spellings_of_one_time(tmp_path, text, offset):
    times = spelled(tmp_path, text)
    assert (times.wall[0], times.offset[0]) == (instant("2018-08-14T22:30"), offset)


@pytest.mark.parametrize(
    "text",
    [
        "2018-02-30 10:00",
        "2018-08-14 25:00",
        "2018-08-14 10:61",
        "0018-08-14 10:00",
        "2018-08-14 10:00 CST",
        "43326.9",
        "soon",
    ],
)
def test_what_is_no_time_is_refused_with_its_row(tmp_path, text):
    with pytest.raises(InputError, match=r"row 3: time .* (is not a date and time|whose name means several)"):
        spelled(tmp_path, "2018-08-14 10:00", text)


def test_day_and_month_take_the_one_order_that_fits_the_whole_file(tmp_path):
    assert spelled(tmp_path, "7-3-2016 0:00", "13-3-2016 0:00").wall[0] == instant("2016-03-07")
    assert spelled(tmp_path, "7-3-2016 0:00", "7-13-2016 0:00").wall[0] == instant("2016-07-03")
    assert spelled(tmp_path, "7-3-2016 0:00", date_format="%d-%m-%Y %H:%M").wall[0] == instant("2016-03-07")
    with pytest.raises(InputError, match="--date-format dmy or --date-format mdy"):
        spelled(tmp_path, "7-3-2016 0:00", "8-3-2016 0:00")
    with pytest.raises(InputError, match="no one order"):
        spelled(tmp_path, "13-3-2016 0:00", "3-13-2016 0:00")


@pytest.mark.parametrize("pattern", ["%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%d %I:%M:%S %p %z", "%d %b %Y %H:%M:%S.%f%z"])
def test_long_columns_agree_with_datetime_through_a_clock_change(tmp_path, pattern):
    expected = moments("2018-11-03T22:59:00-04:00", 3000, every=7)
    times = spelled(tmp_path, *(moment.strftime(pattern) for moment in expected))
    assert (times.wall - times.offset).tolist() == [moment.timestamp() for moment in expected]
    assert times.offset.tolist() == [moment.utcoffset().total_seconds() for moment in expected]


@pytest.mark.parametrize("damage", ["2018-11-03T23:6x:00-0400", "2018-11-03T23:40:60-0400", "2018-11-03T23;40:00-0400"])
def test_one_bad_row_in_a_long_column_is_found(tmp_path, damage):
    texts = [moment.strftime("%Y-%m-%dT%H:%M:%S%z") for moment in moments("2018-11-03T23:00:00-04:00", 2000)]
    texts[500] = f'"{damage}"'
    with pytest.raises(InputError, match="row 502"):
        spelled(tmp_path, *texts)


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_typed_timestamps_keep_their_zone(tmp_path, unit):
    expected = moments("2018-11-04T01:59:55-04:00", 2)
    pq.write_table(
        pa.table({"time": pa.array(expected, pa.timestamp(unit, "America/New_York"))}), tmp_path / "t.parquet"
    )
    times = read(tmp_path / "t.parquet")
    assert times.wall.tolist() == [instant("2018-11-04T01:59:55"), instant("2018-11-04T01:00:00")]
    assert times.offset.tolist() == [-14_400, -18_000]


@pytest.mark.parametrize("text", ["1534285800", "1534285800000", "1534285800.0"])
def test_unix_times_are_instants(tmp_path, text):
    times = spelled(tmp_path, text)
    assert (times.wall[0], times.offset[0], times.unix) == (1_534_285_800, 0, True)


def test_a_spreadsheets_day_numbers_are_dates(tmp_path):
    times = spelled(tmp_path, "43326.9375", "43327", "NA")
    assert times.wall[:2].tolist() == [instant("2018-08-14T22:30"), instant("2018-08-15")]
    assert (times.blank.tolist(), times.offset[0]) == ([False, False, True], NO_OFFSET)


@pytest.mark.parametrize("ending", ["", "Z", "-0400", "+05:30"])
def test_iso_times_of_mixed_widths_equal_pythons_own_reading(tmp_path, ending):
    texts = [f"2018-11-04T01:30:00{ending}", f"2018-11-04 01:30:04.5{ending}", f"1969-12-31T23:59:58.25{ending}"]
    table = open_table(write(tmp_path / "t.csv", "id,time", *(("a", text) for text in texts)), {"time": ["time"]})
    times = TimeReader(table, ("time",), None).read(table.read(), "time")
    expected = [datetime.fromisoformat(text) for text in texts]
    assert times.wall.tolist() == [int((each.replace(tzinfo=UTC).timestamp() + 0.5) // 1) for each in expected]
    assert times.offset.tolist() == [each.utcoffset().total_seconds() if ending else NO_OFFSET for each in expected]
