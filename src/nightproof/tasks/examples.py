"""`--show`: the input and both outputs of some broken tasks."""

import json
import math
from collections.abc import Sequence

from nightproof.comparison.results import Change, Example, Scale
from nightproof.tasks.long_table import Transcript
from nightproof.tasks.outcomes import Outcomes

_LONGEST = 2_000


def examples_of(broken: Sequence[Change], a: Outcomes, b: Outcomes, scale: Scale) -> tuple[Example, ...]:
    """Of several repeats, A's best is shown and B's worst."""
    examples = []
    for change in broken:
        before, after = _transcript(a, change.id, scale.sign), _transcript(b, change.id, -scale.sign)
        texts = (_as_text(part) for part in (after.input or before.input, before.output, after.output))
        examples.append(Example(change.id, *texts))
    return tuple(examples)


def _transcript(side: Outcomes, task: str, sign: int) -> Transcript:
    """That of the repeat whose score, times the sign, is the highest."""
    attempts = side.attempts.get(task, [])
    scored = [attempt for attempt in attempts if not math.isnan(attempt.score)] or attempts
    return max(scored, key=lambda attempt: sign * attempt.score).transcript() if scored else Transcript()


def _as_text(part: object) -> str:
    """A long text keeps its start and its end, where a question and a final answer usually are."""
    text = json.dumps(part, ensure_ascii=False, default=str) if isinstance(part, list | dict) else str(part)
    text = "" if part is None else text.strip().encode(errors="backslashreplace").decode()
    if len(text) <= _LONGEST:
        return text
    return f"{text[: _LONGEST // 2]} [{len(text) - _LONGEST:,} characters left out] {text[-_LONGEST // 2 :]}"
