"""One pair of conditions over several slices and metrics: a verdict overall, and one for each cell."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from nightproof.comparison import engine
from nightproof.comparison.gates import as_losses
from nightproof.comparison.levels import Allowance, adjusted, in_a_pair
from nightproof.comparison.macro import Macro
from nightproof.comparison.results import Average, Cell, Comparison, Interval
from nightproof.comparison.settings import Settings
from nightproof.comparison.units import Tasks, Units
from nightproof.errors import InputError, some
from nightproof.stats.jackknife import defined

MAX_SLICES = 1_000


class Measured(NamedTuple):
    """One metric, over the `whole` and over each of the `parts` that it is sliced into.

    `names` say what the metric is in each slice, where that differs. `average` is the tool's own.
    """

    metric: str
    whole: Units
    parts: Mapping[str, Units]
    names: Mapping[str, str] = {}
    sliced_by: str | None = None
    average: str = "pooled"

    def overall(self, average: str) -> Units:
        """The units whose score is that average. Where slices of mean scores are all of one size, both are the same."""
        is_even = isinstance(self.whole, Tasks) and len({len(part.ids) for part in self.parts.values()}) == 1
        if average == "pooled" or not self.parts or is_even:
            return self.whole
        return Macro.of(self.whole, self.parts)

    @property
    def undefined(self) -> list[str]:
        """The slices in which the metric has no value, such as an AUC with one class."""
        return [name for name, part in self.parts.items() if math.isnan(part.rate(0) + part.rate(1))]


class _Claim(NamedTuple):
    name: str
    metric: str
    units: Units


def compare(metrics: Sequence[Measured], settings: Settings) -> Comparison:
    """Compare the first two conditions. The first metric has the headline and the gate."""
    first = metrics[0]
    if settings.average and not first.parts:
        raise InputError("--average is of slices, and there are none. Name their column with --by.")
    average = settings.average or first.average
    for each in metrics:
        if average == "macro" and each.undefined:
            raise InputError(f"{each.metric} is undefined in {some(each.undefined)}. Use --average pooled.")
    result = engine.compare(first.overall(average), settings)
    if len(metrics) == 1 and not first.parts:
        return result
    claims = [
        _Claim(name, each.names.get(name, each.metric), part) for each in metrics for name, part in each.parts.items()
    ]
    slices = _cells(claims, settings.alpha)
    if len(claims) > len(first.parts):
        slices[: len(first.parts)] = _without_hiding_a_loss(slices, claims[: len(first.parts)], settings)
    overall = _cells([_Claim(each.metric, each.metric, each.overall(average)) for each in metrics], settings.alpha)
    # The first metric was named as the question, so it has the whole alpha.
    headline = {
        "interval": result.interval,
        "widened": result.widened,
        "level": result.level,
        "verdict": result.verdict,
    }
    overall[0] = msgspec.structs.replace(overall[0], p_adjusted=result.p_value, **headline)
    by_metric = [position for position, each in enumerate(metrics) for _ in each.parts]
    slices = [msgspec.structs.replace(cell, of_metric=at) for cell, at in zip(slices, by_metric, strict=True)]
    worse = _shown_worse(slices[: len(first.parts)], settings.margin or 0)
    passed = None if result.decision.passed is None else result.decision.passed and not worse
    return msgspec.structs.replace(
        result,
        slices=tuple(slices),
        metrics=tuple(msgspec.structs.replace(cell, of_metric=at) for at, cell in enumerate(overall)),
        sliced_by=first.sliced_by if first.parts else None,
        average=average if first.parts else None,
        other_average=_other_average(first, average, result),
        decision=msgspec.structs.replace(result.decision, passed=passed, worse_slices=worse),
    )


def _without_hiding_a_loss(cells: Sequence[Cell], gated: Sequence[_Claim], settings: Settings) -> list[Cell]:
    """The first metric's cells. Further metrics gate nothing, so adjusting for them must not let a loss through."""
    shared, margin = cells[: len(gated)], settings.margin or 0
    if not any(cell.p_value < settings.alpha and cell.scale.sign * cell.delta < 0 for cell in shared):
        return list(shared)
    alone = _cells(gated, settings.alpha)
    hidden = set(_shown_worse(alone, margin)).difference(_shown_worse(shared, margin))
    return [own if own.name in hidden else cell for own, cell in zip(alone, shared, strict=True)]


def _cells(claims: Sequence[_Claim], alpha: float) -> list[Cell]:
    """Test each, with Holm's adjustment for them all."""
    tests = [claim.units.test(0, 1) for claim in claims]
    # Looks limit only the claim that B is better. A finding of harm has the whole alpha, so that no gate wears out.
    allowances = [
        in_a_pair(*claim.units.conditions[:2], b_leads=True) if claim.units.b_leads(0, 1) else Allowance()
        for claim in claims
    ]
    p_values, levels = adjusted([test.p_value for test in tests], allowances, alpha)
    return [
        Cell(
            name=claim.name,
            metric=claim.metric,
            n_tasks=len(claim.units.ids),
            rate_a=defined(claim.units.rate(0)),
            rate_b=defined(claim.units.rate(1)),
            delta=claim.units.delta(0, 1),
            interval=Interval(*test.interval(level)),
            level=level,
            p_value=test.p_value,
            p_adjusted=p,
            verdict=engine.verdict_of(claim.units, 0, 1, significant=p < alpha),
            method=test.method,
            widened=test.is_widened(level),
            scale=claim.units.scale,
        )
        for claim, test, p, level in zip(claims, tests, p_values, levels, strict=True)
    ]


def _shown_worse(cells: Sequence[Cell], margin: float) -> tuple[str, ...]:
    """The slices that are worse by more than the margin, the worst first."""
    losses = {cell.name: as_losses(cell.interval, cell.scale)[0] for cell in cells if cell.verdict == "a_better"}
    return tuple(sorted((name for name in losses if losses[name] > margin or not margin), key=losses.__getitem__)[::-1])


def _other_average(metric: Measured, used: str, result: Comparison) -> Average | None:
    if not metric.parts or metric.undefined:
        return None
    name = "pooled" if used == "macro" else "macro"
    units = metric.overall(name)
    allowance = in_a_pair(*units.conditions[:2], b_leads=units.b_leads(0, 1))
    is_significant = allowance.admits(units.test(0, 1).p_value, result.alpha)
    return Average(name, units.delta(0, 1), engine.verdict_of(units, 0, 1, significant=is_significant))
