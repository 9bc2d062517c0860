"""The counts behind the word error rate, BLEU and chrF, with a row for each sentence, and their formulas."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError
from nightproof.stats.jackknife import Floats

Texts = Sequence[str]


class _Encoded(NamedTuple):
    """The `tokens` of some sentences as numbers, end to end, and how many each sentence has."""

    tokens: NDArray[np.intp]
    lengths: NDArray[np.intp]


def word_errors(references: Texts, conditions: Sequence[Texts]) -> list[Floats]:
    """The edits of whole words, and the words of the reference. As in jiwer, letter case and punctuation count."""
    distance = _library("rapidfuzz.distance").Levenshtein.distance
    words = [reference.split() for reference in references]
    return [
        np.array(
            [(distance(wanted, text.split()), len(wanted)) for wanted, text in zip(words, texts, strict=True)], float
        )
        for texts in conditions
    ]


def word_ngrams(references: Texts, conditions: Sequence[Texts]) -> list[Floats]:
    """BLEU's counts, on the tokens of sacreBLEU's default tokenizer. That is slow, so it sees each word only once."""
    tokenize, numbers = _library("sacrebleu.tokenizers.tokenizer_13a").Tokenizer13a(), dict[str, int]()

    @cache
    def tokens_of(word: str) -> list[int]:
        tokens = [word] if word.isalnum() else tokenize(word).split()
        return [numbers.setdefault(token, len(numbers)) for token in tokens]

    def encoded(texts: Texts) -> _Encoded:
        each = [list(chain.from_iterable(map(tokens_of, text.replace("-\n", "").split()))) for text in texts]
        return _Encoded(np.fromiter(chain.from_iterable(each), np.intp), np.fromiter(map(len, each), np.intp))

    wanted = encoded(references)
    return [_ngram_counts(wanted, encoded(texts), orders=4) for texts in conditions]


def character_ngrams(references: Texts, conditions: Sequence[Texts]) -> list[Floats]:
    """chrF's counts, without spaces. As in sacreBLEU, an order for which the reference is too short is not counted."""

    def encoded(texts: Texts) -> _Encoded:
        each = ["".join(text.split()) for text in texts]
        letters = np.frombuffer("".join(each).encode("utf-32-le"), np.uint32)
        return _Encoded(letters.astype(np.intp), np.fromiter(map(len, each), np.intp))

    wanted = encoded(references)
    counted = [_ngram_counts(wanted, encoded(texts), orders=6) for texts in conditions]
    for counts in counted:
        counts[:, 0::3] *= counts[:, 1::3] > 0
    return counted


def _ngram_counts(wanted: _Encoded, given: _Encoded, orders: int) -> Floats:
    """For each order in turn: the n-grams of the output, those of the reference, and those that they share."""
    tokens, lengths = np.append(wanted.tokens, given.tokens), np.append(wanted.lengths, given.lengths)
    sentences = np.repeat(np.tile(np.arange(len(wanted.lengths)), 2), lengths)
    ends, starts = np.repeat(lengths.cumsum(), lengths), np.arange(len(tokens))
    kinds, columns = sentences, []
    for order in range(orders):
        # An n-gram is known by its sentence, its first n - 1 tokens and its last one.
        fits = starts + order < ends[starts]
        starts = starts[fits]
        distinct, kinds = np.unique(
            kinds[fits] * (tokens.max(initial=0) + 1) + tokens[starts + order], return_inverse=True
        )
        is_wanted = starts < len(wanted.tokens)
        shared = np.minimum(*(np.bincount(kinds[side], minlength=len(distinct)) for side in (is_wanted, ~is_wanted)))
        sentence_of_kind = np.zeros(len(distinct), np.intp)
        sentence_of_kind[kinds] = sentences[starts]
        matches = np.bincount(sentence_of_kind, shared, len(wanted.lengths))
        columns += [np.maximum(given.lengths - order, 0), np.maximum(wanted.lengths - order, 0), matches]
        is_shared = shared[kinds] > 0  # Only those can begin a longer match.
        starts, kinds = starts[is_shared], kinds[is_shared]
    return np.column_stack(columns).astype(float)


def word_error_rate(totals: Floats) -> Floats:
    """The edits for each word of the references."""
    return np.asarray(totals[0] / totals[1])


def bleu(totals: Floats) -> Floats:
    """From the counts of n-grams. As in sacreBLEU, an order without a match is smoothed."""
    length, wanted, matches, ngrams = totals[0], totals[1], totals[2::3], totals[0::3]
    precisions = np.where(matches > 0, matches, 0.5 ** (matches == 0).cumsum(axis=0)) / ngrams
    brevity = np.minimum(1 - wanted / length, 0)
    return np.where(
        matches.any(axis=0) & ngrams.all(axis=0), 100 * np.exp(brevity + np.log(precisions).mean(axis=0)), 0
    )


def chrf(totals: Floats) -> Floats:
    """From the counts of n-grams, with a beta of 2."""
    given, wanted, matches = totals[0::3], totals[1::3], totals[2::3]
    is_used = (given > 0) & (wanted > 0)
    precision, recall = (
        np.where(is_used, matches / whole, 0).sum(axis=0) / is_used.sum(axis=0) for whole in (given, wanted)
    )
    return np.where(precision + recall > 0, 100 * 5 * precision * recall / (4 * precision + recall), 0)


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError("wer, bleu and chrf need an extra. Install it with: pip install 'nightproof[text]'") from None
