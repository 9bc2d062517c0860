"""The forest plots of a comparison's slices and metrics."""

from nightproof.comparison.results import SINGULAR, Cell, Comparison
from nightproof.errors import counted
from nightproof.reporting.charts.axes import around
from nightproof.reporting.charts.comparisons import (
    VERDICT_TONES,
    ZERO,
    difference_axis,
    drawn_limits,
    estimate_row,
    whisker,
)
from nightproof.reporting.charts.model import Key, Row, Strips
from nightproof.reporting.suites import numbers_of_metric, slice_names, slices_of
from nightproof.reporting.words import sides


def metrics_chart(result: Comparison) -> Strips:
    """Every metric overall. Their units differ, so each is drawn as a share of A's score, with better to the right."""
    (a, b), rows, limits = sides(result), [], [0.0]
    for cell in result.metrics:
        row = _row(cell.metric, cell, result)._replace(
            marks=[], tag="lower is better" if cell.scale.lower_is_better else ""
        )
        if cell.rate_a and not cell.widened:
            factor = cell.scale.sign / abs(cell.rate_a)
            low, high = sorted((factor * cell.interval.low, factor * cell.interval.high))
            row = row._replace(marks=whisker(factor * cell.delta, low, high, VERDICT_TONES[cell.verdict]))
            limits += [low, high]
        rows.append(row)
    reach = max(map(abs, limits)) / 4
    axis = around([*limits, -reach, reach], f"gain, as a share of {a}'s score", percent=True, unit="%")
    return Strips(
        title="Metric by metric",
        caption=f"The numbers are {b} minus {a}, in each metric's own unit. Better is always drawn to the right.",
        x=axis._replace(ends=(f"favours {a}", f"favours {b}")),
        rows=rows,
        behind=[ZERO],
        legend=_legend(result, result.metrics),
    )


def slices_chart(result: Comparison, position: int = 0) -> Strips:
    """One metric overall, and in each slice."""
    (a, b), overall, names = sides(result), result.metrics[position], slice_names(result)
    cells = slices_of(result, position)
    limits = drawn_limits([overall, *cells])
    return Strips(
        title=f"{overall.metric} by {result.sliced_by}",
        x=difference_axis(limits, overall.scale, f"{b} minus {a}", (f"favours {a}", f"favours {b}")),
        rows=[
            _row(f"Overall ({result.average})", overall, result),
            *(_row(names[cell.name], cell, result) for cell in cells),
        ],
        behind=[ZERO],
        legend=_legend(result, (overall, *cells)),
    )


def _row(label: str, cell: Cell, result: Comparison) -> Row:
    size = counted(cell.n_tasks, SINGULAR[result.units], result.units)
    return estimate_row(label, cell, numbers_of_metric(result, cell.of_metric), size)


def _legend(result: Comparison, cells: tuple[Cell, ...]) -> list[Key]:
    b, verdicts = sides(result)[1], {cell.verdict for cell in cells}
    labels = {"a_better": f"{b} is worse", "b_better": f"{b} is better", "inconclusive": "can't tell"}
    return [Key("dot", VERDICT_TONES[verdict], label) for verdict, label in labels.items() if verdict in verdicts]
