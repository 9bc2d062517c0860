"""The one comparison engine: two conditions on the same units in, a verdict and its evidence out."""

import numpy as np

from nightproof.comparison.gates import decide, worst_case_interval
from nightproof.comparison.levels import WORN_OUT, in_a_pair, look_of
from nightproof.comparison.results import Bin, Bootstrap, Change, Comparison, Interval, McNemar, Verdict
from nightproof.comparison.settings import Settings
from nightproof.comparison.units import Positions, Units
from nightproof.stats import bootstrap, mcnemar, paired, power
from nightproof.stats.jackknife import Floats, defined

MAX_LISTED = 1_000
_FEWEST_BINS, _MAX_BINS = 15, 41


def compare(units: Units, settings: Settings, a: int = 0, b: int = 1) -> Comparison:
    """Compare two of the conditions."""
    test, alpha = units.test(a, b), settings.alpha
    allowance = in_a_pair(units.conditions[a], units.conditions[b], b_leads=units.b_leads(a, b))
    level, at_whole_alpha = alpha * allowance.share, Interval(*test.interval(alpha))
    verdict = verdict_of(units, a, b, significant=allowance.admits(test.p_value, alpha))
    is_b_shown_worse = verdict_of(units, a, b, significant=test.p_value < alpha) == "a_better"
    each = paired.differences(units.each(a), units.each(b))
    gains = units.directions(a, b) * units.scale.sign
    resampled, notes = _bootstrap(units, settings, a, b)
    spread = test.standard_error
    worst_case = worst_case_interval(units, a, b, test, alpha)
    rate_a = units.rate(a)
    return Comparison(
        verdict=verdict,
        delta=units.delta(a, b),
        interval=at_whole_alpha if level == alpha else Interval(*test.interval(level)),
        widened=test.is_widened(level),
        worst_case_interval=worst_case,
        relative_change=units.delta(a, b) / rate_a if units.scale.unit is not None and rate_a > 0 else None,
        p_value=test.p_value,
        method=test.method,
        alpha=alpha,
        level=level,
        look=look_of(units.conditions[a], units.conditions[b]),
        reason=_reason(units, test, level) if allowance.may_claim else WORN_OUT,
        units=units.kind,
        n_tasks=len(units.ids),
        n_groups=None if units.group_names is None else len(units.group_names),
        rate_a=rate_a,
        rate_b=units.rate(b),
        standard_error=spread.standard_error if spread else None,
        degrees_of_freedom=spread.degrees if spread else None,
        detectable=_detectable(units, test, level) if verdict == "inconclusive" and allowance.may_claim else None,
        decision=decide(units, verdict, at_whole_alpha, worst_case, settings, is_shown_worse=is_b_shown_worse),
        unscored=units.unscored,
        mcnemar=_table(units.each(a), units.each(b), alpha) if units.binary else None,
        bootstrap=resampled,
        a=units.conditions[a],
        b=units.conditions[b],
        scale=units.scale,
        simulated=units.simulated,
        meaning=units.meaning,
        hashes=units.hashes,
        notes=units.notes + notes,
        cautions=units.cautions,
        n_fixed=int((gains > 0).sum()),
        n_broken=int((gains < 0).sum()),
        fixed=_listed(units, a, b, gains),
        broken=_listed(units, a, b, -gains),
        groups=_groups(units, a, b),
        differences=_histogram(each),
    )


def verdict_of(units: Units, a: int, b: int, *, significant: bool) -> Verdict:
    """Name the winner, if there is one and both sides were held out."""
    if "descriptive" in (units.conditions[a].exposure, units.conditions[b].exposure):
        return "descriptive"
    if not significant:
        return "inconclusive"
    return "b_better" if units.b_leads(a, b) else "a_better"


def _reason(units: Units, test: paired.Test, alpha: float) -> str | None:
    if test.obstacle:
        return test.obstacle
    differing = test.differing
    if paired.sign_floor(differing) < alpha:
        return None
    few = f"only {units.count(differing)} {'differs' if differing == 1 else 'differ'}"
    if not differing:
        few = f"no {units.count(1).removeprefix('1 ')} differs"
    return f"{few}, and a verdict needs at least {paired.units_needed(alpha)} that do"


def _detectable(units: Units, test: paired.Test, alpha: float) -> float | None:
    return power.detectable(lambda delta: test.power(1, delta, alpha), units.span, 0.8)


def _bootstrap(units: Units, settings: Settings, a: int, b: int) -> tuple[Bootstrap | None, tuple[str, ...]]:
    if (resampling := units.resampling(a, b)) is None:
        return None, ()
    counts, statistic, draws = resampling
    resamples, cap = bootstrap.resamples_for(draws, settings.boot), f"its limit of {bootstrap.MAX_DRAWS:,} draws"
    if not resamples:
        return None, (f"The bootstrap is left out: under 1,000 resamples fit {cap}. It never decides.",)
    values = bootstrap.resample(counts, statistic, resamples, settings.seed)
    if not len(values):
        return None, ("The bootstrap is left out: the metric is undefined in every resample.",)
    low, high = np.quantile(values, [settings.alpha / 2, 1 - settings.alpha / 2]).tolist()
    return Bootstrap(
        n_boot=resamples, seed=settings.seed, alpha=settings.alpha, low=low, high=high, mean=float(values.mean())
    ), ()


def _table(a: Floats, b: Floats, alpha: float) -> McNemar:
    both_fail, b_only, a_only, both_success = np.bincount((2 * a + b).astype(int), minlength=4).tolist()
    p = mcnemar.exact_p(a_only, b_only)
    chi2, p_chi2 = mcnemar.chi_square(a_only, b_only)
    return McNemar(
        n=len(a),
        both_success=both_success,
        a_only=a_only,
        b_only=b_only,
        both_fail=both_fail,
        chi2=chi2,
        p_chi2=p_chi2,
        p_exact=p,
        significant=p < alpha,
    )


def _groups(units: Units, a: int, b: int) -> tuple[Change, ...]:
    if (names := units.group_names) is None:
        return ()
    first, second = units.pooled(a), units.pooled(b)
    order = _largest_first(first.alone, second.alone, np.arange(len(names)))[:MAX_LISTED].tolist()
    return tuple(
        Change(names[i], defined(first.alone[i]), defined(second.alone[i]), int(first.sizes[i])) for i in order
    )


def _listed(units: Units, a: int, b: int, moves: Floats) -> tuple[Change, ...]:
    """Those that move up, the largest first. Slices take turns, beginning with the one that moves up most."""
    first, second, sizes, slices = units.each(a), units.each(b), units.id_sizes, units.slices
    order = _largest_first(first, second, np.flatnonzero(moves > 0))
    if slices is not None:
        codes = np.unique(np.array(slices), return_inverse=True)[1]
        by_slice = np.argsort(codes[order], kind="stable")
        turns = np.empty(len(order), np.intp)
        turns[by_slice] = np.arange(len(order)) - np.searchsorted(codes[order][by_slice], codes[order][by_slice])
        net = np.bincount(codes, moves) / np.bincount(codes)
        order = order[np.lexsort((-net[codes[order]], turns))]
    return tuple(
        Change(units.ids[i], defined(first[i]), defined(second[i]), int(sizes[i]), slices[i] if slices else None)
        for i in order[:MAX_LISTED].tolist()
    )


def _largest_first(a: Floats, b: Floats, among: Positions) -> Positions:
    return among[np.argsort(-np.abs(paired.differences(a[among], b[among])).astype(np.float32), kind="stable")]


def _histogram(each: Floats) -> tuple[Bin, ...]:
    bins = int(np.clip(2 * np.sqrt(len(each)), _FEWEST_BINS, _MAX_BINS))
    width = (float(np.abs(each).max()) or 1) / (bins // 2)
    values, counts = np.unique((each / width).round(9), return_counts=True)
    if len(values) > bins:
        values, counts = np.unique((each / width).round(), return_counts=True)
    return tuple(map(Bin, (values * width + 0.0).tolist(), counts.tolist()))
