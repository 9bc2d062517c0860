"""Half-open ranges of samples, held as integer arrays shaped [k, 2] and sorted by start."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Spans = NDArray[np.int64]


def as_spans(pairs: ArrayLike) -> Spans:
    """Shape any pairs, or none, as spans."""
    return np.asarray(pairs, np.int64).reshape(-1, 2)


def runs_of(mask: NDArray[np.bool_]) -> Spans:
    """The spans over which a mask is true.

    >>> runs_of(np.array([True, True, False, True])).tolist()
    [[0, 2], [3, 4]]
    """
    return as_spans(np.flatnonzero(np.diff(mask, prepend=False, append=False)))


def lengths(spans: Spans) -> NDArray[np.int64]:
    """The number of samples in each span."""
    return spans[:, 1] - spans[:, 0]


def bridged(spans: Spans, gap: int) -> Spans:
    """Join spans that overlap, or have at most `gap` samples between them."""
    if not len(spans):
        return spans
    reach = np.maximum.accumulate(spans[:, 1])
    apart = spans[1:, 0] - reach[:-1] > gap
    return np.column_stack([spans[np.append(True, apart), 0], reach[np.append(apart, True)]])


def across_gaps(
    find: Callable[[NDArray[np.bool_]], Spans], mask: NDArray[np.bool_], is_unseen: NDArray[np.bool_], longest: int
) -> Spans:
    """The spans that are found in a mask once its unseen stretches, of at most `longest` samples, are cut out.

    >>> across_gaps(runs_of, np.array([1, 0, 1, 0, 1]) == 1, np.array([0, 1, 0, 0, 0]) == 1, 1).tolist()
    [[0, 3], [4, 5]]
    """
    gaps = runs_of(is_unseen)
    kept = np.flatnonzero(~mask_of(gaps[lengths(gaps) <= longest], len(mask)))
    found = find(mask[kept])
    return np.column_stack([kept[found[:, 0]], kept[found[:, 1] - 1] + 1])


def painted(size: int, *, inside: ArrayLike, outside: ArrayLike) -> NDArray[np.int8]:
    """An array that is 1 over some spans, 0 over others, and -1 elsewhere."""
    labels = np.full(size, -1, np.int8)
    for label, spans in enumerate((outside, inside)):
        for start, end in as_spans(spans).tolist():
            labels[start:end] = label
    return labels


def mask_of(spans: Spans, size: int) -> NDArray[np.bool_]:
    """Whether each of so many samples lies within some span."""
    mask = np.zeros(size, bool)
    for start, end in spans.tolist():
        mask[start:end] = True
    return mask


def covered(spans: Spans, steps: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each step lies within some span. The steps must be in order."""
    return mask_of(np.searchsorted(steps, spans), len(steps))
