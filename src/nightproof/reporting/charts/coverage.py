"""The chart of what was scored: from samples to contexts to frames."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from nightproof.reporting.charts.model import Axis, Key, Row, Strips, mark
from nightproof.reporting.charts.runs import class_names
from nightproof.sleep.counts import Counts
from nightproof.sleep.targets import Target


def coverage_chart(counts: Counts, target: Target, context: int) -> Strips:
    """What share of the samples has a label, and of the frames and contexts is eligible."""
    zero, one = class_names(target)
    inside, outside = Key("box", "blue", one), Key("box", "sky", zero)
    unknown, missing = Key("hatch", "muted", "unknown label"), Key("box", "missing", "missing sensor data")
    tail = Key("box", "faint", "the end of a recording")
    unlabelled = counts.unknown_target_contexts - counts.nonfinite_and_unknown_contexts
    samples = {inside: counts.sleep_candidate_samples, outside: counts.wake_candidate_samples}
    frames = {inside: counts.retained_sleep_targets, outside: counts.retained_wake_targets}
    lost = {unknown: unlabelled * context, missing: counts.nonfinite_sensor_contexts * context}
    lost[tail] = counts.incomplete_context_feature_windows
    rows = [
        _bar("samples", "labelled", samples, {unknown: counts.unknown_samples}),
        _bar("epochs", "scored", frames, lost),
    ]
    whole, unit = (f"its whole block of {context:,}", "blocks") if context > 1 else ("it", "epochs")
    return Strips(
        title="The whole cohort",
        caption=f"An epoch is scored when {whole} has labels and sensor data: "
        f"{counts.retained_contexts:,} of {counts.complete_contexts:,} {unit} are scored, "
        f"{counts.nonfinite_sensor_contexts:,} lack sensor data, and {unlabelled:,} have data but no label.",
        x=Axis(0, 1, [(quarter / 4, f"{25 * quarter}%") for quarter in range(5)]),
        rows=rows,
        legend=[inside, outside, unknown, *(key for key in (missing, tail) if lost[key])],
    )


def _bar(what: str, state: str, kept: dict[Key, int], lost: dict[Key, int]) -> Row:
    parts = kept | lost
    total, edges = sum(parts.values()), _edges(list(parts.values()))
    marks = [
        mark(key.shape, key.tone, left, 0.15, right, 0.85) for key, (left, right) in zip(parts, edges, strict=True)
    ]
    return Row(
        f"{total:,} {what}", marks, f"{sum(kept.values()):,}", f"{sum(kept.values()) / (total or 1):.0%} {state}"
    )


def _edges(parts: Sequence[int]) -> list[tuple[float, float]]:
    return list(pairwise(edge / (sum(parts) or 1) for edge in accumulate(parts, initial=0)))
