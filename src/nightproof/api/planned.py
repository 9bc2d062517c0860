"""`compare --plan`: the answer on the tasks that have finished so far."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

import msgspec

from nightproof.api.conditions import Reader, is_run
from nightproof.api.metrics import wanted_metrics
from nightproof.api.shown import shown
from nightproof.api.verdicts import Comparison, compared
from nightproof.comparison import stopping
from nightproof.comparison.settings import Settings
from nightproof.errors import InputError, counted, some
from nightproof.files.hashing import sha256
from nightproof.protocol.stopping_plan import StoppingPlan
from nightproof.stats.sequential import Design
from nightproof.tasks.finished import arrived, blocking
from nightproof.tasks.lineup import Lineup
from nightproof.tasks.manifest import TaskList
from nightproof.tasks.sources import Source
from nightproof.tasks.values import is_path, only_shard, shards_of

_MOST_NAMED = 1_000


def settings_of(plan: StoppingPlan, settings: Settings) -> Settings:
    """The plan's own alpha and margin. Refuse any flag that asks another question."""
    for flag, given, frozen, usual in (
        ("alpha", settings.alpha, plan.alpha, 0.05),
        ("margin", settings.margin, plan.margin, None),
    ):
        if given not in (frozen, usual):
            raise InputError(f"the plan has fixed its {flag}, at {frozen or 'none'}. Leave out --{flag}.")
    if plan.margin is not None and (settings.require == "better" or settings.fail_if):
        raise InputError("this plan asks only whether B is no worse. Its gate is --require no-worse.")
    if settings.average == "macro":
        raise InputError("a plan weighs every task alike. Leave out --average.")
    return replace(settings, alpha=plan.alpha, margin=plan.margin)


def by_plan(sources: Sequence[Source], reader: Reader, plan: StoppingPlan, settings: Settings) -> Comparison:
    """Replay the plan's looks. Nothing that arrived after the deciding one plays any part in the answer."""
    reader, sources = _reader_of(plan, reader, sources), list(map(only_shard, sources))
    ready = [source for source in sources if not (isinstance(source, Mapping) and not source)]
    tasks, others, cautions = arrived(ready, reader.selector, plan.order, plan.repeats)
    tasks = tasks if len(ready) == len(sources) else set()

    def read(count: int) -> list[Lineup]:
        hashes = {"plan": sha256(plan.encode())}
        listed = TaskList(every=[*plan.order, *others], compared=list(plan.order[:count]), hashes=hashes)
        return [each for each in reader.read(sources, ["A", "B"], listed=listed) if isinstance(each, Lineup)]

    design = Design(len(plan.order), plan.alpha, plan.margin)
    stands = stopping.standing(design, "continue", [], 0)
    if start := list(takewhile(tasks.__contains__, plan.order)):
        lineup = read(len(start))[0]
        if unscored := blocking(lineup, start, is_all=len(start) == len(plan.order)):
            tasks -= unscored
        finished = len(list(takewhile(tasks.__contains__, plan.order)))
        stands = stopping.replay(lineup.units(lineup.policy), plan.order, finished, settings)
        if unscored and stands.state == "continue":
            advice = "" if lineup.unscored else ", or say what they count as with --unscored"
            cautions += (
                f"Unscored: {counted(len(unscored), 'task')} ({some(sorted(unscored), 3)}). Run them again{advice}.",
            )
    waiting = [id_ for id_ in plan.order[: stands.next_look or 0] if id_ not in tasks]
    stands = msgspec.structs.replace(stands, n_waiting=len(waiting), waiting_for=tuple(waiting[:_MOST_NAMED]))
    if not stands.looks:
        return shown(stopping.before_any_look(stands, settings, cautions), Comparison)
    first, *further = read(stands.tasks_used)
    lineups = [replace(first, cautions=(*cautions, *first.cautions)), *further]
    judge = partial(stopping.compare, stopping=stands, settings=settings)
    return compared(lineups, judge, average="pooled", show=reader.choices.show)


def _reader_of(plan: StoppingPlan, reader: Reader, sources: Sequence[Source]) -> Reader:
    if any(is_path(source) and any(map(is_run, shards_of(source))) for source in sources):
        raise InputError("a plan is for tasks, and these are runs of a study. Leave out --plan.")
    if unused := [name for name in reader.given() if name in ("manifest", "frozen", "partition", "groups", "group_by")]:
        raise InputError(f"a plan has its own list of independent tasks. Leave out --{unused[0].replace('_', '-')}.")
    metrics = list(reader.metrics)
    if plan.metric is not None:
        frozen = wanted_metrics(plan.metric)[0]
        if metrics[0].name not in (None, frozen.name):
            raise InputError(
                f"the plan has fixed its metric, at {frozen.name}. Give that first, or leave out --metric."
            )
        metrics[0] = frozen
    rules, choices = reader.rules, reader.choices
    if plan.lower_is_better is not None:
        if {rules.lower_is_better, metrics[0].lower_is_better} - {None, plan.lower_is_better}:
            raise InputError("the plan has fixed which way is better. Leave out the flag that says otherwise.")
        rules = replace(rules, lower_is_better=plan.lower_is_better)
    if plan.repeats is not None and plan.repeats > 1:  # Midway through a round, only some tasks have its repeat.
        choices = replace(choices, duplicates=choices.duplicates or "repeats")
    return replace(reader, metrics=metrics, rules=rules, choices=choices, is_growing=True)
