"""The verbs that stop early: `plan` and `trial`."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import msgspec

from nightproof.api.conditions import Reader
from nightproof.api.entry import PathLike, located, verb
from nightproof.api.metrics import wanted_metrics
from nightproof.api.planned import by_plan
from nightproof.api.shown import shown
from nightproof.api.verdicts import Comparison, Outlook
from nightproof.comparison.outlook import outlook
from nightproof.comparison.settings import Settings, check_between
from nightproof.errors import InputError, check_whole, counted, some
from nightproof.files.publishing import held
from nightproof.protocol.lists import IdList
from nightproof.protocol.stopping_plan import StoppingPlan, in_order
from nightproof.stats.sequential import Design
from nightproof.tasks.calling import Callee, call_all, event_loop
from nightproof.tasks.lining_up import Rules
from nightproof.tasks.manifest import read_manifest
from nightproof.tasks.selecting import Choices, Selector
from nightproof.tasks.sources import Source, is_a_log
from nightproof.tasks.values import is_by_position


@verb
def plan(
    manifest: IdList,
    output: PathLike,
    *,
    seed: int = 0,
    margin: float | None = None,
    alpha: float = 0.05,
    metric: str | None = None,
    lower_is_better: bool | None = None,
    repeats: int | None = None,
    disagreement: float = 0.2,
) -> Outlook:
    """Freeze the tasks, their order and the question of a comparison that may stop early.

    Args:
        manifest: The ids of the tasks: a list, a file of them, or the log of an earlier run.
        output: The plan's folder. It gets `plan.json`, and `order.txt` with the order in which to run the tasks.
        seed: The seed of that order.
        margin: Ask only whether B is no worse, within this loss. Without it, the plan asks who wins.
        alpha: The chance of a false winner that you accept.
        metric: Which score, where the files will have several.
        lower_is_better: Which way is better, where the files will not say.
        repeats: How many repeats finish a task, where a tool runs them round by round.
        disagreement: Only for saying what to expect: the share of tasks that one side alone passes.

    >>> import nightproof
    >>> nightproof.plan([f"t{i}" for i in range(500)], "plan").looks[:5]
    (5, 10, 25, 50, 75)
    """
    Settings(alpha=alpha, margin=margin)
    check_between("--disagreement", disagreement, 0, 1)
    if repeats is not None:
        check_whole("--repeats", repeats, 1)
    fixed = StoppingPlan(
        seed, alpha, margin, metric, lower_is_better, repeats, in_order(_tasks(manifest, metric), seed)
    )
    fixed.freeze(located(output))
    is_for_rates = margin is None or margin < 1
    design = Design(len(fixed.order), alpha, margin)
    return shown(outlook(design, seed, disagreement, is_for_rates=is_for_rates), Outlook)


@verb
def trial(
    tasks: IdList,
    a: Callable[[Any], Any] | Source,
    b: Callable[[Any], Any] | Source,
    *,
    output: PathLike,
    seed: int = 0,
    margin: float | None = None,
    workers: int = 1,
    alpha: float = 0.05,
    range: tuple[float, float] | None = None,
    allow_graded: bool = False,
    lower_is_better: bool | None = None,
    unscored: str | None = None,
) -> Comparison:
    """Run two conditions task by task, and stop as soon as the answer is known. Call it again to go on after a stop.

    Args:
        tasks: The ids of the tasks: a list, or a file.
        a: The baseline: a function from a task's id to its score, plain or async. Or its results, as in `compare`.
        b: The candidate, likewise.
        output: The folder of the plan and of every result. Give each pair of conditions its own.
        seed: The seed of the tasks' order.
        margin: Ask only whether B is no worse, within this loss. Without it, the trial asks who wins.
        workers: How many calls may be under way at once.
        alpha: The chance of a false winner that you accept.
        range: The lowest and highest possible score, where those are not 0 and 1.
        allow_graded: Whether to admit scores between 0 and 1 in a native file.
        lower_is_better: Whether lower scores are better.
        unscored: What a task that keeps raising counts as: `"fail"`, or `"drop"` to leave it out.

    >>> import nightproof
    >>> result = nightproof.trial(range(500), lambda task: task % 2, lambda task: 1, output="trial")
    >>> result.stopping.state, result.stopping.tasks_used
    ('b_better', 50)
    """
    settings = Settings(alpha=alpha, margin=margin)
    check_whole("--workers", workers, 1, 1024)
    rules = Rules(range=range or (0, 1), allow_graded=allow_graded, lower_is_better=lower_is_better, unscored=unscored)
    given, folder = _tasks(tasks), located(output)
    fixed = StoppingPlan(seed, alpha, margin, None, bool(lower_is_better), None, in_order(given, seed))
    a, b = (
        side if callable(side) else _at_hand(name, side, list(given), folder) for name, side in (("A", a), ("B", b))
    )
    fixed.freeze(folder)
    with held(folder) as is_free, event_loop() as finish:
        if is_free is False:
            raise InputError(f"another trial is at work in {folder}. Wait for it, or choose another --output.")
        sides = [
            Callee(name, side, folder, given, finish) if callable(side) else side for name, side in (("A", a), ("B", b))
        ]
        callees = [side for side in sides if isinstance(side, Callee)]
        if unscored is None:  # What was given up is tried again.
            for callee in callees:
                callee.scores = {id_: score for id_, score in callee.scores.items() if score is not None}
        earlier = sum(len(callee.scores) for callee in callees)
        while True:
            reader = Reader(
                metrics=wanted_metrics(None), choices=Choices(), rules=rules, manifest=None, frozen=None, partition=None
            )
            scores = [dict(side.scores) if isinstance(side, Callee) else side for side in sides]
            result = by_plan(scores, reader, fixed, settings)
            if result.stopping is None or result.stopping.next_look is None:
                return _with_earlier(result, earlier)
            if not _run_up_to(
                result.stopping.next_look, fixed.order, callees, workers, may_give_up=unscored is not None
            ):
                raise InputError(
                    f"the next look lacks a score for {some(result.stopping.waiting_for, 3)}. "
                    f"{' '.join(result.cautions)}"
                )


def _at_hand(name: str, results: Source, ids: list[str], folder: Path) -> Source:
    """Results that are checked before anything is paid for. A list is in the order of the tasks as given."""
    if (folder / f"{name.lower()}.jsonl").exists():
        raise InputError(
            f"{folder} holds the scores of a function for {name}. Give that again, or choose another --output."
        )
    if is_by_position(results):
        if len(results) != len(ids):
            raise InputError(
                f"{name} has {counted(len(results), 'score')} for {counted(len(ids), 'task')}. Give one for each."
            )
        return dict(zip(ids, results, strict=True))
    if lacking := sorted(set(ids).difference(Selector(Choices()).outcomes(results).ids)):
        raise InputError(
            f"{name} lacks {counted(len(lacking), 'task')} ({some(lacking, 3)}). Results at hand must have them all."
        )
    return results


def _tasks(given: IdList, metric: str | None = None) -> dict[str, Any]:
    """Each task's id as text, with the id as it was given. Python may give whole numbers."""
    if isinstance(given, str | os.PathLike) and is_a_log(os.fspath(given)):
        choices = Choices(metric=wanted_metrics(metric)[0].name)
        return {id_: id_ for id_ in Selector(choices, slices=True).outcomes(given).ids}
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        return {id_: id_ for id_ in read_manifest(given)}
    own = list(given)
    return dict(zip(read_manifest([str(id_) if isinstance(id_, Integral) else id_ for id_ in own]), own, strict=True))


def _run_up_to(look: int, order: Sequence[str], callees: Sequence[Callee], workers: int, *, may_give_up: bool) -> bool:
    """Get the scores that a look lacks, and say whether there was anything to call."""
    if callees and all(id_ in callee.scores for id_ in order[:look] for callee in callees):
        # A task that was given up waits for a later one that has a score.
        has_given_up = any(callee.scores[order[look - 1]] is None for callee in callees)
        lacking = (at for at, id_ in enumerate(order, 1) if any(id_ not in callee.scores for callee in callees))
        look = next(lacking, look) if has_given_up else look
    calls = [(callee, id_) for id_ in order[:look] for callee in callees if id_ not in callee.scores]
    if calls:
        call_all(calls, workers, partial(_show_progress, look, len(order), len(calls)))
    for callee in callees:
        if raised := [id_ for id_ in order[:look] if id_ not in callee.scores]:
            callee.settle(raised, order[look:], may_give_up=may_give_up)
    return bool(calls)


def _show_progress(look: int, total: int, calls: int, done: int) -> None:
    """A terminal or a notebook shows every call, and a log only every look."""
    is_live = sys.stderr.isatty() or "ipykernel" in sys.modules
    if is_live or done == calls:
        line = f"Look at {look:,} of {counted(total, 'task')}: {done:,} of {counted(calls, 'call')} made"
        over_the_last_line = "\r" if is_live else ""
        print(over_the_last_line + line, end="\n" if done == calls else "", file=sys.stderr, flush=True)


def _with_earlier(result: Comparison, earlier: int) -> Comparison:
    """Say that scores were taken from the folder, since nothing can show that they are of the same functions."""
    if not earlier:
        return result
    note = f"{counted(earlier, 'score')} came from an earlier call. If A or B has changed since, choose another output."
    noted = msgspec.structs.replace(result, notes=(*result.notes, note))
    vars(noted).update(vars(result))
    return noted
