"""The charts of a comparison: its interval, and the tasks or groups behind it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from nightproof.comparison.results import SINGULAR, Cell, Change, Comparison, McNemar, Pair, Scale
from nightproof.errors import counted
from nightproof.reporting.charts import model
from nightproof.reporting.charts.axes import around, from_zero
from nightproof.reporting.charts.model import Axis, Key, Mark, Matrix, Plane, Row, Strips, mark
from nightproof.reporting.words import Numbers, confidence, numbers_of, sides

GROUPS_SHOWN = 24
ZERO = mark("rule", "ink", 0, 0, 0, 1)
VERDICT_TONES = {"b_better": "blue", "a_better": "red", "inconclusive": "muted", "descriptive": "muted"}


def whisker(value: float, low: float | None, high: float | None, tone: str, *, hollow: bool = False) -> list[Mark]:
    """An estimate on its interval."""
    return [mark("line", tone, low, 0.5, high, 0.5), mark("ring" if hollow else "dot", tone, value, 0.5)]


def estimate_row(label: str, found: Comparison | Pair | Cell, numbers: Numbers, tag: str = "") -> Row:
    """A difference on its interval. One that was only widened is no estimate, and is left out."""
    low, high = (None, None) if found.widened else (found.interval.low, found.interval.high)
    marks = whisker(found.delta, low, high, VERDICT_TONES[found.verdict], hollow=found.verdict == "descriptive")
    return Row(
        label,
        marks,
        numbers.difference(found.delta, "+"),
        "no interval" if found.widened else numbers.between(low, high),
        tag,
    )


def drawn_limits(every: Iterable[Comparison | Pair | Cell]) -> list[float]:
    """All that an axis must hold of some differences."""
    return [
        limit
        for each in every
        for limit in ((each.delta,) if each.widened else (each.interval.low, each.interval.high))
    ]


def difference_axis(values: Iterable[float], scale: Scale, subject: str, ends: tuple[str, str] | None) -> Axis:
    """An axis of differences that holds zero. `ends` are what it means to be worse, and better."""
    percent = Numbers.on(scale).percent
    title = f"{subject} in {scale.label}" if scale.label else subject
    axis = around([0, *values], f"{title}, points" if percent else title, percent=percent)
    return axis._replace(ends=ends[::-1] if ends and scale.lower_is_better else ends)


def interval_chart(result: Comparison) -> Strips:
    """The difference and its interval, against zero and the margin."""
    (a, b), numbers, margin = sides(result), numbers_of(result), result.decision.margin
    low, high = result.interval.low, result.interval.high
    row = estimate_row(f"{b} minus {a}", result, numbers, "descriptive" if result.verdict == "descriptive" else "")
    reach = max(margin or 0, (high - low) / 3)  # Both sides of zero must show, to be seen to be missed.
    return Strips(
        title=f"The difference, with its {confidence(result.level)} interval",
        x=difference_axis([low, high, -reach, reach], result.scale, "difference", (f"favours {a}", f"favours {b}")),
        rows=[row],
        behind=[mark("box", "margin", -margin, 0, margin, 1), ZERO] if margin else [ZERO],
        legend=[Key("box", "margin", f"within the margin of {numbers.difference(margin)}")] if margin else [],
    )


def looks_chart(result: Comparison) -> Strips:
    """The interval of a plan, narrowing look by look."""
    looks, numbers = result.stopping.looks if result.stopping else (), numbers_of(result)
    rows = [
        Row(
            counted(look.tasks, "task"),
            whisker(
                look.delta,
                look.interval.low,
                look.interval.high,
                _tone_of_look(result) if look is looks[-1] else "muted",
            ),
            numbers.difference(look.delta, "+"),
            numbers.between(look.interval.low, look.interval.high),
        )
        for look in looks
    ]
    last = interval_chart(result)
    limits = [limit for look in looks for limit in (look.interval.low, look.interval.high)]
    x = difference_axis(limits, result.scale, "B minus A", ("favours A", "favours B"))
    return replace(last, title="The interval, look by look", x=x, rows=rows)


def _tone_of_look(result: Comparison) -> str:
    return "blue" if result.decision.no_worse else VERDICT_TONES[result.verdict]


def differences_chart(result: Comparison) -> Matrix | Plane:
    """How the tasks differ: the 2×2 table of single 0/1 scores, or else a histogram."""
    return _table(result.mcnemar, result.scale) if result.mcnemar else _histogram(result)


def groups_chart(result: Comparison) -> Strips:
    """The difference in each group, or in those that changed most."""
    (a, b), numbers = sides(result), numbers_of(result)
    ranked = _by_gain(result)
    half = GROUPS_SHOWN // 2
    shown = ranked if len(ranked) <= GROUPS_SHOWN else [*ranked[:half], *ranked[-half:]]
    rows = [
        Row(
            group.id,
            [mark("box", _tone(delta, result.scale), 0, 0.2, delta, 0.8)],
            f"{numbers.score(group.a)} → {numbers.score(group.b)}",
            tag="" if result.units == "people" else counted(group.size, "task"),
        )
        for group, delta in shown
    ]
    if shown is not ranked:
        rows.insert(half, Row(f"… {len(ranked) - len(shown):,} more …", []))
    undefined, cut = len(result.groups) - len(ranked), len(result.groups) != result.n_groups
    captions = [
        f"The numbers are the score of {a}, then of {b}.",
        f"These are among the {len(result.groups):,} of {result.n_groups:,} that changed most." if cut else "",
        f"The score is undefined for {undefined:,} of them." if undefined else "",
    ]
    return Strips(
        title="Person by person" if result.units == "people" else "Group by group",
        caption=" ".join(filter(None, captions)),
        x=difference_axis([delta for _, delta in shown], result.scale, f"{b} minus {a}", None),
        rows=rows,
        behind=[ZERO],
        legend=_legend(b),
    )


def _by_gain(result: Comparison) -> Sequence[tuple[Change, float]]:
    deltas = [(group, group.b - group.a) for group in result.groups if group.a is not None and group.b is not None]
    return sorted(deltas, key=lambda pair: pair[1], reverse=not result.scale.lower_is_better)


def _table(table: McNemar, scale: Scale) -> Matrix:
    """Where lower is better, a 0 is the pass."""
    counts = (table.both_success, table.a_only, table.b_only, table.both_fail)
    passed, broken, fixed, failed = counts[::-1] if scale.lower_is_better else counts
    most = max(broken, fixed, 1)
    return Matrix(
        title="Task by task",
        caption="Only the tasks on which they differ can tell them apart.",
        rows=("A passes", "A fails"),
        columns=("B passes", "B fails"),
        cells=[
            [
                model.Cell(f"{passed:,}", "both pass", "muted", 0.2),
                model.Cell(f"{broken:,}", "broken", "red", broken / most),
            ],
            [
                model.Cell(f"{fixed:,}", "fixed", "blue", fixed / most),
                model.Cell(f"{failed:,}", "both fail", "muted", 0.2),
            ],
        ],
    )


def _histogram(result: Comparison) -> Plane:
    (a, b), unit = sides(result), SINGULAR[result.units]
    deltas = [each.delta for each in result.differences]
    reach = max(map(abs, deltas)) or 1
    half = 0.45 * min([reach / 5, *(max(right - left, reach / 40) for left, right in pairwise(deltas))])
    # Most tasks usually tie, and their bar would flatten those that decide.
    differing = [each for each in result.differences if each.delta] or result.differences
    level = sum(each.count for each in result.differences) - sum(each.count for each in differing)
    bars = [
        mark("box", _tone(each.delta, result.scale), each.delta - half, 0, each.delta + half, each.count)
        for each in differing
    ]
    undefined = ", or undefined" if any(None in (group.a, group.b) for group in result.groups) else ""
    y = from_zero([each.count for each in differing], result.units)
    return Plane(
        title=f"The difference in each {unit}",
        caption=f"Not drawn: {counted(level, unit, result.units)} at or nearest to zero{undefined}." if level else "",
        x=difference_axis([-reach - half, reach + half], result.scale, f"{b} minus {a}", None),
        y=y,
        marks=[*bars, mark("rule", "ink", 0, 0, 0, y.high)],
        legend=_legend(b),
        height=160,
    )


def _tone(delta: float, scale: Scale) -> str:
    if not delta:
        return "faint"
    return "blue" if scale.sign * delta > 0 else "red"


def _legend(b: str) -> list[Key]:
    return [Key("box", "blue", f"{b} did better"), Key("box", "red", f"{b} did worse")]
