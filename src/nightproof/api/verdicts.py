"""The results of the verbs that compare, and how they are reached from what was read."""

import statistics
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import msgspec

from nightproof.api.shown import Shown, shown
from nightproof.comparison import engine, ranking, results
from nightproof.comparison.settings import Settings
from nightproof.comparison.units import Units
from nightproof.files.publishing import check_suffix, publish, refuse_existing
from nightproof.reporting.blocks import Block
from nightproof.reporting.comparisons import answer, comparison_blocks
from nightproof.reporting.plans import plan_blocks
from nightproof.reporting.rankings import leader, ranking_blocks
from nightproof.tasks.unscored import Lineup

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


Paged = TypeVar("Paged", Comparison, Ranking)


def compared(read: Lineup | Units, settings: Settings, *, aa: bool) -> Comparison:
    """Compare two conditions, or one with itself."""
    if isinstance(read, Units):
        found = engine.compare(read, settings, 0, len(read.conditions) - 1)
    else:
        lineup = replace(read, sides=read.sides * 2, standings=read.standings * 2) if aa else read
        found = lineup.judged(lambda tasks: engine.compare(tasks, settings), _findings, _in_brief)
        found = _with_positions(found, lineup.positions())
    return shown(found, Comparison, aa=aa, notes=(*found.notes, _SMOKE_CHECK) if aa else found.notes)


def ranked(read: Lineup | Units, alpha: float) -> Ranking:
    """Rank several conditions."""
    if isinstance(read, Units):
        return shown(ranking.rank(read, alpha), Ranking)
    return shown(read.judged(lambda tasks: ranking.rank(tasks, alpha), _wins, leader), Ranking)


def check_page(html: Path | None) -> None:
    """Refuse a page that could not be written, before the work."""
    if html is not None:
        check_suffix(html, ".html", ".htm")
        refuse_existing(html)


def with_page(result: Paged, html: Path | None) -> Paged:
    """Write a result's page, if one is asked for."""
    if html is not None:
        publish(html, result.to_html().encode())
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


def _findings(result: results.Comparison) -> object:
    """What may not depend on the unscored."""
    return result.verdict, result.decision.no_worse, result.decision.equivalent, result.decision.passed


def _wins(result: results.Ranking) -> object:
    return {(pair.a, pair.b) for pair in result.pairs if pair.verdict == "b_better"}


def _in_brief(result: results.Comparison) -> str:
    if result.decision.passed is None:
        return answer(result)
    return f"{answer(result)} The gate {'passes' if result.passed else 'fails'}."
