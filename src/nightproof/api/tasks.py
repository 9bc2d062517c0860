"""From outcome files to the tasks of a comparison: which tasks, in which groups, and what an unscored one counts as."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import TypeVar

import numpy as np

from nightproof.api.options import TaskOptions, among, located, located_groups
from nightproof.comparison.results import Condition, Repeat, Scale
from nightproof.comparison.units import Tasks
from nightproof.errors import InputError, check_choice, counted, quoted
from nightproof.files.hashing import sha256
from nightproof.outcomes import Choices, Outcomes, Source, read_manifest, read_outcomes
from nightproof.outcomes.file import ChoiceError
from nightproof.outcomes.pairing import Side, check_scores, describe_unscored, sides_of, task_ids, unlike_choices
from nightproof.splitting import PARTITIONS, checked_groups
from nightproof.study.grouping import read_grouping

R = TypeVar("R")
_COSTS = "cost latency time runtime elapsed duration tokens calls loss error errors wer cer mse rmse mae perplexity"


@dataclass(frozen=True, eq=False)
class Lineup:
    """Several conditions on the same tasks, before anything is decided about the unscored."""

    ids: list[str]
    sides: list[Side]
    groups: list[str] | None
    scale: Scale
    bounds: tuple[float, float]
    unscored: str | None
    hashes: dict[str, str]
    notes: tuple[str, ...]

    def judged(self, judge: Callable[[Tasks], R], outcome: Callable[[R], object], say: Callable[[R], str]) -> R:
        """Judge the tasks. With no choice about the unscored, counting and dropping them must have the same outcome."""
        result = judge(self.tasks(self.unscored or "fail"))
        if self.unscored is None and (lost := describe_unscored(self.sides, self.ids)):
            dropped = judge(self.tasks("drop"))
            if outcome(dropped) != outcome(result):
                raise InputError(
                    f"{lost}, and the answer depends on them, so choose. "
                    f"With --unscored fail: {say(result)} With --unscored drop: {say(dropped)}"
                )
        return result

    def positions(self) -> tuple[Repeat, ...]:
        """The rates of the first two conditions at each position of their repeat lists, where those pair up."""
        width, fill = int(self.sides[0].repeats[0]), self._fill(self.unscored or "fail")
        if width == 1 or any((side.repeats != width).any() for side in self.sides):
            return ()
        a, b = (side.filled(fill) for side in self.sides[:2])
        if np.isnan(a + b).any():
            return ()
        rates = zip(*(values.reshape(-1, width).mean(axis=0).tolist() for values in (a, b)), strict=True)
        return tuple(
            Repeat(position, rate_a, rate_b, rate_b - rate_a) for position, (rate_a, rate_b) in enumerate(rates)
        )

    def _fill(self, policy: str) -> float:
        return math.nan if policy == "drop" else self.bounds[self.scale.lower_is_better]

    def tasks(self, policy: str) -> Tasks:
        """The tasks, when the unscored `fail` or are left out (`drop`)."""
        scores = np.array([side.means(self._fill(policy)) for side in self.sides])
        kept, ids, groups = ~np.isnan(scores).any(axis=0), self.ids, self.groups
        cautions = tuple(unlike_choices([side.outcomes for side in self.sides]))
        if not kept.any():
            raise InputError("no task has a score in every condition. Count the unscored with --unscored fail.")
        if not kept.all():
            scores, ids, groups = scores[:, kept], list(compress(ids, kept)), groups and list(compress(groups, kept))
        if lost := describe_unscored(self.sides, self.ids):
            counts = f"Those repeats are left out, and {counted(int((~kept).sum()), 'task')} with them."
            if policy == "fail":
                checked = "" if self.unscored else "; dropping them gives the same verdict"
                counts = f"They count as {self._fill(policy):g}{checked}."
            cautions += (f"{lost}. {counts}",)
        return Tasks(
            conditions=[_condition(side.outcomes) for side in self.sides],
            scale=self.scale,
            span=self.bounds[1] - self.bounds[0],
            ids=ids,
            hashes=self.hashes,
            notes=cautions + self.notes,
            cautions=cautions,
            scores=scores,
            groups=groups,
            repeated=any(len(side.values) > len(side.repeats) for side in self.sides),
        )


def line_up(sources: Sequence[Source], options: TaskOptions, names: Sequence[str | None]) -> Lineup:
    """Read and pair conditions. `names` replace their own where given."""
    unscored, lower, bounds = (
        options.get("unscored"),
        bool(options.get("lower_is_better")),
        _bounds(options.get("range")),
    )
    check_choice("--unscored", unscored or "fail", ("fail", "drop"))
    listed = _Listed.of(options)
    choices = _choices(options)
    conditions = _named([read_outcomes(source, choices, listed.every) for source in sources], names, sources)
    if unscored and all(outcomes.strict for outcomes in conditions):
        raise InputError("native outcomes have no unscored tasks, and take no --unscored. Give every task a score.")
    conditions = list(map(listed.narrowed, conditions))
    ids = task_ids(conditions, listed.compared, allow_absent=unscored is not None)
    ids, sides = sides_of(conditions, ids, bounds[lower])
    check_scores(sides, ids, bounds, graded=bool(options.get("allow_graded")) or options.get("range") is not None)
    if options.get("lower_is_better") is None:
        _check_direction(conditions)
    groups, hashes = _groups(conditions, ids, options, listed)
    notes = tuple(dict.fromkeys([*listed.notes, *(note for outcomes in conditions for note in outcomes.notes)]))
    return Lineup(ids, sides, groups, Scale(*bounds, lower), bounds, unscored, listed.hashes | hashes, notes)


def conditions_in(file: Source, options: TaskOptions) -> list[str]:
    """The names of the conditions in one file, if it holds several."""
    try:
        read_outcomes(file, _choices(options))
    except ChoiceError as error:
        if not error.conditions:
            raise
        return error.conditions
    return []


@dataclass(frozen=True)
class _Listed:
    """The tasks that a manifest or a frozen split lists, and those among them that are compared."""

    every: list[str] | None
    compared: list[str] | None
    groups: dict[str, str] | None
    hashes: dict[str, str]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: TaskOptions) -> "_Listed":
        manifest, folder, partition = options.get("manifest"), options.get("frozen"), options.get("partition")
        ids = None if manifest is None else read_manifest(manifest)
        if folder is None:
            if partition is not None:
                raise InputError("--partition chooses a part of a frozen split. Give that split with --frozen.")
            return cls(
                ids,
                ids,
                None,
                {} if ids is None else {"tasks": sha256("\0".join(sorted(ids)).encode(errors="replace"))},
            )
        from nightproof.study.frozen import read_frozen

        check_choice("--partition", partition := partition or "validation", PARTITIONS)
        frozen = read_frozen(located(folder))
        if ids is not None and set(ids) != frozen.groups.keys():
            raise InputError(
                f"the manifest does not list the tasks that {folder} was frozen with. Leave out --manifest."
            )
        groups = frozen.groups if frozen.protocol.supplied_groups_sha256 else None
        hashes = {"frozen": sha256(frozen.files["protocol.json"])}
        return cls(
            frozen.ids("all"),
            frozen.ids(partition),
            groups,
            hashes,
            (f"Only the frozen {partition} partition is compared.",),
        )

    def narrowed(self, outcomes: Outcomes) -> Outcomes:
        """Without the tasks of other partitions."""
        if self.every is self.compared:
            return outcomes
        others = set(self.every or ()).difference(self.compared or ())
        return replace(outcomes, scores={id_: score for id_, score in outcomes.scores.items() if id_ not in others})


def _choices(options: TaskOptions) -> Choices:
    return Choices(**among(options, Choices.__dataclass_fields__))


def _condition(outcomes: Outcomes) -> Condition:
    chosen = outcomes.chosen
    return Condition(
        outcomes.name, outcomes.format, outcomes.sha256, metric=chosen.get("metric"), filter=chosen.get("filter")
    )


def _bounds(given: Sequence[float] | None) -> tuple[float, float]:
    if given is None:
        return 0.0, 1.0
    if np.shape(given) != (2,) or not -1e100 < given[0] < given[1] < 1e100:
        raise InputError(f"--range must be two finite numbers, the lower first; got {given}.")
    return float(given[0]), float(given[1])


def _check_direction(conditions: list[Outcomes]) -> None:
    for outcomes in conditions:
        words = re.findall("[A-Z]+(?![a-z])|[A-Za-z][a-z]*", metric := outcomes.chosen.get("metric", ""))
        if set(map(str.lower, words)) & set(_COSTS.split()):
            raise InputError(f"{quoted(metric)} sounds like a cost. Add --lower-is-better, or --higher-is-better.")


def _named(conditions: list[Outcomes], names: Sequence[str | None], sources: Sequence[Source]) -> list[Outcomes]:
    """Tell files of one name apart by their folders, and failing that by their place."""
    chosen = [name or outcomes.name for name, outcomes in zip(names, conditions, strict=True)]
    folders = [Path(source).parent.name if isinstance(source, str | Path) else "" for source in sources]
    chosen = [
        f"{folder}/{name}" if folder and chosen.count(name) > 1 else name
        for folder, name in zip(folders, chosen, strict=True)
    ]
    chosen = [f"{name} ({place})" if chosen.count(name) > 1 else name for place, name in enumerate(chosen, 1)]
    return [replace(outcomes, name=name) for outcomes, name in zip(conditions, chosen, strict=True)]


def _groups(
    conditions: list[Outcomes], ids: list[str], options: TaskOptions, listed: _Listed
) -> tuple[list[str] | None, dict[str, str]]:
    file, field = options.get("groups"), options.get("group_by")
    if file is not None and field is not None:
        raise InputError("give either --groups or --group-by, not both.")
    if file is not None:
        grouping = read_grouping(located_groups(file), ids, exact=False)
        return list(grouping.groups.values()), {"groups": grouping.supplied_sha256 or ""}
    if field is not None:
        return list(
            checked_groups(_merged_groups(conditions, field), ids, f"--group-by {field}", exact=False).values()
        ), {}
    return None if listed.groups is None else [listed.groups[id_] for id_ in ids], {}


def _merged_groups(conditions: list[Outcomes], field: str) -> Mapping[str, str]:
    merged: dict[str, str] = {}
    for outcomes in conditions:
        for id_, group in outcomes.groups.items():
            if merged.setdefault(id_, group) != group:
                raise InputError(
                    f'{outcomes.name}: task "{id_}" has {field} "{group}" here, and "{merged[id_]}" elsewhere.'
                )
    if not merged:
        raise InputError(f'no task has a field "{field}" to group by. Name another, or give a file with --groups.')
    return merged
