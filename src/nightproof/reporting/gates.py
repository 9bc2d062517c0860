"""A gate's result and the findings about a margin, in words."""

from collections.abc import Iterator

from nightproof.comparison.gates import as_losses
from nightproof.comparison.levels import WORN_OUT
from nightproof.comparison.results import Comparison, Stopping
from nightproof.reporting.stopping import standing
from nightproof.reporting.suites import regression
from nightproof.reporting.words import independent_units, numbers_of, sides


def gate(result: Comparison) -> str | None:
    """PASSED or FAILED, with the reason in numbers. Without a gate, any slice that would fail one."""
    decision = result.decision
    if result.stopping is not None:
        return _of_a_plan(result, result.stopping)
    if decision.passed is None:
        return f"{worse}." if (worse := regression(result)) else None
    if result.verdict == "descriptive":
        reason = "only runs that are held out can pass a gate"
    elif worse := regression(result):
        reason = worse
    elif decision.require == "better":
        reason = _whether_better(result)
    elif decision.require == "no-worse":
        reason = _how_much_worse(result)
    else:
        reason = _whether_shown_worse(result)
    scope = "overall, " if result.slices and not decision.worse_slices else ""
    return f"{'PASSED' if decision.passed else 'FAILED'}: {scope}{reason}.{_but_for_the_unscored(result)}"


def margin_findings(result: Comparison) -> Iterator[str]:
    """What `--margin` shows beyond the gate, and what could change a failure."""
    decision, (a, b) = result.decision, sides(result)
    if result.scale.unit is not None and decision.margin and 0 < result.rate_a < decision.margin:
        times = decision.margin / result.rate_a
        yield f"The margin is an amount, and not a percentage. It is {times:,.1f} times {a}'s mean."
    if result.stopping and decision.margin is not None:
        yield f"{_how_much_worse(result)}."
        return
    if decision.margin is None or decision.fail_if or decision.worse_slices or result.verdict == "descriptive":
        return
    numbers = numbers_of(result)
    if decision.no_worse is None:
        yield "To show that B stays within the margin, the scale needs an upper end. Give one with --range."
        return
    if decision.require == "better":
        yield "The margin plays no part in --require better."
    elif decision.require is None:
        yield f"{_how_much_worse(result)}."
    if decision.equivalent:
        yield f"{a} and {b} are equivalent: neither is ahead by as much as {numbers.difference(decision.margin)}."
    elif is_past_margin(result):
        yield f"The estimate itself has {b} {numbers.difference(abs(result.delta))} worse, which is past the margin."
    elif not decision.no_worse:
        units = independent_units(result)
        yield f"The estimate is within the margin, so more {units} could show that {b} is no worse. See power --margin."


def is_past_margin(result: Comparison) -> bool:
    """Whether the estimated loss is already the margin or more, so that more tasks should only confirm it."""
    loss = -result.scale.sign * result.delta
    return result.decision.margin is not None and loss >= result.decision.margin * (1 - 1e-9)


def _but_for_the_unscored(result: Comparison) -> str:
    """A pass must say at once if B would do worse under the other reading of the unscored tasks."""
    if not result.passed or not (unscored := result.unscored) or not unscored.drop:
        return ""
    if unscored.policy == "fail":
        (a, b), reading = unscored.drop, "on the tasks that both have a score for"
    else:
        (a, b), reading = unscored.fail, "if the unscored tasks count as failed"
    sign = -result.scale.sign
    if (loss := sign * (b - a)) <= max(sign * result.delta, 0) + 1e-12:
        return ""
    return f" But {reading}, B is {numbers_of(result).difference(loss)} worse."


def _of_a_plan(result: Comparison, stopping: Stopping) -> str:
    if stopping.state == "continue":
        return standing(stopping)
    outcome = {None: "", True: "PASSED. ", False: "FAILED. "}[result.decision.passed]
    worse = regression(result)
    return f"{outcome}{f'{worse}. ' if worse else ''}{standing(stopping)}"


def _whether_better(result: Comparison) -> str:
    (a, b), numbers = sides(result), numbers_of(result)
    low, high = result.interval.low, result.interval.high
    if result.reason == WORN_OUT:
        return f"{b} has to be shown better than {a}, and this test has been looked at too often to show that"
    if result.verdict == "inconclusive":
        loss = numbers.difference(as_losses(result.interval, result.scale)[1])
        return f"{b} has to be shown better than {a}, and may be up to {loss} worse"
    least = numbers.difference(min(abs(low), abs(high)))
    if result.verdict == "b_better":
        return f"{b} is better than {a}, by at least {least}"
    return f"{b} has to be better than {a}, and is at least {least} worse"


def _how_much_worse(result: Comparison) -> str:
    b, loss, margin = sides(result)[1], result.decision.possible_loss or 0.0, result.decision.margin or 0.0
    numbers = numbers_of(result).telling_apart(loss, margin)
    if loss <= 0 and result.look and result.verdict != "b_better":
        return f"{b} is no worse, and you allow a loss of {numbers.bare(margin)}"
    if loss <= 0:
        return f"{b} is at least {numbers.difference(-loss)} better, and you allow a loss of {numbers.bare(margin)}"
    bound = "is at most" if result.decision.no_worse else "may be up to"
    return f"{b} {bound} {numbers.difference(loss)} worse, and you allow {numbers.bare(margin)}"


def _whether_shown_worse(result: Comparison) -> str:
    b, decision = sides(result)[1], result.decision
    shown, possible, margin = decision.shown_loss or 0.0, decision.possible_loss or 0.0, decision.margin or 0.0
    numbers = numbers_of(result).telling_apart(shown, margin)
    if not decision.passed:
        allowed = f", and you allow {numbers.bare(margin)}" if margin else ""
        return f"{b} is at least {numbers.difference(shown)} worse{allowed}"
    if possible <= 0 and result.look and result.verdict != "b_better":
        return f"{b} is no worse"
    if possible <= 0:
        return f"{b} is at least {numbers.difference(-possible)} better"
    beyond = f" by more than {numbers.difference(margin)}" if margin else ""
    return (
        f"{b} is not shown to be worse{beyond}. A loss of up to {numbers.difference(possible)} could have been missed"
    )
