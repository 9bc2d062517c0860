"""A diary that names people, beside several simulated recordings of each."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from builders import write

import nightproof
from nightproof import InputError

STARTS = {"pre": datetime.fromisoformat("2024-01-08 12:00"), "post": datetime.fromisoformat("2024-05-06 12:00")}
PEOPLE = {f"p{person}_{visit}": f"p{person}" for person in range(7) for visit in STARTS}


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "exports").mkdir()
    minutes, random, nights = np.arange(2 * 1440), np.random.default_rng(0), []
    is_asleep = (minutes % 1440 >= 11 * 60) & (minutes % 1440 < 19 * 60)
    for id_ in PEOPLE:
        start = STARTS[id_.partition("_")[2]]
        counts = np.where(is_asleep, 9 * (minutes % 50 == 25), random.integers(50, 900, len(minutes)))
        write(
            tmp_path / f"exports/{id_}.AWD", "-", f"{start:%d-%b-%Y}", "12:00", "4", "30", "V1", "F", *map(str, counts)
        )
        nights += [(id_, f"{start + timedelta(day):%Y-%m-%d}", "23:00", "07:00") for day in range(2)]
    write(tmp_path / "by_recording.csv", "id,date,bedtime,wake time", *nights)
    write(tmp_path / "by_person.csv", "id,date,bedtime,wake time", *((PEOPLE[id_], *night) for id_, *night in nights))
    return tmp_path


def test_it_guides_the_same_nights_as_one_that_names_recordings(lab):
    by_person, by_recording = (
        nightproof.detect(lab / "exports", lab / f"{name}-nights.csv", events=lab / f"{name}.csv", groups=PEOPLE).nights
        for name in ("by_person", "by_recording")
    )
    assert by_person == by_recording
    assert sum(night.sleep_onset_latency is not None for night in by_person) == 2 * len(PEOPLE)


def test_it_labels_a_study_alike_and_that_verifies(lab):
    by_person, by_recording = (
        nightproof.freeze(lab / "exports", lab / name, events=lab / f"{name}.csv", groups=PEOPLE)
        for name in ("by_person", "by_recording")
    )
    assert by_person.summary.counts == by_recording.summary.counts
    assert nightproof.verify(by_person).ok


def test_it_may_name_either_and_only_a_night_in_no_recording_is_reported(lab):
    header, first, *rest = (lab / "by_person.csv").read_text().splitlines()
    diary = write(lab / "mixed.csv", header, first.replace("p0", "p0_pre"), *rest, "p3,2024-03-01,23:00,07:00")
    found = nightproof.detect(lab / "exports", lab / "nights.csv", events=diary, groups=PEOPLE)
    study = nightproof.freeze(lab / "exports", lab / "study", events=diary, groups=PEOPLE)
    assert (found.issues, study.summary.issues) == ({"guided_nights": 28}, {})
    note = "Check the diary's nights that lie outside the recordings: row 30 (p3_post)."
    assert found.notes == (note,)
    assert note in study.summary.notes


def test_without_groups_the_error_asks_for_them(lab):
    with pytest.raises(InputError, match="say whose each recording is with groups="):
        nightproof.detect(lab / "exports", lab / "nights.csv", events=lab / "by_person.csv")


def test_every_doubtful_row_is_named_at_once_and_an_impossible_one_guides_nothing(lab):
    rows = [line.split(",") for line in (lab / "by_recording.csv").read_text().splitlines()]
    rows[1][3], rows[3][3], rows[6][1], rows[7][1], rows[9][3] = "16:00", "", rows[5][1], "2023-05-06", "01:00"
    rows[6][2] = "23:30"
    found = nightproof.detect(lab / "exports", lab / "nights.csv", events=write(lab / "typed.csv", *rows))
    assert {note.removeprefix("Check the diary's nights ") for note in found.notes} >= {
        "of under 3 or over 14 hours: row 2 (p0_pre), row 10 (p2_pre).",
        "that lack one of their two times: row 4 (p0_post).",
        "that share a day with another: row 6 (p1_pre), row 7 (p1_pre).",
        "that lie outside the recordings: row 8 (p1_post).",
    }
    first = next(night for night in found.nights if night.series_id == "p0_pre")
    assert (first.minutes, first.sleep_onset_latency) == (pytest.approx(480, abs=3), None)


def test_a_diarys_time_without_the_device_is_non_wear(lab):
    header, *rows = (lab / "by_person.csv").read_text().splitlines()
    off = "p0,2024-01-08,01:00,04:00,Non-wear", "p0,2024-01-09,02:00,02:10,watch off"
    diary = write(lab / "typed.csv", f"{header},type", *(f"{row},night" for row in rows), *off)
    nights = nightproof.detect(lab / "exports", lab / "nights.csv", events=diary, groups=PEOPLE).nights
    first, second = (night for night in nights if night.series_id == "p0_pre")
    assert (first.problem, first.nonwear_minutes) == ("not worn for part of the night", 180)
    assert (second.total_sleep_time, second.nonwear_minutes) == (pytest.approx(470, abs=5), 10)


def test_a_diary_may_have_only_such_times_and_those_that_mark_nothing_are_named(lab):
    rows = "p0,2024-01-09 08:00,2024-01-10 03:00", "p1,2024-01-09 03:00,2024-01-09 01:00", "p2,2024-01-09 01:00,"
    diary = write(lab / "off.csv", "id,start,end,type", *(f"{row},non-wear" for row in rows))
    found = nightproof.detect(lab / "exports", lab / "nights.csv", events=diary, groups=PEOPLE)
    assert sum(night.nonwear_minutes for night in found.nights) == 19 * 60
    assert "times without the device, which mark nothing: row 3 (p1_post), row 4 (p2_post)." in str(found)


def test_a_file_for_each_person_serves_and_so_does_a_recording_with_its_persons_name(lab):
    (lab / "diaries").mkdir()
    (lab / "exports/p0_pre.AWD").rename(lab / "exports/p0.AWD")
    rows = [line.split(",") for line in (lab / "by_person.csv").read_text().splitlines()]
    for person in set(PEOPLE.values()):
        write(lab / f"diaries/{person}.csv", *(row[1:] for row in rows if row[0] in ("id", person)))
    groups = {f"{id_}.AWD": person for id_, person in (PEOPLE | {"p0": "p0"}).items()}
    found = nightproof.detect(lab / "exports", lab / "nights.csv", events=lab / "diaries", groups=groups)
    assert found.issues == {"guided_nights": 28}


def test_one_of_another_year_freezes_nothing(lab):
    diary = write(lab / "wrong.csv", (lab / "by_person.csv").read_text().replace("2024", "2023"))
    with pytest.raises(InputError, match="its dates lie outside the recordings"):
        nightproof.freeze(lab / "exports", lab / "study", events=diary, groups=PEOPLE)


def test_it_serves_an_audit_and_a_split_that_is_adopted(lab):
    study = nightproof.freeze(lab / "exports", lab / "study", events=lab / "by_person.csv", groups=PEOPLE)
    audited = nightproof.audit(study.path / "cohort", lab / "audit.json", events=lab / "by_person.csv", groups=PEOPLE)
    again = nightproof.freeze(
        lab / "exports", lab / "again", events=lab / "by_person.csv", frozen=study.path / "frozen"
    )
    assert audited.counts == again.summary.counts == study.summary.counts
