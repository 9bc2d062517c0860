"""A folder with a file for each benchmark: which of them are meant, and what is read in each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from nightproof.errors import UnfinishedError, quoted
from nightproof.tasks.long_table import LongTable
from nightproof.tasks.outcomes import Outcomes
from nightproof.tasks.selecting.choices import Choices, find, refuse_choice
from nightproof.tasks.slicing import slice_key
from nightproof.tasks.sources import Log


def of_chosen_benchmarks(logs: list[Log], wanted: str | None, where: Path, *, slices: bool) -> list[Log]:
    """The files whose benchmark `--task` names. It takes names or patterns, with commas between them."""
    if (len(logs) == 1 and wanted is None) or not (held := sorted({log.benchmark for log in logs} - {""})):
        return logs
    if wanted is None and len(held) > 1 and not slices:
        refuse_choice(where, "task", None, held)
    chosen = {"", *_matching(wanted or "*", held, where)}
    return [log for log in logs if log.benchmark in chosen]


def of_chosen_slices(outcomes: Outcomes, wanted: str | None, *, is_growing: bool) -> Outcomes:
    """The slices that `--task` names, unless it has chosen files or rows already. Some may be yet to come."""
    if wanted is None or outcomes.heeds_task or not outcomes.slices:
        return outcomes
    held = sorted(set(outcomes.slices.values()))
    keys = set(map(slice_key, _matching(wanted, held, outcomes.name, may_lack=is_growing)))
    chosen = {name for name in held if slice_key(name) in keys}
    slices = {id_: name for id_, name in outcomes.slices.items() if name in chosen}
    if not slices:
        raise UnfinishedError(f"{outcomes.name}: it has no task of {quoted(wanted)} yet.")
    kept = outcomes.narrowed([at for at, id_ in enumerate(outcomes.ids) if id_ in slices])
    return replace(kept, slices=slices, heeds_task=True)


def _matching(wanted: str, held: Sequence[str], where: object, *, may_lack: bool = False) -> set[str]:
    chosen: set[str] = set()
    for pattern in [wanted] if wanted in held else map(str.strip, wanted.split(",")):
        itself = find(pattern, held)
        matches = [task for task in held if task == itself or fnmatchcase(task, pattern)]
        if not matches and not may_lack:
            refuse_choice(where, "task", pattern, held)
        chosen.update(matches)
    return chosen


def choices_within(table: LongTable, choices: Choices, suite: Sequence[LongTable]) -> Choices:
    """The metric and the filter for one benchmark of a suite.

    It takes the first that it has of those that are named. If it has none of them, and some other benchmark does, it
    takes its only one.
    """

    def chosen(wanted: str | None, own: Sequence[str], usual: Sequence[str], others: Sequence[str]) -> str | None:
        names = (wanted or "").split(",")
        if found := next(filter(None, (find(name, own) for name in names)), None):
            return found
        return None if len(usual) == 1 and any(find(name, others) for name in names) else wanted

    metrics, filters = [name for each in suite for name in each.metrics], [n for each in suite for n in _filters(each)]
    return replace(
        choices,
        metric=chosen(choices.metric, list(table.metrics), table.candidates.score, metrics),
        filter=chosen(choices.filter, _filters(table), _filters(table), filters),
    )


def has_metric(log: Log, wanted: str) -> bool:
    """Whether a file has any of the metrics that are named."""
    return any(find(name, table.metrics) for table in log.tables for name in wanted.split(","))


def as_slices(parts: Sequence[Outcomes], benchmarks: Sequence[str], by: str | None) -> list[Outcomes]:
    """Each benchmark's outcomes as a slice, unless another field is to slice them."""
    sliced = []
    for own, benchmark in zip(with_distinct_ids(parts, benchmarks), benchmarks, strict=True):
        if by is None or (by in ("task", "benchmark") and not own.slices) or set(own.slices.values()) == {benchmark}:
            metric = " ".join(filter(None, (own.metric.name, None if own.filter == "none" else own.filter)))
            slices = dict.fromkeys(own.ids, benchmark)
            own = replace(own, slices=slices, sliced_by="benchmark", slice_metrics={benchmark: metric})
        sliced.append(own)
    return sliced


def with_distinct_ids(parts: Sequence[Outcomes], benchmarks: Sequence[str]) -> list[Outcomes]:
    """If some id is in several benchmarks, every id takes the name of its own."""
    ids_of: dict[str, set[str]] = {}
    for part, benchmark in zip(parts, benchmarks, strict=True):
        ids_of.setdefault(benchmark, set()).update(part.ids)
    if all(count == 1 for count in Counter(id_ for ids in ids_of.values() for id_ in ids).values()):
        return list(parts)
    return [
        part.renamed({id_: f"{benchmark}/{id_}" for id_ in part.ids})
        for part, benchmark in zip(parts, benchmarks, strict=True)
    ]


def _filters(table: LongTable) -> list[str]:
    return [text for name in table.candidates.filter for text in table.fields[name].labels.texts]
