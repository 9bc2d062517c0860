"""The results of the verbs that compare, and how they are reached from what was read."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import msgspec

from nightproof.api.shown import Shown, shown
from nightproof.comparison import ranking, results
from nightproof.comparison.suite import Measured
from nightproof.comparison.units import Units
from nightproof.errors import InputError
from nightproof.files.publishing import publish
from nightproof.reporting.blocks import Block
from nightproof.reporting.comparisons import answer, comparison_blocks
from nightproof.reporting.plans import plan_blocks
from nightproof.reporting.rankings import leader, ranking_blocks, without_their_file
from nightproof.reporting.stopping import outlook_blocks
from nightproof.reporting.suites import flagged, regression
from nightproof.tasks.examples import examples_of
from nightproof.tasks.lineup import Lineup
from nightproof.tasks.unscored import judged

if TYPE_CHECKING:
    import pyarrow

_SMOKE_CHECK = "A was compared with itself. That is a smoke check of the files and the tool; it is no calibration."
_POSITIONS = "Figures by repeat position are descriptive, and a position is not a verified random seed."


class Comparison(results.Comparison, Shown, frozen=True, dict=True):
    """Whether B beats A: the `verdict`, with its `delta`, `interval` and `p_value`. It is true if its gate passed."""

    def __bool__(self) -> bool:
        if self.decision.passed is None:
            raise TypeError(
                "a comparison without a gate is neither true nor false. Pass require= or fail_if=, or read .verdict."
            )
        return self.decision.passed

    def to_dict(self) -> dict[str, Any]:
        """The plain data that `--json` prints. A figure that is not known yet is None."""
        return dict(msgspec.json.decode(msgspec.json.encode(self)))

    def slices_table(self) -> "pyarrow.Table":
        """A row for each slice and metric; without slices, for each metric. It has `to_pandas` and `to_pylist`."""
        import pyarrow

        rows = [cell.to_dict() for cell in self.slices or self.metrics]
        kept = (
            "name",
            "metric",
            "n_tasks",
            "rate_a",
            "rate_b",
            "delta",
            "low",
            "high",
            "p_value",
            "p_adjusted",
            "verdict",
        )
        return pyarrow.table({name: [(row | row["interval"])[name] for row in rows] for name in kept})

    def tasks_table(self) -> "pyarrow.Table":
        """A row for every task or person: its `id`, any `slice`, the scores `a` and `b`, and their `delta`."""
        import pyarrow

        if (each := vars(self).get("_each")) is None:
            raise InputError("a copy of a comparison keeps only the tasks in its fixed and broken. Compare again.")
        columns = {name: column for name, column in each.items() if column is not None}
        return pyarrow.table(columns | {"delta": each["b"] - each["a"]})

    def to_html(self) -> str:
        """The page that `--html` writes."""
        from nightproof.reporting.pages import comparison_page

        return comparison_page(self)

    def _repr_html_(self) -> str:
        return super()._repr_html_() + (plotted(self) if self.n_tasks else "")

    def _blocks(self) -> Iterable[Block]:
        return comparison_blocks(self)


class Ranking(results.Ranking, Shown, frozen=True):
    """The `conditions` from best to worst, and the verdict for each of their `pairs`."""

    def to_html(self) -> str:
        """The page that `--html` writes."""
        from nightproof.reporting.pages import ranking_page

        return ranking_page(without_their_file(self))

    def _repr_html_(self) -> str:
        return super()._repr_html_() + plotted(self)

    def _blocks(self) -> Iterable[Block]:
        return ranking_blocks(without_their_file(self))


class Plan(results.Plan, Shown, frozen=True):
    """The `tasks_needed` for a difference, and the difference that is `detectable` with so many `tasks`."""

    def _blocks(self) -> Iterable[Block]:
        return plan_blocks(self)


class Outlook(results.Outlook, Shown, frozen=True):
    """The `looks` of a plan that may stop early, and what is `expected` of it."""

    def _blocks(self) -> Iterable[Block]:
        return outlook_blocks(self)


class _Judged(NamedTuple):
    result: results.Comparison
    units: Units


Paged = TypeVar("Paged", Comparison, Ranking)


def compared(
    read: list[Lineup] | list[Measured],
    compare: Callable[[list[Measured]], results.Comparison],
    *,
    average: str | None,
    aa: bool = False,
    show: int | None,
) -> Comparison:
    """Compare two conditions, or one with itself, by each metric that was read."""
    lineups = [each for each in read if isinstance(each, Lineup)]
    if lineups and (slicing := lineups[0].slicing):
        lineups = [each.with_average(average or slicing.average) for each in lineups]
    if aa:
        lineups = [replace(each, sides=each.sides * 2, standings=each.standings * 2) for each in lineups]

    def judge(policies: list[str]) -> _Judged:
        metrics = list(map(Lineup.measured, lineups, policies)) or [each for each in read if isinstance(each, Measured)]
        return _Judged(compare(metrics), metrics[0].whole)

    found, units = judged(lineups, judge, _findings, _in_brief)
    if lineups and (doubt := _gate_read_otherwise(found, lineups, judge)):
        found = msgspec.structs.replace(found, cautions=(doubt, *found.cautions), notes=(doubt, *found.notes))
    if lineups:
        found = _with_positions(found, lineups[0].positions())
        further = [caution for each in lineups[1:] for caution in each.beside_the_first(lineups[0])]
        found = msgspec.structs.replace(found, cautions=(*found.cautions, *further), notes=(*found.notes, *further))
    if lineups and show:
        a, b = lineups[0].sides
        examples = examples_of(found.broken[:show], a, b, found.scale)
        found = msgspec.structs.replace(found, examples=examples)
    result = shown(found, Comparison, aa=aa, notes=(*found.notes, _SMOKE_CHECK) if aa else found.notes)
    vars(result)["_each"] = {"id": units.ids, "slice": units.slices, "a": units.each(0), "b": units.each(1)}
    return result


def ranked(read: Lineup | Measured, alpha: float) -> Ranking:
    """Rank several conditions."""
    if isinstance(read, Measured):
        return shown(ranking.rank(read.whole, alpha), Ranking)
    return shown(judged([read], lambda policies: ranking.rank(read.units(policies[0]), alpha), _wins, leader), Ranking)


def with_page(result: Paged, html: Path | None, *, overwrite: bool) -> Paged:
    """Write a result's page, if one is asked for."""
    if html is not None:
        publish(html, result.to_html().encode(), replace=overwrite)
    return result


def plotted(result: Comparison | Ranking, partition: str | None = None) -> str:
    """The main plot of a result, for a notebook."""
    from nightproof.reporting.pages import main_plot

    return main_plot(result, partition)


def _with_positions(found: results.Comparison, positions: tuple[results.Repeat, ...]) -> results.Comparison:
    if not positions:
        return found
    deltas = [position.delta for position in positions]
    return msgspec.structs.replace(
        found,
        per_seed=positions,
        seed_mean_delta=statistics.fmean(deltas),
        seed_sd_delta=statistics.stdev(deltas),
        notes=(*found.notes, _POSITIONS),
    )


def _gate_read_otherwise(
    found: results.Comparison, lineups: list[Lineup], judge: Callable[[list[str]], _Judged]
) -> str | None:
    """A sentence for a gate whose outcome rests on what the unscored were chosen to count as."""
    first, *further = lineups
    # Where nothing was chosen, `judged` has already found that both readings agree.
    if first.unscored is None or not first.lost or found.decision.passed is None or found.stopping:
        return None
    other = "drop" if first.policy == "fail" else "fail"
    try:
        otherwise = judge([other, *(each.policy for each in further)])
    except InputError:  # No task would be left.
        return None
    if otherwise.result.decision.passed == found.decision.passed:
        return None
    outcome = "pass" if otherwise.result.decision.passed else "fail"
    reading = "were left out" if other == "drop" else "counted as failed"
    doubt = f"The gate would {outcome} if the unscored tasks {reading}, so run those again."
    return f"{doubt} {worse}, in that case." if (worse := regression(otherwise.result)) else doubt


def _findings(found: _Judged) -> object:
    """What may not depend on the unscored."""
    result, decision = found.result, found.result.decision
    named = {
        (cell.name, cell.metric, cell.verdict)
        for cell in result.slices + result.metrics
        if cell.verdict != "inconclusive"
    }
    return result.verdict, decision.no_worse, decision.equivalent, decision.passed, named


def _wins(result: results.Ranking) -> object:
    return {(pair.a, pair.b) for pair in result.pairs if pair.verdict == "b_better"}


def _in_brief(found: _Judged) -> str:
    result = found.result
    gate = None if result.decision.passed is None else f"The gate {'passes' if result.passed else 'fails'}."
    return " ".join(filter(None, (answer(result), *flagged(result), gate)))
