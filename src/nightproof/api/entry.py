"""What every public verb does on entry: it takes paths and numbers as they come, and words errors for Python."""

import functools
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, overload

from nightproof.errors import InputError

P = ParamSpec("P")
R = TypeVar("R")
PathLike = str | os.PathLike[str]
Groups = PathLike | Mapping[str, str]
Stages = Mapping[Any, Any] | str | Sequence[str]
TrainedOn = PathLike | Collection[str] | None


def verb(function: Callable[P, R]) -> Callable[P, R]:
    """Give a function NumPy's single values as Python's, and have its refusals name keywords in place of flags."""

    @functools.wraps(function)
    def entered(*arguments: P.args, **keywords: P.kwargs) -> R:
        for name, value in keywords.items():
            keywords[name] = _without_numpy(value)
        try:
            return function(*arguments, **keywords)
        except InputError as error:
            error.name_keywords()
            raise

    return entered


@overload
def located(path: PathLike) -> Path: ...
@overload
def located(path: None) -> None: ...
def located(path: PathLike | None) -> Path | None:
    """A path that holds on any worker, and after any change of directory. `~` is the home folder."""
    return None if path is None else Path(path).expanduser().absolute()


def located_groups(groups: Groups | None) -> Path | Mapping[str, str] | None:
    """`groups` as a path or a mapping."""
    return located(groups) if isinstance(groups, str | os.PathLike) else groups


def _without_numpy(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_without_numpy, value))
    return value.item() if getattr(value, "shape", None) == () else value


def named_stages(stages: Stages | None) -> dict[str, str] | None:
    """The stage of each code, from a mapping whose keys may be numbers, or from text such as `0=wake,1=light`.

    The codes of one device are kept under its name.

    >>> named_stages(["0=wake", "oura:1=deep,2=light"]) == named_stages({0: "wake", "oura": {1: "deep", 2: "light"}})
    True
    """
    pairs: list[tuple[str, str]] = []
    if isinstance(stages, Mapping):
        for key, value in stages.items():
            own = value if isinstance(value, Mapping) else None
            pairs += [(f"{key}:{code}", name) for code, name in own.items()] if own else [(str(key), value)]
    else:
        for text in [stages] if isinstance(stages, str) else stages or ():
            whose, colon, codes = text.rpartition(":")
            for code, _, name in (pair.partition("=") for pair in codes.split(",")):
                pairs.append((f"{whose.strip()}{colon}{code.strip()}", name))
    named = {code.strip(): str(name).strip() for code, name in pairs}
    if len(named) < len(pairs) or not all(named.values()):
        raise InputError("--stages must name each code once, as in 0=wake,1=light,2=deep,3=rem.")
    return named or None


def owned_by(name: str, settings: Mapping[str, str] | None) -> dict[str, str] | None:
    """The settings such as `oura:stage` that are for one device; for an empty name, those that name none."""
    owned = {}
    for key, value in (settings or {}).items():
        whose, _, setting = key.rpartition(":")
        if whose == name:
            owned[setting] = value
    return owned or None


def as_list(given: Any) -> list[Any]:
    """What a keyword was given that takes none, one or several names or paths."""
    if given is None:
        return []
    is_one = not isinstance(given, Iterable) or isinstance(given, str | bytes) or hasattr(given, "columns")
    return [given] if is_one else list(given)


def names_in(given: str | Sequence[str] | None) -> tuple[str, ...] | None:
    """The names in a list, or in text such as `pulse,temperature`."""
    return tuple(dict.fromkeys(name.strip() for text in as_list(given) for name in str(text).split(","))) or None


def field_or_slices(by: Any) -> tuple[str | None, dict[str, str] | None]:
    """`by` as the name of a field, or as the slice of each id. A list has the slices of tasks that go by position."""
    if isinstance(by, list | tuple) and len(by) == 1:
        by = by[0]
    if by is None or isinstance(by, str):
        return by, None
    if not isinstance(by, Iterable):
        raise InputError("--by must be the name of a column, or a mapping from id to slice.")
    pairs = by.items() if hasattr(by, "items") else enumerate(by)
    return None, {str(id_): str(name) for id_, name in pairs}
