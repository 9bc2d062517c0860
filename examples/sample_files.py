"""Write the simulated files that the manual's commands use, into the current folder."""

import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow.csv

from nightproof.sleep.simulation import person


def recordings(people=60, nights=3):
    """A CSV for each person, a diary typed into Excel, and the periods that some other tool found."""
    Path("recordings").mkdir()
    diary, periods, rng = openpyxl.Workbook(), [("series_id", "onset", "wakeup")], np.random.default_rng(0)
    diary.active.append(["Participant", "Sleep onset", "Wake time"])
    for number in range(people):
        id_ = f"p{number:02}"
        samples, events = person(id_, nights, np.random.default_rng(number))
        start, sample = np.datetime64("2024-05-06T12:00:00"), np.timedelta64(5, "s")
        times = start + sample * samples["step"].to_numpy()
        values = {name: samples[name].to_numpy().astype(float).round(4) for name in ("enmo", "anglez")}
        pyarrow.csv.write_csv(pyarrow.table({"time": times, **values}), f"recordings/{id_}.csv")
        periods.append((id_, "", ""))
        for night in events["step"].to_numpy().reshape(-1, 2):
            if not np.isnan(night).any():
                diary.active.append([id_, *(start + sample * night.astype(int)).tolist()])
                periods.append((id_, *(night + rng.normal(0, 60, 2)).astype(int)))
    diary.save("diary.xlsx")
    write_csv("my_periods.csv", periods)
    events = [
        (id_, step, event, 1)
        for id_, *steps in periods[1:]
        for step, event in zip(steps, ("onset", "wakeup"), strict=True)
    ]
    write_csv("submission.csv", [("series_id", "step", "event", "score"), *(row for row in events if row[1] != "")])


def actiwatches(people=30, nights=3):
    """An Actiwatch file of counts for each person, and a diary with a date and two times for each night."""
    Path("actiwatch").mkdir()
    rng, diary = np.random.default_rng(1), [("Participant", "Night of", "Bedtime", "Got up")]
    for number in range(people):
        counts = rng.integers(0, 700, 1440 * nights)  # A minute each, from noon on.
        for night in range(nights):
            bed, up = int(rng.integers(620, 715)), int(rng.integers(1080, 1200))
            is_stirring = rng.random(up - bed - 15) < 0.06
            counts[1440 * night + bed + 15 : 1440 * night + up] = is_stirring * rng.integers(1, 120, up - bed - 15)
            times = (f"{(12 + minute // 60) % 24:02}:{minute % 60:02}" for minute in (bed, up))
            diary.append((f"a{number:02}", f"2024-05-{6 + night:02}", *times))
        header = ["simulated", "06-May-2024", "12:00", "4", "00", "V000000", "X"]
        Path(f"actiwatch/a{number:02}.AWD").write_text("\n".join([*header, *map(str, counts)]), encoding="utf-8")
    write_csv("actiwatch_diary.csv", diary)


def wearables(people=12):
    """A night for each person, as polysomnography and two devices stage it."""
    rng, stages = np.random.default_rng(2), np.array(["wake", "light", "deep", "rem"])
    rows = [("subject", "epoch", "psg", "ring", "watch")]
    for number in range(people):
        truth = rng.choice(stages, 90, p=[0.15, 0.5, 0.15, 0.2])
        devices = [np.where(rng.random(90) < right, truth, rng.choice(stages, 90)) for right in (0.75, 0.6)]
        epochs = np.repeat([truth, *devices], 10, axis=1).T
        rows += [(f"s{number:02}", epoch, *answers) for epoch, answers in enumerate(epochs, 1)]
    write_csv("epochs.csv", rows)


def releases():
    """Two releases on three benchmarks. The new one gains on the large ones, and falls on the small one."""
    rng = np.random.default_rng(4)
    benchmarks = np.repeat(["code", "maths", "safety"], [900, 1000, 100])
    difficulty = rng.normal(0, 3, len(benchmarks))
    for name, skill, price in (("old", 1.0, 0.004), ("new", np.where(benchmarks == "safety", -2.0, 1.6), 0.005)):
        passed, cost = skill + rng.logistic(0, 0.5, 2000) > difficulty, rng.gamma(4, price, 2000).round(4)
        rows = zip(range(2000), benchmarks, passed, cost, strict=True)
        write_csv(f"{name}.csv", [("id", "benchmark", "passed", "cost_usd"), *rows])


def outcomes(tasks=500):
    """Three conditions and a second run of one, in the native format and as tables with a subject for each task."""
    rng = np.random.default_rng(3)
    ids, difficulty = [f"task-{number:03}" for number in range(tasks)], rng.normal(0, 3, tasks)
    for name, skill in {"before": 1.0, "after": 1.6, "larger": 1.8, "after-again": 1.6}.items():
        passed = (skill + rng.logistic(size=tasks) > difficulty).astype(int).tolist()
        Path(f"{name}.json").write_text(json.dumps(dict(zip(ids, passed, strict=True))), encoding="utf-8")
        rows = (
            (id_, f"subject-{number % 25}", score) for number, (id_, score) in enumerate(zip(ids, passed, strict=True))
        )
        write_csv(f"{name}.csv", [("task_id", "subject", "passed"), *rows])
    Path("tasks.json").write_text(json.dumps(ids), encoding="utf-8")


def write_csv(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


if __name__ == "__main__":
    recordings()
    actiwatches()
    wearables()
    outcomes()
    releases()
