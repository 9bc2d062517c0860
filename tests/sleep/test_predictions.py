import numpy as np
import pytest
from builders import NEW_YORK, instant, moments, series_of, write

from nightproof import InputError
from nightproof.sleep.predictions import read_predictions
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock

CLOCK = Clock(instant("2020-01-01T22:00-05:00"), ((0, -18_000),))


def replayed(tmp_path, *lines):
    replays = read_predictions(write(tmp_path / "p.csv", *lines), ["s"], {"s": CLOCK}, tmp_path, Reading())
    return replays["s"].replay(series_of(np.zeros(30), clock=CLOCK), np.ones(4, bool))


def test_probabilities_may_be_placed_by_timestamp(tmp_path):
    rows = (("s", time, step / 100) for step, time in enumerate(moments("2020-01-02T03:00Z", 30, NEW_YORK)))
    assert replayed(tmp_path, "id,timestamp,probability", *rows).probability.tolist() == [0.11, 0.17, 0.23, 0.29]


@pytest.mark.parametrize("hours", ["22.433;30.683", "22,433;30,683", "22.5;31", "22;31"])
def test_decimal_hours_are_never_taken_for_steps(tmp_path, hours):
    with pytest.raises(InputError, match=r"looks like hours|decimal comma"):
        replayed(tmp_path, "id;sleeponset;wakeup", f"s;{hours}")


def test_an_id_with_a_file_suffix_as_ggir_writes_it_is_its_recordings(tmp_path):
    assert replayed(tmp_path, "id,onset,wakeup", "s.gt3x,5,20").periods.tolist() == [[5, 20]]
