"""The keywords that several verbs share. Each is the flag of the same name."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    from concurrent.futures import Executor

PathLike = str | os.PathLike[str]
Groups = PathLike | Mapping[str, str]


class TaskOptions(TypedDict, total=False):
    """How `compare`, `rank` and `power` read outcomes. For runs, only `metric` applies."""

    manifest: PathLike | Iterable[str] | Mapping[str, Any] | None
    frozen: PathLike | None
    partition: str | None
    allow_graded: bool
    range: tuple[float, float] | None
    lower_is_better: bool | None
    groups: Groups | None
    group_by: str | None
    unscored: str | None
    format: str | None
    metric: str | None
    filter: str | None
    task: str | None
    id_column: str | None
    repeat_column: str | None
    condition_column: str | None
    duplicates: str | None


class WorkerOptions(TypedDict, total=False):
    """Where per-series work runs: on so many local threads, on a Dask cluster, or on any executor."""

    workers: int | None
    scheduler: str | None
    executor: "Executor | None"


class SourceOptions(WorkerOptions, total=False):
    """What a user may have to say about their recordings and annotations."""

    timezone: str | None
    date_format: str | None
    diary_date: str | None
    enmo_unit: str | None
    angle_unit: str | None
    columns: Mapping[str, str] | None
    twelve_hour: bool
    trust_clock: bool


class FreezeOptions(SourceOptions, total=False):
    """How `freeze` and `run` make a study."""

    events: PathLike | None
    labels: PathLike | None
    seed: int | None
    groups: Groups | None
    context: int | None
    metric: str
    frozen: PathLike | None
    parquet: PathLike | None


def check_keywords(given: Mapping[str, object], known: Any) -> None:
    """Refuse an unknown keyword, as Python does where keywords are spelled out."""
    if unknown := sorted(given.keys() - known.__annotations__.keys()):
        raise TypeError(
            f"unexpected keyword argument {unknown[0]!r}; the options are {', '.join(known.__annotations__)}"
        )


def among(given: Mapping[str, object], names: Collection[str]) -> dict[str, Any]:
    """The keywords with these names."""
    return {name: value for name, value in given.items() if name in names}


def plain(**numbers: Any) -> dict[str, Any]:
    """Keywords with NumPy's numbers as Python's."""
    return {name: value.item() if hasattr(value, "item") else value for name, value in numbers.items()}


def located(path: PathLike) -> Path:
    """A path that holds on any worker, and after any change of directory."""
    return Path(path).expanduser().absolute()


def located_groups(groups: Groups | None) -> Path | Mapping[str, str] | None:
    """`groups` as a path or a mapping."""
    return located(groups) if isinstance(groups, str | os.PathLike) else groups
