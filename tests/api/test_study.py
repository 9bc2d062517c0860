import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from builders import moments, write, write_recording

import nightproof
from nightproof import InputError


@pytest.fixture
def copies(tmp_path):
    """Seven copies of one short recording."""
    (tmp_path / "raw").mkdir()
    for id_ in "abcdefg":
        write_recording(tmp_path / f"raw/{id_}.csv", moments("2020-01-01T22:00-05:00", 900), id_)
    return tmp_path / "raw"


def diary(tmp_path, day):
    return write(tmp_path / "d.csv", "id,onset,wakeup", *((id_, f"{day} 22:10", "23:00") for id_ in "abcdefg"))


def test_a_diary_of_the_wrong_year_is_refused_before_anything_is_written(copies, tmp_path):
    with pytest.raises(InputError, match="labels nothing.*a runs from 2020-01-01T22:00:00-05:00"):  # noqa: RUF043
        nightproof.freeze(copies, tmp_path / "study", events=diary(tmp_path, "2019-01-01"))
    assert not (tmp_path / "study").exists()


def test_copies_of_a_recording_in_different_groups_are_refused(copies, tmp_path):
    with pytest.raises(InputError, match=r'"a", "b".* are copies of one another'):
        nightproof.freeze(copies, tmp_path / "study", events=diary(tmp_path, "2020-01-01"))


def test_groups_with_nothing_to_score_are_not_counted(cohort, tmp_path):
    source = shutil.copytree(cohort, tmp_path / "source")
    lines = (source / "train_events.csv").read_text().splitlines()
    write(source / "train_events.csv", *(line for line in lines if not line.startswith(('"sim010', '"sim011'))))
    study = nightproof.freeze(source, tmp_path / "study")
    scored = sum(bool(example.eligible.any()) for example in study.dataset("all"))
    with ThreadPoolExecutor(2) as pool:  # Both need an index that does not exist yet.
        runs = list(pool.map(lambda name: study.score(name, partition="all"), ["inactivity", "hdcza"]))
    result = nightproof.compare(*runs)
    assert result.n_groups == runs[0].metrics.n_groups == result.n_fixed + result.n_broken == scored <= 10
    assert result.notes[0].startswith(f"Left out, with nothing to score: {12 - scored} people")


def test_a_detector_cannot_change_what_it_is_scored_with(study):
    class Careless:
        def detect(self, series):
            steps = series.frame_steps
            steps -= 11

    with pytest.raises(ValueError, match="read-only"):
        study.score(Careless(), trained_on=np.array(["sim000", "else"]))
