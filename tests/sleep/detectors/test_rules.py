"""The detectors that follow a rule: inactivity, hdcza and clock."""

import numpy as np
import pytest
from builders import labelled_of, read_recordings, series_of

import nightproof
from nightproof.sleep.detectors import hdcza, inactivity
from nightproof.sleep.detectors.clock import TimeOfDay
from nightproof.sleep.detectors.periods import nightly_periods
from nightproof.sleep.series import Clock

HOUR, DAY = 720, 17_280


@pytest.fixture
def real(shared, tmp_path):
    (tmp_path / "r.parquet").symlink_to(shared / "cmidss/038441c925bb.parquet")
    return read_recordings(tmp_path / "r.parquet")["038441c925bb"].series


def still_during(*spans, n=2 * DAY):
    anglez = np.arange(n) % 2 * 40.0
    for start, end in spans:
        anglez[start:end] = 20
    return series_of(anglez)


def test_inactivity_bouts_are_ggirs(real, shared):
    expected = np.loadtxt(shared / "expected/ggir_inactivity_038441c925bb.csv", int, delimiter=",", skiprows=1)
    np.testing.assert_array_equal(inactivity.bouts(real), expected)


def test_hdcza_windows_and_periods_are_ggirs(real, shared):
    expected = np.loadtxt(shared / "expected/ggir_hdcza_038441c925bb.csv", delimiter=",", skiprows=1)
    windows, change = real.clock.days(len(real)), hdcza.angle_change(real)
    np.testing.assert_array_equal(windows, expected[:, :2])
    np.testing.assert_allclose(
        [hdcza.period_within(change, *window) for window in windows], expected[:, 3:], atol=2, rtol=0
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_capped_change_of_angle_gives_the_stillness_of_the_plain_one(seed):
    random = np.random.default_rng(seed)
    sizes = random.choice([0.002 * 3**seed, 0.3, 0.7, 9], 60).repeat(random.integers(1, 200, 60))
    series = series_of((sizes * random.normal(size=len(sizes))).cumsum())
    padded = np.pad(series.turns, 29, mode="symmetric")
    plain = np.append(np.median(np.lib.stride_tricks.sliding_window_view(padded, 59), axis=1), 0)
    np.testing.assert_array_equal(hdcza.angle_change(series), np.minimum(plain, 0.5))
    plain[:29] = plain[-30:] = 0
    expected = plain < np.clip(15 * np.quantile(plain, 0.1), 0.13, 0.5)
    np.testing.assert_array_equal(hdcza._is_still(hdcza.angle_change(series), with_edges=True), expected)


def test_a_bout_needs_changes_over_five_degrees_and_over_sixty_samples_apart():
    def bouts(length, step):
        return inactivity.bouts(series_of([0] + [step] * length + [0])).tolist()

    assert (bouts(61, 5.01), bouts(60, 5.01), bouts(61, 5)) == ([[0, 62]], [], [])


def test_a_gap_is_never_still():
    series = still_during((1000, 9000))
    series.enmo[3000:6000] = np.nan
    assert inactivity.bouts(series).tolist() == [[999, 3000], [6000, 9000]]
    assert hdcza.sleep_periods(series).tolist() == [[6000, 8999]]
    assert not hdcza.sleep_periods(series_of(np.full(DAY, np.nan))).size


@pytest.mark.parametrize(
    ("spans", "periods"),
    [
        ([(1000, 1361)], []),
        ([(1000, 1362)], [[1000, 1361]]),
        ([(1000, 2000), (2718, 3500)], [[1000, 3499]]),
        ([(1000, 2000), (2719, 3500)], [[1000, 1999]]),
    ],
)
def test_hdcza_keeps_runs_over_thirty_minutes_and_fills_gaps_under_sixty(spans, periods):
    assert hdcza.sleep_periods(still_during(*spans)).tolist() == periods


@pytest.mark.parametrize(("step", "still"), [(0.12, True), (0.14, False)])
def test_hdczas_threshold_is_at_least_its_floor(step, still):
    series = still_during((1000, 4000), n=DAY)
    series.anglez[6000:12_000] = np.arange(6000) % 2 * step
    assert (hdcza.sleep_periods(series)[0, 0] > 5000) == still


def test_hdcza_follows_a_late_sleeper_past_noon():
    series = still_during((17 * HOUR, 26 * HOUR), (36 * HOUR, 43 * HOUR))
    assert hdcza.sleep_periods(series).tolist() == [[17 * HOUR, 26 * HOUR - 1], [36 * HOUR, 43 * HOUR - 1]]


def test_for_recorded_labels_hdcza_answers_with_the_bouts_in_its_period():
    series = still_during((1000, 2000), (2300, 4000), (9000, 9200), n=DAY)
    at = np.searchsorted(series.frame_steps, [1500, 2150, 9100])
    assert hdcza.Hdcza(nightly=True).alone(series)[0][at].tolist() == [True, True, False]
    assert hdcza.Hdcza(nightly=False).detect(series).probability[at].tolist() == [True, False, False]


@pytest.mark.parametrize("n", [1, 11, 12, 61])
def test_very_short_series_get_an_answer(n):
    for detector in (inactivity.Inactivity(), hdcza.Hdcza(nightly=False)):
        assert len(detector.detect(series_of(np.zeros(n))).probability) == max(n // 6 - 1, 0)


def test_nightly_periods_follow_the_annotators_rule():
    positive = np.zeros(2 * DAY // 6, bool)
    for start, end in [(100, 159), (1000, 1100), (1160, 1200), (1261, 1400), (4000, 4060)]:
        positive[start:end] = True
    assert ((nightly_periods(positive, Clock(43_200)) - 8) / 6).tolist() == [[1000, 1200], [4000, 4060]]


class Listed(list):
    eligible_frames = property(lambda self: sum(int(labelled.eligible.sum()) for labelled in self))

    def map(self, work, title=""):
        return map(work, self)


def test_clock_learns_the_rate_by_local_time_and_survives_storage():
    night = np.arange(12 * HOUR + 6) >= 6 * HOUR
    detector = TimeOfDay()
    detector.fit(Listed([labelled_of(night)] * 3 + [labelled_of(night * 0)]))
    series = series_of(np.zeros(DAY), clock=Clock(43_200 - 3600, ((0, 3600),)))
    probability = TimeOfDay.loads(detector.dumps()).alone(series)[0]
    assert probability[[3 * 120, 9 * 120, 18 * 120]] == pytest.approx([0, 0.75, 0.375], abs=0.01)


def test_clock_learns_nothing_from_frames_that_are_not_eligible():
    broken, detector = labelled_of(np.ones(HOUR)), TimeOfDay()
    broken.series.enmo[:] = np.nan
    detector.fit(Listed([labelled_of(np.zeros(HOUR)), broken]))
    assert not detector.rates.any()


def test_clock_takes_a_rate_of_a_half_as_class_one():
    assert len(TimeOfDay.loads(str([0.5] * 144).encode()).alone(series_of(np.zeros(DAY)))[1]) == 1


@pytest.mark.parametrize(
    ("end", "periods"),
    [
        (23 * HOUR, [[17 * HOUR, 23 * HOUR], [24 * HOUR, 26 * HOUR - 1]]),
        (23 * HOUR + 1, [[17 * HOUR, 26 * HOUR - 1]]),
    ],
)
def test_hdcza_looks_past_noon_only_when_a_period_ends_in_the_last_hour(end, periods):
    series = still_during((17 * HOUR, end + 1), (24 * HOUR - 100, 26 * HOUR))
    assert hdcza.sleep_periods(series).tolist() == periods


def test_hdcza_keeps_the_noon_windows_period_when_the_later_one_ends_before_noon_too():
    series = still_during((5 * HOUR, 24 * HOUR - 300))
    assert hdcza.sleep_periods(series).tolist() == [[5 * HOUR, 24 * HOUR - 301]]


@pytest.mark.parametrize(("step", "periods"), [(0.49, [[0, DAY]]), (0.5, [])])
def test_a_change_equal_to_hdczas_threshold_is_not_still(step, periods):
    assert hdcza.sleep_periods(series_of(np.arange(DAY) % 2 * step)).tolist() == periods


@pytest.mark.parametrize(("still", "period"), [(slice(29, 999), (0, 999)), (slice(-999, -30), (DAY - 999, DAY))])
def test_hdcza_counts_the_edges_of_a_window_as_still(still, period):
    change = np.full(DAY, 40.0)
    change[still] = 0
    assert hdcza.period_within(change, 0, DAY) == period


def test_a_bout_that_begins_where_the_period_ends_does_not_overlap_it():
    series = still_during((1000, 6000), n=DAY)
    series.anglez[4000:6000:2] += 1
    series.anglez[3991:3998] += 10
    detection = hdcza.Hdcza(nightly=False).detect(series)
    assert detection.periods[0, 1] == inactivity.bouts(series)[1, 0]
    assert not detection.probability[series.frame_steps > 4000].any()


def frames_during(*spans):
    positive = np.zeros(2 * DAY // 6, bool)
    for start, end in spans:
        positive[start:end] = True
    return positive


def test_under_thirty_minutes_is_no_nightly_period():
    assert not nightly_periods(frames_during((100, 159)), Clock(43_200)).size


def test_a_period_across_noon_belongs_to_the_day_of_its_middle():
    assert len(nightly_periods(frames_during((1000, 2000), (2800, 3200)), Clock(43_200))) == 2


def test_a_nightly_period_ends_with_the_series_at_the_latest():
    assert nightly_periods(np.ones(HOUR // 6 - 1, bool), Clock(43_200))[0, 1] == HOUR


def test_the_real_night_that_passes_noon_is_found_by_ggirs_rule(real, shared, tmp_path):
    night = nightproof.detect(shared / "cmidss/038441c925bb.parquet", tmp_path / "nights.csv").nights[6]
    np.testing.assert_allclose([night.onset_step, night.wakeup_step], hdcza.sleep_periods(real)[6], atol=2, rtol=0)
