"""The commands that compare."""

import sys
from typing import Any

import click

import nightproof
from nightproof.cli import flags
from nightproof.cli.terminal import Terminal


@flags.command(
    "compare before.json after.json",
    "compare --a main.eval --b branch.eval --require no-worse --margin 0.02 --markdown",
    "compare old.csv new.csv --by category --metric accuracy --metric cost --require better",
    "compare --a main.xml --b branch.xml --fail-if worse",
    "compare --a study/runs/test/hdcza --b study/runs/test/trees --metric kappa",
)
@click.argument("pair", nargs=-1, type=flags.PATH, metavar="[A B]")
@flags.path("--a", multiple=True, help="The baseline: a file, FILE::NAME, a folder of shards, or a run.")
@flags.path("--b", multiple=True, help="The candidate. Repeat --a or --b to join shards.")
@flags.switch("--aa", help="Compare A with itself, as a smoke check.")
@flags.choice("--require", "better", "no-worse", help="Exit 1 unless B is better, or no worse within --margin.")
@flags.choice("--fail-if", "worse", help="Exit 1 only if B is shown worse, by more than any --margin.")
@click.option("--margin", type=float, help="A difference too small to matter; 0.02 is 2 points.")
@flags.path("--plan", metavar="FOLDER", help="Answer on the tasks that have finished so far. Exit 3 means: go on.")
@click.option("--by", metavar="FIELD", help="A verdict for each value of this column. Benchmarks are sliced unasked.")
@flags.choice(
    "--average", "macro", "pooled", help="Weigh slices or tasks alike.  [default: the tool's own, else pooled]"
)
@click.option("--show", type=int, metavar="N", help="Show the input and both outputs of N broken tasks.")
@flags.alpha
@flags.outcomes
@click.option("--boot", type=int, help="Bootstrap resamples, which never decide.  [default: up to 10000]")
@click.option("--seed", type=int, help="The seed of the bootstrap.  [default: 42]")
@flags.html
@flags.markdown
def compare(terminal: Terminal, pair: tuple[str, ...] = (), **keywords: Any) -> None:
    """Say whether B beats A, on the same tasks or epochs."""
    if bool(pair) == ("a" in keywords) or len(pair) > 2 or (pair and "b" in keywords):
        raise click.UsageError("Give the two conditions either as A B, or with --a and --b.")
    result = nightproof.compare(*pair, **keywords)
    terminal.show(result)
    terminal.wrote(keywords.get("html"))
    if result.stopping and result.stopping.state == "continue":
        sys.exit(3)
    sys.exit(0 if result.passed else 1)


@flags.command(
    "rank small.json medium.json large.json", "rank all-models.csv", "rank study/runs/test/* --metric event_ap"
)
@click.argument("conditions", nargs=-1, required=True, type=flags.PATH)
@flags.alpha
@flags.outcomes
@flags.html
@flags.markdown
def rank(terminal: Terminal, conditions: tuple[str, ...], **keywords: Any) -> None:
    """Order 2 to 100 conditions, and say which can't be told apart."""
    terminal.show(nightproof.rank(*conditions, **keywords))
    terminal.wrote(keywords.get("html"))


@flags.command(
    "power --disagreement 0.15 --delta 0.03",
    "power --a before.json --b after.json --tasks 2000",
    "power --a main.json --b main-again.json --margin 0.05",
)
@flags.path("--a", multiple=True, help="A pilot's baseline.")
@flags.path("--b", multiple=True, help="A pilot's candidate.")
@click.option("--disagreement", type=float, help="Without a pilot: the share of tasks that only one side passes.")
@click.option("--delta", type=float, help="The difference to detect; 0.03 is 3 points.  [default: the pilot's]")
@click.option("--tasks", type=int, help="The number of tasks that you have.  [default: the pilot's]")
@click.option("--margin", type=float, help="Say how often unchanged code passes --require no-worse with this margin.")
@click.option("--power", type=float, help="The chance of detecting it.  [default: 0.8]")
@flags.alpha
@flags.outcomes
@flags.markdown
def power(terminal: Terminal, **keywords: Any) -> None:
    """Say how many tasks you need, or what yours can detect."""
    terminal.show(nightproof.power(**keywords))


@flags.command("plan --manifest tasks.txt --output plan", "plan --manifest tasks.txt --output gate --margin 0.02")
@flags.path("--manifest", required=True, help="The ids of the tasks, or the log of an earlier run.")
@flags.output("FOLDER", "The plan's folder, for plan.json and order.txt.")
@click.option("--seed", type=int, help="The seed of the tasks' order.  [default: 0]")
@click.option("--margin", type=float, help="Ask only whether B is no worse, within this loss; 0.02 is 2 points.")
@flags.alpha
@click.option("--metric", metavar="NAME", help="Which score, where the files will have several.")
@flags.switch("--lower-is-better/--higher-is-better", help="Which way is better, where the files will not say.")
@click.option("--repeats", type=int, help="How many repeats finish a task, where a tool runs them round by round.")
@click.option("--disagreement", type=float, help="For the forecast: the share of tasks that differ.  [default: 0.2]")
@flags.markdown
def plan(terminal: Terminal, **keywords: Any) -> None:
    """Freeze a comparison that stops as soon as the answer is known."""
    terminal.show(nightproof.plan(**keywords))
    terminal.wrote(keywords["output"], then=["compare", "A", "B", "--plan", keywords["output"]])


COMMANDS = (compare, rank, power, plan)
