"""What a comparison or a ranking read, in words."""

from collections.abc import Iterator, Sequence

from nightproof.comparison.results import Condition, Scale
from nightproof.errors import quoted
from nightproof.reporting.words import leak, listed


def what_was_read(conditions: Sequence[Condition], scale: Scale) -> str:
    """The scores, the ids that paired them, and which way is better."""
    direction = f"where {'lower' if scale.lower_is_better else 'higher'} is better"
    if conditions[0].format == "run":
        return f"Read: each run's {scale.label}, {direction}."
    metrics, filters, ids = (
        list(dict.fromkeys(quoted(name) for condition in conditions if (name := getattr(condition, part))))
        for part in ("metric", "filter", "id_column")
    )
    noun = "column" if any(condition.id_column for condition in conditions) and not scale.metric else "metric"
    scores = f"the {noun}{'s' if len(metrics) > 1 else ''} {listed(metrics)}" if metrics else "each task's score"
    if filters:
        scores += f" under the filter {listed(filters)}"
    if ids:
        scores += f" for each {listed(ids)}"
    return f"Read: {scores}, {direction}."


def exposures(conditions: Sequence[Condition]) -> Iterator[str]:
    """Why each run that is not held out is not."""
    descriptive = [condition for condition in conditions if condition.exposure == "descriptive"]
    for condition in descriptive:
        if known := leak(condition.groups_seen, condition.groups):
            yield f"{condition.name} is not held out: {known}."
    if unknown := [condition.name for condition in descriptive if not condition.groups_seen]:
        yield f"{listed(unknown)} {'is' if len(unknown) == 1 else 'are'} not known to be held out. See --trained-on."
