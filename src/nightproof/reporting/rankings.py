"""A ranking, in words."""

from collections.abc import Iterator

from nightproof.comparison.results import Pair, Place, Ranking
from nightproof.reporting.blocks import Block, TextTable, paragraph
from nightproof.reporting.comparisons import evidence
from nightproof.reporting.inputs import exposures, what_was_read
from nightproof.reporting.looks import look_of_ranking
from nightproof.reporting.words import SIMULATED, Numbers, confidence, listed, p_text

_MOST_NAMED = 4


def numbers_of_ranking(result: Ranking) -> Numbers:
    """How to write the scores in a ranking."""
    return Numbers.on(result.scale, max(abs(place.value) for place in result.conditions))


def ranking_blocks(result: Ranking, partition: str | None = None) -> Iterator[Block]:
    """The leader, then every condition with those that it cannot be told apart from.

    The ranking of a study's `partition` follows that study's summary, and does not repeat it.
    """
    numbers, exposed = numbers_of_ranking(result), any(place.exposure for place in result.conditions)
    yield paragraph(f"On {partition}: {leader(result)}") if partition else paragraph(leader(result), *reading(result))
    rows = [
        (
            str(row),
            place.name,
            numbers.score(place.value),
            numbers.between(place.low, place.high),
            *([(place.exposure or "").replace("_", " ")] if exposed else []),
            _ties(place, result),
        )
        for row, place in enumerate(result.conditions, 1)
    ]
    score, interval = result.scale.label or "score", f"{confidence(result.alpha)} interval"
    header = (
        "",
        "run" if exposed else "condition",
        score,
        interval,
        *(["exposure"] if exposed else []),
        "can't be told from",
    )
    yield TextTable("><>><<"[: len(header)], header, rows)
    notes = [] if partition else [SIMULATED if result.simulated else None, result.meaning]
    direction = "Lower is better." if partition and result.scale.lower_is_better else None
    yield paragraph(
        adjustment(result),
        look_of_ranking(result),
        *exposures(result.read),
        *(result.cautions if partition else ()),
        direction,
        *(note for note in result.notes if note not in result.cautions),
        *notes,
    )


def reading(result: Ranking) -> Iterator[str]:
    """What was read, and what was left out or is in doubt."""
    yield what_was_read(result.read, result.scale)
    yield from result.cautions
    if result.unscored:
        numbers, names = numbers_of_ranking(result), [condition.name for condition in result.read]
        dropped = result.unscored.policy == "drop"
        other = result.unscored.fail if dropped else result.unscored.drop
        scores = ", ".join(f"{name} {numbers.score(score)}" for name, score in zip(names, other, strict=False))
        if scores:
            yield f"If the unscored {'fail' if dropped else 'are left out'} instead, the scores are: {scores}."


def leader(result: Ranking) -> str:
    """Who is best, in one sentence. Only runs that are held out can be."""
    contenders = [place for place in result.conditions if place.exposure != "descriptive"]
    metric = f" in {result.scale.label}" if result.scale.label else ""
    if len(contenders) < 2:
        why = "only one run is held out" if contenders else "no run is held out"
        why = why if len(result.conditions) > 1 else "only one run is ranked"
        return f"No winner is named, as {why} ({evidence(result)})."
    best, second = contenders[:2]
    if best.tied_with:
        beaten = [place.name for place in contenders[1:] if place.name not in best.tied_with]
        beats = f"; it beats {listed(beaten)}" if beaten else ""
        ties = listed(best.tied_with)
        return f"{best.name} scores best{metric}, but can't be told from {ties}{beats} ({evidence(result)})."
    pair = next(pair for pair in result.pairs if (pair.a, pair.b) == (second.name, best.name))
    lead = f"by {_lead(pair, result)}{metric} ({_support(pair, result)})"
    if len(contenders) == 2:
        return f"{best.name} beats {second.name} {lead}."
    others = f"{len(contenders) - 1} {'other held-out runs' if len(contenders) < len(result.conditions) else 'others'}"
    return f"{best.name} beats the {others}, and leads {second.name} {lead}."


def adjustment(result: Ranking) -> str | None:
    """How the number of comparisons was allowed for."""
    if result.adjusted_for < 2:
        return result.reason
    pairs = f"{result.adjusted_for:,} pairs"
    tests = f"Verdicts come from paired tests with Holm's adjustment for {pairs}, not from overlap."
    return f"{tests} {result.reason}" if result.reason else tests


def _lead(pair: Pair, result: Ranking) -> str:
    return Numbers.on(result.scale, pair.delta).difference(abs(pair.delta))


def _support(pair: Pair, result: Ranking) -> str:
    return (
        f"{'adjusted ' if result.adjusted_for > 1 else ''}p {p_text(pair.p_adjusted, result.alpha)}, {evidence(result)}"
    )


def _ties(place: Place, result: Ranking) -> str:
    """Those that a condition cannot be told from: by name, or among many by their rows, such as `rows 1-3, 5`."""
    if len(result.conditions) <= _MOST_NAMED or not place.tied_with:
        return listed(place.tied_with)
    rows = [row for row, other in enumerate(result.conditions, 1) if other.name in place.tied_with]
    starts, ends = ([row for row in rows if row + step not in rows] for step in (-1, 1))
    ranges = (f"{start}" if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))
    return f"{'rows' if len(rows) > 1 else 'row'} {', '.join(ranges)}"
