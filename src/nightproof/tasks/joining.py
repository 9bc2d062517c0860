"""The outcomes of several files as one condition's: shards of one run, or several runs as repeats."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from nightproof.errors import InputError, counted, quoted, some
from nightproof.tasks.ids import check_ids
from nightproof.tasks.long_table import Positions
from nightproof.tasks.outcomes import BY_TASK, Outcomes, Questions
from nightproof.tasks.pairing import by_question
from nightproof.tasks.slicing import merged


def joined(
    shards: Sequence[Outcomes], *, as_repeats: bool = False, are_benchmarks: bool = False, are_finished: bool = True
) -> Outcomes:
    """Shards are of one kind and metric, and share no task. Repeats share tasks, and benchmarks no metric.

    Where runs `are_finished`, a task that one lacks is unscored in it. Otherwise it may yet come.
    """
    first, *others = shards
    if not others:
        return first
    _check_kinds(shards, are_benchmarks=are_benchmarks)
    if as_repeats:
        shards = by_question(shards, ids_were_named=False)
    else:
        _check_no_task_is_shared(shards)
    name, ids = f"{first.name} and {len(others):,} more", [id_ for shard in shards for id_ in shard.ids]
    if ids:
        check_ids(ids, name)
    asking = [shard.questions for shard in shards if shard.questions]
    by_task: dict[str, Any] = {
        field: {task: held for shard in shards for task, held in getattr(shard, field).items()} for field in BY_TASK
    }
    whole = replace(
        first,
        name=name,
        ids=ids,
        values=np.concatenate([shard.values for shard in shards]),
        repeats=np.concatenate([shard.repeats for shard in shards]),
        errored=np.concatenate([shard.errored for shard in shards]),
        metric=first.metric._replace(are_shares=any(shard.metric.are_shares for shard in shards)),
        sha256=tuple(dict.fromkeys(chain.from_iterable(shard.sha256 for shard in shards))),
        sliced_by=next((shard.sliced_by for shard in shards if shard.slices), first.sliced_by),
        slice_metrics={name: metric for shard in shards for name, metric in shard.slice_metrics.items()},
        questions=Questions(
            asking[0].column,
            {task: text for questions in asking for task, text in questions.asked.items()},
            {task: text for questions in asking for task, text in questions.expected.items()},
        )
        if asking
        else None,
        other_names={
            column: {task: text for shard in shards for task, text in shard.other_names[column].items()}
            for column in first.other_names
            if all(column in shard.other_names for shard in shards)
        },
        other_totals=tuple(chain.from_iterable(shard.other_totals for shard in shards)),
        cautions=tuple(dict.fromkeys(chain.from_iterable(shard.cautions for shard in shards))),
        notes=tuple(dict.fromkeys(chain.from_iterable(shard.notes for shard in shards))),
        **by_task,
    )
    return _as_repeats(whole, shards, are_finished=are_finished) if len(set(ids)) < len(ids) else whole


def _as_repeats(whole: Outcomes, shards: Sequence[Outcomes], *, are_finished: bool) -> Outcomes:
    """Gather the scores of each task, in the order of the files."""
    doubts = _about_copies(shards)
    merged([(shard.name, shard.slices) for shard in shards], whole.sliced_by or "slice")  # A task stays in its slice.
    if whole.answers:
        raise InputError(f"{whole.name}: {whole.metric.name} takes one prediction for each task. Give one run.")
    places: dict[str, int] = {}
    listed = [places.setdefault(id_, len(places)) for id_ in whole.ids]
    lacking = np.repeat(np.arange(len(places)), _missing_repeats(shards, places) if are_finished else 0)
    tasks = np.append(np.repeat(listed, whole.repeats), lacking)
    order, repeats = np.argsort(tasks, kind="stable"), np.bincount(tasks)
    if whole.strict and (len(lacking) or np.ptp(repeats)):
        raise InputError(f"{whole.name}: the files differ in their tasks. Give every task the same number of repeats.")
    each = " to ".join(dict.fromkeys(f"{count:,}" for count in (repeats.min(), repeats.max())))
    caution = f"{whole.name}: read as repeats, with {each} for each of {counted(len(places), 'task')}."
    attempts = {id_: [found for shard in shards for found in shard.attempts.get(id_, ())] for id_ in whole.attempts}
    return replace(
        whole,
        ids=list(places),
        values=np.append(whole.values, np.full(len(lacking), np.nan))[order],
        errored=np.append(whole.errored, np.zeros(len(lacking), bool))[order],
        repeats=repeats,
        attempts=attempts,
        other_totals=(),
        cautions=(*whole.cautions, caution, *doubts),
    )


def _about_copies(runs: Sequence[Outcomes]) -> list[str]:
    """Two stable runs may give the very same table of scores. A log has times in it, so its twin is a copy."""
    firsts: dict[tuple[str, ...], Outcomes] = {}
    for run in runs:
        if (twin := firsts.setdefault(run.sha256, run)) is not run and run.sha256 and run.format != "python":
            same = f"{twin.name} and {run.name} are the very same"
            if run.format not in ("table", "native"):
                raise InputError(f"{same}, and so are no repeats. Leave one out.")
            return [f"{same}. If one is a copy, leave it out."]
    return []


def _missing_repeats(runs: Sequence[Outcomes], places: Mapping[str, int]) -> Positions:
    """How many repeats each task lacks that is in fewer files than the tasks beside it, as where a run died partway."""
    held = [np.array([places[id_] for id_ in run.ids], np.intp) for run in runs]
    files, expected, each = (np.zeros(len(places), np.intp) for _ in range(3))
    for tasks in held:
        files[tasks] += 1
    for run, tasks in zip(runs, held, strict=True):
        most = files[tasks].max(initial=0)
        if most == 1 and np.isnan(run.values).all():
            raise InputError(f"{run.name} has no score, and no task of the other runs. If it died early, run it again.")
        expected[tasks], each[tasks] = np.maximum(expected[tasks], most), run.repeats
    return (expected - files) * each


def _check_kinds(shards: Sequence[Outcomes], *, are_benchmarks: bool) -> None:
    first = shards[0]
    for shard in shards:
        if (shard.format, shard.unlisted_fail) != (first.format, first.unlisted_fail):
            raise InputError(
                f"{first.name} ({first.format}) and {shard.name} ({shard.format}) are different kinds of file, "
                "and cannot be joined. Name the files of one run."
            )
        ours, theirs = first.metric, shard.metric
        if are_benchmarks:
            is_alike = ours.lower_is_better == theirs.lower_is_better
        else:
            is_alike = (ours.name or "").casefold() == (theirs.name or "").casefold() and shard.filter == first.filter
        if not is_alike or ours.unit != theirs.unit:
            held = [
                " ".join(filter(None, (each.metric.name, each.metric.unit, each.filter))) for each in (first, shard)
            ]
            raise InputError(
                f"{first.name} and {shard.name} hold different metrics, {some(held)}. Compare one at a time."
            )


def _check_no_task_is_shared(shards: Sequence[Outcomes]) -> None:
    first, seen = shards[0], set[str]()
    for shard in shards:
        if shared := sorted(seen.intersection(shard.ids)):
            earlier = next(other for other in shards if shared[0] in other.ids)
            raise InputError(
                f"{earlier.name} and {shard.name} cannot be joined, as {some(shared, 2)} would occur twice. "
                "Name the files of one run, with --a or --b for each. If each is a benchmark, add --by file. "
                "If they are runs of the same tasks, add --as-repeats."
            )
        if first.strict and shard.repeats[0] != first.repeats[0]:
            raise InputError(
                f"{first.name} and {shard.name} differ in the repeats of task {quoted(shard.ids[0])}. "
                "Give every task the same number."
            )
        seen.update(shard.ids)
