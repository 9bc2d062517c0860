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
from devices import write_bin, write_cwa, write_week

import nightproof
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


def one_table(folder, *, conditions, wide=False):
    """Many conditions on 14,042 tasks, with a row for each pair, or a column for each condition."""
    rng, names = np.random.default_rng(0), [f"model-{number}" for number in range(conditions)]
    ids, difficulty = [f"task-{number}" for number in range(14_042)], rng.normal(0, 2, 14_042)
    scores = 1 * (rng.random((conditions, 14_042)) < 1 / (1 + np.exp(difficulty - 0.01 * np.c_[:conditions])))
    long = {"model": np.repeat(names, 14_042), "task_id": ids * conditions, "score": scores.ravel()}
    pyarrow.csv.write_csv(
        pa.table({"task_id": ids} | dict(zip(names, scores, strict=True)) if wide else long), folder / "all.csv"
    )


def suite(folder, *, benchmarks):
    """14,042 tasks for every 57 benchmarks, with three metrics."""
    rng, tasks = np.random.default_rng(0), 14_042 * benchmarks // 57
    names = np.char.add("benchmark-", rng.choice(benchmarks, tasks, p=rng.dirichlet([4] * benchmarks)).astype(str))
    difficulty = rng.random(tasks)
    for side in "01":
        amounts = {"cost": rng.gamma(4, 0.002, tasks).round(5), "latency": rng.gamma(3, 0.5, tasks).round(3)}
        columns = {"id": np.arange(tasks), "benchmark": names, "correct": difficulty + rng.normal(0, 0.1, tasks) < 0.6}
        pyarrow.csv.write_csv(pa.table(columns | amounts), folder / f"{side}.csv")


def translations(folder, *, sentences):
    """Sentences of 10 to 40 words, whose frequencies follow Zipf's law. The text files are for sacreBLEU."""
    rng = np.random.default_rng(0)

    def words(count):
        return np.array([f"w{n % 20_000:x}{',' * (n % 11 == 5)}" for n in rng.zipf(1.2, count).tolist()], object)

    references = [words(rng.integers(10, 40)) for _ in range(sentences)]
    (folder / "references.txt").write_text("".join(" ".join(each) + "\n" for each in references))
    for side in "01":
        outputs = [" ".join(np.where(rng.random(len(each)) < 0.75, each, words(len(each)))) for each in references]
        columns = {"id": np.arange(sentences), "reference": list(map(" ".join, references)), "hypothesis": outputs}
        pyarrow.csv.write_csv(pa.table(columns), folder / f"{side}.csv")
        (folder / f"{side}.txt").write_text("".join(text + "\n" for text in outputs))


def staged(folder, *, people):
    """A reference and two stagers, with 960 epochs for each person."""
    rng, names = np.random.default_rng(0), np.array(["W", "N1", "N2", "N3", "REM"])
    psg = np.repeat(rng.choice(names, 96 * people), 10)
    columns = {
        "id": np.repeat([f"p{n}" for n in range(people)], 960),
        "epoch": np.tile(np.arange(960), people),
        "psg": psg,
    }
    for name, right in {"one": 0.8, "two": 0.75}.items():
        columns[name] = np.where(rng.random(len(psg)) < right, psg, rng.choice(names, len(psg)))
    pq.write_table(pa.table(columns), folder / "epochs.parquet")


def planned(folder, *, tasks):
    outcomes(folder, tasks=tasks)
    nightproof.plan(list(json.loads((folder / "0.json").read_text())), folder / "plan")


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
    **{f"cwa-{days}": lambda folder, days=days: write_cwa(folder / "p.cwa", days) for days in (7, 21)},
    "bin-7": lambda folder: write_bin(folder / "p.bin", 7),
    **{f"days-{days}": partial(cohort, people=1, nights=days, typed=True) for days in (14, 140)},
    **{f"staged-{people}": partial(staged, people=people) for people in (80, 800)},
    **{f"tasks-{tasks}": partial(outcomes, tasks=tasks) for tasks in (500, 14_042, 100_000, 1_000_000)},
    "graded": partial(outcomes, tasks=14_042, graded=True),
    "few-graded": partial(outcomes, tasks=300, conditions=100, graded=True),
    "conditions": partial(outcomes, tasks=14_042, conditions=100),
    **{f"table-{count}": partial(one_table, conditions=count) for count in (10, 100)},
    "columns-100": partial(one_table, conditions=100, wide=True),
    **{f"suite-{count}": partial(suite, benchmarks=count) for count in (57, 570)},
    **{f"translations-{count}": partial(translations, sentences=count) for count in (3000, 30_000)},
    **{f"planned-{tasks}": partial(planned, tasks=tasks) for tasks in (500, 14_042)},
    "transcripts": transcripts,
}

if __name__ == "__main__":
    name, destination = sys.argv[1], Path(sys.argv[2])
    draft = destination.with_suffix(".part")
    draft.mkdir(parents=True, exist_ok=True)
    WRITERS[name](draft)
    draft.rename(destination)
