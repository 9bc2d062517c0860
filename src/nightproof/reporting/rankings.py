"""A ranking, in words."""

from collections.abc import Iterator

from msgspec.structs import replace

from nightproof.comparison.results import Pair, Place, Ranking
from nightproof.reporting.blocks import Block, TextTable, paragraph
from nightproof.reporting.comparisons import evidence
from nightproof.reporting.inputs import exposures, what_was_read
from nightproof.reporting.looks import look_of_ranking
from nightproof.reporting.words import HELD_OUT, SIMULATED, TOO_FEW, Numbers, confidence, listed, p_text

_MOST_NAMED = 4


def numbers_of_ranking(result: Ranking) -> Numbers:
    """How to write the scores in a ranking."""
    return Numbers.on(result.scale, max(abs(place.value) for place in result.conditions))


def without_their_file(result: Ranking) -> Ranking:
    """Conditions that are all in one file, such as `all.csv::small`, under the names that tell them apart."""
    files = {place.name.partition("::")[:2] for place in result.conditions}
    if len(files) > 1 or not (prefix := "".join(files.pop())).endswith("::"):
        return result

    def short(name: str) -> str:
        return name.removeprefix(prefix)

    return replace(
        result,
        conditions=tuple(
            replace(place, name=short(place.name), tied_with=tuple(map(short, place.tied_with)))
            for place in result.conditions
        ),
        pairs=tuple(replace(pair, a=short(pair.a), b=short(pair.b)) for pair in result.pairs),
        read=tuple(replace(condition, name=short(condition.name)) for condition in result.read),
    )


def ranking_blocks(result: Ranking, partition: str | None = None) -> Iterator[Block]:
    """The leader, then every condition with those that it cannot be told apart from.

    The ranking of a study's `partition` follows that study's summary, and does not repeat it.
    """
    numbers, exposed = numbers_of_ranking(result), any(place.exposure for place in result.conditions)
    if partition:
        yield paragraph(f"On {partition}: {leader(result)}", *beside_the_leader(result))
    else:
        yield paragraph(leader(result), *beside_the_leader(result), *reading(result))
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
        *(["status"] if exposed else []),
        "can't be told from",
    )
    table = TextTable("><>><<"[: len(header)], header, rows)
    yield table.without_empty_columns()
    notes = [] if partition else [SIMULATED if result.simulated else None, result.meaning]
    yield paragraph(
        adjustment(result),
        look_of_ranking(result),
        *exposures(result.read),
        *(result.cautions if partition else ()),
        HELD_OUT if exposed else None,
        *(note for note in result.notes if note not in result.cautions),
        *notes,
    )


def beside_the_leader(result: Ranking) -> Iterator[str]:
    """Why no verdict is possible, or that every pair has one, and which way is better where that may surprise."""
    if result.reason:
        yield result.reason
    if len(result.pairs) > 1 and all(pair.verdict == "b_better" for pair in result.pairs):
        yield f"Every pair differs, so the whole order of these {len(result.conditions):,} is shown."
    if result.scale.lower_is_better and result.units == "people":
        yield "Lower is better."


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
    pair = next(pair for pair in result.pairs if (pair.a, pair.b) == (second.name, best.name))
    if best.tied_with:
        beaten = [place.name for place in contenders[1:] if place.name not in best.tied_with]
        beats = f" and beats {listed(beaten)}" if beaten else ""
        ties = listed(best.tied_with)
        return f"{best.name} scores best{metric}{beats}, but can't be told from {ties} ({_lead_over(pair, result)})."
    lead = f"by {_lead(pair, result)}{metric} ({_support(pair, result)})"
    if len(contenders) == 2:
        return f"{best.name} beats {second.name} {lead}."
    others = f"{len(contenders) - 1} {'other held-out runs' if len(contenders) < len(result.conditions) else 'others'}"
    return f"{best.name} beats the {others}, and leads {second.name} {lead}."


def adjustment(result: Ranking) -> str | None:
    """How the number of comparisons was allowed for."""
    if result.adjusted_for < 2:
        return None
    pairs = f"{result.adjusted_for:,} pairs"
    return (
        f"Verdicts come from paired tests with Holm's adjustment for {pairs}, not from overlap. "
        "The interval of a difference is widened to match."
    )


def _lead(pair: Pair, result: Ranking) -> str:
    return Numbers.on(result.scale, pair.delta).difference(abs(pair.delta))


def _lead_over(pair: Pair, result: Ranking) -> str:
    return f"its lead over the second is {_lead(pair, result)}; {_support(pair, result)}"


def _support(pair: Pair, result: Ranking) -> str:
    """The interval of the lead, as a gain whichever way is better."""
    low, high = sorted(limit * result.scale.sign for limit in (pair.interval.low, pair.interval.high))
    interval = f"{confidence(pair.level)} interval {Numbers.on(result.scale, low, high).between(low, high)}"
    p = f"{'adjusted ' if result.adjusted_for > 1 else ''}p {p_text(pair.p_adjusted, result.alpha)}"
    return f"{TOO_FEW if pair.widened else interval}; {p}, {evidence(result)}"


def _ties(place: Place, result: Ranking) -> str:
    """Those that a condition cannot be told from: by name, or among many by their rows, such as `rows 1-3, 5`."""
    if len(result.conditions) <= _MOST_NAMED or not place.tied_with:
        return listed(place.tied_with)
    rows = [row for row, other in enumerate(result.conditions, 1) if other.name in place.tied_with]
    starts, ends = ([row for row in rows if row + step not in rows] for step in (-1, 1))
    ranges = (f"{start}" if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))
    return f"{'rows' if len(rows) > 1 else 'row'} {', '.join(ranges)}"
