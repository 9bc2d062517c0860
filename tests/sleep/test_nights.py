"""`detect` on simulated wearers whose nights are known, and on one real one."""

import numpy as np
import pandas as pd
import pytest
from builders import write

import nightproof
from nightproof import InputError

RULES = pytest.mark.parametrize("detector", ["hdcza", "inactivity"])
NIGHTS = [(11, 19), (35, 43), (59, 67)]
"""In hours since noon on 3 March."""


def wearer(path, *, asleep=NIGHTS, off=(), gaps=(), hours=72):
    rng, at = np.random.default_rng(0), np.arange(int(hours * 720)) / 720

    def within(spans):
        return np.any([np.zeros(len(at), bool), *((at >= start) & (at < end) for start, end in spans)], axis=0)

    moves = ~within(off) & np.where(within(asleep), np.arange(len(at)) % 500 == 0, True)
    anglez = rng.uniform(-70, 70, len(at) + 1)[moves.cumsum()] + ~within(off) * np.sin(15 * at)
    times = pd.date_range("2023-03-03 12:00", periods=len(at), freq="5s")
    rows = pd.DataFrame({"time": times, "enmo": 0.03 * moves, "anglez": anglez + rng.normal(0, 0.02, len(at))})
    rows[~within(gaps)].to_parquet(path / "p1.parquet")
    return path / "p1.parquet"


def detected(tmp_path, detector="hdcza", events=None, **wearing):
    return nightproof.detect(wearer(tmp_path, **wearing), tmp_path / "nights.csv", detector=detector, events=events)


def hours(night):
    return pytest.approx((night.onset_step / 720, night.wakeup_step / 720), abs=0.07)


def problems(result):
    return [night.problem for night in result.nights]


@RULES
def test_measures_and_means(tmp_path, detector):
    result = detected(tmp_path, detector, asleep=[(11, 14), (14.25, 19), (36, 43), (60, 67)])
    first, [means] = result.nights[0], result.means
    assert (first.total_sleep_time, first.wake_after_sleep_onset) == pytest.approx((465, 15), abs=3)
    assert (first.awakenings, first.sleep_onset_latency) == (1, None)
    assert first.total_sleep_time + first.wake_after_sleep_onset == pytest.approx(first.minutes)
    assert first.sleep_efficiency == pytest.approx(100 * first.total_sleep_time / first.minutes, abs=0.01)
    assert (means.onset, means.wakeup, means.valid_nights) == ("23:40", "07:00", 3)
    assert means.minutes == pytest.approx(440, abs=1)


@RULES
def test_a_day_on_a_table_is_no_night(tmp_path, detector):
    result = detected(tmp_path, detector, off=[(25, 47)])
    assert problems(result) == [None, "not worn", None]
    assert (result.nights[1].onset, result.nights[1].minutes) == (None, None)
    assert result.nights[1].nonwear_minutes == pytest.approx(22 * 60, abs=1)
    assert result.means[0].minutes == pytest.approx(480, abs=1)


@RULES
def test_a_longer_time_on_a_table_neither_wins_nor_joins_the_night(tmp_path, detector):
    result = detected(tmp_path, detector, off=[(24.5, 34.9)])
    assert (problems(result), hours(result.nights[1])) == ([None] * 3, NIGHTS[1])


@RULES
@pytest.mark.parametrize(
    ("gap", "problem"),
    [((37, 39), "gap in the data"), ((42, 44), "gap in the data"), ((38, 38.2), None), ((44, 46), None)],
)
def test_gaps_in_or_beside_a_period(tmp_path, detector, gap, problem):
    result = detected(tmp_path, detector, gaps=[gap])
    night = result.nights[1]
    assert (problems(result), night.minutes is None) == ([None, problem, None], problem is not None)
    assert night.missing_minutes == pytest.approx(60 * (gap[1] - gap[0]) * (gap[0] < 43), abs=0.2)
    assert night.onset is not None


@RULES
def test_a_recording_that_ends_in_the_night_or_before_it(tmp_path, detector):
    assert problems(detected(tmp_path, detector, hours=64.6))[2] == "reaches the edge of the recording"
    (tmp_path / "nights.csv").unlink()
    assert problems(detected(tmp_path, detector, asleep=[*NIGHTS, (50, 51)], hours=54))[2].endswith("was not recorded")


@RULES
@pytest.mark.parametrize(
    "asleep", [[(21, 28), (45, 52), (69, 76)], [(11, 19), (45, 52), (60, 67)], [(20, 27), (45.5, 52), (68, 75)]]
)
def test_sleep_across_noon_is_one_period(tmp_path, detector, asleep):
    result = detected(tmp_path, detector, asleep=asleep, hours=80)
    assert [hours(night) for night in result.nights if night.valid] == asleep
    assert [night.night for night in result.nights] == [1, 2, 3, 4]


@RULES
def test_a_rotating_shift_is_not_cut_at_noon(tmp_path, detector):
    asleep = [*NIGHTS, (93, 100), (117, 124)]
    result = detected(tmp_path, detector, asleep=asleep, hours=130)
    assert [hours(night) for night in result.nights if night.valid] == asleep


@RULES
@pytest.mark.parametrize(
    ("wearing", "problem"),
    [
        ({"off": [(38, 40)]}, "not worn for part of the night"),
        ({"off": [(39.5, 45)]}, "not worn for part of the night"),
        ({"off": [(37, 38.3)]}, "not worn for part of the night"),
        ({"asleep": [(11, 19), (44.5, 47.7), (59, 67)], "off": [(47.7, 51)]}, "not worn for part of the night"),
        ({"off": [(43, 47)]}, None),
        ({"asleep": [(11, 19), (35, 38), (59, 67)], "gaps": [(38.3, 44)]}, "gap in the data"),
        ({"asleep": [(11, 19), (26, 27), (59, 67)]}, "no period found"),
    ],
)
def test_a_night_whose_ends_are_unknown_is_not_valid(tmp_path, detector, wearing, problem):
    assert problems(detected(tmp_path, detector, **wearing)) == [None, problem, None]


def test_a_fragment_of_a_real_night_is_not_valid(shared, tmp_path):
    result = nightproof.detect(shared / "ichi14/series.parquet", tmp_path / "nights.csv")
    assert np.median([night.minutes for night in result.nights if night.valid]) > 180
    assert "Try another --detector" in str(result)


@RULES
def test_someone_who_sleeps_by_day_may_take_the_device_off_every_night(tmp_path, detector):
    asleep = [(21, 28), (45, 52), (69, 76)]
    result = detected(tmp_path, detector, asleep=asleep, off=[(10, 18), (34, 42), (58, 66)], hours=80)
    assert [hours(night) for night in result.nights if night.valid] == asleep


@RULES
def test_a_diary_guides_the_search_and_gives_the_latency(tmp_path, detector):
    rows = "p1,2023-03-03,22:40,23:05,07:10", "p1,2023-03-04,22:30,23:00,07:00"
    diary = write(tmp_path / "d.csv", "id,night of,lights out,fell asleep,woke up", *rows)
    result = detected(tmp_path, detector, diary, asleep=[(2, 7), (11, 14), (16, 19), *NIGHTS[1:]])
    assert [hours(night) for night in result.nights] == NIGHTS
    assert [night.sleep_onset_latency for night in result.nights] == pytest.approx([20, 30, None], abs=1)
    assert result.nights[0].wake_after_sleep_onset == pytest.approx(120, abs=2)


def test_a_diary_without_bedtimes_gives_no_latency_and_one_of_other_dates_is_refused(tmp_path):
    result = detected(tmp_path, events=write(tmp_path / "d.csv", "id,onset,wakeup", "p1,2023-03-03 23:00,07:00"))
    assert result.nights[0].sleep_onset_latency is None
    assert "There is no sleep latency" in str(result)
    (tmp_path / "nights.csv").unlink()
    with pytest.raises(InputError, match="no whole night within these recordings"):
        detected(tmp_path, events=write(tmp_path / "d.csv", "id,onset,wakeup", "p1,2022-03-03 23:00,07:00"))
    assert not (tmp_path / "nights.csv").exists()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_epochs_have_the_state_and_the_detectors_own_answer(tmp_path, suffix):
    source, path = wearer(tmp_path, off=[(25, 47)], gaps=[(50, 51)]), tmp_path / f"epochs.{suffix}"
    result = nightproof.detect(source, tmp_path / "nights.csv", epochs=path)
    epochs = getattr(pd, f"read_{suffix}")(path).set_index("timestamp")
    times = ["2023-03-03T18:00:55", "2023-03-04T03:00:55", "2023-03-05T03:00:55", "2023-03-05T14:30:55"]
    assert epochs.state[times].tolist() == ["wake", "sleep", "nonwear", "missing"]
    assert epochs.probability[times].tolist() == [0, 1, 1, 0]
    slept = sum(night.total_sleep_time or 0 for night in result.nights)
    assert (epochs.state == "sleep").sum() / 2 == pytest.approx(slept, abs=0.5)


def test_means_are_by_person_and_stay_text(cohort, tmp_path):
    groups = {f"sim{number:03}": f"=P{number // 2}" for number in range(12)}
    result = nightproof.detect(cohort, tmp_path / "nights.csv", groups=groups, means=tmp_path / "means.csv")
    nights, means = pd.read_csv(tmp_path / "nights.csv"), pd.read_csv(tmp_path / "means.csv")
    expected = nights.groupby(nights.series_id.map(groups)).total_sleep_time.mean()
    assert means.total_sleep_time.tolist() == pytest.approx(expected.tolist(), abs=0.01)
    assert (means.person[0], result.to_dict()["means"][0]["person"]) == ("'=P0", "=P0")


def test_all_outputs_are_written_or_none(cohort, tmp_path):
    (tmp_path / "page.html").touch()
    with pytest.raises(InputError, match="already exists"):
        nightproof.detect(cohort, tmp_path / "nights.csv", html=tmp_path / "page.html")
    assert [path.name for path in tmp_path.iterdir()] == ["page.html"]


def test_the_table_is_scored_as_the_detector_is(study, tmp_path):
    nightproof.detect(study.path / "cohort", tmp_path / "nights.csv")
    given = study.score(predictions=tmp_path / "nights.csv", name="given", partition="all")
    assert given.metrics.frames.kappa.value == pytest.approx(
        study.score("hdcza", partition="all").metrics.frames.kappa.value, abs=0.01
    )


@pytest.mark.parametrize("detector", ["hdcza", "inactivity", "clock", "trees"])
def test_the_real_series_has_19_nights_and_four_that_were_not_worn(shared, evaluated, tmp_path, detector):
    nightproof.bundle(evaluated.study.runs("test")[detector], tmp_path / "b.zip")
    result = nightproof.detect(shared / "cmidss/038441c925bb.parquet", tmp_path / "n.csv", bundle=tmp_path / "b.zip")
    assert [night.night for night in result.nights if night.problem == "not worn"] == [5, 9, 14, 23]
    assert sum(night.valid for night in result.nights) >= 18


def test_where_a_detector_finds_no_sleep_it_says_so_beside_its_score(shared, tmp_path):
    study = nightproof.freeze(shared / "ichi14/series.parquet", tmp_path / "study", labels="asleep")
    run = study.score("hdcza", partition="all")
    for shown in (run, study.report(), nightproof.compare(run, study.score("inactivity", partition="all"))):
        assert "hdcza finds no sleep at all in 13 of 46 recordings." in str(shown)
