"""What `compare`, `rank` and `power` are given, as units to judge: either runs, or outcomes lined up task by task."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property

from nightproof.api.options import PathLike, TaskOptions, among, check_keywords, located, located_groups
from nightproof.comparison.units import Units
from nightproof.errors import InputError, check_choice
from nightproof.files.hashing import sha256
from nightproof.splitting import PARTITIONS
from nightproof.tasks.lineup import Rules, line_up
from nightproof.tasks.manifest import TaskList, read_manifest
from nightproof.tasks.selecting import Choices, Selector
from nightproof.tasks.sources import NamedScores, Source
from nightproof.tasks.unscored import Lineup


class Reader:
    """Reads conditions under one set of keywords."""

    def __init__(self, options: TaskOptions) -> None:
        check_keywords(options, TaskOptions)
        self._options = options

    def conditions_in(self, file: PathLike) -> list[str]:
        """The names of the conditions in one file, if it holds several."""
        return self._selector.conditions(file)

    def read(self, sources: Sequence[Source], names: Sequence[str], *, rename: bool = False) -> Lineup | Units:
        """Read runs or outcomes. A mapping has no name of its own, so it takes the one given."""
        sources = list(map(_plain_source, sources))
        if runs := [source for source in sources if isinstance(source, str | os.PathLike) and is_run(source)]:
            return self._read_runs(runs, len(sources))
        given = [
            name if rename or isinstance(source, Mapping) else None
            for name, source in zip(names, sources, strict=False)
        ]
        rules = among(self._options, Rules.__dataclass_fields__)
        rules["groups"] = located_groups(self._options.get("groups"))
        return line_up(sources, given, self._selector, self._listed, Rules(**rules))

    def _read_runs(self, runs: Sequence[PathLike], sources: int) -> Units:
        if len(runs) < sources:
            raise InputError(
                f"{located(runs[0])} is a run, and can be compared only with other runs. Check the other paths."
            )
        if unused := [name for name, value in self._options.items() if value and name != "metric"]:
            raise InputError(f"--{unused[0].replace('_', '-')} is for outcome files. Runs take only --metric.")
        from nightproof.study.comparing import units_of
        from nightproof.study.runs import StoredRun

        return units_of([StoredRun.open(located(run)) for run in runs], self._options.get("metric"))

    @cached_property
    def _selector(self) -> Selector:
        return Selector(Choices(**among(self._options, Choices.__dataclass_fields__)), self._listed.every)

    @cached_property
    def _listed(self) -> TaskList:
        manifest, folder, partition = (
            self._options.get("manifest"),
            self._options.get("frozen"),
            self._options.get("partition"),
        )
        ids = None if manifest is None else read_manifest(manifest)
        if folder is not None:
            return _frozen_tasks(folder, partition or "validation", ids)
        if partition is not None:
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


def _frozen_tasks(folder: PathLike, partition: str, manifest: list[str] | None) -> TaskList:
    from nightproof.study.frozen import read_frozen

    check_choice("--partition", partition, PARTITIONS)
    frozen = read_frozen(located(folder))
    if manifest is not None and set(manifest) != frozen.groups.keys():
        raise InputError(f"the manifest does not list the tasks that {folder} was frozen with. Leave out --manifest.")
    return TaskList(
        every=frozen.ids("all"),
        compared=frozen.ids(partition),
        groups=frozen.groups if frozen.protocol.supplied_groups_sha256 else None,
        hashes={"frozen": sha256(frozen.files["protocol.json"])},
        notes=(f"Only the frozen {partition} partition is compared.",),
    )
