"""What `compare`, `rank` and `power` are given, as units to judge: either runs, or outcomes lined up task by task."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from nightproof.api.entry import PathLike, located
from nightproof.api.metrics import Wanted
from nightproof.comparison.ranking import MAX_CONDITIONS
from nightproof.comparison.suite import Measured
from nightproof.errors import InputError, check_choice, quoted, some
from nightproof.files.hashing import sha256
from nightproof.protocol.lists import IdList
from nightproof.protocol.looks import Ledger
from nightproof.protocol.splitting import PARTITIONS
from nightproof.tasks.lineup import Lineup
from nightproof.tasks.lining_up import Rules, line_up
from nightproof.tasks.manifest import TaskList, read_manifest
from nightproof.tasks.names import words_of
from nightproof.tasks.selecting import Choices, OpenSources, Selector
from nightproof.tasks.sources import Source
from nightproof.tasks.values import Within, is_by_position, is_frame, is_path, only_shard


@dataclass(frozen=True, eq=False, kw_only=True)
class Reader:
    """Reads conditions under one set of keywords. Only a `suite` may have slices and several `metrics`."""

    metrics: Sequence[Wanted]
    choices: Choices
    rules: Rules
    manifest: IdList | None
    frozen: Path | None
    partition: str | None
    suite: bool = False
    is_growing: bool = False

    def __post_init__(self) -> None:
        if len(self.metrics) > 1 and not self.suite:
            raise InputError("give one --metric. Only compare takes several.")

    def given(self) -> list[str]:
        """The keywords that were given."""
        keywords = vars(self.choices) | vars(self.rules) | {"metric": self.metrics[0].name}
        keywords |= {"manifest": self.manifest, "frozen": self.frozen, "partition": self.partition}
        return [name for name, value in keywords.items() if value is not None and value is not False]

    def read_many(self, conditions: Sequence[Any]) -> Lineup | Measured:
        """Read the conditions of a ranking: several, or one list, mapping, data frame or file that holds them all."""
        is_a_collection = len(conditions) == 1 and not isinstance(conditions[0], str | os.PathLike)
        given: Any = conditions[0] if is_a_collection else conditions
        if is_frame(given):
            given = conditions_in(given, self.selector)
        sources: list[Source] = list(given.values() if isinstance(given, Mapping) else given)
        if len(sources) == 1 and isinstance(file := sources[0], str | os.PathLike) and not is_run(file):
            sources = [f"{os.fspath(file)}::{name}" for name in self.selector.conditions(file)] or sources
        if not 2 <= len(sources) <= MAX_CONDITIONS:
            raise InputError(
                f"rank takes 2 to {MAX_CONDITIONS} conditions; got {len(sources):,}. "
                "Name those within a file as FILE::NAME."
            )
        if isinstance(given, Mapping):
            return self.read(sources, list(map(str, given)), rename=True)[0]
        return self.read(sources, [f"condition {place}" for place in range(1, len(sources) + 1)])[0]

    def against_itself(self, source: Source) -> list[Source]:
        """Outcomes are read once, and doubled afterwards. A run is opened twice."""
        source = only_shard(source)
        return [source] * (2 if is_run(source) else 1)

    def sides_of(self, source: Source) -> list[Source]:
        """The baseline and the candidate in one table of a judge's winners."""
        source = only_shard(source)
        is_file = isinstance(source, str | os.PathLike) and not is_run(source)
        names = self.selector.competitors(source) if is_file or is_frame(source) else []
        if not names:
            raise InputError("give exactly one of --b and --aa.")
        from nightproof.tasks.readers.winners import says_which_is_first

        if not says_which_is_first(names):
            raise InputError(f"nothing says which of {some(names)} is the baseline. Give each side as FILE::NAME.")
        return [f"{os.fspath(source)}::{name}" if is_file else Within(source, name) for name in names]

    def read(
        self, sources: Sequence[Source], names: Sequence[str], *, rename: bool = False, listed: TaskList | None = None
    ) -> list[Lineup] | list[Measured]:
        """Read runs or outcomes, by each metric. A value from Python has no name, so it takes the one given."""
        sources = list(map(only_shard, sources))
        if runs := [source for source in sources if is_run(source)]:
            measured = self._read_runs(runs, len(sources))
            return [_renamed(each, names) for each in measured] if rename else measured
        if len(sizes := {len(source) for source in sources if is_by_position(source)}) > 1:
            raise InputError(f"lists are paired by order, and these have {some(sorted(sizes))} scores. Give them ids.")
        given = [name if rename or not is_path(source) else None for name, source in zip(names, sources, strict=False)]
        first, *others = self.metrics
        rules = replace(self.rules, **{key: value for key, value in _said_of(first).items() if value is not None})
        listed = listed or self._listed
        lineups = [line_up(sources, given, self.selector, listed, rules)]
        if others and self.rules.lower_is_better and lineups[0].sides[0].metric.lower_is_better is False:
            raise InputError(f"--lower-is-better is for the first metric, {first.name}. For another, write NAME:lower.")
        for metric in others:
            lineups.append(self._read_another(sources, given, metric, lineups[0], listed))
        return lineups

    def _read_another(
        self, sources: Sequence[Source], names: list[str | None], metric: Wanted, first: Lineup, listed: TaskList
    ) -> Lineup:
        """It is no further look at a frozen test, and it is a mean of the repeats however the first is reduced."""
        selector, listed = self.selector.of_another(str(metric.name)), replace(listed, ledger=None)
        try:
            lineup = line_up(sources, names, selector, listed, replace(self.rules, reduce=None, **_said_of(metric)))
        except InputError as error:
            raise InputError(f"for the metric {quoted(metric.name)}: {error.for_command}") from None
        if lineup.sides[0].metric.name is None or lineup.sides[0].metric.is_condition:
            raise InputError(f"{lineup.sides[0].name} has only one score. Give one --metric.")
        if lineup.scoring.scale.unit is not None:  # It gates nothing, and the worst amount would only distort its mean.
            lineup = replace(lineup, unscored="drop")
        return replace(lineup, standings=first.standings)

    def _read_runs(self, runs: Sequence[PathLike], sources: int) -> list[Measured]:
        if len(runs) < sources:
            raise InputError(
                f"{located(runs[0])} is a run, and can be compared only with other runs. Check the other paths."
            )
        by = self.choices.by or ("subgroup" if self.rules.slices else None)
        allowed = ("metric", "by", "slices", "groups") if by else ("metric",)
        if unused := [name for name in self.given() if name not in allowed]:
            raise InputError(f"--{unused[0].replace('_', '-')} is for outcome files. Runs take only --metric and --by.")
        if any(each != Wanted(each.name) for each in self.metrics):
            raise InputError("the metrics of runs have their own direction and range. Give only their names.")
        from nightproof.study.judging import measured
        from nightproof.study.runs import StoredRun
        from nightproof.study.subgroups import subgroups_of

        opened = [StoredRun.open(located(run)) for run in runs]
        subgroups = self.rules.slices or (subgroups_of(opened[0], by, self.rules.groups) if by else {})
        return [measured(opened, each.name, by, subgroups) for each in self.metrics]

    @cached_property
    def selector(self) -> Selector:
        """That of the first metric."""
        first, *others = (each.name for each in self.metrics)
        choices = replace(self.choices, metric=first)
        sources = OpenSources(
            choices, self._listed.every, other_metrics=list(map(str, others)), is_growing=self.is_growing
        )
        return Selector(choices, sources, slices=self.suite)

    @cached_property
    def _listed(self) -> TaskList:
        ids = None if self.manifest is None else read_manifest(self.manifest)
        if self.frozen is not None:
            return _frozen_tasks(self.frozen, self.partition or "validation", ids)
        if self.partition is not None:
            raise InputError("--partition chooses a part of a frozen split. Give that split with --frozen.")
        return TaskList() if ids is None else TaskList.of(ids)


def is_run(source: Source) -> bool:
    """Whether a source is the folder of a study's run."""
    if not isinstance(source, str | os.PathLike):
        return False
    return os.path.exists(located(source) / "run.json")  # noqa: PTH110 (Path.exists raises on a long FILE::NAME.)


def conditions_in(frame: Any, selector: Selector) -> dict[str, Source]:
    """The conditions of a data frame. Unless it names them as a file would, each of its columns is one."""
    has_ids = any(words_of(str(name))[-1:] == ("id",) for name in frame.columns)
    if hasattr(frame, "iloc") and all(kind.kind in "biuf" for kind in frame.dtypes) and not has_ids:
        return dict(frame.items())
    return {name: Within(frame, name) for name in selector.conditions(frame)}


def _renamed(measured: Measured, names: Sequence[str]) -> Measured:
    conditions = [
        msgspec.structs.replace(each, name=name) for each, name in zip(measured.whole.conditions, names, strict=True)
    ]
    return measured._replace(whole=replace(measured.whole, conditions=conditions))


def _said_of(metric: Wanted) -> dict[str, Any]:
    return {"lower_is_better": metric.lower_is_better, "range": metric.range}


def _frozen_tasks(folder: Path, partition: str, manifest: list[str] | None) -> TaskList:
    from nightproof.study.frozen import read_frozen

    check_choice("--partition", partition, PARTITIONS)
    frozen = read_frozen(folder)
    if manifest is not None and set(manifest) != frozen.groups.keys():
        raise InputError(f"the manifest does not list the tasks that {folder} was frozen with. Leave out --manifest.")
    if not frozen.ids(partition):
        raise InputError(
            f"{folder} has no tasks in its {partition} partition. Choose another, as with --partition test."
        )
    digest = sha256(frozen.files["protocol.json"])
    return TaskList(
        ledger=Ledger.read(folder, digest) if partition == "test" else None,
        every=frozen.ids("all"),
        compared=frozen.ids(partition),
        groups=frozen.groups if frozen.protocol.supplied_groups_sha256 else None,
        hashes={"frozen": digest},
        notes=(f"Only the frozen {partition} partition is compared.",),
    )
