"""A comparison, in words."""

import re
from collections.abc import Iterator, Sequence

from nightproof.comparison.levels import WORN_OUT
from nightproof.comparison.results import SINGULAR, Change, Comparison, Ranking
from nightproof.errors import counted
from nightproof.files.names import without_shared
from nightproof.reporting.blocks import Block, TextTable, paragraph
from nightproof.reporting.gates import gate, is_past_margin, margin_findings
from nightproof.reporting.inputs import exposures, what_was_read
from nightproof.reporting.looks import look_of_comparison
from nightproof.reporting.stopping import caveats
from nightproof.reporting.suites import averaging, example_blocks, flagged, suite_blocks
from nightproof.reporting.words import (
    METHODS,
    SIMULATED,
    TOO_FEW,
    Numbers,
    confidence,
    independent_units,
    numbers_of,
    p_text,
    people,
    sides,
)

_SHOWN, _LONGEST_ID = 5, 80


def comparison_blocks(result: Comparison) -> Iterator[Block]:
    """Any gate's result, the answer and what was read for it, then its evidence."""
    if not result.n_tasks:
        yield paragraph(gate(result), *result.cautions)
        return
    numbers = numbers_of(result)
    yield paragraph(gate(result), answer(result), f"{changes(result)} {reading(result)}", *qualifications(result))
    scores = [("A", result.a.name, numbers.score(result.rate_a)), ("B", result.b.name, numbers.score(result.rate_b))]
    yield TextTable("<<>", ("", "condition", result.scale.label or "score"), scores)
    yield from suite_blocks(result)
    if result.fixed or result.broken:
        gained, lost = ("fixed", "broken") if result.mcnemar else ("better", "worse")
        rows = [
            *_change_rows(gained, result.fixed, result.n_fixed, numbers),
            *_change_rows(lost, result.broken, result.n_broken, numbers),
        ]
        yield TextTable("<<>>", ("", SINGULAR[result.units], "A", "B"), rows)
    yield from example_blocks(result)
    yield paragraph(*asides(result))


def answer(result: Comparison) -> str:
    """The verdict in one sentence."""
    (a, b), numbers = sides(result), numbers_of(result)
    low, high = result.interval.low, result.interval.high
    metric = f" in {result.scale.label}" if result.scale.label else ""
    if result.scale.unit == "" and result.a.metric and result.a.metric == result.b.metric:
        metric = f" in {result.a.metric}"
    if result.verdict in ("b_better", "a_better"):
        winner, loser = (b, a) if result.verdict == "b_better" else (a, b)
        claim = f"{winner} beats {loser} by {numbers.difference(abs(result.delta))}{metric}"
        low, high = sorted((abs(low), abs(high)))
    else:
        opening = "Descriptive only" if result.verdict == "descriptive" else "Can't tell which is better"
        opening = "A/A smoke check" if result.aa else opening
        if result.stopping and (result.stopping.margin or result.stopping.state == "continue"):
            opening = "At the latest look"
        claim = f"{opening}: {b} minus {a} is {numbers.difference(result.delta, '+')}{metric}"
    claim += " overall" if result.slices else ""
    interval = f"{confidence(result.level)} interval {numbers.between(low, high)}"
    interval = TOO_FEW if result.widened else interval
    return (
        f"{claim} ({interval}; p {p_text(result.p_value, result.level)}, {METHODS[result.method]}, {evidence(result)})."
    )


def evidence(result: Comparison | Ranking) -> str:
    """What was counted."""
    if result.units == "people":
        return people(result.n_tasks)
    return counted(result.n_tasks, "task") + (f" in {counted(result.n_groups, 'group')}" if result.n_groups else "")


def changes(result: Comparison) -> str:
    """How many units went each way."""
    if result.units == "people":
        return f"{sides(result)[1]} did better for {people(result.n_fixed)} and worse for {result.n_broken:,}."
    if result.mcnemar:
        return f"B fixed {counted(result.n_fixed, 'task')} and broke {result.n_broken:,}."
    return f"B did better on {counted(result.n_fixed, 'task')} and worse on {result.n_broken:,}."


def reading(result: Comparison) -> str:
    """Which scores were read, and which way is better."""
    if len({cell.metric for cell in result.slices if not cell.of_metric}) > 1:
        better = "lower" if result.scale.lower_is_better else "higher"
        return f"Read: each benchmark's own metric, where {better} is better."
    return what_was_read([result.a, result.b], result.scale)


def qualifications(result: Comparison) -> Iterator[str | None]:
    """All else that a reader must know before acting on the answer."""
    yield from caveats(result)
    yield from flagged(result)
    yield averaging(result)
    yield _relative_change(result)
    yield limitation(result)
    yield look_of_comparison(result)
    yield _assumption(result)
    yield from margin_findings(result)
    yield from result.cautions
    yield _both_figures(result)


def limitation(result: Comparison) -> str | None:
    """Why there is no winner, and what could have been shown."""
    if result.verdict == "descriptive":
        return " ".join(["No winner is named.", *exposures([result.a, result.b])])
    if result.verdict != "inconclusive" or result.aa or result.stopping or is_past_margin(result):
        return None
    if result.reason == WORN_OUT:
        return f"{WORN_OUT.capitalize()}."
    units = independent_units(result)
    reach = f"These {units} are too few to show any difference reliably."
    if result.detectable is not None:
        size = numbers_of(result).difference(result.detectable)
        reach = f"With these {units}, a true difference of {size} would be detected four times in five."
    return f"{result.reason[0].upper()}{result.reason[1:]}. {reach}" if result.reason else reach


def asides(result: Comparison) -> Iterator[str]:
    """What is reported, but does not decide."""
    numbers = numbers_of(result)
    if result.scale.metric is not None:
        yield f"The interval of a metric that is pooled over {result.units} is approximate."
    if boot := result.bootstrap:
        limits = numbers.between(boot.low, boot.high)
        a, b = sides(result)
        yield f"Bootstrap of {b} minus {a}, which does not decide: {limits} ({counted(boot.n_boot, 'resample')})."
    if result.seed_mean_delta is not None and result.seed_sd_delta is not None:
        mean, spread = numbers.difference(result.seed_mean_delta, "+"), numbers.bare(result.seed_sd_delta)
        yield f"Over {len(result.per_seed):,} repeat positions, B minus A has mean {mean} and SD {spread}."
    if result.simulated:
        yield SIMULATED
    yield from (note for note in (*result.notes, result.meaning) if note and note not in result.cautions)


def _relative_change(result: Comparison) -> str | None:
    if not (change := result.relative_change):
        return None
    numbers, digits = numbers_of(result), 0 if abs(change) >= 0.095 else 1
    return (
        f"B's mean is {abs(change):,.{digits}%} {'higher' if change > 0 else 'lower'} than A's: "
        f"{numbers.score(result.rate_b)} against {numbers.score(result.rate_a)}."
    )


def _assumption(result: Comparison) -> str | None:
    """Say where a winner would not stand against one unseen task at the far end of the scale."""
    worst_case = result.worst_case_interval
    if result.method != "gaffke" or result.verdict not in ("a_better", "b_better"):
        return None
    if worst_case and not worst_case.low <= 0 <= worst_case.high:
        return None
    assumes = "This assumes that no task differs by more than those seen"
    if worst_case is None:
        return f"{assumes}."
    return (
        f"{assumes}. If any could, B minus A lies from {numbers_of(result).between(worst_case.low, worst_case.high)}."
    )


def _both_figures(result: Comparison) -> str | None:
    if not (unscored := result.unscored) or not unscored.drop:
        return None
    failed, dropped = (numbers_of(result).difference(b - a, "+") for a, b in (unscored.fail, unscored.drop))
    return f"B minus A is {failed} if the unscored fail, and {dropped} if they are left out."


def _names(id_: str, slice_: str) -> bool:
    return bool(re.search(rf"(?<![^\W_]){re.escape(slice_)}(?![^\W_])", id_))


def _change_rows(
    label: str, listed_changes: Sequence[Change], total: int, numbers: Numbers
) -> Iterator[tuple[str, ...]]:
    whole = not numbers.unit and all(score in (0, 1) for change in listed_changes for score in (change.a, change.b))
    names = without_shared([change.id for change in listed_changes[:_SHOWN]], _LONGEST_ID)
    for number, (change, name) in enumerate(zip(listed_changes, names, strict=False)):
        scores = (f"{score:g}" if whole else numbers.score(score) for score in (change.a, change.b))
        short = name if len(name) <= _LONGEST_ID else f"{name[:38]}...{name[-39:]}"
        where = f" ({change.slice})" if change.slice and not _names(change.id, change.slice) else ""
        yield "" if number else label, short + where, *scores
    if total > _SHOWN:
        yield "", f"and {total - _SHOWN:,} more", "", ""
