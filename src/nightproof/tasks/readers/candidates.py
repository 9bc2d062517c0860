"""Which columns of a user's table could play which role, by their names and their cells."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nightproof.errors import InputError, quoted
from nightproof.files.names import UNSTORED, simplified
from nightproof.files.tables import Roles, Rows
from nightproof.files.tables.rows import matching
from nightproof.tasks import verdict_words
from nightproof.tasks.long_table import Candidates
from nightproof.tasks.names import (
    BENCHMARKS,
    HYPOTHESES,
    PREDICTIONS,
    PROBABILITIES,
    REFERENCES,
    is_amount,
    is_bare,
    is_harm,
    is_merit,
    is_neutral,
    may_be_harm,
    named,
    words_of,
)
from nightproof.tasks.readers import cells
from nightproof.tasks.readers.derived import SHARE

_IDS = "task_id instance_id question_id problem_id example_id item_id case_id test_id doc_id id sample_id qid uid"
_NAMES = "task task_name test test_name test_case case_name case problem scenario item example instance name title"
_QUESTIONS = "question input user_input query prompt inputs problem instruction request text sentence frage"
_ANSWERS = "target expected expected_output expected_answer reference ground_truth gold gold_answer correct_answer"
_SCORES = "score reward passed pass success correct is_correct resolved solved accuracy acc exact_match grade"
_REPEATS = "repeat trial epoch seed run attempt rep repetition replicate rollout iteration sample_index run_id"
_CONDITIONS = "condition model model_name model_id system variant arm treatment agent provider method config experiment"
_ERRORS = "error errors errored is_error has_error error_message error_msg error_type error_code err exception"
USUAL_NAMES: Roles = {
    "task": [*_IDS.split(), *_NAMES.split(), "key", "question", "input", "inputs", "user_input", "prompt", "query"],
    "score": [*_SCORES.split(), "outcome", "result", "verdict", "value", "status", "f1", "rating"],
    "other": [
        *_ANSWERS.split(),
        *_REPEATS.split(),
        *_CONDITIONS.split(),
        "metric",
        "label",
        "prediction",
        "category",
        "notes",
    ],
}
"""The names by which a header is known."""

_ID_ENDING = re.compile("id|uuid|key|no|nr|num|number|idx|index|row")
_NOT_OF_A_TASK = re.compile("run|trace|span|session|experiment|model|user|job|project|response|attempt|trial|order")
_NOT_A_SCORE = re.compile("max|maximum|min|minimum|threshold|weight|possible|expected|gold|confidence|prob|probability")
_NOT_A_SCORES_ENDING = re.compile(
    "id|no|nr|number|idx|index|answer|option|choice|label|class|prediction|pred|predicted|output|response|target|"
    "reference|difficulty|level|priority|year|date|timestamp|at|version|temperature|seed|model|reason|comment|fold"
)
_MAY_MEAN_IT_RAN = re.compile("(is)?(success|successful|succeeded|ok|valid)")
_PLAINLY_A_SCORE = re.compile("(?i)score|reward|accuracy|grade|correct|pass|match")
_SAMPLE_ROWS = 400


class _Look(NamedTuple):
    """What a sample of a column's cells looks like."""

    is_blank: bool
    is_scores: bool
    is_graded: bool
    has_passes: bool
    """Whether it has words such as `pass`, which cannot merely mean that the task ran."""
    has_words: bool


def candidates_in(rows: Rows, derived: Sequence[str]) -> Candidates:
    """Nominate columns for each role. The `derived` metrics may be the score too."""
    names = list(rows.cells)
    sample = rows.take(np.unique(np.linspace(0, len(rows) - 1, _SAMPLE_ROWS).astype(np.intp)))
    looks = {name: _look(sample, name) for name in names}
    repeats, conditions = named(names, _REPEATS), named(names, _CONDITIONS)
    metric = _metric_names(sample, looks)
    tasks = _tasks(
        sample, [name for name in names if name not in (*repeats, *conditions, *metric, *answer_columns(names))], looks
    )
    others = {name: look for name, look in looks.items() if name not in (*tasks, *repeats, *conditions)}
    scores, doubt = _scores(sample, others, derived)
    return Candidates(
        task=tasks,
        score=scores,
        doubt=doubt,
        condition=conditions,
        repeat=repeats,
        benchmark=named(names, f"{BENCHMARKS} split subset"),
        metric=metric,
        question=[name for name in named(names, _QUESTIONS, inner=True) if not looks[name].is_scores],
        answer=named(names, _ANSWERS),
    )


def answer_columns(names: Sequence[str]) -> list[str]:
    """The columns of labels and then of predictions, in a table that has both."""
    labels = named(names, REFERENCES)
    guesses = [
        name for name in names if not set(words_of(name)).isdisjoint(("pred", "prediction", "hyp", "hypothesis"))
    ]
    guesses += named(names, f"{HYPOTHESES} {PROBABILITIES}")
    return labels + guesses if labels and guesses else []


def error_columns(names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The columns of errors, and those of statuses."""
    statuses = [name for name in names if words_of(name)[-1:] in (("status",), ("state",), ("outcome",), ("result",))]
    return named(names, _ERRORS), statuses


def _look(sample: Rows, name: str) -> _Look:
    text = cells.words_in(sample, name)
    try:
        scores = cells.scores_in(sample, name)
    except InputError:  # Numbers whose commas are ambiguous, which matters only if this column is chosen.
        return _Look(is_blank=False, is_scores=True, is_graded=True, has_passes=False, has_words=False)
    is_score = np.isfinite(scores.values) | matching(text, f"^{UNSTORED}")
    is_time = pa.types.is_temporal(sample.cells[name].type)
    return _Look(
        is_blank=not is_score.any() and not np.isinf(scores.values).any(),
        is_scores=not is_time and is_score.sum() > (np.isinf(scores.values) & ~is_score).sum(),
        is_graded=bool(((scores.values > 0) & (scores.values < 1)).sum() > is_score.sum() / 4),
        has_passes=bool(cells.is_any(text, verdict_words.PASSED).any()),
        has_words=scores.are_verdicts,
    )


def _tasks(sample: Rows, names: list[str], looks: dict[str, _Look]) -> list[str]:
    """Usual ids, then whatever is named like one, then names and questions, then a first column of distinct texts."""
    names = [name for name in names if not looks[name].is_blank]
    like_ids = [
        name
        for name in names
        if name == "#" or (words_of(name) and _ID_ENDING.fullmatch(words_of(name)[-1]))
        if not any(map(_NOT_OF_A_TASK.fullmatch, words_of(name))) and not is_merit(name) and not looks[name].is_graded
    ]
    of_tasks = [name for name in like_ids if words_of(name)[-1:] in (("id",), ("key",))]
    texts = [name for name in named(names, _QUESTIONS, inner=True) if not looks[name].is_scores]
    found = [*named(names, _IDS), *named(names, _NAMES), *of_tasks, *like_ids, *texts]
    first = next((name for name in names if not looks[name].is_scores), None)
    if first and not found and len(sample.distinct(first)[0]) > len(sample) / 20:
        found.append(first)
    return list(dict.fromkeys(found))


def _metric_names(sample: Rows, looks: dict[str, _Look]) -> list[str]:
    """A column that says which metric each row's value is. Dashboards call it just `name` or `key`."""
    found = [name for name in named(list(looks), "metric metric_name scorer evaluator") if not looks[name].is_scores]
    if not any(map(is_bare, looks)):
        return found
    for name in named(list(looks), "name key score_name eval_name feedback_key criterion"):
        texts = sample.distinct(name)[0]
        if 1 < len(texts) <= min(20, len(sample) / 5) and any(is_merit(text) or may_be_harm(text) for text in texts):
            found.append(name)
    return found


def _scores(sample: Rows, looks: dict[str, _Look], derived: Sequence[str]) -> tuple[list[str], str]:
    """The columns that could be the score, and any doubt about a lone one."""
    errors, statuses = error_columns(list(looks))
    usual = named(list(looks), _SCORES)
    numeric = [name for name, look in looks.items() if look.is_scores and (look.has_passes or _may_be_a_score(name))]
    merits = [name for name in numeric if is_merit(name) or looks[name].has_passes]
    if any(looks[name].has_passes for name in merits):  # Such as a reviewer's overrides, which may all be fails.
        merits += [
            name for name in numeric if looks[name].has_words and name not in (*merits, *statuses) and not is_harm(name)
        ]
    merits.sort(key=lambda name: name not in usual)
    vague = [name for name in numeric if name not in merits and (is_neutral(name) or name in statuses)]
    unknown = [name for name in numeric if name not in (*merits, *vague, *errors) and not is_amount(name)]

    if not merits:
        # A usual name over blank or unreadable cells is still meant as the score, and its fault must be told.
        found = [*usual, *vague, *unknown] or numeric
        if len(found) == 1 and found[0] in statuses and _holds_codes(sample, found[0], looks[found[0]]):
            return [*numeric, *derived], f"{quoted(found[0])} may hold codes, such as 0 for a pass"
        return [*found, *derived], "" if found else "no column is a score"
    if all(_MAY_MEAN_IT_RAN.fullmatch(simplified(name)) for name in merits):
        blank = [name for name in usual if looks[name].is_blank]
        return [*merits, *blank, *(name for name in vague if name not in statuses), *unknown, *derived], ""
    if not any(name in usual or looks[name].has_passes or _PLAINLY_A_SCORE.search(name) for name in merits):
        merits += [name for name in vague if looks[name].has_words]
    if len(merits) == 1 and is_bare(merits[0]) and looks[merits[0]].is_graded and (classes := _classes(sample)):
        return [*merits, *derived], f"{quoted(merits[0])} may be the confidence in its {quoted(classes[-1])}"
    return [*merits, *(name for name in derived if name == SHARE)], ""


def _holds_codes(sample: Rows, status: str, look: _Look) -> bool:
    are_flags = {text.lower() for text in sample.distinct(status)[0]} <= {"true", "false", ""}
    return not look.has_words and not are_flags and not is_neutral(status)


def _classes(sample: Rows) -> list[str]:
    """The columns of labels and predictions that hold a classifier's few short classes, and no free text."""
    return [
        name
        for name in named(list(sample.cells), f"label {PREDICTIONS}")
        if len(sample.distinct(name)[0]) <= max(20, len(sample) / 2)
        and not matching(sample.text(name), r"(\s.*){3}").any()
    ]


def _may_be_a_score(name: str) -> bool:
    words = words_of(name)
    if re.fullmatch(r"column \d+|Unnamed: \d+", name) or any(map(_NOT_A_SCORE.fullmatch, words)):
        return False
    is_a_models_own = words[-1:] == ("model",) and name[-1].isdigit()
    return is_a_models_own or not words or not _NOT_A_SCORES_ENDING.fullmatch(words[-1]) or "pass" in words
