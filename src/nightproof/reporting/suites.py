"""The slices and metrics of a comparison, in words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from nightproof.comparison.gates import as_losses
from nightproof.comparison.results import SINGULAR, Cell, Comparison
from nightproof.errors import counted
from nightproof.files.names import without_shared
from nightproof.reporting.blocks import Block, TextTable, paragraph
from nightproof.reporting.words import Numbers, listed, p_text, sides

VERDICTS = {"b_better": "better", "a_better": "worse", "inconclusive": "can't tell", "descriptive": "descriptive"}
_MOST_ROWS, _LONGEST_NAME = 20, 24


def numbers_of_metric(result: Comparison, position: int) -> Numbers:
    """How to write one of the metrics, alike in all its slices."""
    overall = result.metrics[position]
    return Numbers.on(overall.scale, max(abs(overall.interval.low), abs(overall.interval.high)))


def slices_of(result: Comparison, position: int) -> list[Cell]:
    """One metric's slices: those shown worse, those shown better, and then the others, each from worst to best."""
    cells = [cell for cell in result.slices if cell.of_metric == position]
    order = {"a_better": 0, "b_better": 1}
    return sorted(cells, key=lambda cell: (order.get(cell.verdict, 2), cell.scale.sign * cell.delta))


def slice_names(result: Comparison) -> dict[str, str]:
    """What to call each slice in a table."""
    names = list(dict.fromkeys(cell.name for cell in result.slices))
    called = [_called(name, result) for name in names]
    return dict(zip(names, without_shared(called, _LONGEST_NAME), strict=True))


def _called(name: str, result: Comparison) -> str:
    """A slice whose name is a bare number would pass for a figure, so it gets that of its column too."""
    return f"{result.sliced_by} {name}" if re.fullmatch(r"[-+\d.,]+", name) else name


def regression(result: Comparison) -> str | None:
    """The slices that are shown worse beyond any margin, with the figures of the worst."""
    if not (names := result.decision.worse_slices):
        return None
    cell, numbers = next(cell for cell in result.slices if cell.name == names[0]), numbers_of_metric(result, 0)
    low, high = sorted((abs(cell.interval.low), abs(cell.interval.high)))
    others = f", and is also worse on {listed([_called(name, result) for name in names[1:]])}" if len(names) > 1 else ""
    return (
        f"{sides(result)[1]} is {numbers.difference(abs(cell.delta))} worse on {_called(cell.name, result)} "
        f"({numbers.between(low, high)}; adjusted p {p_text(cell.p_adjusted, result.alpha)}){others}"
    )


def flagged(result: Comparison) -> Iterator[str]:
    """What the slices and the further metrics show. That none is flagged never reads as that none is worse."""
    if cells := slices_of(result, 0):
        found = {
            verdict: [_called(cell.name, result) for cell in cells if cell.verdict == verdict] for verdict in VERDICTS
        }
        parts = [
            f"{VERDICTS[verdict]} on {listed(found[verdict])}" for verdict in ("a_better", "b_better") if found[verdict]
        ]
        sentence = f"Of {counted(len(cells), 'slice')} by {result.sliced_by}, "
        sentence += f"{sides(result)[1]} is shown {' and '.join(parts)}." if parts else "none is shown to differ."
        if unsettled := [cell for cell in cells if cell.verdict == "inconclusive"]:
            widest = max(unsettled, key=_possible_loss)
            loss = numbers_of_metric(result, 0).difference(_possible_loss(widest))
            whom, name = "the others" if parts else "them", _called(widest.name, result)
            sentence += f" That does not clear {whom}: {name} may be up to {loss} worse."
        yield sentence
    for cell in result.metrics[1:]:
        worse = [_called(each.name, result) for each in slices_of(result, cell.of_metric) if each.verdict == "a_better"]
        if cell.verdict in ("a_better", "b_better"):
            size = numbers_of_metric(result, cell.of_metric).difference(abs(cell.delta))
            if cell.scale.unit is not None and cell.rate_a:
                size += f" a task, or {abs(cell.delta) / cell.rate_a:,.1%}"
            yield f"In {cell.metric}, {sides(result)[1]} is {VERDICTS[cell.verdict]} by {size}. That gates nothing."
        elif worse:
            yield f"In {cell.metric}, {sides(result)[1]} is worse on {listed(worse)}. That gates nothing."


def averaging(result: Comparison) -> str | None:
    """Which average the answer is, and what the other says where it says otherwise."""
    if result.average is None:
        return None
    unit = SINGULAR[result.units]
    sentence = f"The overall figure weighs every {'slice' if result.average == 'macro' else unit} alike."
    other = result.other_average
    if other is None or (other.verdict == result.verdict and other.delta * result.delta >= 0):
        return sentence
    (a, b), delta = sides(result), numbers_of_metric(result, 0).difference(other.delta, "+")
    verdict = {"b_better": f"{b} is better", "a_better": f"{a} is better"}.get(other.verdict, "there is no winner")
    return f"{sentence} The {other.name} average disagrees: by that, {b} minus {a} is {delta}, and {verdict}."


def suite_blocks(result: Comparison, most: int = _MOST_ROWS) -> Iterator[Block]:
    """One table with each metric overall, and below it its slices. The first metric's regressions are never cut."""
    if not result.metrics:
        return
    names, rows, is_cut = slice_names(result), [], False
    for overall in result.metrics:
        cells = slices_of(result, overall.of_metric)
        regressions = 0 if overall.of_metric else sum(cell.verdict == "a_better" for cell in cells)
        shown = max(most // len(result.metrics), regressions, 1)
        direction = " (lower is better)" if overall.scale.lower_is_better else ""
        rows.append(_row(overall.metric + direction, overall, result))
        for cell in cells[:shown]:
            own = "" if cell.metric == overall.metric else f" ({cell.metric})"
            rows.append(_row(f"- {names[cell.name]}{own}", cell, result))
        for verdict, count in Counter(cell.verdict for cell in cells[shown:]).items():
            is_cut = True
            rows.append((f"- and {count:,} more", *[""] * 6, VERDICTS[verdict]))
    a, b = sides(result)
    yield TextTable("<>>>>>><", ("", result.units, a, b, "difference", "interval", "adjusted p", f"{b} is"), rows)
    yield paragraph(adjustment(result), "--json and --html have every slice." if is_cut else None)


def adjustment(result: Comparison) -> str:
    """How the number of cells was allowed for."""
    families = [counted(len(result.slices), "test") + " within slices"] if result.slices else []
    families += [counted(len(result.metrics), "metric")] if len(result.metrics) > 1 else []
    return (
        f"Except in the first row, p is adjusted by Holm's method, over the {' and over the '.join(families)}. "
        "Each interval is at the level at which its row was tested."
    )


def example_blocks(result: Comparison) -> Iterator[Block]:
    """The input and both outputs of the broken tasks that were asked for."""
    for example in result.examples:
        parts = {"Input": example.input, "A": example.a, "B": example.b}
        if any(parts.values()):
            lines = (f"{label}: {' '.join(text.split()) or '(not in the log)'}" for label, text in parts.items())
            yield paragraph(f"{'Broken' if result.mcnemar else 'Worse'}: {example.id}", *lines)
    if result.examples and not has_transcripts(result):
        yield "These logs hold no inputs or outputs to show."


def has_transcripts(result: Comparison) -> bool:
    """Whether any user's text is shown."""
    return any(example.input or example.a or example.b for example in result.examples)


def _row(label: str, cell: Cell, result: Comparison) -> Sequence[str]:
    numbers = numbers_of_metric(result, cell.of_metric)
    return (
        label,
        f"{cell.n_tasks:,}",
        numbers.score(cell.rate_a),
        numbers.score(cell.rate_b),
        numbers.bare(cell.delta, "+"),
        "too few" if cell.widened else numbers.between(cell.interval.low, cell.interval.high),
        p_text(cell.p_adjusted, result.alpha).removeprefix("= "),
        VERDICTS[cell.verdict],
    )


def _possible_loss(cell: Cell) -> float:
    _, most = as_losses(cell.interval, cell.scale)
    return most
