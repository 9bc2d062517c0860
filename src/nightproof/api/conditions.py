"""What `compare`, `rank` and `power` are given, as units to judge: either runs, or outcomes lined up task by task."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nightproof.api.entry import PathLike, located
from nightproof.comparison.ranking import MAX_CONDITIONS
from nightproof.comparison.units import Units
from nightproof.errors import InputError, check_choice
from nightproof.files.hashing import sha256
from nightproof.protocol.lists import IdList
from nightproof.protocol.looks import Ledger
from nightproof.protocol.splitting import PARTITIONS
from nightproof.tasks.lineup import Rules, line_up
from nightproof.tasks.manifest import TaskList, read_manifest
from nightproof.tasks.selecting import Choices, Selector
from nightproof.tasks.sources import NamedScores, Source
from nightproof.tasks.unscored import Lineup


@dataclass(frozen=True, eq=False, kw_only=True)
class Reader:
    """Reads conditions under one set of keywords."""

    choices: Choices
    rules: Rules
    manifest: IdList | None
    frozen: Path | None
    partition: str | None

    def given(self) -> list[str]:
        """The keywords that were given."""
        keywords = vars(self.choices) | vars(self.rules)
        keywords |= {"manifest": self.manifest, "frozen": self.frozen, "partition": self.partition}
        return [name for name, value in keywords.items() if value is not None and value is not False]

    def read_many(self, conditions: Sequence[Any]) -> Lineup | Units:
        """Read the conditions of a ranking: several, or one list, mapping, data frame or file that holds them all."""
        is_a_collection = len(conditions) == 1 and not isinstance(conditions[0], str | os.PathLike)
        given: Any = conditions[0] if is_a_collection else conditions
        if hasattr(given, "columns"):  # A data frame, with a column for each condition.
            given = dict(given.items())
        sources: list[Source] = list(given.values() if isinstance(given, Mapping) else given)
        if len(sources) == 1 and isinstance(file := sources[0], str | os.PathLike) and not is_run(file):
            sources = [f"{os.fspath(file)}::{name}" for name in self._selector.conditions(file)] or sources
        if not 2 <= len(sources) <= MAX_CONDITIONS:
            raise InputError(
                f"rank takes 2 to {MAX_CONDITIONS} conditions; got {len(sources):,}. "
                "Name those within a file as FILE::NAME."
            )
        if isinstance(given, Mapping):
            return self.read(sources, list(map(str, given)), rename=True)
        return self.read(sources, [f"condition {place}" for place in range(1, len(sources) + 1)])

    def read(self, sources: Sequence[Source], names: Sequence[str], *, rename: bool = False) -> Lineup | Units:
        """Read runs or outcomes. A mapping has no name of its own, so it takes the one given."""
        sources = list(map(_plain_source, sources))
        if runs := [source for source in sources if isinstance(source, str | os.PathLike) and is_run(source)]:
            return self._read_runs(runs, len(sources))
        given = [
            name if rename or isinstance(source, Mapping) else None
            for name, source in zip(names, sources, strict=False)
        ]
        return line_up(sources, given, self._selector, self._listed, self.rules)

    def _read_runs(self, runs: Sequence[PathLike], sources: int) -> Units:
        if len(runs) < sources:
            raise InputError(
                f"{located(runs[0])} is a run, and can be compared only with other runs. Check the other paths."
            )
        if unused := [name for name in self.given() if name != "metric"]:
            raise InputError(f"--{unused[0].replace('_', '-')} is for outcome files. Runs take only --metric.")
        from nightproof.study.judging import units_of
        from nightproof.study.runs import StoredRun

        return units_of([StoredRun.open(located(run)) for run in runs], self.choices.metric)

    @cached_property
    def _selector(self) -> Selector:
        return Selector(self.choices, self._listed.every)

    @cached_property
    def _listed(self) -> TaskList:
        ids = None if self.manifest is None else read_manifest(self.manifest)
        if self.frozen is not None:
            return _frozen_tasks(self.frozen, self.partition or "validation", ids)
        if self.partition is not None:
            raise InputError("--partition chooses a part of a frozen split. Give that split with --frozen.")
        return TaskList() if ids is None else TaskList.of(ids)


def is_run(path: PathLike) -> bool:
    """Whether a path is the folder of a study's run."""
    return os.path.exists(located(path) / "run.json")  # noqa: PTH110 (Path.exists raises on a long FILE::NAME.)


def _plain_source(source: Source) -> Source:
    """A list of one shard as that shard, and a pandas Series as a mapping."""
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    if hasattr(source, "columns"):
        raise InputError('give one column of a data frame, with the ids as its index: frame.set_index("id")["score"].')
    if hasattr(source, "iloc") and hasattr(source, "to_dict"):
        return NamedScores(source.to_dict(), getattr(source, "name", None))
    return source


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
