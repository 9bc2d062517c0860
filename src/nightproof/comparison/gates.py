"""The gates: hold a comparison's interval against the margin, and say whether B passes."""

from nightproof.comparison.results import Decision, Interval, Scale, Verdict
from nightproof.comparison.settings import Settings
from nightproof.comparison.units import Units
from nightproof.errors import InputError
from nightproof.stats import paired


def worst_case_interval(units: Units, a: int, b: int, test: paired.Test, alpha: float) -> Interval | None:
    """The interval that holds for any scores on the scale. With groups it takes in theirs, so they never narrow it."""
    if units.binary:
        return Interval(*test.interval(alpha))
    if units.scale.high is None or (of_tasks := units.test_of_tasks(a, b)) is None:
        return None
    low, high = of_tasks.worst_case_interval(alpha)
    if units.group_names is None:
        return Interval(low, high)
    low_by_group, high_by_group = test.worst_case_interval(alpha)
    return Interval(min(low, low_by_group), max(high, high_by_group))


def decide(
    units: Units,
    verdict: Verdict,
    limits: Interval,
    worst_case: Interval | None,
    settings: Settings,
    *,
    is_shown_worse: bool,
) -> Decision:
    """Answer `--margin` and the gate. Showing that B is no worse takes the worst case; showing harm does not.

    Only the `verdict` is limited by looks at a frozen test. All else has the whole alpha.
    """
    margin = settings.margin
    if margin is None and settings.require is None and settings.fail_if is None:
        return Decision()
    check_margin(units, margin, asks_no_worse=settings.require == "no-worse")
    if settings.fail_if and verdict == "descriptive":
        raise InputError("--fail-if needs a verdict, and these runs are not both held out. See --trained-on.")

    shown_loss, _ = as_losses(limits, units.scale)
    least_loss, possible_loss = as_losses(worst_case or limits, units.scale)
    no_worse = equivalent = None
    if margin is not None and not _is_open(units):
        no_worse = verdict != "descriptive" and possible_loss < margin
        equivalent = no_worse and -margin < least_loss

    passed = None
    if settings.require == "better":
        passed = verdict == "b_better"
    elif settings.require == "no-worse":
        passed = no_worse
    elif settings.fail_if == "worse":
        passed = not (is_shown_worse and shown_loss > (margin or 0))
    return Decision(
        margin=margin,
        no_worse=no_worse,
        equivalent=equivalent,
        require=settings.require,
        fail_if=settings.fail_if,
        passed=passed,
        possible_loss=possible_loss,
        shown_loss=shown_loss,
    )


def check_margin(units: Units, margin: float | None, *, asks_no_worse: bool) -> None:
    """Refuse a margin that the scale cannot give a meaning."""
    if asks_no_worse and _is_open(units):
        raise InputError(
            "to show that B is no worse, the worst possible score must be known, and this scale has no upper end. "
            f"Give one that no task could pass, with --range 0 HIGH; the largest here is {units.span:g}."
        )
    if margin is not None and units.scale.high is not None and margin >= units.span:
        raise InputError(f"--margin must be below {units.span:g}, the whole scale; got {margin:g}. 2 points is 0.02.")


def _is_open(units: Units) -> bool:
    """Whether these are tasks' scores without an upper bound, so that one unseen task could outweigh them all."""
    return units.scale.high is None and units.scale.metric is None


def as_losses(limits: Interval, scale: Scale) -> tuple[float, float]:
    """The least and the most by which an interval has B worse."""
    if scale.lower_is_better:
        return limits.low, limits.high
    return 0.0 - limits.high, 0.0 - limits.low
