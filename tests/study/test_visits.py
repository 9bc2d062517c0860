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
    note = "In the diary, 1 night lies in none of that person's recordings, and went unused. See row 30."
    assert found.notes == (note,)
    assert note in study.summary.notes


def test_without_groups_the_error_asks_for_them(lab):
    with pytest.raises(InputError, match="say whose each recording is with groups="):
        nightproof.detect(lab / "exports", lab / "nights.csv", events=lab / "by_person.csv")
