import numpy as np
import pandas as pd
import pytest
from builders import read_recordings

import nightproof
from nightproof import InputError
from nightproof.sleep.annotations import read_nights
from nightproof.sleep.annotations.clock_check import check_clock, contrasts_of
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import HOUR


def checked(recordings, events, hours, only=None):
    annotations, contrasts = read_nights(events, Reading()).series, {}
    for id_, recording in recordings.items():
        shift = hours * HOUR if only in (None, id_) else 0
        contrasts[id_] = contrasts_of(recording.series, annotations[id_].edges(recording.series.clock) + shift)
    return check_clock(contrasts, "diary", is_trusted=False)


@pytest.fixture(scope="module")
def real(shared):
    return read_recordings(shared / "cmidss/038441c925bb.parquet"), shared / "cmidss/train_events.csv"


@pytest.mark.parametrize(("hours", "amount"), [(24, "a day"), (1, "1 hour"), (4, "4 hours")])
@pytest.mark.parametrize(("sign", "way"), [(1, "earlier"), (-1, "later")])
def test_the_real_series_refuses_its_own_nights_once_they_are_moved(real, hours, amount, sign, way):
    with pytest.raises(InputError, match=f"clearly better {amount} {way}"):
        checked(*real, sign * hours)


@pytest.mark.parametrize("hours", [0, 0.5, -0.5])
def test_it_is_silent_on_them_as_they_are_or_honestly_off(real, hours):
    assert checked(*real, hours) == []


def test_it_is_silent_on_ichi14(shared):
    assert checked(read_recordings(shared / "ichi14/series.parquet"), shared / "ichi14/events.csv", 0) == []


def test_one_series_of_several_is_named(cohort):
    recordings = read_recordings(cohort / "train_series.parquet")
    assert checked(recordings, cohort / "train_events.csv", 0) == []
    [note] = checked(recordings, cohort / "train_events.csv", 4, only="sim001")
    assert note.startswith('Check the times of "sim001"')


def test_a_diary_dated_by_the_morning_is_refused_until_it_is_explained_or_trusted(cohort, frozen_once, tmp_path):
    events = pd.read_csv(cohort / "train_events.csv").dropna()
    nights = events.pivot_table("timestamp", ["series_id", "night"], "event", "first").dropna().reset_index()
    diary = {"id": nights.series_id, "date": nights.wakeup.str[:10]}
    diary |= {end: nights[end].str[11:19] for end in ("onset", "wakeup")}
    pd.DataFrame(diary).to_csv(tmp_path / "diary.csv", index=False)

    def freeze(name, **options):
        return nightproof.freeze(cohort, tmp_path / name, events=tmp_path / "diary.csv", **options)

    with pytest.raises(InputError, match=r'a day earlier.*diary_date="wakeup"'):
        freeze("refused", diary_date="night")
    assert not (tmp_path / "refused").exists()
    explained, trusted = freeze("a", diary_date="wakeup"), freeze("b", diary_date="night", trust_clock=True)
    for ours, theirs in zip(explained.dataset("all"), frozen_once.dataset("all"), strict=True):
        assert np.array_equal(ours.labels == 1, theirs.labels == 1)
    assert "Kept as they are" in str(trusted)
    assert trusted.summary.split_sha256 == explained.summary.split_sha256


def test_predictions_that_are_hours_off_are_refused_and_a_late_model_is_scored(study, tmp_path):
    def score(hours, **options):
        nights = pd.read_csv(tmp_path / "nights.csv").query("valid")[["series_id", "onset", "wakeup"]]
        for end in ("onset", "wakeup"):
            nights[end] = pd.to_datetime(nights[end], utc=True) + pd.Timedelta(hours=hours)
        nights.to_csv(tmp_path / "moved.csv", index=False)
        return study.score(predictions=tmp_path / "moved.csv", name=f"by{hours}", partition="all", **options)

    nightproof.detect(study.path / "cohort", tmp_path / "nights.csv")
    with pytest.raises(InputError, match="clearly better 5 hours earlier"):
        score(5)
    assert score(1).metrics.frames.kappa.value > score(5, trust_clock=True).metrics.frames.kappa.value


def test_labels_whose_sleep_has_the_movement_are_refused(shared, tmp_path):
    rows = pd.read_parquet(shared / "ichi14/series.parquet")
    rows.assign(asleep=1 - rows.asleep).to_parquet(tmp_path / "swapped.parquet")
    with pytest.raises(InputError, match="1 seems to mean awake"):
        nightproof.freeze(tmp_path / "swapped.parquet", tmp_path / "study", labels="asleep")
