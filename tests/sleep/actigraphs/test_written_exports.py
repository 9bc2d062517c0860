"""Each maker's file, written here with simulated counts, as it comes and as it goes wrong."""

import gzip
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import numpy as np
import pytest
from builders import read_recordings, write

import nightproof
from nightproof import InputError

START = datetime.fromisoformat("2024-03-04 23:58")
COUNTS = [120, 0, 7, 3000, 0, 45]
EPOCHS = [(START + timedelta(minutes=minute), count) for minute, count in enumerate(COUNTS)]
NAME, BORN = "Somebody", "1961-07-13"
ACTILIFE = [
    "------------ Data File Created By ActiGraph GT3X+ ActiLife v6.13.3 date format dd/MM/yyyy Filter Normal ---",
    *("Serial Number: NEO1", "Start Time 23:58:00", "Start Date 04/03/2024", "Epoch Period (hh:mm:ss) 00:00:30"),
    *("Download Time 12:00:00", "Download Date 05/04/2024", "Current Memory Address: 0", "Battery: 4.1  Mode = 13"),
    "-" * 50,
]


def agd(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE settings (settingName, settingValue)")
        database.execute("INSERT INTO settings VALUES ('subjectname', ?), ('dateOfBirth', ?)", (NAME, BORN))
        database.execute("CREATE TABLE data (dataTimestamp INTEGER, axis1 REAL, lux REAL)")
        for time, count in EPOCHS:
            ticks = (time - datetime.fromisoformat("0001-01-01")) // timedelta(microseconds=1) * 10
            halves = [(ticks, count - count // 2), (ticks + 30 * 10**7, count // 2)]
            database.executemany("INSERT INTO data VALUES (?, ?, 9)", halves)


def actiware(separator, date, header, status):
    rows = [[at + 1, f"{time:{date}}", time.time(), count, 9, "NaN", status] for at, (time, count) in enumerate(EPOCHS)]
    table = [separator.join(f'"{cell}"' for cell in row) + separator for row in (header.split(","), *rows)]
    return [
        '"Actiware Export File"',
        f'"Full Name:","{NAME}"',
        f'"Born:","{BORN}"',
        *[""] * 150,
        table[0],
        "",
        *table[1:],
    ]


FILES = {
    "a.agd": agd,
    "a.AWD": [NAME, "04-Mär-2024", "23:58", " 4 ", "63", "L1", "F", *(f"{count} , 9,00 M" for count in COUNTS)],
    "a.mtn": [
        f"<motionfile><property><name>+DOB</name><content>{BORN}</content></property>",
        f"<property><name>=StartTime</name><content>{START}</content></property>",
        f'<channel><name>motion</name><epoch>60</epoch><data encoding="text">{str(COUNTS)[1:-1]},</data></channel>',
        '<channel><name>Light</name><epoch>60</epoch><data encoding="text">9,9,9,9,9,9</data></channel></motionfile>',
    ],
    "awd.txt": [NAME, "04-Mar-2024", "23:58", "4", "63", "V1", "F", *map(str, COUNTS)],
    "actilife.csv": [*ACTILIFE, *(f"{half},1,1,0" for count in COUNTS for half in (count, 0))],
    "named.csv": [*ACTILIFE, "TimeStamp,axis1", *(f"{time.isoformat()}Z,{count}" for time, count in EPOCHS)],
    "us.csv": actiware(",", "%m/%d/%Y", "Line,Date,Time,Activity,White Light,Sleep/Wake,Interval Status", "ACTIVE"),
    "es.csv": actiware(";", "%d/%m/%Y", "Línea,Fecha,Hora,Actividad,Luz,Sueño/Vigilia,Estado del intervalo", "ACTIVO"),
    "acttrust.txt": [
        *("+---+ Condor Instruments Report +---+", f"SUBJECT_NAME : {NAME}", "+---+", "DATE/TIME;PIM;LIGHT;STATE"),
        *(f"{time + timedelta(seconds=count == 7):%d/%m/%Y %H:%M:%S};{count};9;0" for time, count in EPOCHS),
    ],
    "plain.csv": ["Date,Time,Activity", *(f"{time:%d/%m/%Y,%H:%M},{count}" for time, count in EPOCHS)],
}


ANOTHER_START = "<property><name>=StartTime</name><content>2024-03-05 08:00:00</content></property>"


def edit(offset, values):
    place = f"<epoch>60</epoch><offset>{offset}</offset>"
    return f'<channel edit="true"><name>motion</name>{place}<data encoding="text">{values}</data></channel>'


def written(folder, name):
    FILES[name](folder / name) if callable(FILES[name]) else write(folder / name, *FILES[name])
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_its_counts_and_keeps_nothing_of_its_subject(tmp_path, name):
    path = written(tmp_path, name)
    (recording,) = read_recordings(path).values()
    assert (recording.series.counts.tolist(), recording.series.clock.isoformat(0)) == (COUNTS, START.isoformat())
    said = str(nightproof.ingest(path, tmp_path / "cohort"))
    kept = said.encode() + b"".join(file.read_bytes() for file in (tmp_path / "cohort").iterdir())
    assert NAME.encode() not in kept
    assert BORN.encode() not in kept


@pytest.mark.parametrize(
    ("name", "channel"),
    [("a.agd", "lux"), ("a.AWD", "light"), ("a.mtn", "light"), ("us.csv", "white_light"), ("acttrust.txt", "light")],
)
def test_a_further_sensor_is_a_channel_when_named(tmp_path, name, channel):
    (recording,) = read_recordings(written(tmp_path, name), channels=(channel,)).values()
    assert recording.series.channels[channel].tolist() == [9] * len(COUNTS)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("a.AWD", " 4 \n", "7\n", "row 4: this is no code"),
        ("a.AWD", "3000 ,", "3x00 ,", "row 11: .* is no count"),
        ("a.AWD", "L1\nF\n", "L1\n", "row 7: this is a count"),
        ("plain.csv", ",3000", ",3.001", "a point between thousands"),
        ("a.mtn", "<motionfile>", "<!DOCTYPE a><motionfile>", "not a whole MotionWatch file"),
        ("a.mtn", "</motionfile>", f"{ANOTHER_START}</motionfile>", "two different starts"),
        ("a.mtn", "</motionfile>", f"{edit(90, '1')}</motionfile>", "does not hold its counts as plain lists"),
        ("a.mtn", "</motionfile>", f"{edit(6 * 10**11, '1')}</motionfile>", "over the limit of 12,648,960 epochs"),
        ("a.mtn", "3000", "3x00", "does not hold its counts as plain lists"),
        ("actilife.csv", "Filter Normal", "at 30 Hz", "raw acceleration as text"),
        ("actilife.csv", "date format dd/MM/yyyy", "", "can be read in two ways"),
        ("us.csv", '"ACTIVE"', '"DOZING"', "is no known status"),
        ("us.csv", '"Activity"', '"Marker"', "no table of epochs"),
        ("plain.csv", ",3000", ",-99", "counts fall to -99"),
    ],
)
def test_a_fault_is_refused_by_its_cause(tmp_path, name, old, new, message):
    path = written(tmp_path, name)
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        read_recordings(path)


@pytest.mark.parametrize("name", FILES)
def test_damage_at_any_place_is_read_or_refused(tmp_path, name):
    path, random = written(tmp_path, name), np.random.default_rng(0)
    whole, refused = path.read_bytes(), 0
    for at in random.integers(len(whole), size=40).tolist():
        middle = bytes(random.choice(list(b'09,;"\n-:a\0\xff'), 2).tolist())
        path.write_bytes(whole[:at] + (middle + whole[at + 2 :] if at % 3 else b""))
        try:
            read_recordings(path)
        except InputError:
            refused += 1
    assert refused


def test_motionwares_edits_and_zone_are_applied_and_said(tmp_path):
    path = written(tmp_path, "a.mtn")
    zone = "".join(f"<property><name>=TimeZoneAdjusted</name><content>{n}</content></property>" for n in (60, -120))
    path.write_text(
        path.read_text().replace("</motionfile>", f"{edit(120, '-1,-1')}{edit(300, '8,9')}{zone}</motionfile>")
    )
    (recording,) = read_recordings(path).values()
    np.testing.assert_array_equal(recording.series.counts, [120, 0, np.nan, np.nan, 0, 8, 9])
    assert recording.series.clock.isoformat(0) == "2024-03-04T21:58:00"
    assert "edits that were made in MotionWare, with its clock moved by -120" in str(
        nightproof.ingest(path, tmp_path / "c")
    )


@pytest.mark.parametrize("header", ["DATE/TIME", "#ActLogModel=2.0.0\nDATE/TIME", "DATE;TIME"])
def test_acttrusts_states_are_condors_and_a_row_of_a_reset_clock_is_left_out(tmp_path, header):
    between, states = ";" if ";" in header else " ", [0, 2, 1, 2, 4, 7]
    rows = [
        f"{time:%d/%m/%Y}{between}{time:%T};{count};{state}"
        for (time, count), state in zip(EPOCHS, states, strict=True)
    ]
    path = write(tmp_path / "a.txt", f"{header};PIM;STATE", f"01/01/1970{between}00:00:07;5;0", *rows)
    series = read_recordings(path)["a"].series
    assert (series.counts.tolist(), series.maker, series.marked_nonwear) == (COUNTS, "ActTrust", ((4, 5),))
    assert series.channels["device_sleep"].tolist() == [0, 0, 1, 0, 0, 0]
    assert series.channels["device_interval"].tolist() == [0, 1, 1, 1, 0, 0]
    said = " ".join(nightproof.ingest(path, tmp_path / "cohort").read)
    assert "without 1 row that its clock dated to 1970 or 2000, with a lab's own states (7) taken as awake" in said


def test_acttrusts_rows_are_refused_where_several_in_a_row_come_from_a_reset_clock(tmp_path):
    rows = ["25/03/2024 23:00:00;5", "01/01/2000 00:00:00;5", "01/01/2000 00:01:00;5"]
    with pytest.raises(InputError, match=r"row 3: .* a clock that was reset"):
        read_recordings(write(tmp_path / "a.txt", "DATE/TIME;PIM", *rows))


def test_an_old_actigraph_file_with_several_epochs_on_a_line_is_refused(tmp_path):
    with pytest.raises(InputError, match="several epochs on a line"):
        read_recordings(write(tmp_path / "a.dat", *ACTILIFE, "1\t2\t3\t4\t5\t6", "7\t8\t9\t10\t11\t12"))


@pytest.mark.parametrize("name", ["a.AWD", "actilife.csv", "us.csv", "acttrust.txt"])
def test_more_lines_than_a_recording_may_have_are_refused_unread(tmp_path, name):
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress(written(tmp_path, name).read_bytes() + b"0\n" * 13_000_000, 1))
    with pytest.raises(InputError, match="over the limit of 12,648,960 epochs"):
        read_recordings(path)


def test_a_log_of_too_many_tags_is_refused_unparsed(tmp_path):
    with pytest.raises(InputError, match="over the limit of 1,000,000 tags"):
        read_recordings(write(tmp_path / "a.mtn", "<a/>" * 1_000_001))


def test_acttrusts_table_may_have_a_title_and_points_between_thousands(tmp_path):
    rows = ["25/03/2024 23:00:00;2.001", "25/03/2024 23:01:00;20", "25/03/2024 23:02:00;12.340"]
    series = read_recordings(write(tmp_path / "a.txt", "First visit", "DATE/TIME;PIM", *rows))["a"].series
    assert series.counts.tolist() == [2001, 20, 12340]


def test_a_count_below_zero_in_an_awd_is_a_missing_epoch(tmp_path):
    path = written(tmp_path, "a.AWD")
    path.write_text(path.read_text("utf-8").replace("3000 ,", "-1 ,"), "utf-8")
    np.testing.assert_array_equal(read_recordings(path)["a"].series.counts, [120, 0, 7, np.nan, 0, 45])


def test_motionwatchs_counts_of_three_axes_are_another_unit_than_those_of_one(tmp_path):
    (tmp_path / "watches").mkdir()
    one = written(tmp_path / "watches", "a.mtn")
    three = one.with_name("b.mtn")
    three.write_text(one.read_text().replace("<epoch>", "<units>Triaxial-Counts</units><epoch>", 1))
    assert "was made for" not in str(nightproof.detect(one, tmp_path / "one.csv"))
    said = str(nightproof.detect(three, tmp_path / "three.csv"))
    assert "made for Actiwatch's counts, and these are tri-axial MotionWatch's" in said
    nightproof.ingest(tmp_path / "watches", tmp_path / "cohort")
    diary = write(tmp_path / "d.csv", "series_id,onset,wakeup", "a,2024-03-04 23:59,2024-03-05 00:02")
    with pytest.raises(InputError, match="each maker's counts are another unit"):
        nightproof.audit(data=tmp_path / "cohort", events=diary, output=tmp_path / "coverage.json")


def test_motionwares_table_is_known_by_its_unit(tmp_path):
    rows = [f"{time:%d/%m/%Y,%T},{count or 'n/a'},9" for time, count in EPOCHS]
    header = (f"UserName:,{NAME}", "", "Raw data:", "Date,Time,Activity (MW counts),Light (lux)")
    series = read_recordings(write(tmp_path / "a.csv", *header, *rows))["a"].series
    np.testing.assert_array_equal(series.counts, [120, np.nan, 7, 3000, np.nan, 45])
    assert series.maker == "MotionWatch"


def test_counts_with_true_decimals_are_read_as_they_are(tmp_path):
    path = written(tmp_path, "plain.csv")
    path.write_text(path.read_text().replace(",3000", ",3.125").replace(",45", ",0.5"))
    assert read_recordings(path)["plain"].series.counts.tolist() == [120, 0, 7, 3.125, 0, 0.5]


@pytest.mark.parametrize(("evening", "morning"), [("2024-11-03", "2024-12-03"), ("2024-12-03", "2024-03-13")])
def test_dates_that_a_spreadsheet_swapped_are_refused_but_a_missing_day_is_not(tmp_path, evening, morning):
    def table(evening, morning):
        rows = (f"{evening if time.hour else morning} {time:%T},{count}" for time, count in EPOCHS)
        return write(tmp_path / "a.csv", "time,counts", *rows)

    with pytest.raises(InputError, match=r"row 4: .* day and month are swapped"):
        read_recordings(table(evening, morning))
    assert len(read_recordings(table("2024-03-04", "2024-03-06"))["a"].series) == len(COUNTS) + 24 * 60


def test_a_motionwatchs_light_may_have_longer_epochs_and_end_sooner(tmp_path):
    path = written(tmp_path, "a.mtn")
    path.write_text(
        path.read_text().replace('60</epoch><data encoding="text">9,9,9,9,9,9', '120</epoch><data encoding="text">1,2')
    )
    light = read_recordings(path, channels=("light",))["a"].series.channels["light"]
    np.testing.assert_array_equal(light, [1, 1, 2, 2, np.nan, np.nan])
