"""Every command on simulated counts, and on longer epochs of angles."""

import numpy as np
import pandas as pd
import pytest

import nightproof
from nightproof import InputError


def epochs(people=8, seconds=60):
    """Four days each, asleep from about 23:00 to 07:00."""
    random, tables = np.random.default_rng(0), []
    for person in range(people):
        times = pd.date_range("2024-05-13 12:00", periods=4 * 86_400 // seconds, freq=f"{seconds}s")
        asleep = (times.hour >= 23) | (times.hour < 7)
        counts = np.where(
            random.random(len(times)) < np.where(asleep, 0.03, 0.9), random.integers(900, size=len(times)), 0
        )
        pulse = random.normal(np.where(asleep, 55, 75), 5)
        columns = {"id": f"p{person}", "timestamp": times, "counts": counts, "pulse": pulse, "psg": 1 * asleep}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def saved(table, path):
    path.parent.mkdir(exist_ok=True)
    table.to_csv(path, index=False)
    return path


def diary(path, hours=0):
    onsets = pd.date_range("2024-05-13 23:00", periods=4) + pd.Timedelta(hours=hours)
    rows = [(f"p{person}", onset, onset + pd.Timedelta(hours=8)) for person in range(8) for onset in onsets]
    return saved(pd.DataFrame(rows, columns=["id", "onset", "wakeup"]), path)


def test_a_study_of_counts_and_a_diary_runs_verifies_and_bundles(tmp_path):
    source = saved(epochs().assign(device_sleep=lambda table: table.psg), tmp_path / "e.csv")
    report = nightproof.run(source, tmp_path / "s", events=diary(tmp_path / "d.csv"), channels="pulse", folds=2)
    runs = report.study.runs("folds")
    assert set(runs) == {"clock", "sadeh", "cole-kripke", "oakley", "device", "trees"}
    assert "the built-in detectors are clock, sadeh" in str(report)
    assert runs["device"].metrics.frames.accuracy.value == 1
    assert min(run.metrics.frames.accuracy.value for run in runs.values()) > 0.9
    assert nightproof.verify(report.study).ok
    assert {"counts", "pulse"} <= set(report.study.dataset("test")[0])
    with pytest.raises(
        InputError, match="hdcza needs enmo and anglez every 5 s, and this study has only counts, pulse"
    ):
        report.study.score("hdcza")

    nightproof.bundle(report.study.runs("test")["trees"], bundle := tmp_path / "trees.zip")
    nights = nightproof.detect(saved(epochs(1), tmp_path / "new.csv"), tmp_path / "n.csv", bundle=bundle).nights
    assert [night.minutes for night in nights] == pytest.approx([480] * 4, abs=15)
    with pytest.raises(InputError, match="learned from counts, pulse every 60 s"):
        nightproof.detect(saved(epochs(1, 30), tmp_path / "other.csv"), tmp_path / "m.csv", bundle=bundle)


def test_the_clock_check_works_on_counts(tmp_path):
    with pytest.raises(InputError, match="4 hours earlier"):
        nightproof.freeze(saved(epochs(), tmp_path / "e.csv"), tmp_path / "s", events=diary(tmp_path / "d.csv", 4))


def test_the_labels_are_no_channel(tmp_path):
    with pytest.raises(InputError, match="holds the labels"):
        nightproof.freeze(saved(epochs(1), tmp_path / "e.csv"), tmp_path / "s", labels="psg", channels="PSG")


def test_two_makers_are_mixed_only_when_asked(tmp_path):
    table = epochs()
    saved(table[table.id < "p4"], tmp_path / "in/a.csv")
    saved(table[table.id >= "p4"].rename(columns={"counts": "Axis1"}), tmp_path / "in/b.csv")
    with pytest.raises(InputError, match="each maker's counts are another unit"):
        nightproof.freeze(tmp_path / "in", tmp_path / "s", labels="psg")
    assert nightproof.freeze(tmp_path / "in", tmp_path / "s", labels="psg", mix_makers=True).summary.series == 8


def test_longer_epochs_of_angles_get_the_detectors_that_can_take_them(tmp_path):
    table = epochs(seconds=30)
    angles = (table.counts.cumsum() % 120 - 60) + np.random.default_rng(1).normal(0, 0.5, len(table))
    source = saved(table.assign(anglez=angles, enmo=table.counts / 9_000).drop(columns="counts"), tmp_path / "e.csv")
    report = nightproof.run(source, tmp_path / "s", labels="psg", folds=2)
    assert set(report.study.runs("folds")) == {"clock", "inactivity", "trees"}
    found = nightproof.detect(source, tmp_path / "n.csv")
    assert (found.detector, found.means[0].minutes) == ("inactivity", pytest.approx(480, abs=30))


def test_a_nudge_does_not_make_a_night_of_a_watch_on_a_table(tmp_path):
    times = pd.date_range("2024-03-05 12:00", periods=3 * 1440, freq="min")
    random, at_night = np.random.default_rng(0), (times.hour >= 23) | (times.hour < 7)
    counts = np.where(at_night, 15 * (random.random(len(times)) < 0.1), random.integers(100, 900, len(times)))
    counts[1440 + 600 : 1440 + 1260] = 0
    counts[[1440 + 820, 1440 + 1040]] = 8
    pd.DataFrame({"timestamp": times, "counts": counts}).to_csv(tmp_path / "p1.csv", index=False)
    nightproof.detect(tmp_path / "p1.csv", tmp_path / "nights.csv")
    assert pd.read_csv(tmp_path / "nights.csv").problem.fillna("").tolist()[:3] == ["", "not worn", ""]


@pytest.mark.parametrize(
    ("wakeup", "trust_clock", "is_valid", "said"),
    [
        ("02:30", False, False, "most of the sleep lies outside"),
        ("04:30", False, False, "beyond the diary's times on 2024-03-05"),
        ("04:30", True, True, "outside the times in bed"),
        ("06:00", False, True, "Found 1 valid night"),
    ],
)
def test_a_mistyped_diary_puts_no_short_night_into_a_mean(tmp_path, wakeup, trust_clock, is_valid, said):
    times = pd.date_range("2024-03-05 12:00", periods=1440, freq="min")
    random, at_night = np.random.default_rng(0), (times.hour >= 23) | (times.hour < 7)
    counts = np.where(at_night, 15 * (random.random(1440) < 0.1), random.integers(100, 900, 1440))
    pd.DataFrame({"timestamp": times, "counts": counts}).to_csv(tmp_path / "p1.csv", index=False)
    (tmp_path / "diary.csv").write_text(f"id,onset,wakeup\np1,2024-03-05 23:00,2024-03-06 {wakeup}")
    result = nightproof.detect(
        tmp_path / "p1.csv", tmp_path / "nights.csv", events=tmp_path / "diary.csv", trust_clock=trust_clock
    )
    assert result.nights[0].valid == is_valid
    assert said in str(result)


def sleeper(path, days=1, start="2024-03-05"):
    """Simulated: asleep from 23:00 to 07:00, with a quarter of an hour awake from 04:15."""
    times = pd.date_range(f"{start} 12:00", periods=1440 * days, freq="min")
    random, at_night = np.random.default_rng(0), (times.hour >= 23) | (times.hour < 7)
    at_night &= (times.hour != 4) | (times.minute < 15) | (times.minute >= 30)
    counts = np.where(at_night, 15 * (random.random(len(times)) < 0.1), random.integers(100, 900, len(times)))
    pd.DataFrame({"timestamp": times, "counts": counts}).to_csv(path, index=False)
    return path


@pytest.mark.parametrize(("wakeup", "said"), [("04:00", "beyond the diary's times"), ("05:30", "An hour or more")])
def test_sleep_beyond_the_diary_is_seen_through_a_waking(tmp_path, wakeup, said):
    (tmp_path / "diary.csv").write_text(f"id,onset,wakeup\np1,2024-03-05 23:00,2024-03-06 {wakeup}")
    assert said in str(
        nightproof.detect(sleeper(tmp_path / "p1.csv"), tmp_path / "n.csv", events=tmp_path / "diary.csv")
    )


def test_a_diary_whose_early_dates_a_spreadsheet_swapped_is_refused(tmp_path):
    dates = [f"2024-{day:02}-05" if day <= 12 else f"2024-05-{day}" for day in range(9, 15)]
    (tmp_path / "diary.csv").write_text(
        "id,night of,onset,wakeup\n" + "".join(f"p1,{each},23:00,7:00\n" for each in dates)
    )
    with pytest.raises(InputError, match="4 nights lie in their recordings only if day and month are swapped"):
        nightproof.detect(
            sleeper(tmp_path / "p1.csv", 6, "2024-05-09"), tmp_path / "n.csv", events=tmp_path / "diary.csv"
        )


def test_a_quiet_evening_is_no_mistyped_bedtime(tmp_path):
    table = pd.read_csv(sleeper(tmp_path / "p1.csv"))
    table.loc[480:659, "counts"] = 12 * (np.arange(180) % 2)
    table.to_csv(tmp_path / "p1.csv", index=False)
    (tmp_path / "diary.csv").write_text("id,onset,wakeup\np1,2024-03-05 23:00,2024-03-06 07:00")
    (night,) = nightproof.detect(tmp_path / "p1.csv", tmp_path / "n.csv", events=tmp_path / "diary.csv").nights
    assert (night.valid, night.sleep_outside_period > 120) == (True, True)


def test_a_row_whose_times_are_swapped_spoils_no_other_night(tmp_path):
    path, rows = sleeper(tmp_path / "p1.csv", 4), [f"p1,2024-03-0{day},23:00,7:00" for day in range(5, 9)]
    results = []
    for name, second in {"right": rows[1], "swapped": "p1,2024-03-06,7:00,23:00"}.items():
        (tmp_path / "d.csv").write_text("\n".join(["id,night of,onset,wakeup", rows[0], second, *rows[2:]]))
        results.append(nightproof.detect(path, tmp_path / f"{name}.csv", events=tmp_path / "d.csv").nights[2])
    assert results[0].valid
    assert (results[1].guided, results[1].total_sleep_time) == (True, results[0].total_sleep_time)


def test_nights_just_before_a_date_that_is_its_own_swap_are_only_left_out(tmp_path):
    rows = [f"p{n},2024-03-0{day},23:00,7:00" for n in range(3) for day in (2, 3)]
    (tmp_path / "d.csv").write_text("\n".join(["id,night of,onset,wakeup", *rows]))
    (tmp_path / "in").mkdir()
    for n in range(3):
        sleeper(tmp_path / f"in/p{n}.csv", start="2024-03-03")
    result = nightproof.detect(tmp_path / "in", tmp_path / "n.csv", events=tmp_path / "d.csv")
    assert [night.guided for night in result.nights] == [True] * 3


def test_coarse_epochs_whose_date_stays_past_midnight_are_refused(tmp_path):
    times = pd.date_range("2024-03-05 22:00", periods=300, freq="2min")
    rows = sorted(f"p1,2024-03-05 {time:%H:%M},N2" for time in times)
    (tmp_path / "h.csv").write_text("\n".join(["id,timestamp,stage", *rows]))
    with pytest.raises(nightproof.InputError, match="stays on the same date past midnight"):
        nightproof.freeze(sleeper(tmp_path / "p1.csv"), tmp_path / "study", labels=tmp_path / "h.csv")
