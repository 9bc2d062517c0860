"""Agreement from confusion matrices shaped [classes, classes, any number], with the reference in rows."""

import numpy as np

from nightproof.stats.jackknife import Floats


def accuracy(matrix: Floats) -> Floats:
    """The share on the diagonal."""
    return np.asarray(np.trace(matrix) / matrix.sum(axis=(0, 1)))


def kappa(matrix: Floats) -> Floats:
    """Cohen's kappa."""
    n, chance = matrix.sum(axis=(0, 1)), (matrix.sum(axis=0) * matrix.sum(axis=1)).sum(axis=0)
    return np.asarray((n * np.trace(matrix) - chance) / (n**2 - chance))


def macro_f1(matrix: Floats) -> Floats:
    """As in scikit-learn, a class that is neither present nor predicted takes no part in the mean."""
    involved = matrix.sum(axis=0) + matrix.sum(axis=1)
    return np.asarray((2 * np.diagonal(matrix).T / np.maximum(involved, 1)).sum(axis=0) / (involved > 0).sum(axis=0))


def two_classes(tn: Floats, fp: Floats, fn: Floats, tp: Floats) -> Floats:
    """The matrices of true and false negatives and positives."""
    return np.array([[tn, fp], [fn, tp]])
