"""`--ignore-new`: only what the first condition has a score for is compared."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from nightproof.errors import InputError, counted, some
from nightproof.tasks.long_table import Flags
from nightproof.tasks.outcomes import Outcomes
from nightproof.tasks.slicing import FEWEST_IN_A_BENCHMARK

_MOST_FLAKY = 0.1


def within_the_baseline(conditions: Sequence[Outcomes], *, unscored: str | None, repeats_needed: int) -> list[Outcomes]:
    """The conditions without the tasks that the first lacks or left unscored. Those could only flatter the others.

    Where the unscored fail, so could its unscored repeats. But a few errors that all have about as often stay in, and
    fail for all: to excuse only the first would fail unchanged code.
    """
    listed = set(conditions[0].ids)
    _check_enough_is_left(conditions[0])
    if unscored == "fail" and all(_is_as_flaky(outcomes, conditions[0], listed) for outcomes in conditions[1:]):
        return [conditions[0], *(_within(outcomes, conditions[0], listed) for outcomes in conditions[1:])]
    baseline = _scored_only(conditions[0], repeats_needed)
    kept = [baseline, *(_within(outcomes, baseline, listed) for outcomes in conditions[1:])]
    if unscored != "fail" or not (lost := int(np.isnan(baseline.values).sum())) or np.isnan(baseline.means()).any():
        return kept
    first, *others = (outcomes.with_values(~_are_lost_in(baseline, outcomes)) for outcomes in kept)
    caution = (
        f"Left out: {counted(lost, 'unscored repeat')} of {baseline.name}, and the same repeats of the other side."
    )
    return [replace(first, cautions=(*first.cautions, caution)), *others]


def _is_as_flaky(outcomes: Outcomes, baseline: Outcomes, listed: set[str]) -> bool:
    """Whether the baseline lost only a few scores, and no clearly larger share of them than another condition."""
    lost = np.isnan(baseline.values)
    if not 0 < lost.mean() <= _MOST_FLAKY or listed.isdisjoint(outcomes.ids):
        return False
    shared = outcomes.within([at for at, id_ in enumerate(outcomes.ids) if id_ in listed])
    ours, theirs = lost.sum(), np.isnan(shared.values).mean() * len(lost)
    return bool(ours - theirs <= min(ours / 2, 2 * np.sqrt(ours + theirs)))


def _are_lost_in(baseline: Outcomes, outcomes: Outcomes) -> Flags:
    """Whether the baseline has no score in each value's place. Only tasks with as many repeats have the same places."""
    position = {id_: at for at, id_ in enumerate(baseline.ids)}
    positions = np.array([position.get(id_, -1) for id_ in outcomes.ids], np.intp)
    beside = baseline.arranged(outcomes.ids, positions)
    is_alike, is_lost = (beside.repeats == outcomes.repeats) & (positions >= 0), np.zeros(len(outcomes.values), bool)
    is_lost[np.repeat(is_alike, outcomes.repeats)] = np.isnan(beside.values[np.repeat(is_alike, beside.repeats)])
    return is_lost


def _scored_only(baseline: Outcomes, repeats_needed: int) -> Outcomes:
    """Without the tasks that errors left with too few scores. If that is all, it stays, and is refused for that."""
    is_scored = baseline.totals(np.nan)[1] >= np.minimum(repeats_needed, baseline.repeats)
    if is_scored.all() or not is_scored.any():
        return baseline
    unscored = list(compress(baseline.ids, ~is_scored))
    caution = f"Left out: {counted(len(unscored), 'task')} without a score in {baseline.name} ({some(unscored, 3)})."
    kept = baseline.narrowed(np.flatnonzero(is_scored).tolist())
    return replace(kept, cautions=(*baseline.cautions, caution))


def _check_enough_is_left(baseline: Outcomes) -> None:
    """After an outage of most tasks, or of a whole benchmark, a gate would pass on what it could not see."""
    is_scored = ~np.isnan(baseline.means())
    if baseline.metric.is_further or is_scored.all() or not is_scored.any():
        return
    if is_scored.mean() < 0.5:
        raise InputError(
            f"{baseline.name} has no score for {(~is_scored).sum():,} of its {len(is_scored):,} tasks, "
            "which leaves too little to compare with. Run it again."
        )
    sizes = Counter(filter(None, map(baseline.slices.get, baseline.ids)))
    scored = set(map(baseline.slices.get, compress(baseline.ids, is_scored)))
    if empty := [name for name, size in sizes.items() if name not in scored and size >= FEWEST_IN_A_BENCHMARK]:
        raise InputError(
            f"{baseline.name} has no score in all of {some(empty)}. Run it again. --task chooses benchmarks."
        )


def _within(outcomes: Outcomes, baseline: Outcomes, listed: set[str]) -> Outcomes:
    """Only the baseline's tasks, in its slices. If they share none, it stays as it is, and is refused for that."""
    outcomes, known = replace(outcomes, slices=outcomes.slices | baseline.slices), set(baseline.ids)
    kept = [position for position, id_ in enumerate(outcomes.ids) if id_ in known]
    if len(kept) in (0, len(outcomes.ids)):
        return outcomes
    cautions, is_new = outcomes.cautions, np.array([id_ not in listed for id_ in outcomes.ids])
    if new := list(compress(outcomes.ids, is_new)):
        caution = f"Left out: {counted(len(new), 'new task')} of {outcomes.name} ({some(new, 3)})."
        if failed := list(compress(outcomes.ids, is_new & (outcomes.means(fill=0) == 0))):
            caution += f" Of those, {len(failed):,} scored 0 or nothing ({some(failed, 3)})."
        cautions += (caution,)
    return replace(outcomes.narrowed(kept), cautions=cautions)
