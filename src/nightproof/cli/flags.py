"""Flags that several commands share. Defaults live in the API, so a flag that is not given is not passed."""

from collections.abc import Callable
from functools import partial, reduce, wraps
from typing import Any

import click

from nightproof.cli.terminal import Terminal

Decorator = Callable[[Any], Any]
PATH = click.Path(readable=False)

path = partial(click.option, type=PATH, metavar="FILE")
switch = partial(click.option, is_flag=True, default=None)


def together(*decorators: Decorator) -> Decorator:
    """Several flags as one decorator, listed in this order."""
    return lambda function: reduce(lambda decorated, decorator: decorator(decorated), reversed(decorators), function)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would keep only the last value of a flag that is given twice."""
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for flag in given:
            takes_one = isinstance(flag, click.Option) and not flag.multiple and not flag.is_flag
            if takes_one and given.count(flag) > 1 and not ctx.resilient_parsing:
                raise click.UsageError(f"{flag.opts[0]} takes one value, and is given more than once.", ctx)
        return super().parse_args(ctx, args)


def command(*examples: str) -> Callable[[Callable[..., None]], click.Command]:
    """A command that takes `--json`, and whose help ends with examples.

    Its function is called with a `Terminal`, and with the flags that were given as keywords.
    """
    heading = "Examples" if len(examples) > 1 else "Example"
    lines = "\n".join(f"  nightproof {example}" for example in examples)

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def call(*, json: bool | None, markdown: bool | None = None, **flags: object) -> None:
            with Terminal(as_json=bool(json), as_markdown=bool(markdown)) as terminal:
                function(terminal, **{name: value for name, value in flags.items() if value not in (None, ())})

        made = click.command(cls=_Command, epilog=f"\b\n{heading}:\n{lines}")(call)
        return switch("--json", help="Print the result as JSON.")(made)

    return decorate


def choice(name: str, *choices: str, help: str) -> Decorator:
    """A flag with a few values, which the shell can complete."""
    return click.option(name, type=click.Choice(choices), help=help)


def output(metavar: str, help: str) -> Decorator:
    """The destination, which must not exist."""
    return path("--output", required=True, metavar=metavar, help=help)


def _by_role(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in text for text in given):
        raise click.BadParameter('give a role and a name, as in --column "onset=Fell asleep".')
    return {role.strip(): name.strip() for role, _, name in (text.partition("=") for text in given)} or None


alpha = click.option("--alpha", type=float, help="The error rate that you accept.  [default: 0.05]")
markdown = switch("--markdown", help="Print Markdown, for a pull request.")
overwrite = switch("--overwrite", help="Replace the files that this command wrote before.")
html = together(path("--html", help="Also write a page with plots."), overwrite)
groups = path("--groups", help="Each id's group (a person, a repository): a JSON object, or a table of id, group.")
seed = click.option("--seed", type=int, help="The seed of the split.  [default: 0]")
folds = click.option(
    "--folds", type=int, metavar="K", help="Lead with K folds, which score everyone by a model that never saw them."
)
data = path("--data", metavar="FOLDER", help="Where the recordings are, if they were read in place and have moved.")
parquet = path("--parquet", help="The source of sleepkit's HDF5 files.  [default: train_series.parquet beside them]")

outcomes = together(
    path("--manifest", help="The ids of the tasks that each condition must have."),
    click.option(
        "--metric",
        multiple=True,
        metavar="NAME",
        help="Which score, such as acc, macro_f1 or bleu. compare takes several.",
    ),
    switch("--as-repeats", help="A condition's files are runs of the same tasks."),
    click.option(
        "--reduce", metavar="mean|pass@K|pass^K", help="How a task's repeats give its score.  [default: mean]"
    ),
    switch("--allow-graded", help="Admit native scores between 0 and 1."),
    click.option("--range", type=(float, float), metavar="LOW HIGH", help="Admit graded scores on this scale."),
    switch("--lower-is-better/--higher-is-better", help="Which way is better, where the file does not say."),
    groups,
    click.option("--group-by", metavar="FIELD", help="Group tasks by a column or metadata field; repo for SWE-bench."),
    choice("--unscored", "fail", "drop", help="Count an errored or absent task as failed, or leave it out."),
    switch("--ignore-new", help="Leave out what the first condition has no score for, such as added tests."),
    choice("--duplicates", "repeats", "first", "last", help="Rows that share an id: average them, or keep one."),
    path("--frozen", metavar="FOLDER", help="Compare on one partition of this frozen split."),
    choice("--partition", "train", "validation", "test", help="Which one.  [default: validation]"),
    click.option("--format", metavar="NAME", help="Such as table or inspect, where the files' is not recognised."),
    click.option("--records", metavar="PATH", help="Where the rows are in nested JSON, such as report.cases."),
    click.option("--task", metavar="NAME", help="Which benchmark, where a folder has several."),
    click.option("--filter", metavar="NAME", help="Which of lm-eval's filters."),
    *(
        click.option(
            f"--{role}-column", metavar="NAME", help=f"A table's column for the {role}, if it has an unusual name."
        )
        for role in ("id", "repeat", "condition")
    ),
)
stages = click.option(
    "--stages", multiple=True, metavar="CODE=NAME,...", help="What codes mean, as in 0=wake,1=light,2=deep,3=rem."
)
unscored = choice("--unscored", "wake", help="Count the epochs that a device's hypnogram leaves out as wake.")
epochs = together(
    stages, click.option("--epoch-seconds", type=int, help="The length of epochs that are numbered.  [default: 30]")
)
trained_on = path(
    "--trained-on", metavar="train|none|out-of-fold|FILE", help="What the model learned from. Without it, no verdict."
)
channels = click.option(
    "--channels", multiple=True, metavar="NAME,...", help="Further columns for detectors to use, such as heart_rate."
)
mix_makers = switch("--mix-makers", help="Admit the counts of several makers, which are different units.")
labels = together(
    path("--events", help="Annotated nights: a table of events, or a diary."),
    path("--labels", metavar="NAME", help="Recorded stages instead: a column of SOURCE, or a hypnogram file."),
    click.option(
        "--context",
        type=int,
        help="Epochs in each block that is scored whole or not at all.  [default: 2 hours; 1 with --labels]",
    ),
    parquet,
    epochs,
)
date_format = click.option(
    "--date-format", metavar="FORMAT", help="dmy, mdy, ymd or like %d/%m/%Y, where dates are ambiguous."
)
diary_date = choice(
    "--diary-date", "night", "onset", "wakeup", "calendar", help="Whose date stands beside a diary's clock times."
)
columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=NAME",
    callback=_by_role,
    help="Which column is the id, onset, wakeup, date, latency, kind, time, stage, epoch, duration or end.",
)
trust_clock = switch("--trust-clock", help="Keep nights that would fit the recordings' movement better at other times.")
annotations = together(
    columns,
    diary_date,
    switch("--twelve-hour", help="A diary's onsets such as 11:30 are at night."),
    trust_clock,
)
recordings = together(
    click.option(
        "--timezone", metavar="ZONE", help="For recordings without local offsets: America/New_York, or -05:00."
    ),
    date_format,
    choice("--enmo-unit", "g", "mg", help="The unit of ENMO in tables.  [default: g]"),
    choice("--angle-unit", "deg", "rad", help="The unit of anglez in tables.  [default: deg]"),
)
workers = together(
    click.option("--workers", type=int, help="Local threads.  [default: one per core, up to 8]"),
    click.option("--scheduler", metavar="ADDRESS", help="Work on a Dask cluster that shares this filesystem."),
)
freezing = together(
    click.argument("source", type=PATH),
    output("STUDY", "The study's folder."),
    labels,
    channels,
    mix_makers,
    click.option("--leave-out", multiple=True, metavar="ID,...", help="Make the study without these recordings."),
    groups,
    seed,
    folds,
    click.option(
        "--metric",
        metavar="NAME",
        help="What runs are ranked by, such as kappa.  [default: macro_f1; stage_kappa without sensors]",
    ),
    path("--frozen", metavar="FOLDER", help="Adopt a split that sleepkit or Nightproof froze, after checking it."),
    recordings,
    annotations,
    workers,
)
