"""The commands that work on recordings."""

import sys
from typing import Any

import click

import nightproof
from nightproof.cli import flags, next_steps
from nightproof.cli.terminal import Terminal


@flags.command("demo --output nightproof-demo")
@flags.path("--output", metavar="STUDY", help="The study's folder.  [default: nightproof-demo]")
@flags.workers
def demo(terminal: Terminal, **keywords: Any) -> None:
    """Simulate a cohort, then run on it."""
    _show_report(terminal, nightproof.demo(**keywords))


@flags.command(
    "run recordings/ --events diary.xlsx --output study",
    "run series.parquet --labels asleep --groups people.json --output study",
    "run epochs.csv --labels psg --predictions oura --predictions fitbit --trained-on none --output study",
)
@flags.freezing
@click.option(
    "--predictions", multiple=True, metavar="NAME", help="Score this too: a column of SOURCE, a file or a folder."
)
@flags.trained_on
@flags.unscored
def run(terminal: Terminal, **keywords: Any) -> None:
    """Freeze a study, score the built-in detectors on test and any folds, and report.

    SOURCE is a table, a folder of tables or device files, or a folder of HDF5 files.
    For one of the --predictions alone, put its name first: --stages oura:1=deep,2=light or --column oura:stage=level.
    """
    _show_report(terminal, nightproof.run(**keywords))


@flags.command("freeze recordings/ --events diary.xlsx --output study", "freeze kaggle/ --output study")
@flags.freezing
def freeze(terminal: Terminal, **keywords: Any) -> None:
    """Audit recordings, and freeze their target, split and index.

    SOURCE is a table, a folder of tables or device files, or a folder of HDF5 files.
    """
    study = nightproof.freeze(**keywords)
    terminal.show(study)
    terminal.wrote(study.path, then=next_steps.after_freezing(study))


@flags.command(
    "score study --detector trees",
    "score study --predictions mine.csv --name mine --trained-on train --partition test",
)
@click.argument("study", type=flags.PATH)
@flags.choice(
    "--detector",
    "clock",
    "inactivity",
    "hdcza",
    "sadeh",
    "cole-kripke",
    "oakley",
    "device",
    "trees",
    help="A built-in detector.",
)
@flags.path(
    "--predictions", multiple=True, help="A table of probabilities, periods, events or stages. Several are one look."
)
@click.option("--name", multiple=True, help="The run's name, or each one's.  [default: the detector's or the file's]")
@flags.choice(
    "--partition", "train", "validation", "test", "folds", "all", help="What to score.  [default: validation]"
)
@flags.trained_on
@flags.epochs
@flags.unscored
@flags.columns
@flags.date_format
@flags.diary_date
@flags.trust_clock
@flags.data
@flags.workers
def score(terminal: Terminal, **keywords: Any) -> None:
    """Score a detector, or another tool's predictions."""
    scored = nightproof.score(**keywords)
    terminal.show(scored)
    paths = [run.path for run in (scored, *scored.others)]
    terminal.wrote(*paths, then=["compare", *paths] if len(paths) == 2 else ["report", keywords["study"]])


@flags.command("report study", "report study --metric kappa")
@click.argument("study", type=flags.PATH)
@click.option("--metric", metavar="NAME", help="Rank by this in place of the frozen metric.")
@flags.path("--tables", metavar="FOLDER", help="Also write the results as CSV files, in a new folder.")
@flags.data
@flags.workers
def report(terminal: Terminal, **keywords: Any) -> None:
    """Rank a study's runs, and write its report.html."""
    _show_report(terminal, nightproof.report(**keywords), keywords.get("tables"))


@flags.command("verify study", "verify trees.zip")
@click.argument("path", type=flags.PATH)
@flags.data
@flags.workers
def verify(terminal: Terminal, **keywords: Any) -> None:
    """Check a study, frozen split, run or bundle; exit 1 if it differs."""
    verification = nightproof.verify(**keywords)
    terminal.show(verification)
    sys.exit(0 if verification.ok else 1)


@flags.command("bundle study/runs/test/trees --output trees.zip")
@click.argument("run", type=flags.PATH)
@flags.output("FILE.zip", "The bundle.")
def bundle(terminal: Terminal, **keywords: Any) -> None:
    """Write the public part of a run, without ids or dates."""
    terminal.show(nightproof.bundle(**keywords))
    terminal.wrote(keywords["output"], then=["verify", keywords["output"]])


@flags.command(
    "detect recordings/ --output nights.csv --html nights.html",
    "detect watch.gt3x --events diary.xlsx --output nights.csv --epochs epochs.csv",
)
@click.argument("source", type=flags.PATH)
@flags.output("FILE.csv", "A row for each night, as .csv, .tsv, .xlsx or .parquet.")
@flags.path("--means", help="Also write each person's means over valid nights.")
@flags.path("--epochs", help="Also write the state of every epoch: sleep, wake, nonwear or missing.")
@flags.path("--html", help="Also write a page with an actogram of each recording.")
@flags.overwrite
@click.option(
    "--detector",
    metavar="NAME",
    help="hdcza, inactivity, sadeh, cole-kripke, oakley or device.  [default: the usual one]",
)
@flags.path("--bundle", help="Or the detector in this bundle.")
@flags.path("--events", help="A diary, to guide the search and to give sleep latency.")
@flags.groups
@flags.annotations
@flags.parquet
@flags.recordings
@flags.workers
def detect(terminal: Terminal, **keywords: Any) -> None:
    """Find the nights in new recordings, and measure their sleep."""
    terminal.show(nightproof.detect(**keywords))
    terminal.wrote(*map(keywords.get, ("output", "means", "epochs", "html")))


@flags.command("ingest recordings/ --output cohort")
@click.argument("source", type=flags.PATH)
@flags.output("COHORT", "A folder with an HDF5 file for each recording.")
@click.option("--labels", metavar="NAME", help="A column of recorded sleep and wake to store too.")
@flags.stages
@flags.channels
@flags.recordings
@flags.workers
def ingest(terminal: Terminal, **keywords: Any) -> None:
    """Step 1 of freeze: check and store recordings."""
    terminal.show(nightproof.ingest(**keywords))
    cohort = keywords["output"]
    labels = ("--labels", keywords["labels"]) if "labels" in keywords else ("--events", "FILE")
    terminal.wrote(cohort, then=["audit", "--data", cohort, *labels, "--output", "coverage.json"])


@flags.command("audit --data cohort --events diary.xlsx --output coverage.json")
@flags.path("--data", required=True, metavar="COHORT", help="A folder of HDF5 files, ours or sleepkit's.")
@flags.output("FILE.json", "The audit.")
@flags.labels
@flags.groups
@flags.mix_makers
@flags.recordings
@flags.annotations
@flags.workers
def audit(terminal: Terminal, **keywords: Any) -> None:
    """Step 2 of freeze: derive labels, and count what can be scored."""
    terminal.show(nightproof.audit(**keywords))
    coverage = keywords["output"]
    terminal.wrote(coverage, then=["split", "--data", keywords["data"], "--coverage", coverage, "--output", "frozen"])


@flags.command(
    "split --data cohort --coverage coverage.json --output frozen --seed 0",
    "split --manifest tasks.json --output frozen --seed 0",
)
@flags.path("--data", metavar="COHORT", help="A folder of HDF5 files.")
@flags.path("--coverage", help="Their audit, ours or sleepkit's.")
@flags.path("--manifest", help="Or the ids of any tasks.")
@flags.output("FROZEN", "The frozen split's folder.")
@flags.seed
@click.option("--shares", metavar="T,V,T", help="Percentages for train, validation and test.  [default: 70,15,15]")
@flags.folds
@flags.groups
@flags.workers
def split(terminal: Terminal, **keywords: Any) -> None:
    """Step 3 of freeze: split people, or any list of tasks."""
    terminal.show(nightproof.split(**keywords))
    terminal.wrote(keywords["output"], then=["verify", keywords["output"]])


@flags.command("simulate --output recordings --people 20")
@flags.output("FOLDER", "The folder to make.")
@click.option("--people", type=int, help="How many people.  [default: 12]")
@click.option("--nights", type=int, help="How many nights each.  [default: 3]")
@click.option("--seed", type=int, help="The seed of the simulation.  [default: 0]")
def simulate(terminal: Terminal, **keywords: Any) -> None:
    """Write simulated recordings, to try the other commands on."""
    folder = nightproof.simulate(**keywords)
    terminal.wrote(folder, then=["detect", folder, "--output", "nights.csv"])


def _show_report(terminal: Terminal, report: "nightproof.Report", tables: str | None = None) -> None:
    terminal.show(report)
    terminal.wrote(report.path, tables, then=next_steps.after_report(report))


COMMANDS = (demo, run, freeze, score, report, verify, bundle, detect, ingest, audit, split, simulate)
