import math
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightproof.sleep.detectors import count_scoring
from nightproof.sleep.detectors.count_periods import tudor_locke
from nightproof.sleep.nonwear import find_nonwear
from nightproof.sleep.series import Clock, Series

COUNTS = st.lists(st.sampled_from([0, 0, 0, 3, 40, 50, 99, 100, 700]), min_size=1, max_size=30)


def series_of(counts, seconds=60):
    return Series("s", Clock(43_200, sample_seconds=seconds), {"counts": np.array(counts, np.float32)})


def around(counts, at, first, last):
    return [counts[place] if 0 <= place < len(counts) else 0 for place in range(at + first, at + last + 1)]


@given(COUNTS)
def test_sadeh_is_its_formula(counts):
    capped, expected = [min(count, 300) for count in counts], []
    for at, own in enumerate(capped):
        window, spread = around(capped, at, -5, 5), statistics.stdev(around(capped, at, -5, 0))
        moderate = sum(50 <= count < 100 for count in window)
        expected.append(
            7.601 - 0.065 * sum(window) / 11 - 1.08 * moderate - 0.056 * spread - 0.703 * math.log(own + 1) > -4
        )
    assert count_scoring.sadeh(series_of(counts)).tolist() == expected


@given(COUNTS)
def test_oakley_on_two_minutes_is_its_formula(counts):
    expected = [np.dot(around(counts, at, -1, 1), [0.12, 0.5, 0.12]) <= 40 + 1e-9 for at in range(len(counts))]
    assert count_scoring.oakley(series_of(counts, 120)).tolist() == expected


def test_oakley_takes_acttrusts_counts_at_condors_factor():
    pim = np.array([609, 0, 0, 0, 0, 610], np.float32)  # 40 / 0.0656 is 609.8.
    series = Series("s", Clock(43_200, sample_seconds=60), {"counts": pim}, maker="ActTrust")
    assert count_scoring.oakley(series).tolist() == [True] * 5 + [False]


@pytest.mark.parametrize("rule", [count_scoring.sadeh, count_scoring.cole_kripke, count_scoring.oakley])
@given(counts=COUNTS)
def test_epochs_of_20_s_take_the_answer_of_their_minute(rule, counts):
    thirds = [part for count in counts for part in (count // 2, 0, count - count // 2)]
    assert rule(series_of(thirds, 20)).tolist() == rule(series_of(counts)).repeat(3).tolist()


@given(st.lists(st.sampled_from([1, 4, 5, 9, 10, 80, 159]), min_size=1, max_size=14))
def test_tudor_lockes_periods_open_and_close_minute_by_minute(runs):
    asleep = [turn % 2 == 0 for turn, minutes in enumerate(runs) for _ in range(minutes)]
    padded, opened, expected = asleep + [False] * 10, None, []
    for at in range(len(asleep) + 1):
        if opened is None and all(padded[at : at + 5]):
            opened = at
        elif opened is not None and not any(padded[at : at + 10]):
            expected += [[opened, at]] if at - opened >= 160 else []
            opened = None
    assert tudor_locke(np.array(asleep), Clock(0, sample_seconds=60)).tolist() == expected


def test_four_hours_of_zeros_are_non_wear_and_a_minute_less_is_not():
    assert find_nonwear(series_of([*[0] * 239, 9, 9, 9, *[0] * 240, 9])).tolist() == [False] * 242 + [True] * 240 + [
        False
    ]
