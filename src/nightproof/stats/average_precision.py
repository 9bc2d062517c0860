"""Average precision without each group in turn, in time that grows only with the number of predictions.

At a place on the curve with H hits among N predictions, a group that has h hits among n of them leaves a precision of
(H - h) / (N - n). Between two of the group's own predictions, h and n stay the same. Where n is small beside N,
1 / (N - n) is the series of n^k / N^(k + 1), so the sum over such a stretch comes from running totals that all groups
share. The few other places are summed one by one.
"""

import numpy as np
from numpy.typing import NDArray

from nightproof.stats.jackknife import Floats

Places = NDArray[np.intp]
_RATIO, _TERMS = 8, 17
"""Where N is at least so many times n, so many terms leave less than the rounding of a float."""


def precision_sums_left_out(hits: NDArray[np.int_], last: Places, groups: Places, n_groups: int) -> Floats:
    """The sum of the precisions at the hits that are left, with a row for each group and a column for each of `hits`.

    Predictions are in the order of falling score, and each has the precision at the `last` of those with its score.
    """
    if not len(hits):
        return np.zeros((n_groups, hits.shape[1]))
    all_hits, all_predictions = hits.cumsum(axis=0).astype(float), np.arange(1.0, len(hits) + 1)[:, None]
    gained = np.zeros(hits.shape)
    np.add.at(gained, last, hits)

    # Each prediction begins a stretch, which ends at the next of its group.
    order = np.argsort(groups, kind="stable")
    owner, starts = groups[order], last[order]
    first_of_group = np.searchsorted(owner, owner)
    is_final = np.append(owner[1:] != owner[:-1], True)
    ends = np.where(is_final, len(hits), np.roll(starts, -1))
    n, running = np.arange(len(hits)) - first_of_group + 1, hits[order].cumsum(axis=0)
    h = running - (running - hits[order])[first_of_group]

    def precisions(stretch: Places, place: Places) -> Floats:
        return np.asarray((all_hits[place] - h[stretch]) / np.maximum(all_predictions[place] - n[stretch, None], 1))

    cuts = np.clip(_RATIO * n, starts, ends)
    sums = _sums_by_series(gained, all_hits, cuts, ends, h, n)
    stretch = np.repeat(np.arange(len(hits)), cuts - starts)
    place = starts[stretch] + np.arange(len(stretch)) - np.searchsorted(stretch, stretch)
    np.add.at(sums, stretch, gained[place] * precisions(stretch, place))

    # The group's own hits are gone. Of its predictions that tie, the last has the counts.
    keys = owner * len(hits) + starts
    sums -= hits[order] * precisions(np.searchsorted(keys, keys, side="right") - 1, starts)

    whole = np.vstack([np.zeros(hits.shape[1]), (gained * all_hits / all_predictions).cumsum(axis=0)])
    untouched = np.full(n_groups, len(hits))
    untouched[owner[first_of_group]] = starts[first_of_group]
    totals = whole[untouched]
    np.add.at(totals, owner, sums)
    return np.asarray(np.maximum(totals, 0))


def _sums_by_series(
    gained: Floats, all_hits: Floats, starts: Places, ends: Places, h: NDArray[np.int_], n: Places
) -> Floats:
    """For each stretch, the sum over its places of gained × (H - h) / (N - n)."""
    sums, powers = np.zeros(gained.shape), np.ones((len(n), 1))
    all_predictions = np.arange(1.0, len(gained) + 1)[:, None]

    def over_stretches(values: Floats) -> Floats:
        from_here_on = np.vstack([values[::-1].cumsum(axis=0)[::-1], np.zeros(values.shape[1])])
        return np.asarray(from_here_on[starts] - from_here_on[ends])

    for _ in range(_TERMS):
        gained = gained / all_predictions
        sums += powers * (over_stretches(gained * all_hits) - h * over_stretches(gained))
        powers = powers * n[:, None]
    return sums
