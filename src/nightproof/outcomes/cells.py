"""What the cells of a table of outcomes mean: scores, verdicts, errors and totals."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nightproof.files.tables import Rows
from nightproof.files.tables.rows import matching

_PASSED = "pass|passed|true|yes|y|correct|success|succeeded|successful|resolved|solved|ok|✓|✔|✅"
_FAILED = "fail|failed|failure|false|no|n|incorrect|wrong|unresolved|unsolved|✗|✘|❌"
_UNSCORED = "error|errored|exception|crash|crashed|timeout|timed.out|skip|skipped|cancell?ed|aborted|pending|unscored"
_NO_ERROR = r"false|no|ok|\[\]|\{\}|0|-?\d*[.,]\d+(e-?\d+)?"  # A fraction is a measured error, not a fault.
_WHOLE, _FRACTION = r"[1-9]\d*[.,]0+", r"-?\d*[.,]\d*[1-9]\d*(e-?\d+)?"
_TOTAL = "(grand |sub-?)?totals?|overall"
_STATISTIC = "summary|mean|average|avg|sum|all|median|std|sd|stdev|stderr|count|min|max|accuracy|pass rate"


def scores_in(rows: Rows, role: str) -> NDArray[np.float64]:
    """A column's numbers and verdicts as scores, with NaN for a blank, an error or a skip."""
    text = rows.text(role)
    for words, number in ((_PASSED, "1"), (_FAILED, "0"), (_UNSCORED, None)):
        text = pc.if_else(_is(text, words), pa.scalar(number, text.type), text)
    scores = replace(rows, cells={role: text}).numbers(role)
    rows.refuse_any(np.isinf(scores), role, "is not a finite number.")
    return scores


def errored(rows: Rows, score_role: str) -> NDArray[np.bool_]:
    """Which rows an error column or a status column marks as not scored."""
    marked = np.zeros(len(rows), bool)
    if "error" in rows and rows.names["error"] != rows.names[score_role]:
        text = rows.text("error")
        marked |= matching(text, "") & ~_is(text, _NO_ERROR)
        if not _is(text, _FRACTION).any():  # Flags and codes, in a column that pandas made float.
            marked |= _is(text, _WHOLE)
    if "status" in rows:
        marked |= _is(rows.text("status"), _UNSCORED)
    return marked


def totals(labels: list[str], scores: pa.Array) -> NDArray[np.bool_]:
    """Which rows sum up the others, given each row's label and the text of its score.

    A task may be named `sum` or `mean`, so such a row stays if it is a pass or a fail and other tasks follow it.
    """
    text = pc.utf8_trim(pa.array(labels), " :*")
    total, statistic = _is(text, _TOTAL), _is(text, _STATISTIC)
    if not statistic.any():
        return total
    tasks = np.flatnonzero(matching(text, ".") & ~total & ~statistic)
    is_followed = np.arange(len(labels)) < (tasks[-1] if len(tasks) else len(labels))
    is_verdict = _is(scores, rf"[01]([.,]0+)?|{_PASSED}|{_FAILED}|{_UNSCORED}")
    return total | (statistic & ~(is_followed & is_verdict))


def _is(text: pa.Array, words: str) -> NDArray[np.bool_]:
    return matching(text, f"(?i)^({words})$")
