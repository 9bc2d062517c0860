"""A comparison, a ranking and a plan, in words."""

from collections.abc import Iterator, Sequence

from nightproof.comparison.results import Change, Comparison, Condition, Pair, Plan, Ranking
from nightproof.errors import counted
from nightproof.reporting.blocks import Block, Table, paragraph
from nightproof.reporting.words import METHODS, METRICS, SIMULATED, Numbers, confidence, listed, p_text

_SHOWN = 5
_DESCRIPTIVE = "not known to be held out"


def comparison_blocks(result: Comparison) -> Iterator[Block]:
    """The answer, then its evidence."""
    numbers = numbers_of(result)
    yield paragraph(answer(result), changes(result), limitation(result))
    yield paragraph(*decisions(result))
    scores = [
        ("A", _with_choices(result.a), numbers.score(result.rate_a)),
        ("B", _with_choices(result.b), numbers.score(result.rate_b)),
    ]
    yield Table("<<>", ("", "condition", METRICS.get(result.scale.metric or "", "score")), scores)
    if result.fixed or result.broken:
        gained, lost = ("gained", "lost") if result.scale.metric else ("fixed", "broken")
        rows = [
            *_change_rows(gained, result.fixed, result.n_fixed, numbers),
            *_change_rows(lost, result.broken, result.n_broken, numbers),
        ]
        yield Table("<<>>", ("", "group" if result.scale.metric else "task", "A", "B"), rows)
    yield paragraph(*asides(result))


def numbers_of(result: Comparison) -> Numbers:
    """How to write the numbers of a comparison."""
    return Numbers.on(result.scale, result.interval.low, result.interval.high, result.decision.margin or 0)


def numbers_of_ranking(result: Ranking) -> Numbers:
    """How to write the scores in a ranking."""
    return Numbers.on(result.scale, max(abs(place.value) for place in result.conditions))


def sides(result: Comparison) -> tuple[str, str]:
    """What to call the two in a sentence: runs have short names, and files seldom do."""
    return (result.a.name, result.b.name) if result.scale.metric and result.a.name != result.b.name else ("A", "B")


def answer(result: Comparison) -> str:
    """The verdict in one sentence."""
    (a, b), numbers = sides(result), numbers_of(result)
    low, high = result.interval.low, result.interval.high
    metric = f" in {METRICS[result.scale.metric]}" if result.scale.metric else ""
    if result.verdict in ("b_better", "a_better"):
        winner, loser = (b, a) if result.verdict == "b_better" else (a, b)
        claim = f"{winner} beats {loser} by {numbers.difference(abs(result.delta))}{metric}"
        low, high = sorted((abs(low), abs(high)))
    else:
        opening = "Descriptive only" if result.verdict == "descriptive" else "Can't tell which is better"
        opening = "A/A smoke check" if result.aa else opening
        claim = f"{opening}: {b} minus {a} is {numbers.difference(result.delta, '+')}{metric}"
    interval = f"{confidence(result.alpha)} interval {numbers.between(low, high)}"
    return (
        f"{claim} ({interval}; p {p_text(result.p_value, result.alpha)}, {METHODS[result.method]}, {evidence(result)})."
    )


def evidence(result: Comparison | Ranking) -> str:
    """What was counted."""
    if result.scale.metric:
        return counted(result.n_tasks, "group")
    return counted(result.n_tasks, "task") + (f" in {counted(result.n_groups, 'group')}" if result.n_groups else "")


def changes(result: Comparison) -> str:
    """How many units went each way."""
    if result.scale.metric:
        return f"{sides(result)[1]} did better in {counted(result.n_fixed, 'group')} and worse in {result.n_broken:,}."
    if result.mcnemar:
        return f"B fixed {counted(result.n_fixed, 'task')} and broke {result.n_broken:,}."
    return f"B did better on {counted(result.n_fixed, 'task')} and worse on {result.n_broken:,}."


def limitation(result: Comparison) -> str | None:
    """Why there is no winner, and what could have been shown."""
    if result.verdict == "descriptive":
        exposed = [side.name for side in (result.a, result.b) if side.exposure == "descriptive"]
        verb = "is" if len(exposed) == 1 else "are"
        return f"No winner is named: {listed(exposed)} {verb} {_DESCRIPTIVE}. See --trained-on."
    if result.verdict != "inconclusive" or result.aa:
        return None
    units = "groups" if result.n_groups else "tasks"
    reach = f"These {units} are too few to show any difference reliably."
    if result.detectable is not None:
        size = numbers_of(result).difference(result.detectable)
        reach = f"These {units} would show a true difference of {size} four times in five."
    return f"{result.reason[0].upper()}{result.reason[1:]}. {reach}" if result.reason else reach


def decisions(result: Comparison) -> Iterator[str]:
    """The answers to `--margin` and `--require`."""
    decision, (a, b) = result.decision, sides(result)
    if decision.margin is not None:
        margin = numbers_of(result).difference(decision.margin)
        no_worse, equivalent = (
            "is" if holds else "is not shown to be" for holds in (decision.no_worse, decision.equivalent)
        )
        yield f"Within a margin of {margin}, {b} {no_worse} no worse than {a}, and {equivalent} equivalent to it."
        if not decision.no_worse and result.verdict == "inconclusive":
            yield f"Showing that takes more {'groups' if result.n_groups else 'tasks'}, or a wider margin."
    yield from result.cautions
    if decision.require:
        yield f"{'PASSED' if decision.passed else 'FAILED'}: --require {decision.require}."


def asides(result: Comparison) -> Iterator[str]:
    """What is reported, but does not decide."""
    numbers = numbers_of(result)
    if result.scale.lower_is_better:
        yield "Lower is better."
    if boot := result.bootstrap:
        limits = numbers.between(boot.low, boot.high)
        yield f"Bootstrap of B minus A, which does not decide: {limits} ({counted(boot.n_boot, 'resample')})."
    if result.seed_mean_delta is not None and result.seed_sd_delta is not None:
        mean, spread = numbers.difference(result.seed_mean_delta, "+"), numbers.bare(result.seed_sd_delta)
        yield f"Over {len(result.per_seed):,} repeat positions, B minus A has mean {mean} and SD {spread}."
    if result.simulated:
        yield SIMULATED
    yield from (note for note in (*result.notes, result.meaning) if note and note not in result.cautions)


def ranking_blocks(result: Ranking, partition: str | None = None) -> Iterator[Block]:
    """The leader, then every condition with those that it cannot be told apart from.

    The ranking of a study's `partition` follows that study's summary, and does not repeat it.
    """
    numbers, exposed = (
        numbers_of_ranking(result),
        any(place.exposure for place in result.conditions),
    )
    yield paragraph(f"On {partition}: {leader(result)}" if partition else leader(result))
    rank_of = {place.name: place.rank for place in result.conditions}
    rows = [
        (
            str(place.rank),
            place.name,
            numbers.score(place.value),
            numbers.between(place.low, place.high),
            *([(place.exposure or "").replace("_", " ")] if exposed else []),
            listed(place.tied_with) if len(rank_of) <= 4 else _ranks([rank_of[name] for name in place.tied_with]),
        )
        for place in result.conditions
    ]
    score, interval = METRICS.get(result.scale.metric or "", "score"), f"{confidence(result.alpha)} interval"
    header = (
        "",
        "run" if exposed else "condition",
        score,
        interval,
        *(["exposure"] if exposed else []),
        "can't be told from",
    )
    yield Table("><>><<"[: len(header)], header, rows)
    notes = [] if partition else [SIMULATED if result.simulated else None, result.meaning]
    yield paragraph(
        adjustment(result), "Lower is better." if result.scale.lower_is_better else None, *result.notes, *notes
    )


def leader(result: Ranking) -> str:
    """Who is best, in one sentence. Only runs that are held out can be."""
    contenders = [place for place in result.conditions if place.exposure != "descriptive"]
    metric = f" in {METRICS[result.scale.metric]}" if result.scale.metric else ""
    if len(contenders) < 2:
        why = f"the others are {_DESCRIPTIVE}" if contenders else "none is known to be held out"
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
    others = f"{len(contenders) - 1} other{' held-out run' * (len(contenders) < len(result.conditions))}s"
    return f"{best.name} beats the {others}, and leads {second.name} {lead}."


def adjustment(result: Ranking) -> str | None:
    """How the number of comparisons was allowed for."""
    if len(result.pairs) < 2:
        return result.reason
    tests = f"Verdicts come from paired tests with Holm's adjustment for {len(result.pairs):,} pairs, not from overlap."
    return f"{tests} {result.reason}" if result.reason else tests


def plan_blocks(plan: Plan) -> Iterator[Block]:
    """What is needed, and what can be detected."""
    numbers, chance, lines = (
        Numbers.on(plan.scale, plan.delta or 0, plan.detectable or 0),
        f"{plan.target_power:.0%} power",
        [],
    )
    if plan.delta is not None:
        needed = "over 10,000,000 tasks" if plan.tasks_needed is None else counted(plan.tasks_needed, "task")
        lines.append(f"To detect {numbers.difference(plan.delta)} with {chance}, you need {needed}.")
    if plan.tasks is not None:
        reach = "no difference" if plan.detectable is None else numbers.difference(plan.detectable)
        lines.append(f"{counted(plan.tasks, 'task')} can detect {reach} with {chance}.")
        if plan.delta is not None and plan.power is not None:
            lines.append(f"Their power for {numbers.difference(plan.delta)} is {plan.power:.0%}.")
    yield paragraph(*lines)
    differing = "" if plan.disagreement is None else f", where {plan.disagreement:.1%} of tasks differ"
    yield paragraph(
        f"This is for a two-sided test ({METHODS[plan.method]}) at alpha {plan.alpha:g}{differing}.", *plan.notes
    )


def _with_choices(condition: Condition) -> str:
    chosen = ", ".join(filter(None, (condition.metric, condition.filter)))
    return f"{condition.name} ({chosen})" if chosen else condition.name


def _lead(pair: Pair, result: Ranking) -> str:
    return Numbers.on(result.scale, pair.delta).difference(abs(pair.delta))


def _support(pair: Pair, result: Ranking) -> str:
    return (
        f"{'adjusted ' if len(result.pairs) > 1 else ''}p {p_text(pair.p_adjusted, result.alpha)}, {evidence(result)}"
    )


def _ranks(ranks: Sequence[int]) -> str:
    """Ranks as ranges, such as `ranks 1-3, 5`."""
    starts, ends = (sorted({rank for rank in ranks if rank + step not in ranks}) for step in (-1, 1))
    ranges = ", ".join(
        f"{start}" if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True)
    )
    return f"rank{'s' if len(set(ranks)) > 1 else ''} {ranges}" if ranks else ""


def _change_rows(
    label: str, listed_changes: Sequence[Change], total: int, numbers: Numbers
) -> Iterator[tuple[str, ...]]:
    whole = all(score in (0, 1) for change in listed_changes for score in (change.a, change.b))
    for number, change in enumerate(listed_changes[:_SHOWN]):
        scores = (f"{score:g}" if whole else numbers.score(score) for score in (change.a, change.b))
        yield (
            "" if number else label,
            change.id if len(change.id) <= 80 else f"{change.id[:38]}...{change.id[-39:]}",
            *scores,
        )
    if total > _SHOWN:
        yield "", f"and {total - _SHOWN:,} more", "", ""
