"""Numbers that only stand in for a score, and so are unscored: a code such as -1, or a 0 beside an error."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nightproof.errors import counted
from nightproof.tasks.outcomes import Outcomes
from nightproof.tasks.selecting.scale import Scoring, missing_code


def with_codes_unscored(outcomes: Outcomes, bounds: Sequence[float] | None) -> Outcomes:
    """Once the user has said what the unscored count as, a code such as -1 that is off the scale is one of them."""
    code = None if outcomes.strict else missing_code(outcomes.values)
    if code is None or code >= np.min(0 if bounds is None else bounds):
        return outcomes
    caution = f"{outcomes.name}: {code:g} is off the scale, and is read as unscored."
    values = np.where(outcomes.values == code, np.nan, outcomes.values)
    return replace(outcomes, values=values, cautions=(*outcomes.cautions, caution))


def with_errors_unscored(outcomes: Outcomes, scoring: Scoring) -> Outcomes:
    """Beside an error, the worst score or an amount of 0 only stands in for a score. Any other was really recorded.

    So does a cost or a time below the usual one, which would make a run that fails at once look best.
    """
    if outcomes.answers or not outcomes.errored.any():
        return outcomes
    values, scale = outcomes.values, scoring.scale
    is_placeholder = (values == scoring.worst) & (scale.high is not None) | (values < scale.low)
    if scale.unit is not None or scale.high is None:
        is_placeholder |= values == 0
    if scale.unit is not None and scale.lower_is_better and len(usual := values[~outcomes.errored & ~np.isnan(values)]):
        is_placeholder |= values < np.median(usual)
    standing = int((outcomes.errored & ~is_placeholder & ~np.isnan(values)).sum())
    notes = (
        [f"{outcomes.name}: kept {counted(standing, 'score')} recorded beside an error or a skip."] if standing else []
    )
    values = np.where(outcomes.errored & is_placeholder, np.nan, values)
    return replace(outcomes, values=values, notes=(*outcomes.notes, *notes))
