import pytest
from builders import instant, write

from nightproof import InputError
from nightproof.sleep.annotations import read_stages
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock


def ruling(tmp_path, *rows, header="id,timestamp,stage"):
    path = write(tmp_path / "h.csv", header, *(f"a,2020-01-01 22:{row}" for row in rows))
    return read_stages(path, Reading()).series["a"].derive_labels(Clock(instant("2020-01-01T22:00"), zoned=False), 50)


def test_each_sample_takes_its_epoch_and_unscored_or_absent_epochs_are_unknown(tmp_path):
    found = ruling(
        tmp_path, "00:32,n1", "00:02,W", "01:02,Sleep stage 3", "01:32,MT", "02:02,?", "03:02,REM", "09:02,W"
    )
    assert (found.reference.outside, found.reference.inside) == (((1, 7),), ((7, 19), (37, 43)))
    assert found.issues == {"epochs_outside_the_recording": 1}


def test_a_row_per_bout_needs_its_duration(tmp_path):
    assert ruling(tmp_path, "00:00,W,90", "01:30,N2,900", header="id,start,stage,duration").reference.inside == (
        (18, 50),
    )
    with pytest.raises(InputError, match="duration"):
        ruling(tmp_path, "00:00,W", "00:30,N1", "02:00,N2", "09:00,N3")


@pytest.mark.parametrize(
    ("row", "message"), [("00:30,doze", "no known stage"), ("00:30,5", "no known stage"), ("00:00,N1", "two different")]
)
def test_unknown_and_contradictory_stages_are_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=f"row 3: .*{message}"):
        ruling(tmp_path, "00:00,W", row)


def test_durations_are_in_the_unit_that_their_header_names(tmp_path):
    assert ruling(tmp_path, "00:00,N2,2", header="id,start,stage,Duration (min)").reference.inside == ((0, 24),)
    with pytest.raises(InputError, match="seconds or minutes"):
        ruling(tmp_path, "00:00,N2,2", header="id,start,stage,Duration (epochs)")


def test_a_date_that_stays_the_same_past_midnight_is_refused(tmp_path):
    def read(second_id):
        rows = "a,2020-01-01,23:59:30,W", f"{second_id},2020-01-01,00:00:00,N1"
        return read_stages(write(tmp_path / "h.csv", "id,date,time,stage", *rows), Reading()).series

    assert list(read("b")) == ["a", "b"]
    with pytest.raises(InputError, match=r"row 3: date .* past midnight"):
        read("a")


def test_a_few_rows_over_a_minute_apart_need_durations(tmp_path):
    assert ruling(tmp_path, "00:00,W", "01:00,N1").reference.inside == ((12, 24),)
    with pytest.raises(InputError, match="duration"):
        ruling(tmp_path, "00:00,W", "01:01,N1")
