"""The one comparison engine: two conditions on the same units in, a verdict and its evidence out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nightproof.comparison.results import Bin, Bootstrap, Change, Comparison, Decision, Interval, McNemar, Verdict
from nightproof.comparison.settings import Settings
from nightproof.comparison.units import Units
from nightproof.errors import InputError, counted
from nightproof.stats import bootstrap, mcnemar, paired, power
from nightproof.stats.jackknife import Floats, defined, unseen_share

MAX_LISTED = 1_000
_MAX_BINS = 41


def compare(units: Units, settings: Settings, a: int = 0, b: int = 1) -> Comparison:
    """Compare two of the conditions."""
    test, alpha = units.test(a, b), settings.alpha
    limits = Interval(*test.interval(alpha))
    verdict = verdict_of(units, a, b, test.p_value < alpha)
    each = paired.differences(units.each(a), units.each(b))
    gains = units.directions(a, b) * (-1 if units.scale.lower_is_better else 1)
    resampled, notes = _bootstrap(units, settings, a, b)
    spread = test.spread if isinstance(test, paired.StudentTest) else None
    sizes = units.id_sizes
    decision = decide(units, verdict, limits, settings)
    unseen = _unseen(units, test, decision, alpha)
    return Comparison(
        verdict=verdict,
        delta=units.delta(a, b),
        interval=limits,
        p_value=test.p_value,
        method=units.method(test),
        alpha=alpha,
        reason=_reason(units, test, alpha),
        n_tasks=len(units.ids),
        n_groups=None if units.group_names is None else len(units.group_names),
        rate_a=units.pooled(a).value,
        rate_b=units.pooled(b).value,
        standard_error=spread.standard_error if spread else None,
        degrees_of_freedom=spread.degrees if spread else None,
        detectable=_detectable(units, test, alpha) if verdict == "inconclusive" else None,
        decision=decision,
        mcnemar=_table(units.each(a), units.each(b), alpha) if units.binary else None,
        bootstrap=resampled,
        a=units.conditions[a],
        b=units.conditions[b],
        scale=units.scale,
        simulated=units.simulated,
        meaning=units.meaning,
        hashes=units.hashes,
        notes=units.notes + unseen + notes,
        cautions=units.cautions + unseen,
        n_fixed=int((gains > 0).sum()),
        n_broken=int((gains < 0).sum()),
        fixed=_largest(units.ids, units.each(a), units.each(b), sizes, np.flatnonzero(gains > 0)),
        broken=_largest(units.ids, units.each(a), units.each(b), sizes, np.flatnonzero(gains < 0)),
        groups=_groups(units, a, b),
        differences=_histogram(each),
    )


def verdict_of(units: Units, a: int, b: int, significant: bool) -> Verdict:
    """Name the winner, if there is one and both sides were held out."""
    if "descriptive" in (units.conditions[a].exposure, units.conditions[b].exposure):
        return "descriptive"
    if not significant:
        return "inconclusive"
    return "b_better" if (units.delta(a, b) > 0) != units.scale.lower_is_better else "a_better"


def decide(units: Units, verdict: Verdict, limits: Interval, settings: Settings) -> Decision:
    """Hold the interval against the margin, and the result against the requirement."""
    margin, no_worse, equivalent = settings.margin, None, None
    if margin is not None:
        if units.scale.high is not None and margin >= units.span:
            raise InputError(
                f"--margin must be below {units.span:g}, the whole scale; got {margin:g}. 2 points is 0.02."
            )
        worst = limits.high if units.scale.lower_is_better else -limits.low
        no_worse = verdict != "descriptive" and worst < margin
        equivalent = no_worse and -margin < limits.low and limits.high < margin
    passed = {"better": verdict == "b_better", "no-worse": no_worse, None: None}[settings.require]
    return Decision(margin, no_worse, equivalent, settings.require, passed)


def _unseen(units: Units, test: paired.Test, decision: Decision, alpha: float) -> tuple[str, ...]:
    """The t sees only the losses that occurred, so with few units it can pass a B that fails rarely but wholly."""
    if not decision.no_worse or isinstance(test, paired.NoTest) or units.binary or decision.margin is None:
        return ()
    if (share := unseen_share(test.n, alpha)) * units.span < decision.margin:
        return ()
    few = counted(test.n, "task" if units.group_names is None else "group")
    return (
        f"B could fail outright on up to {share:.1%} of such cases without {few} showing it, which exceeds the margin.",
    )


def _reason(units: Units, test: paired.Test, alpha: float) -> str | None:
    if isinstance(test, paired.NoTest):
        return test.reason
    differing = test.wins + test.losses if isinstance(test, paired.ExactTest) else test.differing
    if paired.sign_floor(differing) < alpha:
        return None
    unit = "task" if units.group_names is None else "group"
    few = f"only {counted(differing, f'{unit} differs', f'{unit}s differ')}" if differing else f"no {unit} differs"
    return f"{few}, and a verdict needs at least {paired.units_needed(alpha)} that do"


def _detectable(units: Units, test: paired.Test, alpha: float) -> float | None:
    if isinstance(test, paired.NoTest):
        return None
    n = len(units.ids)
    return power.detectable(power.power_like(test, n, alpha), n, units.span, 0.8)


def _bootstrap(units: Units, settings: Settings, a: int, b: int) -> tuple[Bootstrap | None, tuple[str, ...]]:
    counts, statistic, draws = units.resampling(a, b)
    resamples, cap = bootstrap.resamples_for(draws, settings.boot), f"its limit of {bootstrap.MAX_DRAWS:,} draws"
    if not resamples:
        return None, (f"The bootstrap is left out: under 1,000 resamples fit {cap}. It never decides.",)
    values = bootstrap.resample(counts, statistic, resamples, settings.seed)
    if not len(values):
        return None, ("The bootstrap is left out: the metric is undefined in every resample.",)
    low, high = np.quantile(values, [settings.alpha / 2, 1 - settings.alpha / 2]).tolist()
    shrunk = settings.boot is None and resamples < bootstrap.DEFAULT_RESAMPLES
    notes = (f"The bootstrap has {resamples:,} resamples, to fit {cap}.",) if shrunk else ()
    return Bootstrap(resamples, settings.seed, settings.alpha, low, high, float(values.mean())), notes


def _table(a: Floats, b: Floats, alpha: float) -> McNemar:
    both_fail, b_only, a_only, both_success = np.bincount((2 * a + b).astype(int), minlength=4).tolist()
    p = mcnemar.exact_p(a_only, b_only)
    return McNemar(len(a), both_success, a_only, b_only, both_fail, *mcnemar.chi_square(a_only, b_only), p, p < alpha)


def _groups(units: Units, a: int, b: int) -> tuple[Change, ...]:
    if (names := units.group_names) is None:
        return ()
    first, second = units.pooled(a), units.pooled(b)
    return _largest(names, first.alone, second.alone, first.sizes, np.arange(len(names)))


def _largest(ids: Sequence[str], a: Floats, b: Floats, sizes: Floats, among: NDArray[np.intp]) -> tuple[Change, ...]:
    order = np.argsort(-np.abs(paired.differences(a[among], b[among])).astype(np.float32), kind="stable")
    return tuple(
        Change(ids[i], defined(a[i]), defined(b[i]), int(sizes[i])) for i in among[order[:MAX_LISTED]].tolist()
    )


def _histogram(each: Floats) -> tuple[Bin, ...]:
    width = (float(np.abs(each).max()) or 1) / (_MAX_BINS // 2)
    values, counts = np.unique((each / width).round(9), return_counts=True)
    if len(values) > _MAX_BINS:
        values, counts = np.unique((each / width).round(), return_counts=True)
    return tuple(map(Bin, (values * width + 0.0).tolist(), counts.tolist()))
