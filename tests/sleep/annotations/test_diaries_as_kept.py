"""One person's two nights, in the many ways that labs keep them."""

import gzip
import re

import openpyxl
import pandas as pd
import pytest
from builders import instant, write

from nightproof import InputError
from nightproof.sleep.annotations import read_nights, read_stages
from nightproof.sleep.ids import by_recording
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock

FRIDAY_NOON = Clock(instant("2023-03-03T12:00"), zoned=False)
NIGHTS = [(11, 19), (37.5, 44)]
"""In hours since then: 23:00 to 07:00, and 01:30 to 08:00."""
TIDY = ("id,onset,wakeup", "p1,2023-03-03 23:00,2023-03-04 07:00", "p1,2023-03-05 01:30,2023-03-05 08:00")


def ruling(path, clock=FRIDAY_NOON, id_="p1", **reading):
    return by_recording(read_nights(path, Reading(**reading)).series, [id_], path)[id_].derive_labels(clock, 8 * 17_280)


def nights(path, **options):
    return [(onset / 720, wakeup / 720) for onset, wakeup in ruling(path, **options).reference.inside]


@pytest.mark.parametrize(
    ("header", "first", "second", "reading"),
    [
        ("Night of,Bed time,Time fell asleep,Woke up", "2023-03-03,22:00,23:00,7:00", "2023-03-04,0:30,1:30,8:00", {}),
        ("date,Sleep onset time,bedtime,Final wake", "2023-03-03,23:00,22:00,7:00", "2023-03-04,1:30,0:30,8:00", {}),
        ("Date (morning),onset,wakeup", "2023-03-04,23:00,7:00", "2023-03-05,1:30,8:00", {}),
        ("night of,lights_out,sd_sol_min,wake", "2023-03-03,22:40,20,7:00", "2023-03-04,1:00,30,8:00", {}),
        ("night of,lights_out,latency (s),wake", "2023-03-03,22:40,1200,7:00", "2023-03-04,1:00,1800,8:00", {}),
        ("start,end,Time in Bed", "2023-03-03 23:00,2023-03-04 7:00,480", "2023-03-05 1:30,2023-03-05 8:00,390", {}),
        ("night of,lights out,latency (h),wake", "2023-03-03,22:30,0.5,7:00", "2023-03-04,1:00,0.5,8:00", {}),
        ("night of,lights out,latency,wake", "2023-03-03,22:40,00:20,7:00", "2023-03-04,1:00,0:30,8:00", {}),
        ("Bed date,Bed time,Wake time", "2023-03-03,23:00,7:00", "2023-03-05,1:30,8:00", {}),
        ("Bed date,Bed time,Sleep onset,Wake", "2023-03-03,22:00,23:00,7:00", "2023-03-05,0:30,1:30,8:00", {}),
        ("Datum (Abend),Eingeschlafen,Aufgewacht", "2023-03-03,23:00,7:00", "2023-03-04,1:30,8:00", {}),
        ("NIGHTOF,BEDTIME,LIGHTSOUT,SOL,WAKETIME", "2023-03-03,2200,2240,20,700", "2023-03-04,30,100,30,800", {}),
        ("Nuit du,Endormissement,Réveil", "2023-03-03,23h,7h", "2023-03-04,1h30,8h00", {}),
        ("night of,onset,wakeup", "03MAR2023,2300,700", "04MAR2023,130,800", {}),
        ("night of,onset,wakeup", "2023-03-03,23.00,07.00", "2023-03-04,01.30,08.00", {}),
        ("night of,onset,wakeup", "2023-03-03,11.00pm,7am", "2023-03-04,1.30 am,8.00am", {}),
        ("night of,onset,wakeup", "2023-03-03,23:00,7:00", "2023-03-04,25:30,32:00", {}),
        ("night of,onset,wakeup", "2023-03-03,11:00,7:00", "2023-03-04,1:30,8:00", {"twelve_hour": True}),
        (
            "tag,x,y",
            "2023-03-03,23:00,7:00",
            "2023-03-04,1:30,8:00",
            {"columns": {"date": "tag", "onset": "X", "wakeup": "y"}, "diary_date": "night"},
        ),
    ],
)
def test_other_names_and_ways_give_the_same_nights(tmp_path, header, first, second, reading):
    assert nights(write(tmp_path / "d.csv", f"id,{header}", f"p1,{first}", f"p1,{second}"), **reading) == NIGHTS


@pytest.mark.parametrize(
    ("lines", "question"),
    [
        (["id,onset,wakeup", "p1,2023-03-03 11:00,2023-03-04 7:00"], "12-hour clock.*--twelve-hour"),
        (["id,date,bed_time,sleep_time,wake", "p1,2023-03-03,22:00,23:00,7:00"], "--column onset=NAME"),
        (["id,date,lights out,latency,wake", "p1,2023-03-03,22:00,1200,7:00"], "If they are seconds"),
        (["id,Start Date,Fell asleep,Woke up", "p1,2023-03-04,23:00,7:00"], "--column date=NAME"),
        (["id,onset,wakeup", *(f"p1,2023-03-0{day} 23:00,2023-03-0{day} 7:00" for day in "345")], "as in 3 rows"),
        (["Question,Night 1,Night 2", "Fell asleep,23:00,1:30", "Woke up,7:00,8:00"], "Transpose"),
        (["id,type,onset,wakeup", "p1,rest,2023-03-03 23:00,7:00"], 'no row is a night.*"rest"'),
    ],
)
def test_what_has_two_readings_gets_one_question(tmp_path, lines, question):
    with pytest.raises(InputError, match=question):
        nights(write(tmp_path / "d.csv", *lines))


def test_what_was_read_is_said(tmp_path):
    diary = write(tmp_path / "d.csv", "ID,Night of,Bed time,Time fell asleep,Up", "p1,2023-03-03,22:00,23:00,7:00")
    assert read_nights(diary, Reading(columns={"wakeup": "Up"})).read == (
        'Diary: for each "ID", nights from "Time fell asleep" to "Up", with "Night of" as that of the evening.',
    )


def test_a_row_for_each_calendar_day_takes_its_wakeup_from_the_next(tmp_path):
    rows = "p1,2023-03-03,6:00,23:00", "p1,2023-03-04,7:00,1:30", "p1,2023-03-05,8:00,"
    assert nights(write(tmp_path / "d.csv", "id,date,wake,onset", *rows), diary_date="calendar") == NIGHTS


def test_a_survey_is_read_by_its_questions(tmp_path):
    headers = "Q1,Q2,Q3", "Your study ID,When did you fall asleep?,When did you wake up?"
    codes = ",".join(['"{""ImportId"":""QID""}"'] * 3)
    assert nights(write(tmp_path / "d.csv", *headers, codes, *TIDY[1:])) == NIGHTS


def test_only_rows_that_say_they_are_nights_or_say_nothing_are_nights(faults, tmp_path):
    found = ruling(faults / "diaries/nowear.csv")
    assert (len(found.reference.inside), found.issues) == (2, {"naps": 1, "other_rows": 1})
    assert nights(write(tmp_path / "d.csv", f"{TIDY[0]},type", f"{TIDY[1]},no nap", f"{TIDY[2]},")) == NIGHTS


def test_a_column_of_any_name_may_say_which_rows_are_nights(tmp_path):
    rows = f"{TIDY[1]},Sleep", f"{TIDY[2]},Sleep", "p1,2023-03-05 21:00,9:00,Non-wear"
    assert nights(write(tmp_path / "d.csv", f"{TIDY[0]},Activity", *rows)) == NIGHTS


def test_a_hypnograms_column_of_wake_and_its_minutes(tmp_path):
    path = write(tmp_path / "h.csv", "id,time,wake", "p1,2023-03-03 12:00:00,1", "p1,2023-03-03 12:00:30,0")
    found = read_stages(path, Reading(columns={"stage": "wake"})).series["p1"].derive_labels(FRIDAY_NOON, 12).reference
    assert (found.outside, found.inside) == (((0, 6),), ((6, 12),))
    rows = (f"p1,2023-03-03 12:{minute}0,N2,10" for minute in range(5))
    with pytest.raises(InputError, match="seems to be in minutes"):
        read_stages(write(tmp_path / "h.csv", "id,time,stage,duration", *rows), Reading())


def test_a_short_sleep_by_day_does_not_cost_that_day_its_night(tmp_path):
    diary = write(tmp_path / "d.csv", *TIDY, "p1,2023-03-04 14:20,2023-03-04 15:16")
    assert (nights(diary), ruling(diary).issues) == (NIGHTS, {"naps": 1})


def test_a_header_that_says_utc_is_believed(tmp_path):
    diary = write(tmp_path / "d.csv", "id,onset (UTC),wakeup (UTC)", "p1,2023-03-03 22:00,2023-03-04 06:00")
    assert nights(diary, clock=Clock(instant("2023-03-03T12:00+01:00"), ((0, 3600),))) == NIGHTS[:1]


def test_every_sheet_is_read_or_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Typed up in March"])
    for title, line in (("wave 1", TIDY[1]), ("wave 2", TIDY[2]), ("Non-wear", "p1,2023-03-05 21:00,9:00")):
        sheet = book.create_sheet(title)
        for row in (TIDY[0], line):
            sheet.append(row.split(","))
    book.save(tmp_path / "d.xlsx")
    assert nights(tmp_path / "d.xlsx") == NIGHTS
    assert (
        read_nights(tmp_path / "d.xlsx", Reading()).read[-1] == 'Passed over "Sheet", "Non-wear", where no nights are.'
    )


@pytest.mark.parametrize("name", ["p1.csv", "p1_fitbit export.csv", "Tagebuch_p1.csv"])
def test_a_folder_may_have_a_file_for_each_person(tmp_path, name):
    write(tmp_path / name, *(line.partition(",")[2] for line in TIDY))
    (tmp_path / "consent.pdf").touch()
    assert nights(tmp_path) == NIGHTS
    assert "consent.pdf" in read_nights(tmp_path, Reading()).read[-1]


def test_opendocument_and_compressed_diaries(tmp_path):
    tidy = write(tmp_path / "d.csv", *TIDY)
    pd.read_csv(tidy, parse_dates=["onset", "wakeup"]).to_excel(tmp_path / "d.ods", index=False)
    (tmp_path / "d.csv.gz").write_bytes(gzip.compress(tidy.read_bytes()))
    assert nights(tmp_path / "d.ods") == nights(tmp_path / "d.csv.gz") == NIGHTS


@pytest.mark.parametrize(("name", "second_onset"), [("duration_fmt", 37.5), ("typed_24h", 36)])
def test_times_in_a_spreadsheets_other_formats(faults, name, second_onset):
    june = Clock(instant("2023-06-05T12:00"), zoned=False)
    assert nights(faults / f"tables/{name}.xlsx", clock=june, id_="p01") == [(11, 19), (second_onset, 44), (59.5, 67)]


def test_formulas_without_values_are_named(faults):
    with pytest.raises(InputError, match=r"row 3.*formula"):
        read_nights(faults / "tables/formula.xlsx", Reading())


def test_ggirs_two_sleep_logs(shared):
    assert nights(shared / "ggir/sleeplog_advanced.csv") == [(11, 19), (35, 43)]
    assert nights(shared / "ggir/sleeplog_basic.csv", id_="123")[:3] == [(11, 19), (39, 53), (59, 67)]


@pytest.mark.parametrize(("date", "diary_date"), [("2023-03-03", "night"), ("2023-03-04", "wakeup")])
def test_a_hypnogram_whose_date_stays_the_same_past_midnight(tmp_path, date, diary_date):
    times = "23:59:00", "23:59:30", "00:00:00", "00:00:30"
    path = write(tmp_path / "h.csv", "id,date,time,stage", *(("p1", date, time, "N2") for time in times))
    with pytest.raises(InputError, match="--diary-date"):
        read_stages(path, Reading())
    found = read_stages(path, Reading(diary_date=diary_date)).series["p1"].derive_labels(FRIDAY_NOON, 17_280)
    assert found.reference.inside == ((12 * 720 - 12, 12 * 720 + 12),)


def test_an_id_on_its_first_row_holds_for_those_under_it_and_a_code_is_a_blank(tmp_path):
    rows = "p1,2023-03-03,23:00,7:00", ",2023-03-04,1:30,8:00", ",2023-03-05,-99,-99", "p2,2023-03-06,22:00,6:00"
    assert nights(write(tmp_path / "d.csv", "id,night of,onset,wakeup", *rows)) == NIGHTS


def test_a_log_with_its_subject_above_the_header_is_known_by_its_files_name(tmp_path):
    header = "Subject Name:,Somebody", "", "In Bed Date,In Bed Time,Out Bed Date,Out Bed Time"
    rows = "2023-03-03,11:00 PM,2023-03-04,7:00 AM", "2023-03-05,1:30 AM,2023-03-05,8:00 AM"
    assert nights(write(tmp_path / "p1_log.csv", *header, *rows)) == NIGHTS
    assert nights(write(tmp_path / "diary.csv", *header, *rows)) == NIGHTS


def test_the_name_of_a_zone_is_its_offset(tmp_path):
    rows = "p1,2023-03-04 00:00 CET,2023-03-04 08:00 CET", "p1,2023-03-04 20:30 EST,2023-03-05 03:00 EST"
    assert nights(write(tmp_path / "d.csv", TIDY[0], *rows), clock=Clock(FRIDAY_NOON.start)) == NIGHTS


@pytest.mark.parametrize("times", [("23.50", "7.25"), ("23.5", "7.25"), ("23.15", "7.75")])
def test_what_may_be_decimal_hours_is_refused(tmp_path, times):
    with pytest.raises(InputError, match="time of day or decimal hours"):
        nights(write(tmp_path / "d.csv", "id,night of,onset,wakeup", ("p1", "2023-03-03", *times)))


def test_every_unreadable_cell_is_named_at_once(tmp_path):
    rows = [["p1", f"2023-03-{day:02}", "23:00", "07:00"] for day in range(1, 11)]
    rows[1][3], rows[4][2], rows[4][3], rows[7][1] = "late", "~23:00", "7:75", "Tuesday?"
    with pytest.raises(InputError) as refusal:
        read_nights(write(tmp_path / "d.csv", "id,date,bed,wake", *rows), Reading())
    assert 'row 3: wake "late" is not' in str(refusal.value)
    assert str(refusal.value).endswith('check row 6 (bed "~23:00"), row 6 (wake "7:75"), row 9 (date "Tuesday?").')


def test_a_type_in_full_width_letters_is_the_same_type(tmp_path):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "night")
    typed = write(tmp_path / "d.csv", f"{TIDY[0]},type", f"{TIDY[1]},{wide}", f"{TIDY[2]},night")
    assert ruling(typed).valid_nights == (1, 2)


def test_one_try_shows_every_kind_of_fault_in_a_diary(tmp_path):
    rows = [f"p1,2023-03-{day:02},23:00,10,7:00" for day in range(3, 13)]
    rows[1], rows[4], rows[7] = (
        "p1,2023-03-04,late,10,7:00",
        "p1,2023-03-07,23:00,10,22:00",
        "p1,2023-03-10,23:00,400,7:00",
    )
    with pytest.raises(InputError) as refusal:
        nights(write(tmp_path / "diary.csv", "id,night of,lights out,latency,wake", *rows))
    assert [re.search(r"row (\d+)", fault)[1] for fault in refusal.value.faults] == ["3", "6", "9"]


def test_the_faults_of_a_folder_of_diaries_are_shown_at_once_and_not_each_in_full(tmp_path):
    for n in range(1, 7):
        write(tmp_path / f"p{n}.csv", "night of,onset,wakeup", f"2023-03-03,{'23:00' if n == 2 else 'late'},7:00")
    with pytest.raises(InputError, match=r'(?s)p1\.csv.*p3\.csv.*p4\.csv.*The same holds for "p5.csv", "p6.csv"'):
        nights(tmp_path)


def test_a_sheet_whose_cells_all_stand_in_one_column_is_explained(tmp_path):
    book = openpyxl.Workbook()
    for line in TIDY:
        book.active.append([line.replace(",", ";")])
    book.save(tmp_path / "diary.xlsx")
    with pytest.raises(InputError, match="Text to Columns"):
        nights(tmp_path / "diary.xlsx")
