import numpy as np
from builders import instant, labelled_of, series_of
from hypothesis import given
from hypothesis import strategies as st

from nightproof.sleep.counts import counts_of
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.series import Clock
from nightproof.sleep.targets import context_policy


def test_noon_to_noon_days_stretch_and_shrink_with_the_clock():
    autumn = Clock(instant("2018-11-03T12:00-04:00"), ((0, -14_400), (10_080, -18_000)))
    spring = Clock(instant("2018-03-10T11:00-05:00"), ((0, -18_000), (10_800, -14_400)))
    assert autumn.days(20_000).tolist() == [[0, 18_000], [18_000, 20_000]]
    assert spring.days(20_000).tolist() == [[0, 720], [720, 720 + 16_560], [17_280, 20_000]]
    assert autumn.isoformat(10_079) == "2018-11-04T01:59:55-04:00"
    assert autumn.isoformat(10_080) == "2018-11-04T01:00:00-05:00"


@given(st.integers(0, 10**9), st.integers(1, 39_999), st.sampled_from([-3600, 1800, 3600]))
def test_seconds_of_day_follow_the_recorded_offsets(start, change, shift):
    steps = np.arange(40_000)
    expected = (start + 5 * steps - 14_400 + shift * (steps >= change)) % 86_400
    assert (Clock(start, ((0, -14_400), (change, shift - 14_400))).seconds_of_day(40_000) == expected).all()


@given(st.data(), st.integers(1, 150), st.integers(1, 4))
def test_frames_contexts_and_counts_match_a_frame_by_frame_version(data, n, context):
    positions = st.lists(st.integers(0, n - 1), max_size=6)
    labels, values = np.arange(n, dtype=np.int8) // 20 % 2, np.zeros((2, n))
    labels[data.draw(positions)] = -1
    values[0, data.draw(positions)[:1]], values[1, data.draw(positions)[:1]] = np.nan, np.inf
    starts = [start for start in range(0, n, 6) if start + 11 < n]
    valid, targets = [np.isfinite(values[:, s : s + 12]).all() for s in starts], [labels[s + 11] for s in starts]
    whole = [range(first, first + context) for first in range(0, len(starts) - context + 1, context)]
    scored = [i for frames in whole if all(valid[i] and targets[i] >= 0 for i in frames) for i in frames]
    labelled = LabelledSeries(series_of(*values), labels, context)
    assert (labelled.sensor_valid.tolist(), labelled.targets.tolist()) == (valid, targets)
    assert np.flatnonzero(labelled.eligible).tolist() == scored
    counts = counts_of(labelled, inside_spans=0, outside_spans=0)
    assert counts.fault(context_policy(context, 12, 6)) is None
    assert counts.retained_sleep_targets == sum(int(targets[i]) for i in scored)
    assert counts.nonfinite_sensor_contexts == sum(not all(valid[i] for i in frames) for frames in whole)


def test_only_a_frames_last_sample_needs_a_label():
    assert labelled_of([-1] * 11 + [1]).eligible.tolist() == [True]
