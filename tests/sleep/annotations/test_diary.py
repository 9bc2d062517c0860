from datetime import date, time

import openpyxl
import pytest
from builders import instant, write

from nightproof import InputError
from nightproof.sleep.annotations import read_nights
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock

AUTUMN = Clock(instant("2018-11-03T12:00-04:00"), ((0, -14_400), (10_080, -18_000)))
MARCH = Clock(instant("2016-03-03T12:00"), zoned=False)
DAY = 17_280


def ruling(tmp_path, *rows, clock=MARCH, header="id,onset,wakeup", **reading):
    diary = write(tmp_path / "diary.csv", header, *(f"a,{row}" for row in rows))
    return read_nights(diary, Reading(**reading)).series["a"].derive_labels(clock, 7 * DAY)


def hours(found):
    """Each night, in hours since the start."""
    return [(onset / 720, wakeup / 720) for onset, wakeup in found.reference.inside]


def dated(tmp_path, *rows, **options):
    return hours(ruling(tmp_path, *rows, header=options.pop("header", "id,date,onset,wakeup"), **options))


def test_a_night_across_a_clock_change_has_its_true_length(tmp_path):
    [(onset, wakeup)] = ruling(tmp_path, "2018-11-03T23:00-0400,2018-11-04T01:30-0500", clock=AUTUMN).reference.inside
    assert wakeup - onset == 2520
    assert dated(tmp_path, "2018-11-03,23:00,07:00", clock=AUTUMN) == [(11, 20)]


def test_a_bare_time_in_the_repeated_hour_is_refused_with_its_row(tmp_path):
    with pytest.raises(InputError, match=r'row 2: onset "01:30" on 2018-11-04 occurs twice.*\(-04:00 or -05:00\)'):
        ruling(tmp_path, "2018-11-04 01:30,2018-11-04 08:00", clock=AUTUMN)
    assert hours(ruling(tmp_path, "2018-11-04 00:59:55,2018-11-04 02:00", clock=AUTUMN))[0][1] == 15


def test_a_time_that_was_skipped_is_refused(tmp_path):
    spring = Clock(instant("2018-03-10T12:00-05:00"), ((0, -18_000), (10_080, -14_400)))
    with pytest.raises(InputError, match="was skipped"):
        ruling(tmp_path, "2018-03-11 02:30,2018-03-11 08:00", clock=spring)


def test_offsets_in_the_diary_alone_ask_for_a_time_zone(tmp_path):
    with pytest.raises(InputError, match="--timezone"):
        ruling(tmp_path, "2016-03-03T22:00+01:00,2016-03-04T06:00+01:00")


def test_nights_are_joined_by_date_and_the_time_between_others_is_unknown(tmp_path):
    found = ruling(tmp_path, *(f"2016-03-0{day} 22:00,2016-03-0{day + 1} 06:00" for day in (8, 3, 5)))
    assert (found.valid_nights, found.reference.outside) == ((1, 3, 6), ())
    assert ruling(tmp_path, "2016-03-03 22:00,06:00", "2016-03-05 01:00,06:00").reference.outside == (
        (18 * 720, 37 * 720),
    )


def test_two_halves_never_make_one_night(tmp_path):
    found = ruling(tmp_path, "2016-03-03 22:00,", ",2016-03-05 07:00")
    assert (hours(found), found.issues) == ([], {"missing_step_or_timestamp": 2})
    assert dated(tmp_path, "2016-03-03,22:00,", "2016-03-04,,07:00", "2016-03-05,22:00,07:00") == [(58, 67)]


def test_a_period_may_run_past_noon(tmp_path):
    assert hours(ruling(tmp_path, "2016-03-04 05:00,2016-03-04 13:30")) == [(17, 25.5)]
    assert dated(tmp_path, "2016-03-04,05:00,13:30", diary_date="onset") == [(17, 25.5)]


def test_a_night_outside_the_recording_is_counted_and_the_others_stand(tmp_path):
    found = ruling(tmp_path, "2016-03-02 22:00,06:00", "2016-03-03 22:00:01,06:00", "2016-03-10 04:00,12:00", ",")
    assert found.reference.inside == ((7201, 12_960),)
    assert found.issues == {"outside_the_recording": 2, "missing_step_or_timestamp": 1}


def test_the_date_of_an_onset_after_midnight_takes_the_reading_that_fits(tmp_path):
    nights = [(11, 19), (37, 43), (59, 67)]
    assert dated(tmp_path, "2016-03-03,23:00,7:00", "2016-03-04,1:00,7:00", "2016-03-05,23:00,7:00") == nights
    assert dated(tmp_path, "2016-03-03,23:00,7:00", "2016-03-05,1:00,7:00", "2016-03-05,23:00,7:00") == nights
    mornings = "2016-03-04,11 PM,7 AM", "2016-03-05,1 AM,7 AM", "2016-03-06,11 PM,7 AM"
    assert dated(tmp_path, *mornings, diary_date="wakeup") == nights
    assert dated(tmp_path, "2016-03-04,1:00,7:00", header="id,night of,onset,wakeup") == [(37, 43)]
    with pytest.raises(InputError, match=r"row 3: .*--diary-date"):
        dated(tmp_path, "2016-03-03,23:00,7:00", "2016-03-06,1:00,7:00")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2016-03-03 11:00,7:00", "24-hour clock"),
        ("2016-03-03 22:00,2016-03-05 07:00", "over 24 hours"),
        ("22:00,07:00", "has no date"),
        ("2016-03-03,2016-03-04", "no time of day"),
        ("7-3-2016 22:00,8-3-2016 06:00", "--date-format"),
    ],
)
def test_rows_that_would_give_a_wrong_night_are_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        ruling(tmp_path, row)


def test_a_diary_typed_into_excel(tmp_path):
    book = openpyxl.Workbook()
    rows = [144, date(2016, 3, 3), time(23), time(7)], [144, date(2016, 3, 4), time(0), "7:30 am"]
    for row in (["Sleep diary"], [], ["Participant", "Date", "Sleep onset", "Wake time"], *rows):
        book.active.append(row)
    book.save(tmp_path / "diary.xlsx")
    assert hours(read_nights(tmp_path / "diary.xlsx", Reading()).series["144"].derive_labels(MARCH, 7 * DAY)) == [
        (11, 19),
        (36, 43.5),
    ]


def test_each_time_may_have_a_date_column_of_its_own(tmp_path):
    header = "id,Onset date,Onset time,Wake date,Wake time"
    assert dated(tmp_path, "2016-03-04,01:00,2016-03-04,07:00", header=header) == [(13, 19)]


def test_a_date_column_named_for_the_morning_is_the_wakeups(tmp_path):
    assert dated(tmp_path, "2016-03-04,23:00,07:00", header="id,Date (morning),onset,wakeup") == [(11, 19)]


def test_onsets_all_after_midnight_need_to_be_told_whose_their_date_is(tmp_path):
    with pytest.raises(InputError, match="--diary-date"):
        dated(tmp_path, "2016-03-04,01:00,07:00")
    assert dated(tmp_path, "2016-03-04,01:00,07:00", diary_date="onset") == [(13, 19)]
    assert dated(tmp_path, "2016-03-04,01:00,07:00", diary_date="night") == [(37, 43)]


def test_ggirs_night_summary_is_read_by_its_times_of_day(tmp_path):
    header = "ID,sleeponset,wakeup,sleeponset_ts,wakeup_ts,calendar_date"
    assert dated(tmp_path, "25.000,31.500,01:00:00,07:30:00,2016-03-03", header=header) == [(13, 19.5)]


def test_naps_and_repeated_rows_are_set_aside_and_odd_lengths_counted(tmp_path):
    rows = ["2016-03-03 14:00,14:40,Nap", *["2016-03-03 23:00,07:00,night"] * 2, "2016-03-04 12:18,06:00,night"]
    found = ruling(tmp_path, *rows, header="id,onset,wakeup,type")
    assert (found.valid_nights, found.issues) == ((1, 2), {"naps": 1, "repeated_rows": 1, "unusual_lengths": 1})


def test_neither_a_nap_nor_the_name_bed_date_settles_what_a_date_means(tmp_path):
    rows = "2016-03-03,main,23:00,07:00", "2016-03-05,main,00:30,07:00", "2016-03-05,nap,14:00,15:00"
    with pytest.raises(InputError, match="--diary-date"):
        dated(tmp_path, *rows, header="id,bed_date,type,onset,wakeup")


def test_a_lone_wakeup_in_the_afternoon_belongs_to_the_night_before(tmp_path):
    assert hours(ruling(tmp_path, ",2016-03-04 13:00", "2016-03-04 23:00,07:00")) == [(35, 43)]


def test_the_first_second_of_the_repeated_hour_is_ambiguous_too(tmp_path):
    with pytest.raises(InputError, match="occurs twice"):
        ruling(tmp_path, "2018-11-04 01:00,2018-11-04 08:00", clock=AUTUMN)
