"""The labels and predictions in a table, for a metric that is worked out from them."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nightproof.errors import InputError, quoted, some
from nightproof.files.names import simplified
from nightproof.stats.jackknife import Floats
from nightproof.tasks import names
from nightproof.tasks.corpus import METRICS, as_class, check_spelled_alike, matches
from nightproof.tasks.long_table import Column, LongTable, Positions, Scores
from nightproof.tasks.outcomes import Answer, Metric, Outcomes
from nightproof.tasks.selecting.choices import find

_LONGEST, _MOST_LETTERS = 1_000_000, 50_000_000


class Answering(NamedTuple):
    """A `metric`, and the column of `labels` that it holds predictions against."""

    metric: str
    labels: str


def answering(table: LongTable, wanted: str | None) -> Answering | None:
    """How to work out the metric, if that is no column of the table and is one that can be."""
    known = {simplified(name): name for name in (*METRICS, "accuracy")} | {"f1macro": "macro_f1", "rocauc": "auc"}
    metric = known.get(simplified(wanted or ""))
    if not table.is_users_own or metric is None or find(wanted or "", table.metrics) or table.candidates.metric:
        return None
    labels = names.named(list(table.fields), names.REFERENCES)
    is_in_a_name = any(simplified(metric) in simplified(name) for name in table.fields)
    return Answering(metric, _only(table, labels, "label")) if labels and not is_in_a_name else None


def with_placeholder(table: LongTable, how: Answering) -> LongTable:
    """The table with a column of that metric's name, by which the rows with a label pass for tasks."""
    labels = table.fields[how.labels].labels
    column = Column(lambda: labels, lambda: Scores(np.where(labels.where(bool), 0.0, np.nan), are_verdicts=True))
    return replace(table, metrics={**table.metrics, how.metric: column})


def with_answers(outcomes: Outcomes, table: LongTable, how: Answering, own: str | None, rows: Positions) -> Outcomes:
    """Add the answers of these rows. A condition may have its `own` column of predictions."""
    if len(outcomes.values) > len(outcomes.ids):
        raise InputError(f"{table.where}: {how.metric} takes one row for each task, and some ids have several.")
    column = own or _predictions(table, how.metric)
    labels, guesses = (np.array(table.fields[name].labels.each(), object)[rows] for name in (how.labels, column))
    is_text = how.metric != "accuracy" and METRICS[how.metric].is_of_text
    if (labels == "").any() and how.metric not in ("wer", "accuracy"):
        row = int(rows[(labels == "").argmax()])
        raise InputError(f"{table.place(row)}: {quoted(how.labels)} is blank. Give it, or remove the row.")
    if is_text:
        labels, guesses = (
            np.array([_one_text(text, table.where) for text in each], object) for each in (labels, guesses)
        )
        if (
            sum(map(len, labels)) + sum(map(len, guesses)) > _MOST_LETTERS
            or max(map(len, [*labels, *guesses])) > _LONGEST
        ):
            raise InputError(
                f"{table.where}: its texts are too long; the limit is {_LONGEST:,} characters each, "
                f"and {_MOST_LETTERS:,} in all. Compare a sample, in shorter segments."
            )
        _check_words_are_apart(labels.tolist(), how.metric, table.where)
    else:
        labels = np.array(list(map(as_class, labels)), object)
        guesses = guesses if how.metric == "auc" else np.array(list(map(as_class, guesses)), object)
    if not is_text and how.metric != "auc":
        check_spelled_alike(labels, guesses, (how.labels, column), table.where)
    if how.metric == "auc":
        scores = table.metrics[column].scores.values[rows]
        if np.isinf(scores).any():
            raise InputError(
                f"{table.place(int(rows[np.isinf(scores).argmax()]))}: for auc, {column} must be a number."
            )
        _check_is_for_the_positive(table, column, scores)
        guesses = np.where(np.isnan(scores), "", scores.astype(str))
    values = matches(labels, guesses) if how.metric == "accuracy" else np.zeros(len(rows))
    answers = dict(zip(outcomes.ids, map(Answer, labels, guesses), strict=True))
    return replace(
        outcomes,
        values=np.where((guesses == "") & (not is_text), np.nan, values),  # An empty text is an answer, if a poor one.
        metric=Metric(how.metric, lower_is_better=False, was_named=True),
        answers={} if how.metric == "accuracy" else answers,
        cautions=(*outcomes.cautions, f"{how.metric} is of {quoted(column)} against {quoted(how.labels)}."),
    )


def _one_text(cell: str, where: str) -> str:
    """A text, or the only one in a list, as JSON or Python writes that."""
    if cell == "(nested)" or re.fullmatch(r"""(?s)\[\s*["'].*["']\s*\]""", cell):
        with suppress(ValueError, SyntaxError, MemoryError, RecursionError), warnings.catch_warnings(action="ignore"):
            texts = json.loads(cell) if cell.lstrip("[ \n").startswith('"') else ast.literal_eval(cell)
            if len(texts) == 1 and isinstance(texts[0], str):
                return texts[0]
        raise InputError(
            f"{where}: {quoted(cell)} is a list of texts. Give one reference and one output for each task."
        )
    return cell


def _check_words_are_apart(references: Sequence[str], metric: str, where: str) -> None:
    sample = " ".join(references[:200])
    unspaced = "".join(re.findall("[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]{5,}", sample))
    if metric != "chrf" and len(unspaced) > len(sample) / 2:
        raise InputError(f"{where}: its words have no spaces between them. Split them first, or use --metric chrf.")


def _check_is_for_the_positive(table: LongTable, column: str, scores: Floats) -> None:
    """An AUC needs the score of the class 1. The confidence in a prediction is another thing, and so is a hard one."""
    given, has_predictions = scores[~np.isnan(scores)], bool(names.named(list(table.fields), names.PREDICTIONS))
    if len(given) and np.isin(given, (0, 1)).all():
        raise InputError(
            f"{table.where}: {quoted(column)} has only 0 and 1. Name the score of the class 1 probability."
        )
    if len(given) and has_predictions and given.min() >= 0.5 and given.max() <= 1:
        raise InputError(
            f"{table.where}: {quoted(column)} is never under 0.5, so it may be the confidence in each prediction. "
            "Give the probability of the class 1; if this is that, remove the column of predictions."
        )


def _predictions(table: LongTable, metric: str) -> str:
    columns = list(table.fields)
    found = names.named(columns, names.PREDICTIONS) or names.named(columns, names.HYPOTHESES)
    if metric == "auc":
        found = names.named(columns, names.PROBABILITIES) or names.named(columns, "score") or found
    return _only(table, found, "prediction")


def _only(table: LongTable, found: list[str], role: str) -> str:
    if len({tuple(table.fields[name].labels.each()) for name in found}) == 1:
        return found[0]
    if found:
        raise InputError(f"{table.where}: each of {some(found)} could be the {role}. Keep one, or rename the others.")
    raise InputError(
        f"{table.where}: there is no column named {role}. "
        f"If each condition has its own, name it as FILE::NAME, from {some(table.fields, 30)}."
    )
