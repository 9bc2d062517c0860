"""A simulated night of counts, from 23:00 to 07:00, with something missing from its middle."""

from datetime import datetime, timedelta

import pytest
from builders import write

import nightproof

NOON = datetime.fromisoformat("2024-03-14 12:00")
ONSET, WAKEUP, MIDDLE = 660, 1140, 840
AWAKE, ASLEEP, RESTING, OFF = 0, 1, 2, 4


def night_of(tmp_path, *, states=(), missing=(), is_scored=False, drift=0.0, **keywords):
    """ActTrust's export of one day. `states` are the minutes in some state, and a scored one has a rest around it."""
    state_of = {}
    if is_scored:
        state_of = dict.fromkeys(range(ONSET - 20, WAKEUP), RESTING) | dict.fromkeys(range(ONSET, WAKEUP), ASLEEP)
    for minutes, state in states:
        state_of |= dict.fromkeys(minutes, state)
    rows = [
        f"{NOON + timedelta(minutes=at * (1 + drift)):%d/%m/%Y %T};{count};{state_of.get(at, AWAKE)}"
        for at in range(1440)
        for count in [20 * (at % 30 == 0) if ONSET <= at < WAKEUP else 2000 + at % 7]
        if at not in missing
    ]
    path = write(tmp_path / "p1.txt", "DATE/TIME;PIM;STATE", *rows)
    return nightproof.detect(path, tmp_path / "nights.csv", **keywords).nights[0]


def after(minutes):
    return range(MIDDLE, MIDDLE + minutes)


@pytest.mark.parametrize(("is_scored", "detector"), [(False, "oakley"), (True, "oakley"), (True, "device")])
@pytest.mark.parametrize(
    ("fault", "unseen"),
    [
        ({"missing": after(1)}, 1),
        ({"missing": after(12)}, 12),
        ({"states": [(after(12), OFF)]}, 12),
        ({"states": [(after(1), 6)]}, 1),
        ({"states": [(range(180, 210), RESTING)]}, 0),
        ({"drift": 1 / 1800}, 1),
        ({"drift": -1 / 1800}, 1),
    ],
)
def test_a_short_fault_does_not_cut_the_night(tmp_path, is_scored, detector, fault, unseen):
    night = night_of(tmp_path, is_scored=is_scored, detector=detector, **fault)
    assert (night.onset_step, night.wakeup_step) == pytest.approx((ONSET, WAKEUP), abs=2)
    assert night.total_sleep_time == pytest.approx(480 - unseen, abs=3)
    assert night.sleep_onset_latency == (pytest.approx(20, abs=2) if is_scored else None)


@pytest.mark.parametrize("is_scored", [False, True])
@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ({"missing": after(15)}, "gap in the data"),
        ({"missing": range(ONSET - 100, ONSET + 140)}, "gap in the data"),
        ({"states": [(after(15), OFF)]}, "not worn for part of the night"),
        ({"states": [(after(200), OFF)]}, "not worn for part of the night"),
        ({"states": [(range(WAKEUP - 150, WAKEUP + 200), OFF)]}, "not worn for part of the night"),
    ],
)
def test_a_long_one_makes_it_not_valid(tmp_path, is_scored, fault, problem):
    assert night_of(tmp_path, is_scored=is_scored, **fault).problem == problem


def test_a_rest_is_not_joined_to_a_nap_across_waking_and_a_morning_without_the_device(tmp_path):
    morning = [(range(WAKEUP + 20, WAKEUP + 240), OFF), (range(WAKEUP + 260, WAKEUP + 290), ASLEEP)]
    assert night_of(tmp_path, is_scored=True, states=morning, detector="device").wakeup_step == WAKEUP


def test_hours_of_zeros_in_a_valid_night_are_pointed_out(tmp_path):
    counts = [
        0 if at in after(180) else 9 * (at % 30 == 0) if ONSET <= at < WAKEUP else 300 + at % 7 for at in range(1440)
    ]
    path = write(
        tmp_path / "p1.csv", "time,counts", *((NOON + timedelta(minutes=at), n) for at, n in enumerate(counts))
    )
    assert "are 0 for unusually long on 2024-03-14" in str(nightproof.detect(path, tmp_path / "nights.csv"))


@pytest.mark.parametrize(("minutes_up", "sleep", "outside"), [(45, 435, 0), (90, 210, 180)])
def test_a_night_in_two_intervals_of_rest_is_joined_or_its_other_part_is_counted(tmp_path, minutes_up, sleep, outside):
    def row(at):
        is_in_bed = ONSET <= at < WAKEUP and at not in after(minutes_up)
        return NOON + timedelta(minutes=at), 2 * (at % 30 == 0) if is_in_bed else 300 + at % 7, int(is_in_bed)

    path = write(tmp_path / "p1.csv", "time,counts,device_interval", *map(row, range(1440)))
    night = nightproof.detect(path, tmp_path / "nights.csv").nights[0]
    assert (night.total_sleep_time, night.sleep_outside_period) == pytest.approx((sleep, outside), abs=5)
