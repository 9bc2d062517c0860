"""Time every command and its Python call beside a baseline, with peak memory: make bench [ONLY="words"].

Each figure is the best of a few whole processes. Inputs are simulated, and kept in .bench between runs.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
DATA = HERE.parent / ".bench"
HAS_CMIDSS = (HERE.parents[1] / "shared/tools/cohort.py").exists() or (DATA / "cmidss").exists()
IMPORT = "import numpy, scipy.special"
READ = """
import pathlib, pyarrow.csv as csv, pyarrow.parquet as pq
for path in pathlib.Path({!r}).iterdir():
    if path.suffix == ".parquet":
        file = pq.ParquetFile(path)
        for group in range(file.num_row_groups):
            file.read_row_group(group, use_threads=False)
    elif path.suffix == ".csv":
        csv.read_csv(path, csv.ReadOptions(use_threads=False))
"""
BASELINES = {
    "F": IMPORT,
    "R": READ.format("cmidss"),
    "json": "import json; all(map(json.loads, open('transcripts/log.jsonl')))",
    "sacreBLEU": "import os, runpy, sys; os.chdir('translations-3000'); sys.stderr = sys.stdout; "
    "sys.argv[1:] = 'references.txt -i 0.txt 1.txt --paired-bs -f text'.split(); "
    "runpy.run_module('sacrebleu', run_name='__main__')",
    "unzip": "import zipfile; zipfile.ZipFile('week/week.gt3x').testzip()",
}


class Case(NamedTuple):
    """A command. `<name>` is a simulated input, and `[name]` the output of the case that ends in `--output [name]`."""

    title: str
    line: str
    baseline: str = "F"


def pair(name, suffix="json"):
    return f"--a <{name}>/0.{suffix} --b <{name}>/1.{suffix}"


def study_cases(name, size, baseline):
    """Every command that works on recordings, on one cohort."""
    study, run, scoring = f"[{name}-run]", f"[{name}-run]/runs/test", f"score [{name}-frozen] --partition test"
    lines = {
        "freeze": f"freeze <{name}> --output [{name}-frozen]",
        "five features and normaliser": f"Study([{name}-frozen]).normaliser()",
        "run": f"run <{name}> --output {study}",
        "verify": f"verify {study}",
        "report": f"report {study}",
        "score, hdcza": f"{scoring} --detector hdcza",
        "score, predictions": f"{scoring} --predictions {run}/trees/predictions.parquet --name p",
        "compare runs": f"compare --a {run}/hdcza --b {run}/trees",
        "compare runs, event AP": f"compare --a {run}/hdcza --b {run}/trees --metric event_ap",
        "bundle": f"bundle {run}/trees --output [{name}-bundle]",
        "detect": f"detect <{name}> --output [{name}-nights]",
        "ingest": f"ingest <{name}> --output [{name}-cohort]",
        "audit": f"audit --data [{name}-cohort] --events <{name}>/train_events.csv --output [{name}-coverage]",
        "split": f"split --data [{name}-cohort] --coverage [{name}-coverage] --output [{name}-split]",
    }
    return [Case(f"{title}, {size}", line, baseline) for title, line in lines.items()]


SHAPES = {
    "plain": "7.4 M rows, text timestamps",
    "typed": "typed timestamps",
    "csv": "a CSV per person",
    "interleaved": "interleaved series",
    "shuffled": "shuffled rows",
    "one-row-group": "one row group",
    "year": "a year-long series",
    "short-500": "500 short series",
    "short-5000": "5,000 short series",
}
THREE_METRICS = "--metric correct --metric cost --metric latency"
STAGERS = "--labels psg --predictions one --predictions two --trained-on none"
CASES = [
    Case("--help", "--help"),
    Case("compare, 500 tasks", f"compare {pair('tasks-500')}"),
    Case("compare, 14,042 tasks", f"compare {pair('tasks-14042')}"),
    Case("compare, 1 M tasks", f"compare {pair('tasks-1000000')}"),
    Case("compare, 14,042 graded tasks", f"compare {pair('graded')} --format native --range 0 1"),
    Case(
        "compare, 100,000 tasks in 20,000 groups", f"compare {pair('tasks-100000')} --groups <tasks-100000>/groups.json"
    ),
    Case("compare, a 500 MB log", "compare --a <transcripts>/log.jsonl --aa", "json"),
    Case("compare --html, 500 tasks", f"compare {pair('tasks-500')} --html [page]"),
    Case("rank, 2 conditions of 500 tasks", "rank <tasks-500>/0.json <tasks-500>/1.json"),
    Case("rank, 100 files of 14,042 tasks", "rank " + " ".join(f"<conditions>/{n}.json" for n in range(100))),
    Case(
        "rank, 100 files of 300 graded tasks",
        "rank " + " ".join(f"<few-graded>/{n}.json" for n in range(100)) + " --format native --range 0 1",
    ),
    *(Case(f"rank, one table of {n} conditions", f"rank <table-{n}>/all.csv") for n in (10, 100)),
    *(
        Case(f"compare, {n} benchmarks and 3 metrics", f"compare {pair(f'suite-{n}', 'csv')} {THREE_METRICS}")
        for n in (57, 570)
    ),
    *(
        Case(
            f"compare, {metric} of {n:,} sentences",
            f"compare {pair(f'translations-{n}', 'csv')} --metric {metric}",
            peer,
        )
        for metric, n, peer in (
            ("bleu", 3000, "sacreBLEU"),
            ("bleu", 30_000, "F"),
            ("chrf", 3000, "F"),
            ("wer", 3000, "F"),
        )
    ),
    *(
        Case(f"compare --plan, {n:,} tasks", f"compare {pair(f'planned-{n}')} --plan <planned-{n}>/plan")
        for n in (500, 14_042)
    ),
    Case("plan, 500 tasks", "plan --manifest <planned-500>/plan/order.txt --output [plan]"),
    Case("power, 3 points", "power --disagreement 0.2 --delta 0.03"),
    Case("power, 0.1 points", "power --disagreement 0.2 --delta 0.001"),
    Case("demo", "demo --output [demo]"),
    *study_cases("small", "12 series", "F"),
    *(study_cases("cmidss", "128 M rows", "R") if HAS_CMIDSS else ()),
    *(
        Case(f"freeze, {title}", f"freeze <{name}> --output [{name}-frozen]", f"read {name}")
        for name, title in SHAPES.items()
    ),
    *(
        Case(f"run, {SHAPES[name]}", f"run <{name}> --output [{name}-run]", f"read {name}")
        for name in list(SHAPES)[-3:]
    ),
    *(
        Case(
            f"compare runs, event AP, {SHAPES[name]}",
            f"compare --a [{name}-run]/runs/test/hdcza --b [{name}-run]/runs/test/inactivity --metric event_ap",
        )
        for name in ("short-500", "short-5000")
    ),
    Case("detect, a week of raw 100 Hz data", "detect <week> --output [week-nights]", "unzip"),
    *(
        Case(f"detect, {days} days of raw .{kind}", f"detect <{kind}-{days}> --output [{kind}-{days}-nights]")
        for kind, days in (("cwa", 7), ("cwa", 21), ("bin", 7))
    ),
    *(Case(f"detect --html, {n} days", f"detect <days-{n}> --output [{n}-days] --html [{n}-page]") for n in (14, 140)),
    *(
        Case(f"run, stages of {n} people", f"run <staged-{n}>/epochs.parquet {STAGERS} --output [{n}-staged]")
        for n in (80, 800)
    ),
    *(Case(f"run, 60 people in {n} folds", f"run <plain> --folds {n} --output [{n}-folds]") for n in (2, 20)),
]


def paths(line):
    """The line with real paths, after making whatever it reads."""
    for name in re.findall(r"<([\w-]+)>", line):
        if not (DATA / name).exists():
            subprocess.run([sys.executable, HERE / "inputs.py", name, DATA / name], check=True)
    for name in re.findall(r"(?<!--output )(?<!--html )\[([\w-]+)\]", line):
        if not (DATA / "out" / name).exists():
            timed(as_command(paths(next(case.line for case in CASES if case.line.endswith(f"--output [{name}]")))))
    return re.sub(r"\[([\w-]+)\]", r"out/\1", re.sub(r"<([\w-]+)>", r"\1", line))


def as_command(line):
    return ["-m", "nightproof", *line.split()]


def as_call(line):
    """The same work through the Python API."""
    if line.startswith("Study"):
        return ["-c", "import nightproof; nightproof." + re.sub(r"\((.+?)\)", r"('\1')", line, count=1)]
    (verb, *arguments), *flags = map(str.split, line.split(" --"))
    given = {}
    for name, *values in flags:
        given.setdefault(name.replace("-", "_"), []).append(_value(values))
    keywords = [
        f"{name}={values[0]}" if len(values) == 1 else f"{name}=[{', '.join(values)}]" for name, values in given.items()
    ]
    return ["-c", f"import nightproof; nightproof.{verb}({', '.join([*map(repr, arguments), *keywords])})"]


def _value(words):
    values = [word if re.fullmatch(r"[\d.]+", word) else repr(word) for word in words]
    return f"({', '.join(values)})" if values else "True"


def timed(arguments):
    """The seconds and peak megabytes of one process."""
    start = time.perf_counter()
    process = os.posix_spawn(
        sys.executable,
        [sys.executable, *arguments],
        os.environ,
        file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)],
    )
    _, status, usage = os.wait4(process, 0)
    if status:
        sys.exit(f"failed: {arguments}")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def best(arguments, line=""):
    """Repeat while it is cheap. What the line writes is removed before each try."""
    tries = []
    while len(tries) < 5 and sum(seconds for seconds, _ in tries) < 2.5:
        for written in re.findall(r"--(?:output|html) (\S+)", line) + [
            f"{study}/runs" for study in re.findall(r"^score (\S+)", line)
        ]:
            shutil.rmtree(written) if Path(written).is_dir() else Path(written).unlink(missing_ok=True)
        os.sync()
        tries.append(timed(arguments))
    return min(seconds for seconds, _ in tries), max(megabytes for _, megabytes in tries)


def baseline(name):
    """It is timed anew beside each case, as a shared machine's speed drifts."""
    return best(["-c", BASELINES.get(name) or READ.format(name.removeprefix("read "))])[0]


def main(words):
    shutil.rmtree(DATA / "out", ignore_errors=True)
    (DATA / "out").mkdir(parents=True)
    os.chdir(DATA)
    print("| Work | Command | Python | Peak MB | Baseline | Ratio |\n|---|--:|--:|--:|--:|--:|")
    for case in (case for case in CASES if all(word in case.title for word in words)):
        line, unit = paths(case.line), case.baseline.split()[0]
        command = None if line.startswith("Study") else best(as_command(line), line)
        call = None if line == "--help" else best(as_call(line), line)
        seconds, megabytes = command or call
        times = " | ".join(f"{found[0]:.2f} s" if found else "" for found in (command, call))
        base = baseline(case.baseline)
        print(
            f"| {case.title} | {times} | {megabytes:,.0f} | {base:.2f} s | {seconds / base:.2f} {unit} |",
            flush=True,
        )
    shutil.rmtree(DATA / "out")


if __name__ == "__main__":
    main(sys.argv[1:])
