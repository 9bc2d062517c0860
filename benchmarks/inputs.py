"""Write one of the benchmark's simulated inputs: python benchmarks/inputs.py NAME FOLDER."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from devices import write_week

from nightproof.sleep.simulation import person, write_cohort

CMIDSS_TOOL = Path(__file__).resolve().parents[2] / "shared/tools/cohort.py"


def cmidss(folder):
    """CMIDSS's real annotations and lengths, which may not be redistributed, with simulated sensors."""
    folder.rmdir()
    subprocess.run([sys.executable, CMIDSS_TOOL, folder], check=True)


def cohort(folder, *, people=60, nights=7, layout="parquet", typed=False):
    """One cohort, saved in one of the ways in which users save theirs."""
    tables, events = zip(*(person(f"p{n:05}", nights, np.random.default_rng(n)) for n in range(people)), strict=True)
    pyarrow.csv.write_csv(pa.concat_tables(events), folder / "train_events.csv")
    tables = [table if typed else table.set_column(2, "timestamp", _as_text(table["timestamp"])) for table in tables]
    if layout == "csv":
        for table in tables:
            path, options = folder / f"{table['series_id'][0]}.csv", pyarrow.csv.WriteOptions(quoting_style="none")
            pyarrow.csv.write_csv(table.drop_columns(["series_id", "step"]), path, options)
        return
    table = pa.concat_tables(tables)
    if layout == "interleaved":
        table = table.sort_by("step")
    elif layout == "shuffled":
        table = table.take(np.random.default_rng(0).permutation(len(table)))
    rows = len(table) if layout == "one row group" else 1 << 18
    pq.write_table(table, folder / "train_series.parquet", row_group_size=rows, compression="zstd")


def year(folder):
    """One series of a year, and six of a night so that there is a split."""
    tables, events = zip(*(person(f"p{n}", 1 if n else 365, np.random.default_rng(n)) for n in range(7)), strict=True)
    pq.write_table(pa.concat_tables(tables), folder / "train_series.parquet")
    pyarrow.csv.write_csv(pa.concat_tables(events), folder / "train_events.csv")


def outcomes(folder, *, tasks, conditions=2, graded=False):
    rng = np.random.default_rng(tasks)
    ids, difficulty = [f"task-{number}" for number in rng.permutation(tasks)], rng.normal(0, 2, tasks)
    for number in range(conditions):
        chance = 1 / (1 + np.exp(difficulty - 0.01 * number + rng.normal(0, 0.5, tasks)))
        scores = chance if graded else 1 * (rng.random(tasks) < chance)
        (folder / f"{number}.json").write_text(json.dumps(dict(zip(ids, scores.tolist(), strict=True))))
    (folder / "groups.json").write_text(json.dumps({id_: f"g{rng.integers(tasks // 5)}" for id_ in ids}))


def transcripts(folder):
    """A JSON Lines log of 500 MB."""
    messages = [{"role": "assistant", "content": "A line of a long transcript.\n" * 80}] * 20
    with (folder / "log.jsonl").open("w") as file:
        file.writelines(json.dumps({"id": n, "messages": messages, "score": n % 2}) + "\n" for n in range(10_250))


def _as_text(times):
    local = pc.local_timestamp(times)
    offset = pc.if_else(pc.equal(pc.subtract(local.cast("int64"), times.cast("int64")), -14_400), "-0400", "-0500")
    return pc.binary_join_element_wise(local.cast("string"), offset, "")


WRITERS = {
    "cmidss": cmidss,
    "small": partial(write_cohort, people=12, nights=3),
    "plain": cohort,
    "typed": partial(cohort, typed=True),
    **{
        layout.replace(" ", "-"): partial(cohort, layout=layout)
        for layout in ("csv", "interleaved", "shuffled", "one row group")
    },
    **{f"short-{people}": partial(cohort, people=people, nights=1, typed=True) for people in (500, 5000)},
    "year": year,
    "week": lambda folder: write_week(folder / "week.gt3x"),
    **{f"tasks-{tasks}": partial(outcomes, tasks=tasks) for tasks in (500, 14_042, 100_000, 1_000_000)},
    "graded": partial(outcomes, tasks=14_042, graded=True),
    "conditions": partial(outcomes, tasks=14_042, conditions=50),
    "transcripts": transcripts,
}

if __name__ == "__main__":
    name, destination = sys.argv[1], Path(sys.argv[2])
    draft = destination.with_suffix(".part")
    draft.mkdir(parents=True, exist_ok=True)
    WRITERS[name](draft)
    draft.rename(destination)
