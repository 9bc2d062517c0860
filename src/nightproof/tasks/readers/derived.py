"""Scores that a user's table implies without having a column for them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from nightproof.errors import quoted
from nightproof.files.tables import Rows
from nightproof.tasks.corpus import as_class, check_spelled_alike, matches
from nightproof.tasks.long_table import Scores
from nightproof.tasks.names import LABELS, PREDICTIONS, named
from nightproof.tasks.readers.cells import scores_in

ACCURACY, SHARE = "accuracy", "share of points"


class Derived(NamedTuple):
    """What a metric means, the column that it mainly comes from, and how to work it out."""

    meaning: str
    source: str
    scores: Callable[[], Scores]


def derived_metrics(rows: Rows) -> dict[str, Derived]:
    """An accuracy from labels and predictions, and a share from points out of a maximum that varies."""
    names, found = list(rows.cells), {}
    labels, predictions = named(names, LABELS), named(names, PREDICTIONS)
    if labels and predictions and not named(names, ACCURACY):
        meaning = f"whether {quoted(predictions[0])} is {quoted(labels[0])}"
        found[ACCURACY] = Derived(meaning, predictions[0], partial(_accuracy, rows, labels[0], predictions[0]))
    points, most = (
        named(names, "score points"),
        named(names, "out_of max_score max_points points_possible possible max"),
    )
    if points and most and len(set(rows.distinct(most[0])[0]) - {""}) > 1:
        meaning = f"{quoted(points[0])} over {quoted(most[0])}"
        found[SHARE] = Derived(meaning, points[0], partial(_share, rows, points[0], most[0]))
    return found


def _accuracy(rows: Rows, label: str, prediction: str) -> Scores:
    """Whether each prediction is its label, in any letter case."""
    truth, guess = (np.array(list(map(as_class, rows.strings(name))), object) for name in (label, prediction))
    check_spelled_alike(truth, guess, (label, prediction), rows.path)
    return Scores(matches(truth, guess), are_verdicts=True)


def _share(rows: Rows, points: str, most: str) -> Scores:
    with np.errstate(divide="ignore", invalid="ignore"):
        return Scores(scores_in(rows, points).values / scores_in(rows, most).values, are_shares=True)
