"""`--ignore-new`: only what the first condition has a score for is compared."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from nightproof.errors import counted, some
from nightproof.tasks.long_table import Flags
from nightproof.tasks.outcomes import Outcomes


def within_the_baseline(conditions: Sequence[Outcomes], unscored: str | None) -> list[Outcomes]:
    """The conditions without the tasks that the first lacks or left unscored. Those could only flatter the others.

    So could its unscored repeats, where they count as failed and it has more of them. Then every condition's go.
    """
    baseline, listed = _scored_only(conditions[0]), set(conditions[0].ids)
    others = [_within(outcomes, baseline, listed) for outcomes in conditions[1:]]
    if unscored == "fail" and any(_lost_repeats(baseline).mean() > _lost_repeats(each).mean() for each in others):
        return [_without_lost_repeats(outcomes) for outcomes in (baseline, *others)]
    return [baseline, *others]


def _lost_repeats(outcomes: Outcomes) -> Flags:
    """Whether each value is unscored, in a task that has a score in another repeat."""
    has_a_score = np.repeat(~np.isnan(outcomes.means()), outcomes.repeats)
    return np.asarray(np.isnan(outcomes.values) & has_a_score)


def _without_lost_repeats(outcomes: Outcomes) -> Outcomes:
    if not (is_lost := _lost_repeats(outcomes)).any():
        return outcomes
    caution = f"Left out: {counted(int(is_lost.sum()), 'unscored repeat')} of {outcomes.name}."
    return replace(outcomes.with_values(~is_lost), cautions=(*outcomes.cautions, caution))


def _scored_only(baseline: Outcomes) -> Outcomes:
    """Without the tasks that have no score in any repeat. If that is all, it stays, and is refused for that."""
    is_scored = ~np.isnan(baseline.means())
    if is_scored.all() or not is_scored.any():
        return baseline
    unscored = list(compress(baseline.ids, ~is_scored))
    caution = f"Left out: {counted(len(unscored), 'task')} without a score in {baseline.name} ({some(unscored, 3)})."
    kept = baseline.narrowed(np.flatnonzero(is_scored).tolist())
    return replace(kept, cautions=(*baseline.cautions, caution))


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
