"""The commands that work on recordings."""

import sys
from typing import Any

import click

from nightproof.cli import flags
from nightproof.cli.terminal import perform, wrote


@flags.command("demo --output nightproof-demo")
@flags.path("--output", metavar="STUDY", help="The study's folder.  [default: nightproof-demo]")
@flags.workers
def demo(**given: Any) -> None:
    """Simulate a cohort, then run on it."""
    _wrote_report(given, perform("demo", given))


@flags.command(
    "run recordings/ --events diary.xlsx --output study",
    "run series.parquet --labels asleep --groups people.json --output study",
)
@flags.freezing
def run(**given: Any) -> None:
    """Freeze a study, score the built-in detectors on test, and report.

    SOURCE is a table, a folder of tables or device files, or a folder of HDF5 files.
    """
    _wrote_report(given, perform("run", given))


@flags.command("freeze recordings/ --events diary.xlsx --output study", "freeze kaggle/ --output study")
@flags.freezing
def freeze(**given: Any) -> None:
    """Audit recordings, and freeze their target, split and index.

    SOURCE is a table, a folder of tables or device files, or a folder of HDF5 files.
    """
    study = perform("freeze", given)
    wrote(given, study.path, "score", study.path, "--detector", _rule_to_beat(study))


@flags.command(
    "score study --detector trees",
    "score study --predictions mine.csv --name mine --trained-on train --partition test",
)
@click.argument("study", type=flags.PATH)
@flags.choice("--detector", "clock", "inactivity", "hdcza", "trees", help="A built-in detector.")
@flags.path("--predictions", help="A table of probabilities, periods or events.")
@click.option("--name", help="The run's name.  [default: the detector's]")
@flags.choice("--partition", "train", "validation", "test", "all", help="What to score.  [default: validation]")
@flags.path("--trained-on", metavar="train|none|FILE", help="What the model learned from. Without it, no verdict.")
@flags.columns
@flags.date_format
@flags.diary_date
@flags.trust_clock
@flags.data
@flags.workers
def score(**given: Any) -> None:
    """Score a detector, or another tool's predictions."""
    wrote(given, perform("score", given).path, "report", given["study"])


@flags.command("report study")
@click.argument("study", type=flags.PATH)
@flags.data
@flags.workers
def report(**given: Any) -> None:
    """Rank a study's runs, and write its report.html."""
    _wrote_report(given, perform("report", given))


@flags.command("verify study", "verify trees.zip")
@click.argument("path", type=flags.PATH)
@flags.data
@flags.workers
def verify(**given: Any) -> None:
    """Check a study, frozen split, run or bundle; exit 1 if it differs."""
    sys.exit(0 if perform("verify", given).ok else 1)


@flags.command("bundle study/runs/test/trees --output trees.zip")
@click.argument("run", type=flags.PATH)
@flags.output("FILE.zip", "The bundle.")
def bundle(**given: Any) -> None:
    """Write the public part of a run, without ids or dates."""
    perform("bundle", given)
    wrote(given, given["output"], "verify", given["output"])


@flags.command(
    "detect recordings/ --output nights.csv --html nights.html",
    "detect watch.gt3x --events diary.xlsx --output nights.csv --epochs epochs.csv",
)
@click.argument("source", type=flags.PATH)
@flags.output("FILE.csv", "A row for each night, as .csv, .tsv, .xlsx or .parquet.")
@flags.path("--means", help="Also write each person's means over valid nights.")
@flags.path("--epochs", help="Also write the state of every epoch: sleep, wake, nonwear or missing.")
@flags.path("--html", help="Also write a page with an actogram of each recording.")
@click.option("--detector", metavar="NAME", help="hdcza or inactivity.  [default: hdcza]")
@flags.path("--bundle", help="Or the detector in this bundle.")
@flags.path("--events", help="A diary, to guide the search and to give sleep latency.")
@flags.groups
@flags.annotations
@flags.parquet
@flags.recordings
@flags.workers
def detect(**given: Any) -> None:
    """Find the nights in new recordings, and measure their sleep."""
    perform("detect", given)
    wrote(given, given["output"])


@flags.command("ingest recordings/ --output cohort")
@click.argument("source", type=flags.PATH)
@flags.output("COHORT", "A folder with an HDF5 file for each series.")
@click.option("--labels", metavar="NAME", help="A column of recorded sleep and wake to store too.")
@flags.recordings
@flags.workers
def ingest(**given: Any) -> None:
    """Step 1 of freeze: check and store recordings."""
    perform("ingest", given)
    labels = ("--labels", given["labels"]) if given["labels"] else ("--events", "FILE")
    wrote(given, given["output"], "audit", "--data", given["output"], *labels, "--output", "coverage.json")


@flags.command("audit --data cohort --events diary.xlsx --output coverage.json")
@flags.path("--data", required=True, metavar="COHORT", help="A folder of HDF5 files, ours or sleepkit's.")
@flags.output("FILE.json", "The audit.")
@flags.labels
@flags.recordings
@flags.annotations
@flags.workers
def audit(**given: Any) -> None:
    """Step 2 of freeze: derive labels, and count what can be scored."""
    perform("audit", given)
    wrote(given, given["output"], "split", "--data", given["data"], "--coverage", given["output"], "--output", "frozen")


@flags.command(
    "split --data cohort --coverage coverage.json --output frozen --seed 0",
    "split --manifest tasks.json --output frozen --seed 0",
)
@flags.path("--data", metavar="COHORT", help="A folder of HDF5 files.")
@flags.path("--coverage", help="Their audit, ours or sleepkit's.")
@flags.path("--manifest", help="Or the ids of any tasks.")
@flags.output("FROZEN", "The frozen split's folder.")
@flags.seed
@flags.groups
@flags.workers
def split(**given: Any) -> None:
    """Step 3 of freeze: split series, or any list of tasks."""
    perform("split", given)
    wrote(given, given["output"], "verify", given["output"])


def _rule_to_beat(study: Any) -> str:
    """In a laboratory's single nights, `hdcza` often finds nothing."""
    return "hdcza" if study.summary.target.nightly else "inactivity"


def _wrote_report(given: dict[str, Any], written: Any) -> None:
    partition = next((name for name in ("all", "test", "train") if name in written.rankings), "validation")
    ranked = written.rankings[partition].conditions if written.rankings else []
    study, runs = written.study.path, written.study.path / "runs" / partition
    if ranked and written.rankings[partition].n_groups < 6 and "all" not in written.rankings:
        wrote(given, written.path, "score", study, "--detector", _rule_to_beat(written.study), "--partition", "all")
    elif len(ranked) > 1:
        wrote(given, written.path, "compare", "--a", runs / ranked[1].name, "--b", runs / ranked[0].name)
    elif not (runs / "trees").exists():
        wrote(given, written.path, "score", study, "--detector", "trees", "--partition", partition)
    else:
        wrote(given, written.path, "verify", study)


COMMANDS = (demo, run, freeze, score, report, verify, bundle, detect, ingest, audit, split)
