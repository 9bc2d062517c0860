"""Write the simulated files that the manual's commands use, into the current folder."""

import csv
import json
from pathlib import Path

import numpy as np
import openpyxl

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
        values = (samples[name].to_numpy().astype(float).round(4).tolist() for name in ("enmo", "anglez"))
        write_csv(f"recordings/{id_}.csv", [("time", "enmo", "anglez"), *zip(times.astype(str), *values, strict=True)])
        periods.append((id_, "", ""))
        for night in events["step"].to_numpy().reshape(-1, 2):
            if not np.isnan(night).any():
                diary.active.append([id_, *(start + sample * night.astype(int)).tolist()])
                periods.append((id_, *(night + rng.normal(0, 60, 2)).astype(int)))
    diary.save("diary.xlsx")
    write_csv("my_periods.csv", periods)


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
    outcomes()
