import numpy as np
import pytest
from builders import NEW_YORK, instant, moments, series_of, write

from nightproof import InputError
from nightproof.sleep.predictions import read_predictions
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock

CLOCK = Clock(instant("2020-01-01T22:00-05:00"), ((0, -18_000),))


def replayed(tmp_path, *lines):
    replays = read_predictions(write(tmp_path / "p.csv", *lines), ["s"], {"s": CLOCK}, tmp_path, Reading())[0]
    return replays["s"].replay(series_of(np.zeros(30), clock=CLOCK), np.ones(4, bool))


def test_probabilities_may_be_placed_by_timestamp(tmp_path):
    rows = (("s", time, step / 100) for step, time in enumerate(moments("2020-01-02T03:00Z", 30, NEW_YORK)))
    assert replayed(tmp_path, "id,timestamp,probability", *rows).probability.tolist() == [0.11, 0.17, 0.23, 0.29]


@pytest.mark.parametrize("hours", ["22.433;30.683", "22,433;30,683", "22.5;31", "22;31"])
def test_decimal_hours_are_never_taken_for_steps(tmp_path, hours):
    with pytest.raises(InputError, match=r"looks like hours|decimal comma"):
        replayed(tmp_path, "id;sleeponset;wakeup", f"s;{hours}")


def test_an_id_with_a_file_suffix_as_ggir_writes_it_is_its_recordings(tmp_path):
    assert replayed(tmp_path, "id,onset,wakeup", "s.gt3x,5,200").periods.tolist() == [[5, 30]]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["id,step,prediction,probability", "s,11,0,0.9"], "confidence in a prediction"),
        (["id,onset,wakeup", "s,10,200", "s,5,150"], "overlaps another"),
        (["id,model,onset,wakeup", "s,a,5,100", "s,b,100,200"], "one model's rows"),
        (["id,step,event,score", "s,20000,onset,1"], "over a day outside"),
    ],
)
def test_predictions_that_would_be_misread_are_refused(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        replayed(tmp_path, *lines)


def test_ggirs_cleaned_summary_is_refused_for_its_full_one(shared, tmp_path):
    def read(name):
        path = shared / f"ggir/part4_nightsummary_sleep_{name}.csv"
        return read_predictions(path, ["p01"], {"p01": june}, tmp_path, Reading()).by_series["p01"]

    june = Clock(instant("2023-06-05T12:00"), zoned=False)
    with pytest.raises(InputError, match="_full"):
        read("cleaned")
    periods = read("full").replay(series_of(np.zeros(200_000), clock=june), np.ones(0, bool)).periods
    assert (periods[:3] + 1).tolist() == [[11 * 720, 19 * 720], [37.5 * 720, 44 * 720], [59.5 * 720, 67 * 720]]
