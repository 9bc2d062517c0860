import pytest
from builders import instant, write

from nightproof import InputError
from nightproof.sleep.annotations import read_nights
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock

CLOCK = Clock(instant("2018-08-14T22:00-04:00"), ((0, -14_400),))
ONSET = "a,1,onset,12,2018-08-14T22:01:00-0400"


def ruling(tmp_path, *rows, header="series_id,night,event,step,timestamp"):
    return read_nights(write(tmp_path / "e.csv", header, *rows), Reading()).series["a"].derive_labels(CLOCK, 100)


@pytest.mark.parametrize(
    "wakeup",
    [
        "a,1,wakeup,99,2018-08-14T22:08:15-0400",
        "a,01,Wake-up,99.0,2018-08-14 21:08:15-05:00",
        "a,1.0,WAKEUP,099,2018-08-15T02:08:15.000Z",
        "a,1,wakeup,99,2018-08-14 22:08:15",
    ],
)
def test_a_row_is_the_same_in_any_spelling_or_offset(tmp_path, wakeup):
    assert ruling(tmp_path, wakeup, ONSET).reference.inside == ((12, 99),)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,2,onset,100,2018-08-14T22:08:20-0400", "step_outside_it"),
        ("a,2,onset,-1,", "step_outside_it"),
        ("a,2,onset,50.5,", "step_outside_it"),
        ("a,2,onset,late,", "step_outside_it"),
        ("a,2,onset,,2018-08-14T22:05:00-0400", "timestamp_but_no_step"),
        ("a,2,onset,60,2018-08-14T22:05:01-0400", "timestamp_off_its_step"),
        ("a,2,onset,60,2018-08-14T22:05:00-0500", "timestamp_off_its_step"),
    ],
)
def test_one_row_that_cannot_be_placed_makes_the_series_unknown(tmp_path, row, cause):
    found = ruling(tmp_path, ONSET, "a,1,wakeup,24,2018-08-14T22:02:00-0400", row)
    assert (found.reference.inside, found.reference.onsets, found.issues) == ((), (), {f"series_with_{cause}": 1})


def test_a_step_without_its_timestamp_rejects_only_its_night(tmp_path):
    found = ruling(tmp_path, ONSET, "a,1,wakeup,24,")
    assert (found.reference.wakeups, found.issues) == ((24,), {"missing_step_or_timestamp": 1})


def test_a_table_may_have_only_steps_or_only_timestamps(tmp_path):
    assert ruling(tmp_path, "a,1,onset,0", "a,1,wakeup,24", header="id,night,event,step").reference.inside == ((0, 24),)
    rows = "a,1,onset,2018-08-14 22:00:01", "a,1,wakeup,2018-08-14 22:02"
    assert ruling(tmp_path, *rows, header="id,night,event,time").reference.inside == ((1, 24),)


@pytest.mark.parametrize(
    ("row", "message"), [("a,0,onset,,", "night"), ("a,1,nap,,", "event"), (",1,onset,,", "series_id")]
)
def test_rows_without_a_night_an_event_or_a_series_are_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=f"row 3: {message}"):
        ruling(tmp_path, ONSET, row)
