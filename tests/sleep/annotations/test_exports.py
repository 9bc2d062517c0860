"""One short night through midnight, as scoring programs and wearables export it. The files are simulated."""

import json
from datetime import datetime, timedelta

import pytest
from builders import instant, write

from nightproof import InputError
from nightproof.sleep.annotations import read_stages
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock

START = datetime.fromisoformat("2024-05-20 23:50")
STAGES = ["W"] * 10 + ["N2"] * 14 + ["W"] * 2 + ["N2"] * 8 + ["W"] * 6
EPOCHS = [(number, START + timedelta(seconds=30 * number), stage) for number, stage in enumerate(STAGES)]
ASLEEP = [(55, 62), (63, 67)]
"""In minutes since the recording began, at 23:00."""
APPLE = "HKCategoryValueSleepAnalysis"


def asleep(path, hours=3, **reading):
    (hypnogram,) = read_stages(path, Reading(**reading)).series.values()
    found = hypnogram.derive_labels(Clock(instant("2024-05-20T23:00"), zoned=False), 720 * hours).reference
    assert sum(end - start for start, end in found.inside + found.outside) == 6 * len(STAGES)
    return [(start / 12, end / 12) for start, end in found.inside]


EXPORTS = {
    "a start above rows without a header": [
        *("Signal ID: SchlafProfil\\profil", "Start Time: 20.05.2024 23:50:00", "Rate: 30 s", ""),
        *(f"{time:%H:%M:%S},000; {stage.replace('W', 'Wach')}" for _, time, stage in EPOCHS),
    ],
    "a start above bare stages": ["Date of birth: 01/02/1980", "Start: 2024-05-20 23:50:00", *STAGES],
    "a start above numbered epochs": [
        *("Study Date,05/20/2024", "Start Time,11:50:00 PM", "Epoch,Stage"),
        *(f"{number + 1},{stage}" for number, _, stage in EPOCHS),
    ],
    "a date above a list of events": [
        *("RemLogic Event Export", "Recording Date:\t20/05/2024", "", "Time [hh:mm:ss]\tEvent\tDuration[s]"),
        *(f"{time:%H:%M:%S}\tSLEEP-{'S0' if stage == 'W' else 'S2'}\t30" for _, time, stage in EPOCHS),
        "00:09:41\tAPNEA-OBSTRUCTIVE\t12.5",
    ],
    "a row of units": [
        *("Event,Duration,Start Time", "[],[s],[]", f"Arousal,3,{START}"),
        *(f"{stage},30,{time}" for _, time, stage in EPOCHS),
    ],
    "Apple Health": [
        "sourceName,startDate,endDate,value",
        f"iPhone,2024-05-20 23:50:00,2024-05-21 00:10:00,{APPLE}InBed",
        f"Watch,2024-05-20 23:55:00,2024-05-21 00:02:00,{APPLE}AsleepCore",
        f"Watch,2024-05-21 00:02:00,2024-05-21 00:03:00,{APPLE}Awake",
        f"Watch,2024-05-21 00:03:00,2024-05-21 00:07:00,{APPLE}AsleepCore",
    ],
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_dated_export_finds_its_night_in_a_long_recording(tmp_path, name):
    assert asleep(write(tmp_path / "p1.txt", *EXPORTS[name]), hours=72) == ASLEEP


def test_times_without_a_date_serve_only_a_recording_of_one_night(tmp_path):
    path = write(tmp_path / "p1.csv", "time,stage", *(f"{time:%H:%M:%S},{stage}" for _, time, stage in EPOCHS))
    assert asleep(path) == ASLEEP
    with pytest.raises(InputError, match="has no date, and its recording has several nights"):
        asleep(path, hours=72)


def test_fitbits_short_wakings_lie_within_its_bouts(tmp_path):
    def bout(time, level, seconds):
        return {"dateTime": f"2024-05-{time}:00.000", "level": level, "seconds": seconds}

    data = [bout("20T23:50", "wake", 300), bout("20T23:55", "light", 720), bout("21T00:07", "wake", 180)]
    levels = {"data": data, "shortData": [bout("21T00:02", "wake", 60)]}
    assert asleep(write(tmp_path / "p1.json", json.dumps({"sleep": [{"levels": levels}]}))) == ASLEEP


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["Start: 03/04/2024 23:50", *STAGES], "can be read in two ways"),
        (["Start: 23:50", "Analysis start: 23:55", *STAGES], "several starts"),
        (["Start: 23:50", *STAGES, "N7", *STAGES], "row 42: .*no known stage"),
        (STAGES, "is no time, and its recording has times"),
        (EXPORTS["Apple Health"][:2], "no row says when in it there was sleep"),
        ([*EXPORTS["Apple Health"], "App,2024-05-20 23:56,2024-05-21 00:06,AsleepREM"], "two different stages"),
        (['<?xml version="1.0"?>', "<Stages/>"], "this is XML"),
    ],
)
def test_what_leaves_a_doubt_is_refused_by_its_cause(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        asleep(write(tmp_path / "p1.txt", *lines))
