"""A comparison that may stop early: replay its looks in order, and keep the first that gives an answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import msgspec
import numpy as np

from nightproof.comparison import suite
from nightproof.comparison.gates import check_margin
from nightproof.comparison.results import (
    Comparison,
    Condition,
    Decision,
    Interim,
    Interval,
    Scale,
    Stopping,
    Verdict,
)
from nightproof.comparison.settings import Settings
from nightproof.comparison.suite import Measured
from nightproof.comparison.units import Tasks, Units
from nightproof.errors import InputError
from nightproof.stats import paired
from nightproof.stats.gaffke import Differences
from nightproof.stats.sequential import FOR_B, Design, State


@dataclass(frozen=True, eq=False, kw_only=True)
class _AtALook(Tasks):
    """Tasks that are tested as the design tests them."""

    is_worst_case: bool

    def test(self, a: int, b: int) -> paired.Test:
        if self.binary or not self.is_worst_case:
            return super().test(a, b)
        return paired.WorstCaseTest(self.test_of_tasks(a, b).differences, self.span)

    def resampling(self, a: int, b: int) -> None:
        return None


def replay(units: Units, order: Sequence[str], finished: int, settings: Settings) -> Stopping:
    """Take the looks that the first so many tasks of the order allow. The units lack any that were dropped."""
    tasks = _checked(units, settings.margin)
    design, looks = Design(len(order), settings.alpha, settings.margin, tasks.span), list[Interim]()
    place = {id_: number for number, id_ in enumerate(order)}
    places = np.array([place[id_] for id_ in tasks.ids])
    state: State = "continue"
    for stop in design.stops:
        if stop.tasks > finished or state != "continue":
            break
        if len(so_far := np.flatnonzero(places < stop.tasks)):
            seen = _at_a_look(tasks.within(so_far), design, stop.tasks)
            gains = paired.differences(seen.each(0), seen.each(1)) * tasks.scale.sign
            state = design.decide(Differences.of(gains), stop)
            looks.append(
                Interim(stop.tasks, stop.level, seen.delta(0, 1), Interval(*seen.test(0, 1).interval(2 * stop.level)))
            )
    return standing(design, state, looks, finished)


def standing(design: Design, state: State, looks: Sequence[Interim], finished: int) -> Stopping:
    """Where a plan stands after some looks."""
    return Stopping(
        state=state,
        tasks_used=looks[-1].tasks if looks else 0,
        next_look=next(stop.tasks for stop in design.stops if stop.tasks > finished) if state == "continue" else None,
        n_planned=design.total,
        margin=design.margin,
        looks=tuple(looks),
    )


def compare(metrics: Sequence[Measured], stopping: Stopping, settings: Settings) -> Comparison:
    """The comparison at the latest look, given its tasks. Its verdict and its gate are the plan's."""
    first, state = metrics[0], stopping.state
    design = Design(stopping.n_planned, settings.alpha, settings.margin)
    first = first._replace(whole=_at_a_look(_checked(first.whole, settings.margin), design, stopping.tasks_used))
    at_this_look = replace(settings, alpha=2 * stopping.looks[-1].level, average="pooled" if first.parts else None)
    result = suite.compare([first, *metrics[1:]], at_this_look)
    verdict: Verdict = state if state in ("b_better", "a_better") else "inconclusive"
    decision = msgspec.structs.replace(
        result.decision,
        passed=_passed(state, settings, has_worse_slices=bool(result.decision.worse_slices)),
        no_worse=state == "no_worse" if settings.margin else None,
        equivalent=None,
    )
    headline = [msgspec.structs.replace(cell, verdict=verdict) for cell in result.metrics[:1]]
    return msgspec.structs.replace(
        result,
        verdict=verdict,
        decision=decision,
        metrics=(*headline, *result.metrics[1:]),
        alpha=settings.alpha,
        reason=None,
        detectable=None,
        stopping=stopping,
    )


def before_any_look(stopping: Stopping, settings: Settings, cautions: tuple[str, ...]) -> Comparison:
    """A comparison of no tasks, whose figures are all NaN."""
    nothing: dict[str, Any] = dict.fromkeys(["worst_case_interval", "relative_change", "look", "reason", "n_groups"])
    nothing |= dict.fromkeys(["standard_error", "degrees_of_freedom", "detectable", "unscored", "bootstrap", "meaning"])
    nothing |= dict.fromkeys(["delta", "p_value", "level", "rate_a", "rate_b"], math.nan)
    nothing |= dict.fromkeys(["n_tasks", "n_fixed", "n_broken"], 0)
    nothing |= dict.fromkeys(["fixed", "broken", "groups", "differences"], ())
    passed = _passed("continue", settings, has_worse_slices=False)
    return Comparison(
        verdict="inconclusive",
        interval=Interval(math.nan, math.nan),
        method="gaffke",
        alpha=settings.alpha,
        units="tasks",
        decision=Decision(margin=settings.margin, require=settings.require, fail_if=settings.fail_if, passed=passed),
        a=Condition("A", "", ()),
        b=Condition("B", "", ()),
        scale=Scale(),
        simulated=False,
        hashes={},
        notes=cautions,
        cautions=cautions,
        stopping=stopping,
        **nothing,
    )


def _checked(units: Units, margin: float | None) -> Tasks:
    if not isinstance(units, Tasks) or units.groups is not None:
        raise InputError("a plan is for the mean score of independent tasks. It takes no groups, and no pooled metric.")
    if units.scale.high is None:
        raise InputError("to stop early, the worst possible score must be known. Give the scale with --range LOW HIGH.")
    check_margin(units, margin, asks_no_worse=margin is not None)
    return units


def _at_a_look(tasks: Tasks, design: Design, used: int) -> Tasks:
    known = {field.name: getattr(tasks, field.name) for field in fields(Tasks)}
    return _AtALook(**known, is_worst_case=used < design.total or design.margin is not None)


def _passed(state: State, settings: Settings, *, has_worse_slices: bool) -> bool | None:
    """No gate passes while the plan goes on."""
    if settings.require is None and settings.fail_if is None:
        return None
    passes = state in FOR_B if settings.require else state not in ("continue", "a_better")
    return passes and not has_worse_slices
