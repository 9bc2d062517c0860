"""The verbs that compare: `compare`, `rank` and `power`."""

import os
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, Unpack

from nightproof.api.options import PathLike, TaskOptions, check_keywords, located, plain
from nightproof.api.shown import Shown, shown
from nightproof.api.tasks import Lineup, conditions_in, line_up
from nightproof.comparison import engine, planning, ranking, results
from nightproof.comparison.settings import Settings, check_between
from nightproof.comparison.units import Units
from nightproof.errors import InputError
from nightproof.files.publishing import publish, refuse_existing
from nightproof.outcomes import Source
from nightproof.reporting.blocks import Block
from nightproof.reporting.comparisons import answer, comparison_blocks, leader, plan_blocks, ranking_blocks

R = TypeVar("R")
_SMOKE_CHECK = "A was compared with itself. That is a smoke check of the files and the tool; it is no calibration."
_POSITIONS = "Figures by repeat position are descriptive, and a position is not a verified random seed."


class Comparison(results.Comparison, Shown, frozen=True):
    """Whether B beats A: the `verdict`, with its `delta`, `interval` and `p_value`."""

    def to_html(self) -> str:
        """The page that `--html` writes."""
        from nightproof.reporting.pages import comparison_page

        return comparison_page(self)

    def _repr_html_(self) -> str:
        return super()._repr_html_() + plotted(self)

    def _blocks(self) -> Iterable[Block]:
        return comparison_blocks(self)


class Ranking(results.Ranking, Shown, frozen=True):
    """The `conditions` from best to worst, and the verdict for each of their `pairs`."""

    def to_html(self) -> str:
        """The page that `--html` writes."""
        from nightproof.reporting.pages import ranking_page

        return ranking_page(self)

    def _repr_html_(self) -> str:
        return super()._repr_html_() + plotted(self)

    def _blocks(self) -> Iterable[Block]:
        return ranking_blocks(self)


class Plan(results.Plan, Shown, frozen=True):
    """The `tasks_needed` for a difference, and the difference that is `detectable` with so many `tasks`."""

    def _blocks(self) -> Iterable[Block]:
        return plan_blocks(self)


def compare(
    a: Source,
    b: Source | None = None,
    *,
    aa: bool = False,
    alpha: float = 0.05,
    boot: int | None = None,
    seed: int = 42,
    margin: float | None = None,
    require: str | None = None,
    html: PathLike | None = None,
    **options: Unpack[TaskOptions],
) -> Comparison:
    """Say whether B beats A. Each is a mapping from task to score, a path, a list of shards, or a run.

    >>> result = compare({f"t{i}": int(i < 42) for i in range(100)}, {f"t{i}": int(2 <= i < 54) for i in range(100)})
    >>> result.verdict, result.mcnemar.a_only, result.mcnemar.b_only, round(result.p_value, 4)
    ('b_better', 2, 12, 0.0129)
    """
    settings = Settings(**plain(alpha=alpha, boot=boot, seed=seed, margin=margin), require=require)
    if aa == (b is not None):
        raise InputError("give exactly one of --b and --aa.")
    if html is not None:
        refuse_existing(located(html))
    read = _read([a] if b is None else [a, b], options, ["A", "B"])
    if isinstance(read, Lineup) and aa:
        read = replace(read, sides=read.sides * 2)
    found = _judged(
        read,
        lambda units: engine.compare(units, settings, 0, len(units.conditions) - 1),
        lambda result: (result.verdict, result.decision),
        answer,
    )
    changes: dict[str, Any] = {"aa": aa, "notes": found.notes + ((_SMOKE_CHECK,) if aa else ())}
    if isinstance(read, Lineup) and (positions := read.positions()):
        deltas = [position.delta for position in positions]
        changes |= {
            "per_seed": positions,
            "seed_mean_delta": statistics.fmean(deltas),
            "seed_sd_delta": statistics.stdev(deltas),
        }
        changes["notes"] += (_POSITIONS,)
    result = shown(found, Comparison, **changes)
    if html is not None:
        publish(located(html), result.to_html().encode())
    return result


def rank(
    *conditions: Source | Sequence[Source] | Mapping[str, Source],
    alpha: float = 0.05,
    html: PathLike | None = None,
    **options: Unpack[TaskOptions],
) -> Ranking:
    """Compare every pair of 2 to 100 conditions, with Holm's adjustment.

    Give them one by one, as a list, as a mapping from name to condition, or as one file that holds them all.

    >>> passing = lambda count: {f"t{i}": int(i < count) for i in range(100)}
    >>> result = rank({"small": passing(40), "medium": passing(60), "large": passing(62)})
    >>> [(place.name, place.tied_with) for place in result.conditions]
    [('large', ('medium',)), ('medium', ('large',)), ('small', ())]
    """
    check_between("--alpha", alpha, 0, 1)
    given: Any = (
        conditions[0] if len(conditions) == 1 and not isinstance(conditions[0], str | os.PathLike) else conditions
    )
    if hasattr(given, "columns"):  # A data frame, with a column for each condition.
        given = dict(given.items())
    sources: list[Source] = list(given.values() if isinstance(given, Mapping) else given)
    if len(sources) == 1 and isinstance(file := sources[0], str | os.PathLike) and not _is_run(Path(file)):
        sources = [f"{os.fspath(file)}::{name}" for name in conditions_in(file, options)] or sources
    if not 2 <= len(sources) <= ranking.MAX_CONDITIONS:
        raise InputError(f"rank takes 2 to {ranking.MAX_CONDITIONS} conditions; got {len(sources):,}.")
    if html is not None:
        refuse_existing(located(html))
    named = isinstance(given, Mapping)
    names = list(map(str, given)) if named else [f"condition {place}" for place in range(1, len(sources) + 1)]
    found = _judged(
        _read(sources, options, names, rename=named),
        lambda units: ranking.rank(units, alpha),
        lambda result: {(pair.a, pair.b) for pair in result.pairs if pair.verdict == "b_better"},
        leader,
    )
    result = shown(found, Ranking)
    if html is not None:
        publish(located(html), result.to_html().encode())
    return result


def power(
    a: Source | None = None,
    b: Source | None = None,
    *,
    disagreement: float | None = None,
    delta: float | None = None,
    tasks: int | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    **options: Unpack[TaskOptions],
) -> Plan:
    """Say how many tasks a `delta` needs, and what so many `tasks` can detect.

    The noise comes from a pilot pair, or from the `disagreement`: the share of tasks that only one side passes.

    >>> power(disagreement=0.2, delta=0.1).tasks_needed
    168
    """
    question = planning.Question(**plain(delta=delta, tasks=tasks, power=power, alpha=alpha))
    if disagreement is not None and a is None and b is None and not any(options.values()):
        return shown(planning.from_disagreement(disagreement, question), Plan)
    if disagreement is not None or a is None or b is None:
        raise InputError("give either a pilot pair, with --a, --b and any flags to read them, or --disagreement.")
    read = _read([a, b], options, ["A", "B"])
    if not isinstance(read, Lineup):
        raise InputError(
            "power plans a number of tasks from outcome files. For runs, compare says what they can detect."
        )
    policy = read.unscored or "fail"  # A plan has no verdict for the unscored to decide.
    return shown(planning.from_pilot(replace(read, unscored=policy).tasks(policy), question), Plan)


def plotted(result: Comparison | Ranking, partition: str | None = None) -> str:
    """The main plot of a result, for a notebook."""
    from nightproof.reporting.pages import main_plot

    return main_plot(result, partition)


def _read(
    sources: Sequence[Source], options: TaskOptions, names: Sequence[str], *, rename: bool = False
) -> Lineup | Units:
    """Read runs or outcomes. A mapping has no name of its own, so it takes the one given."""
    check_keywords(options, TaskOptions)
    sources = [source[0] if isinstance(source, list | tuple) and len(source) == 1 else source for source in sources]
    sources = [
        source.to_dict() if hasattr(source, "iloc") and hasattr(source, "to_dict") else source for source in sources
    ]
    runs = [located(source) for source in sources if isinstance(source, str | os.PathLike) and _is_run(Path(source))]
    if not runs:
        given = [
            name if rename or isinstance(source, Mapping) else None
            for name, source in zip(names, sources, strict=False)
        ]
        return line_up(sources, options, given)
    if len(runs) < len(sources):
        raise InputError(
            f"{runs[0]} is a run, and can be compared only with other runs' folders. Check the other paths."
        )
    if unused := [name for name, value in options.items() if value and name != "metric"]:
        raise InputError(f"--{unused[0].replace('_', '-')} is for outcome files. Runs take only --metric.")
    from nightproof.study.comparing import units_of
    from nightproof.study.runs import StoredRun

    return units_of(list(map(StoredRun.open, runs)), options.get("metric"))


def _is_run(path: Path) -> bool:
    return os.path.exists(path / "run.json")  # noqa: PTH110 (Path.exists raises on a long FILE::NAME.)


def _judged(
    read: Lineup | Units, judge: Callable[[Units], R], outcome: Callable[[R], object], say: Callable[[R], str]
) -> R:
    return read.judged(judge, outcome, say) if isinstance(read, Lineup) else judge(read)
