"""The charts of a ranking: each score, each pair's difference, and who beats whom."""

import numpy as np

from nightproof.comparison.results import Pair, Place, Ranking
from nightproof.reporting.charts.axes import around
from nightproof.reporting.charts.comparisons import ZERO, difference_axis, drawn_limits, estimate_row, whisker
from nightproof.reporting.charts.model import Axis, Key, Plane, Row, Strips, mark
from nightproof.reporting.rankings import numbers_of_ranking
from nightproof.reporting.words import Numbers, confidence, p_text
from nightproof.sleep.spans import runs_of

PAIRS_SHOWN = 15
_DESCRIPTIVE = Key("ring", "muted", "descriptive: cannot win")
_VERDICTS = {
    "b_better": Key("dot", "blue", "the first beats the second"),
    "inconclusive": Key("dot", "muted", "can't tell"),
    "descriptive": _DESCRIPTIVE,
}
_BEST, _TIED = Key("dot", "blue", "the best"), Key("dot", "blue", "the best, or can't be told from it")
_OTHER = Key("dot", "muted", "beaten by the best")


def ranking_chart(result: Ranking) -> Strips:
    """Each condition's own score and interval."""
    numbers, places = numbers_of_ranking(result), result.conditions
    keys = [_standing(place, result) for place in places]
    rows = [
        Row(
            f"{row}. {place.name}",
            whisker(place.value, place.low, place.high, key.tone, hollow=key.shape == "ring"),
            numbers.score(place.value),
            "no interval" if place.low is None else numbers.between(place.low, place.high),
            (place.exposure or "").replace("_", " "),
        )
        for row, (place, key) in enumerate(zip(places, keys, strict=True), 1)
    ]
    metric = result.scale.label or "score"
    limits = [limit for place in places for limit in (place.low, place.value, place.high)]
    x = around(limits, metric, percent=numbers.percent, unit="%" if numbers.percent else "")
    legend = [key for key in (_BEST, _TIED, _OTHER) if key in keys]
    if _DESCRIPTIVE in keys:
        legend = [*(key._replace(label=key.label.replace("best", "best held-out run")) for key in legend), _DESCRIPTIVE]
    return Strips(
        title=f"Each {'run' if result.units == 'people' else 'condition'}'s {metric}, "
        f"with its own {confidence(result.alpha)} interval",
        x=x._replace(ends=("better", "worse") if result.scale.lower_is_better else ("worse", "better")),
        rows=rows,
        legend=legend,
    )


def pairs_chart(result: Ranking) -> Strips:
    """The forest plot: every pair, or where those are many, the best condition against each other one."""
    best, every = result.contenders_first[0].name, len(result.pairs) <= PAIRS_SHOWN
    pairs = [pair for pair in result.pairs if every or best in (pair.a, pair.b)]
    limits = drawn_limits(pairs)
    verdicts = {pair.verdict for pair in pairs}
    return Strips(
        title="The paired differences" + ("" if every else f" between {best} and each other"),
        caption="Each interval is at the level at which Holm's method tested that pair, so it agrees with the "
        "verdict. They are not simultaneous intervals."
        if result.adjusted_for > 1
        else f"The interval is at {confidence(result.alpha)}.",
        x=difference_axis(limits, result.scale, "difference", ("favours the second", "favours the first")),
        rows=[_pair_row(pair, result) for pair in pairs],
        behind=[ZERO],
        legend=[key for verdict, key in _VERDICTS.items() if verdict in verdicts],
    )


def verdicts_chart(result: Ranking) -> Plane:
    """Every verdict at once, in a grid with the conditions in the order of the ranking."""
    position = {place.name: number for number, place in enumerate(result.conditions)}
    size = len(result.conditions)
    grid = np.full((size, size), "", object)
    for pair in result.pairs:
        grid[position[pair.b], position[pair.a]] = pair.verdict
    keys = {
        "b_better": Key("box", "blue", "the row beats the column"),
        "inconclusive": Key("box", "faint", "can't tell"),
        "descriptive": Key("hatch", "muted", _DESCRIPTIVE.label),
    }
    keys = {verdict: key for verdict, key in keys.items() if (grid == verdict).any()}
    marks = [
        mark(key.shape, key.tone, spans[:, 0] + 0.5, row + 0.55, spans[:, 1] + 0.5, row + 1.45)
        for verdict, key in keys.items()
        for row, spans in enumerate(map(runs_of, grid == verdict))
        if len(spans)
    ]
    step = next(step for step in (1, 5, 10) if size <= 12 * step)
    ticks = [(at, str(at)) for at in sorted({1, *range(step, size + 1, step)})]
    return Plane(
        title="Who beats whom",
        x=Axis(0.5, size + 0.5, ticks, "the other's place in the ranking"),
        y=Axis(size + 0.5, 0.5, [(row, f"{row}. {place.name}") for row, place in enumerate(result.conditions, 1)]),
        marks=marks,
        legend=list(keys.values()),
        height=max(200, 16 * size),
    )


def _standing(place: Place, result: Ranking) -> Key:
    best, *others = result.contenders_first
    if place.exposure == "descriptive":
        return _DESCRIPTIVE
    if not others or others[0].exposure == "descriptive":
        return Key("dot", "ink", "")
    if place is best or place.name in best.tied_with:
        return _TIED if best.tied_with else _BEST
    return _OTHER


def _pair_row(pair: Pair, result: Ranking) -> Row:
    numbers, adjusted = Numbers.on(result.scale, *drawn_limits([pair])), "adjusted " if result.adjusted_for > 1 else ""
    tag = "descriptive" if pair.verdict == "descriptive" else f"{adjusted}p {p_text(pair.p_adjusted, result.alpha)}"
    return estimate_row(f"{pair.b} − {pair.a}", pair, numbers, tag)._replace(value=numbers.bare(pair.delta, "+"))
