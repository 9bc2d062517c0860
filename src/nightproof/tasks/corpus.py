"""Metrics that are no mean of tasks, and are worked out from all the labels and predictions together."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from nightproof.comparison.corpus import Counted
from nightproof.errors import InputError, some
from nightproof.stats.classification import AreaUnderCurve, Codes, MacroF1
from nightproof.stats.jackknife import Floats, Sums
from nightproof.stats.metric import Metric
from nightproof.tasks import texts
from nightproof.tasks.texts import Texts

_POSITIVE = ("1", "true", "yes", "positive", "pos")


@dataclass(frozen=True, kw_only=True)
class CorpusMetric(Metric):
    """`count` takes the labels and each condition's predictions, of which an empty one is missing."""

    count: Callable[[Texts, Sequence[Texts]], list[Counted]]
    is_of_text: bool = False


def as_class(text: str) -> str:
    """A class in one spelling, so that `Cat` is `cat`, and `1.0` and `True` are `1`."""
    plain = text.casefold().removesuffix(".0")
    return {"true": "1", "false": "0"}.get(plain, plain)


def matches(labels: NDArray[np.object_], predictions: NDArray[np.object_]) -> NDArray[np.float64]:
    """1 where a prediction is its label, and otherwise 0. Where either is blank, the task is unscored."""
    return np.where((labels == "") | (predictions == ""), np.nan, labels == predictions).astype(float)


def check_spelled_alike(labels: Iterable[str], predictions: Iterable[str], columns: Sequence[str], where: str) -> None:
    """Refuse predictions of which none is a class that the labels have. The `columns` are theirs, in that order."""
    if not set(labels).intersection(predictions) - {""}:
        raise InputError(f"{where}: no value of {columns[1]} is one of {columns[0]}. Spell the classes alike in both.")


def _macro_f1(labels: Texts, conditions: Sequence[Texts]) -> list[Counted]:
    numbers = {"": -1}
    truth, *guesses = (
        np.array([numbers.setdefault(name, len(numbers) - 1) for name in each], np.intp)
        for each in (labels, *conditions)
    )

    def pool(guess: Codes, tasks: Codes, groups: Codes) -> MacroF1:
        return MacroF1(truth[tasks], guess[tasks], groups)

    # A rare class counts as much as a common one, so each of its tasks counts for more.
    return [Counted(partial(pool, guess), 1.0 * (guess == truth), 1 / np.bincount(truth)[truth]) for guess in guesses]


def _auc(labels: Texts, conditions: Sequence[Texts]) -> list[Counted]:
    classes = sorted(set(labels))
    if len(classes) != 2 or len(positive := [name for name in classes if name in _POSITIVE]) != 1:
        raise InputError(f"auc takes the labels 1 and 0, where the score is that of 1; these are {some(classes)}.")
    is_positive = np.array(labels) == positive[0]
    everything, shares = np.arange(len(labels)), np.where(is_positive, is_positive.mean(), 1 - is_positive.mean())

    def pool(scores: Floats, tasks: Codes, groups: Codes) -> AreaUnderCurve:
        return AreaUnderCurve(is_positive[tasks], scores[tasks], groups)

    counted = []
    for predictions in conditions:
        given = np.array([text or "nan" for text in predictions], float)
        scores = np.where(np.isnan(given), np.where(is_positive, -np.inf, np.inf), given)
        # Nearly all the variance comes from the smaller class, and so do the degrees of freedom.
        counted.append(Counted(partial(pool, scores), pool(scores, everything, everything).placements, 1 / shares**2))
    return counted


def _summed(
    count: Callable[[Texts, Sequence[Texts]], list[Floats]],
    formula: Callable[[Floats], Floats],
    references: Texts,
    conditions: Sequence[Texts],
) -> list[Counted]:
    def pool(counts: Floats, tasks: Codes, groups: Codes) -> Sums:
        totals = np.array([np.bincount(groups, column) for column in counts[tasks].T], float).T
        return Sums(totals, np.bincount(groups).astype(float), formula)

    everything, lengths = np.arange(len(references)), np.array([1.0 + len(text) for text in references])
    return [
        Counted(partial(pool, counts), pool(counts, everything, everything).alone, lengths, counts.shape[1])
        for counts in count(references, conditions)
    ]


METRICS = {
    "macro_f1": CorpusMetric("macro-F1", count=_macro_f1),
    "auc": CorpusMetric("AUC", count=_auc),
    "wer": CorpusMetric(
        "word error rate",
        (0.0, math.inf),
        lower_is_better=True,
        largest=1,
        count=partial(_summed, texts.word_errors, texts.word_error_rate),
        is_of_text=True,
    ),
    "bleu": CorpusMetric("BLEU", (0.0, 100.0), count=partial(_summed, texts.word_ngrams, texts.bleu), is_of_text=True),
    "chrf": CorpusMetric(
        "chrF", (0.0, 100.0), count=partial(_summed, texts.character_ngrams, texts.chrf), is_of_text=True
    ),
}
