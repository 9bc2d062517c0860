"""The verbs that compare: `compare`, `rank` and `power`."""

import os
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, Unpack

from nightproof.api.options import PathLike, TaskOptions, located, plain
from nightproof.api.reading import Reader, is_run
from nightproof.api.shown import Shown, shown
from nightproof.comparison import engine, planning, ranking, results
from nightproof.comparison.settings import Settings, check_between
from nightproof.comparison.units import Units
from nightproof.errors import InputError
from nightproof.files.publishing import check_suffix, publish, refuse_existing
from nightproof.reporting.blocks import Block
from nightproof.reporting.comparisons import answer, comparison_blocks
from nightproof.reporting.plans import plan_blocks
from nightproof.reporting.rankings import leader, ranking_blocks
from nightproof.tasks.sources import Source
from nightproof.tasks.unscored import Lineup

R = TypeVar("R")
_SMOKE_CHECK = "A was compared with itself. That is a smoke check of the files and the tool; it is no calibration."
_POSITIONS = "Figures by repeat position are descriptive, and a position is not a verified random seed."


class Comparison(results.Comparison, Shown, frozen=True):
    """Whether B beats A: the `verdict`, with its `delta`, `interval` and `p_value`. It is true if its gate passed."""

    def __bool__(self) -> bool:
        if self.decision.passed is None:
            raise TypeError(
                "a comparison without a gate is neither true nor false. Pass require= or fail_if=, or read .verdict."
            )
        return self.decision.passed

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
    fail_if: str | None = None,
    html: PathLike | None = None,
    **options: Unpack[TaskOptions],
) -> Comparison:
    """Say whether B beats A. Each is a mapping from task to score, a path, a list of shards, or a run.

    A gate is `require="better"`, `require="no-worse"` with a `margin`, or `fail_if="worse"`. With one, the result is
    true exactly when it passes.

    >>> result = compare({f"t{i}": int(i < 42) for i in range(100)}, {f"t{i}": int(2 <= i < 54) for i in range(100)})
    >>> result.verdict, result.mcnemar.a_only, result.mcnemar.b_only, round(result.p_value, 4)
    ('b_better', 2, 12, 0.0129)
    """
    settings = Settings(**plain(alpha=alpha, boot=boot, seed=seed, margin=margin), require=require, fail_if=fail_if)
    if aa == (b is not None):
        raise InputError("give exactly one of --b and --aa.")
    if html is not None:
        _check_page(html)
    read = Reader(options).read([a] if b is None else [a, b], ["A", "B"])
    if isinstance(read, Lineup) and aa:
        read = replace(read, sides=read.sides * 2)
    found = _judged(
        read,
        lambda units: engine.compare(units, settings, 0, len(units.conditions) - 1),
        lambda result: (result.verdict, result.decision.no_worse, result.decision.equivalent, result.decision.passed),
        _in_brief,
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
    reader = Reader(options)
    if len(sources) == 1 and isinstance(file := sources[0], str | os.PathLike) and not is_run(file):
        sources = [f"{os.fspath(file)}::{name}" for name in reader.conditions_in(file)] or sources
    if not 2 <= len(sources) <= ranking.MAX_CONDITIONS:
        raise InputError(
            f"rank takes 2 to {ranking.MAX_CONDITIONS} conditions; got {len(sources):,}. "
            "Name those within a file as FILE::NAME."
        )
    if html is not None:
        _check_page(html)
    named = isinstance(given, Mapping)
    names = list(map(str, given)) if named else [f"condition {place}" for place in range(1, len(sources) + 1)]
    found = _judged(
        reader.read(sources, names, rename=named),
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
    margin: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    **options: Unpack[TaskOptions],
) -> Plan:
    """Say how many tasks a `delta` needs, and what so many `tasks` can detect.

    With a `margin`, say how often unchanged code would pass `require="no-worse"`.
    The noise comes from a pilot pair, or from the `disagreement`: the share of tasks that only one side passes.

    >>> power(disagreement=0.2, delta=0.1).tasks_needed
    168
    """
    question = planning.Question(**plain(delta=delta, tasks=tasks, margin=margin, power=power, alpha=alpha))
    if disagreement is not None and a is None and b is None and not any(options.values()):
        return shown(planning.from_disagreement(disagreement, question), Plan)
    if disagreement is not None or a is None or b is None:
        raise InputError("give either a pilot pair, with --a, --b and any flags to read them, or --disagreement.")
    read = Reader(options).read([a, b], ["A", "B"])
    if not isinstance(read, Lineup):
        raise InputError(
            "power plans a number of tasks from outcome files. For runs, compare says what they can detect."
        )
    policy = read.unscored or "fail"  # A plan has no verdict for the unscored to decide.
    return shown(planning.from_pilot(read.tasks(policy), question), Plan)


def plotted(result: Comparison | Ranking, partition: str | None = None) -> str:
    """The main plot of a result, for a notebook."""
    from nightproof.reporting.pages import main_plot

    return main_plot(result, partition)


def _check_page(html: PathLike) -> None:
    check_suffix(located(html), ".html", ".htm")
    refuse_existing(located(html))


def _in_brief(result: results.Comparison) -> str:
    if result.decision.passed is None:
        return answer(result)
    return f"{answer(result)} The gate {'passes' if result.passed else 'fails'}."


def _judged(
    read: Lineup | Units, judge: Callable[[Units], R], outcome: Callable[[R], object], say: Callable[[R], str]
) -> R:
    return read.judged(judge, outcome, say) if isinstance(read, Lineup) else judge(read)
