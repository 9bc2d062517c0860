"""Which way is better, and on what scale the scores lie."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nightproof.comparison.results import Scale
from nightproof.errors import InputError, quoted, some
from nightproof.stats.jackknife import Floats
from nightproof.tasks.corpus import METRICS
from nightproof.tasks.long_table import Flags
from nightproof.tasks.names import bounds_in, is_merit
from nightproof.tasks.outcomes import Outcomes


class Scoring(NamedTuple):
    """A `scale`, its largest difference and its `worst` score. On an open scale, those are of the scores seen."""

    scale: Scale
    span: float
    worst: float
    cautions: tuple[str, ...]


def scoring_of(
    conditions: Sequence[Outcomes], *, bounds: Sequence[float] | None, lower_is_better: bool | None, allow_graded: bool
) -> Scoring:
    """Settle the scale from the flags and from what was read, and refuse any score that is not on it."""
    lower, unit = _direction(conditions, lower_is_better), _unit(conditions)
    scored = [_recorded(outcomes) for outcomes in conditions]
    _check_same_scale(conditions, scored, unit)
    stated = _stated_bounds(conditions, scored)
    bounds = stated if bounds is None else bounds
    is_open = bounds is None and _is_open(conditions, scored, direction=lower_is_better, allow_graded=allow_graded)
    low, high = (0.0, np.inf) if is_open else _checked(bounds)
    for outcomes in conditions:
        _check_scores(outcomes, low, high, scored, graded=allow_graded or bounds is not None)
    cautions = _unlike_choices(conditions) + _against_the_record(conditions, lower)
    if not is_open:
        return Scoring(Scale(low, high, lower, unit=unit), high - low, high if lower else low, cautions)
    every = np.concatenate(scored) if any(map(len, scored)) else np.zeros(1)
    scale = Scale(0.0, None, lower, unit="" if lower and unit is None else unit)
    return Scoring(scale, float(every.max()) or 1.0, float(every.max() if lower else every.min()), cautions)


def scoring_of_corpus(conditions: Sequence[Outcomes], lower_is_better: bool | None) -> Scoring:
    """The scale of a metric that is worked out from labels and predictions."""
    name = str(next(outcomes.metric.name for outcomes in conditions if outcomes.answers))
    metric = METRICS[name]
    if others := [outcomes.name for outcomes in conditions if not outcomes.answers]:
        raise InputError(f"{others[0]} has no columns of labels and predictions, from which to work out {name}.")
    if lower_is_better not in (None, metric.lower_is_better):
        raise InputError(
            f"for {name}, {'lower' if metric.lower_is_better else 'higher'} is better. Leave out the flag."
        )
    low, high = metric.bounds
    scale = Scale(low, None if np.isinf(high) else high, metric.lower_is_better, name, label=metric.label)
    return Scoring(scale, metric.span, 0.0, ())


def missing_code(values: Floats) -> float | None:
    """The one whole negative number among scores that are otherwise not negative, as -1 is often put for none."""
    negative = np.unique(values[values < 0])
    return float(negative[0]) if len(negative) == 1 and negative[0].is_integer() else None


def _direction(conditions: Sequence[Outcomes], given: bool | None) -> bool:
    if given is not None:
        return bool(given)
    if (
        len(recorded := {outcomes.metric.lower_is_better for outcomes in conditions if outcomes.metric.is_recorded})
        == 1
    ):
        return bool(recorded.pop())
    for outcomes in conditions:
        if outcomes.metric.lower_is_better is not False:
            advice = "Add --lower-is-better, or --higher-is-better."
            if outcomes.metric.is_further:
                advice = "Write NAME:lower or NAME:higher."
            elif not outcomes.metric.was_named:
                advice += " --metric names another score."
            raise InputError(
                f"{outcomes.name}: nothing says which way is better for {quoted(outcomes.metric.name)}. {advice}"
            )
    return False


def _unit(conditions: Sequence[Outcomes]) -> str | None:
    units = {outcomes.metric.unit: outcomes.name for outcomes in conditions if outcomes.metric.unit}
    if len(units) > 1:
        found = " and ".join(f"{name} is in {unit}" for unit, name in units.items())
        raise InputError(f"the units differ: {found}. Give both in one unit.")
    return next(iter(units), "" if any(outcomes.metric.unit is not None for outcomes in conditions) else None)


def _recorded(outcomes: Outcomes) -> Floats:
    """The scores, without the code such as -1 that may stand beside an error."""
    return outcomes.values[~np.isnan(outcomes.values) & ~(outcomes.errored & (outcomes.values <= 0))]


def _stated_bounds(conditions: Sequence[Outcomes], scored: Sequence[Floats]) -> tuple[float, float] | None:
    """The scale in a header such as `Rating (1-5)`. A header with % may stand over shares of 1 all the same."""
    stated = {None if each.metric.are_shares else bounds_in(each.metric.name or "") for each in conditions}
    if len(stated - {None}) > 1:
        headers = some(dict.fromkeys(each.metric.name for each in conditions))
        raise InputError(f"the headers {headers} state different scales. Give every condition on one scale.")
    is_needed = stated != {(0, 100)} or any((values > 1).any() for values in scored)
    return stated.pop() if len(stated) == 1 and is_needed else None


def _is_open(
    conditions: Sequence[Outcomes], scored: Sequence[Floats], *, direction: bool | None, allow_graded: bool
) -> bool:
    """An amount has no upper bound. Nor has a score that was asked for by name, and that plainly is no share."""
    metrics = [outcomes.metric for outcomes in conditions]
    if any(metric.are_shares for metric in metrics) or (
        any(outcomes.strict for outcomes in conditions) and not allow_graded
    ):
        return False
    if any(metric.unit is not None for metric in metrics):
        return True
    if direction or any(metric.lower_is_better for metric in metrics):
        return any((values > 1).any() for values in scored)
    if direction is None and any(metric.is_condition and not is_merit(metric.name or "") for metric in metrics):
        return False  # Such a column may as well hold times as ratings, so it gets a question.
    return all(metric.was_named for metric in metrics) and all(
        5 * (values > 1).sum() > len(values) for values in scored
    )


def _checked(bounds: Sequence[float] | None) -> tuple[float, float]:
    if bounds is None:
        return 0.0, 1.0
    if np.shape(bounds) != (2,) or not -1e100 < bounds[0] < bounds[1] < 1e100:
        raise InputError(f"--range must be two finite numbers, the lower first; got {bounds}.")
    return float(bounds[0]), float(bounds[1])


def _check_scores(outcomes: Outcomes, low: float, high: float, scored: Sequence[Floats], *, graded: bool) -> None:
    """Refuse a score out of bounds. In the native format, also refuse grades that were not asked for."""
    values = outcomes.values
    if outcomes.metric.are_shares and high > 1:
        raise InputError(f"{outcomes.name}: its percentages and fractions are read as shares of 1. Leave out --range.")
    if (outside := ((values < low) & ~outcomes.errored) | (values > min(high, 1e100))).any():
        every = np.concatenate(scored)
        fault = f"below {low:g}" if np.isinf(high) and every.min() < low else f"outside {low:g} to {min(high, 1e100):g}"
        how = "as in NAME:0..10" if outcomes.metric.is_further else "with --range LOW HIGH"
        advice = f"The scores run from {every.min():g} to {every.max():g}. Give the scale {how}"
        if outcomes.metric.is_condition:
            advice += ", and say which way is better with --lower-is-better or --higher-is-better"
        if (code := missing_code(every)) is not None and not outcomes.strict:
            advice += f". If {code:g} marks a missing score, leave it off the scale, and add --unscored fail or drop"
        _refuse_first(outcomes, outside, f"{fault}. {advice}.")
    if outcomes.strict and not graded and (is_graded := (values != 0) & (values != 1) & ~np.isnan(values)).any():
        _refuse_first(outcomes, is_graded, "not 0 or 1. Add --allow-graded.")


def _check_same_scale(conditions: Sequence[Outcomes], scored: Sequence[Floats], unit: str | None) -> None:
    """Refuse shares of 1 beside percentages, which `--range 0 100` would let through."""
    pairs = [(outcomes.name, values) for outcomes, values in zip(conditions, scored, strict=True) if len(values) >= 5]
    shares = [name for name, values in pairs if 0 < values.max() <= 1 and values.min() >= 0]
    percents = [name for name, values in pairs if values.max() > 10 and np.median(values[values > 0]) > 10]
    if shares and percents and unit is None:
        raise InputError(f"{shares[0]} scores from 0 to 1, and {percents[0]} far above that. Give both on one scale.")


def _unlike_choices(conditions: Sequence[Outcomes]) -> tuple[str, ...]:
    """Say where the conditions were scored by metrics or filters of different names."""
    cautions = []
    metrics = [None if outcomes.metric.is_condition else outcomes.metric.name for outcomes in conditions]
    for option, chosen in (("metric", metrics), ("filter", [outcomes.filter for outcomes in conditions])):
        holders = {name.lower(): outcomes.name for name, outcomes in zip(chosen, conditions, strict=True) if name}
        if len(holders) > 1:
            found = "; ".join(f"{quoted(name)} in {holder}" for name, holder in holders.items())
            cautions.append(f"The {option} differs between conditions: {found}. Check that they measure the same.")
    return tuple(cautions)


def _against_the_record(conditions: Sequence[Outcomes], lower: bool) -> tuple[str, ...]:
    metrics = (outcomes.metric for outcomes in conditions)
    if not any(metric.is_recorded and metric.lower_is_better != lower for metric in metrics):
        return ()
    return (f"The file says that {'higher' if lower else 'lower'} is better, and your flag says otherwise.",)


def _refuse_first(outcomes: Outcomes, faulty: Flags, fault: str) -> None:
    at = int(faulty.argmax())
    raise InputError(
        f"{outcomes.name}: task {quoted(outcomes.task_of(at))} scores {outcomes.values[at]:.12g}, which is {fault}"
    )
