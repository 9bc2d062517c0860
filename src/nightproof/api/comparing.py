"""The verbs that compare: `compare`, `rank` and `power`."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from nightproof.api.conditions import Reader
from nightproof.api.entry import Groups, PathLike, field_or_slices, located, located_groups, verb
from nightproof.api.metrics import wanted_metrics
from nightproof.api.planned import by_plan, settings_of
from nightproof.api.shown import shown
from nightproof.api.verdicts import Comparison, Plan, Ranking, compared, ranked, with_page
from nightproof.comparison import planning, suite
from nightproof.comparison.settings import Settings, check_between
from nightproof.comparison.units import Tasks
from nightproof.errors import InputError
from nightproof.files.publishing import check_page
from nightproof.protocol.lists import IdList
from nightproof.protocol.stopping_plan import StoppingPlan
from nightproof.tasks.lineup import Lineup
from nightproof.tasks.lining_up import Rules
from nightproof.tasks.selecting import Choices
from nightproof.tasks.sources import Source


@verb
def compare(
    a: Source,
    b: Source | None = None,
    *,
    aa: bool = False,
    require: str | None = None,
    fail_if: str | None = None,
    margin: float | None = None,
    alpha: float = 0.05,
    plan: PathLike | None = None,
    by: str | Mapping[Any, Any] | Sequence[Any] | None = None,
    average: str | None = None,
    show: int | None = None,
    metric: str | Sequence[str] | None = None,
    format: str | None = None,
    task: str | None = None,
    filter: str | None = None,
    group_by: str | None = None,
    id_column: str | None = None,
    repeat_column: str | None = None,
    condition_column: str | None = None,
    duplicates: str | None = None,
    records: str | None = None,
    as_repeats: bool = False,
    reduce: str | None = None,
    allow_graded: bool = False,
    range: tuple[float, float] | None = None,
    lower_is_better: bool | None = None,
    unscored: str | None = None,
    ignore_new: bool = False,
    groups: Groups | None = None,
    manifest: IdList | None = None,
    frozen: PathLike | None = None,
    partition: str | None = None,
    boot: int | None = None,
    seed: int = 42,
    html: PathLike | None = None,
    overwrite: bool = False,
) -> Comparison:
    """Say whether B beats A. With a gate, the result is true exactly when that passes.

    Args:
        a: The baseline: a file or folder, `"FILE::NAME"`, a list of shards, or a run. Or scores: a mapping from task
            to score, a list, an array, a series or a data frame.
        b: The candidate, likewise. Without it, `a` is a table of a judge's winners.
        aa: Whether to compare A with itself instead, as a smoke check.
        require: A gate that asks for proof: `"better"`, or `"no-worse"` with a `margin`.
        fail_if: Or `"worse"`: a gate that fails only where B is shown worse, by more than any `margin`.
        margin: A difference too small to matter. For a rate, 0.02 is 2 points.
        alpha: The chance of a false winner that you accept.
        plan: The folder of a plan that may stop early. The result's `stopping` says whether to go on.
        by: The column or field that slices the tasks or people, or a mapping from id to slice. Each slice gets a
            verdict, and one that is shown worse fails the gate. Several benchmarks are sliced unasked.
        average: The overall figure: `"macro"` weighs slices alike, and `"pooled"` tasks. The default is the tool's own.
        show: For so many broken tasks, also give the input and both outputs.
        metric: Which score, where a file has several. For runs, a metric such as `"kappa"`. Of a list, the first is
            gated, and each may have its direction and range, as in `"rating:higher:1..5"`.
        format: The format of the files, such as `"table"` or `"inspect"`, where it is not recognised.
        task: Which benchmark, where a folder has several. `*` matches anything.
        filter: Which of lm-evaluation-harness's filters.
        group_by: Or the column or metadata field that holds the group; `"repo"` for SWE-bench.
        id_column: A table's column of ids, if it has an unusual name.
        repeat_column: The column that numbers the repeats of a task.
        condition_column: The column that names each row's condition.
        duplicates: For rows that share an id: `"repeats"` averages them, and `"first"` or `"last"` keeps one.
        records: The dotted path to the list of records in nested JSON, such as `"report.cases"`.
        as_repeats: Whether a condition's files are runs of the same tasks, and not shards.
        reduce: How a task's repeats give its score: `"mean"`, or such as `"pass@3"` or `"pass^3"`.
        allow_graded: Whether to admit native scores between 0 and 1.
        range: The lowest and highest possible score, for grades or amounts.
        lower_is_better: Which way is better, where the files do not say.
        unscored: `"fail"` counts an errored or absent task as failed, and `"drop"` leaves it out.
        ignore_new: Whether to leave out what the first condition has no score for, such as tests that were added.
        groups: The group of each task, where tasks are not independent: a mapping, or a file.
        manifest: The ids of the tasks that each condition must have: a list, or a file.
        frozen: A frozen split of the tasks, of which one partition is compared.
        partition: Which one: `"train"`, `"validation"` or `"test"`. The default is validation.
        boot: How many bootstrap resamples to draw. They never decide.
        seed: The seed of the bootstrap.
        html: A file to which to write a page with plots.
        overwrite: Whether to replace such a page from an earlier call. No other file is ever replaced.

    >>> import nightproof
    >>> before = {f"t{i}": int(i < 42) for i in range(100)}
    >>> after = {f"t{i}": int(2 <= i < 54) for i in range(100)}
    >>> result = nightproof.compare(before, after)
    >>> result.verdict, result.n_fixed, result.n_broken, round(result.p_value, 4)
    ('b_better', 12, 2, 0.0129)
    """
    fixed = None if plan is None else StoppingPlan.open(located(plan))
    margin = fixed.margin if fixed and margin is None else margin
    settings = Settings(
        alpha=alpha, boot=boot, seed=seed, margin=margin, require=require, fail_if=fail_if, average=average
    )
    if aa and (b is not None or plan is not None):
        raise InputError("give exactly one of --b and --aa." if plan is None else "a plan takes no --aa.")
    check_page(located(html), "comparison", overwrite=overwrite)
    field, slices = field_or_slices(by)
    reader = Reader(
        metrics=wanted_metrics(metric),
        choices=Choices(
            format=format,
            task=task,
            filter=filter,
            group_by=group_by,
            id_column=id_column,
            repeat_column=repeat_column,
            condition_column=condition_column,
            duplicates=duplicates,
            records=records,
            as_repeats=as_repeats,
            by=field,
            show=show,
        ),
        rules=Rules(
            allow_graded=allow_graded,
            range=range,
            lower_is_better=lower_is_better,
            unscored=unscored,
            ignore_new=ignore_new,
            groups=located_groups(groups),
            reduce=reduce,
            slices=slices,
        ),
        manifest=manifest,
        frozen=located(frozen),
        partition=partition,
        suite=True,
    )
    sources = [a, b]
    if b is None:
        sources = reader.against_itself(a) if aa else reader.sides_of(a)
    if fixed is not None:
        return with_page(
            by_plan(sources, reader, fixed, settings_of(fixed, settings)), located(html), overwrite=overwrite
        )
    read = reader.read(sources, ["A", "B"])
    result = compared(read, partial(suite.compare, settings=settings), average=settings.average, aa=aa, show=show)
    return with_page(result, located(html), overwrite=overwrite)


@verb
def rank(
    *conditions: Source | Sequence[Source] | Mapping[str, Source],
    alpha: float = 0.05,
    metric: str | None = None,
    format: str | None = None,
    task: str | None = None,
    filter: str | None = None,
    group_by: str | None = None,
    id_column: str | None = None,
    repeat_column: str | None = None,
    condition_column: str | None = None,
    duplicates: str | None = None,
    records: str | None = None,
    as_repeats: bool = False,
    reduce: str | None = None,
    allow_graded: bool = False,
    range: tuple[float, float] | None = None,
    lower_is_better: bool | None = None,
    unscored: str | None = None,
    ignore_new: bool = False,
    groups: Groups | None = None,
    manifest: IdList | None = None,
    frozen: PathLike | None = None,
    partition: str | None = None,
    html: PathLike | None = None,
    overwrite: bool = False,
) -> Ranking:
    """Compare every pair of 2 to 100 conditions, with Holm's adjustment.

    Args:
        conditions: Each as in `compare`. Give them one by one, as a list, as a mapping from name to condition, as a
            data frame with a column for each, or as one file that holds them all.
        alpha: The chance of a false winner that you accept.
        metric: Which score, where a file has several. For runs, a metric such as `"kappa"`.
        format: The format of the files, such as `"table"` or `"inspect"`, where it is not recognised.
        task: Which benchmark, where a folder has several. `*` matches anything.
        filter: Which of lm-evaluation-harness's filters.
        group_by: Or the column or metadata field that holds the group; `"repo"` for SWE-bench.
        id_column: A table's column of ids, if it has an unusual name.
        repeat_column: The column that numbers the repeats of a task.
        condition_column: The column that names each row's condition.
        duplicates: For rows that share an id: `"repeats"` averages them, and `"first"` or `"last"` keeps one.
        records: The dotted path to the list of records in nested JSON, such as `"report.cases"`.
        as_repeats: Whether a condition's files are runs of the same tasks, and not shards.
        reduce: How a task's repeats give its score: `"mean"`, or such as `"pass@3"` or `"pass^3"`.
        allow_graded: Whether to admit native scores between 0 and 1.
        range: The lowest and highest possible score, for grades or amounts.
        lower_is_better: Which way is better, where the files do not say.
        unscored: `"fail"` counts an errored or absent task as failed, and `"drop"` leaves it out.
        ignore_new: Whether to leave out what the first condition has no score for, such as tests that were added.
        groups: The group of each task, where tasks are not independent: a mapping, or a file.
        manifest: The ids of the tasks that each condition must have: a list, or a file.
        frozen: A frozen split of the tasks, of which one partition is compared.
        partition: Which one: `"train"`, `"validation"` or `"test"`. The default is validation.
        html: A file to which to write a page with plots.
        overwrite: Whether to replace such a page from an earlier call. No other file is ever replaced.

    >>> import nightproof
    >>> def passing(count):
    ...     return {f"t{i}": int(i < count) for i in range(100)}
    >>> result = nightproof.rank({"small": passing(40), "medium": passing(60), "large": passing(62)})
    >>> [(place.name, place.tied_with) for place in result.conditions]
    [('large', ('medium',)), ('medium', ('large',)), ('small', ())]
    """
    check_between("--alpha", alpha, 0, 1)
    check_page(located(html), "ranking", overwrite=overwrite)
    reader = Reader(
        metrics=wanted_metrics(metric),
        choices=Choices(
            format=format,
            task=task,
            filter=filter,
            group_by=group_by,
            id_column=id_column,
            repeat_column=repeat_column,
            condition_column=condition_column,
            duplicates=duplicates,
            records=records,
            as_repeats=as_repeats,
        ),
        rules=Rules(
            allow_graded=allow_graded,
            range=range,
            lower_is_better=lower_is_better,
            unscored=unscored,
            ignore_new=ignore_new,
            groups=located_groups(groups),
            reduce=reduce,
        ),
        manifest=manifest,
        frozen=located(frozen),
        partition=partition,
    )
    return with_page(ranked(reader.read_many(conditions), alpha), located(html), overwrite=overwrite)


@verb
def power(
    a: Source | None = None,
    b: Source | None = None,
    *,
    disagreement: float | None = None,
    delta: float | None = None,
    tasks: int | None = None,
    margin: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    metric: str | None = None,
    format: str | None = None,
    task: str | None = None,
    filter: str | None = None,
    group_by: str | None = None,
    id_column: str | None = None,
    repeat_column: str | None = None,
    condition_column: str | None = None,
    duplicates: str | None = None,
    records: str | None = None,
    as_repeats: bool = False,
    reduce: str | None = None,
    allow_graded: bool = False,
    range: tuple[float, float] | None = None,
    lower_is_better: bool | None = None,
    unscored: str | None = None,
    ignore_new: bool = False,
    groups: Groups | None = None,
    manifest: IdList | None = None,
    frozen: PathLike | None = None,
    partition: str | None = None,
) -> Plan:
    """Say how many tasks a difference needs, and what so many tasks can detect.

    Args:
        a: The baseline of a pilot, as in `compare`, from which the noise is taken.
        b: The pilot's candidate.
        disagreement: Without a pilot: the share of tasks that only one side passes.
        delta: The difference to detect. The default is the pilot's.
        tasks: The number of tasks that you have. The default is the pilot's.
        margin: Also say how often unchanged code would pass `require="no-worse"` with this margin.
        power: The chance of detecting the difference that you ask for.
        alpha: The chance of a false winner that you accept.
        metric: Which score, where a file has several. For runs, a metric such as `"kappa"`.
        format: The format of the files, such as `"table"` or `"inspect"`, where it is not recognised.
        task: Which benchmark, where a folder has several. `*` matches anything.
        filter: Which of lm-evaluation-harness's filters.
        group_by: Or the column or metadata field that holds the group; `"repo"` for SWE-bench.
        id_column: A table's column of ids, if it has an unusual name.
        repeat_column: The column that numbers the repeats of a task.
        condition_column: The column that names each row's condition.
        duplicates: For rows that share an id: `"repeats"` averages them, and `"first"` or `"last"` keeps one.
        records: The dotted path to the list of records in nested JSON, such as `"report.cases"`.
        as_repeats: Whether a condition's files are runs of the same tasks, and not shards.
        reduce: How a task's repeats give its score: `"mean"`, or such as `"pass@3"` or `"pass^3"`.
        allow_graded: Whether to admit native scores between 0 and 1.
        range: The lowest and highest possible score, for grades or amounts.
        lower_is_better: Which way is better, where the files do not say.
        unscored: `"fail"` counts an errored or absent task as failed, and `"drop"` leaves it out.
        ignore_new: Whether to leave out what the first condition has no score for, such as tests that were added.
        groups: The group of each task, where tasks are not independent: a mapping, or a file.
        manifest: The ids of the tasks that each condition must have: a list, or a file.
        frozen: A frozen split of the tasks, of which one partition is compared.
        partition: Which one: `"train"`, `"validation"` or `"test"`. The default is validation.

    >>> import nightproof
    >>> nightproof.power(disagreement=0.2, delta=0.1).tasks_needed
    168
    """
    question = planning.Question(delta=delta, tasks=tasks, margin=margin, power=power, alpha=alpha)
    reader = Reader(
        metrics=wanted_metrics(metric),
        choices=Choices(
            format=format,
            task=task,
            filter=filter,
            group_by=group_by,
            id_column=id_column,
            repeat_column=repeat_column,
            condition_column=condition_column,
            duplicates=duplicates,
            records=records,
            as_repeats=as_repeats,
        ),
        rules=Rules(
            allow_graded=allow_graded,
            range=range,
            lower_is_better=lower_is_better,
            unscored=unscored,
            ignore_new=ignore_new,
            groups=located_groups(groups),
            reduce=reduce,
        ),
        manifest=manifest,
        frozen=located(frozen),
        partition=partition,
    )
    if disagreement is not None and a is None and b is None and not reader.given():
        return shown(planning.from_disagreement(disagreement, question), Plan)
    if disagreement is not None or a is None or b is None:
        raise InputError("give either a pilot pair, with --a, --b and any flags to read them, or --disagreement.")
    read = reader.read([a, b], ["A", "B"])[0]
    if not isinstance(read, Lineup):
        raise InputError(
            "power plans a number of tasks from outcome files. For runs, compare says what they can detect."
        )
    # A plan has no verdict for the unscored to decide.
    if not isinstance(pilot := read.units(read.policy), Tasks):
        raise InputError("power plans for a mean of tasks. For any other metric, compare says what they can detect.")
    return shown(planning.from_pilot(pilot, question), Plan)
