"""The metrics of a comparison, each with its own direction and range."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nightproof.errors import InputError, some

_NUMBER = r"-?\d+(?:\.\d+)?"
_SUFFIX = re.compile(rf"(?P<name>.+):(?:(?P<way>lower|higher)|(?P<low>{_NUMBER})\.\.(?P<high>{_NUMBER}))")
_MOST = 50


class Wanted(NamedTuple):
    """A metric's name, and what the user said of it."""

    name: str | None
    lower_is_better: bool | None = None
    range: tuple[float, float] | None = None


def wanted_metrics(given: str | Sequence[str] | None) -> list[Wanted]:
    """At least one, which has no name where none was given.

    >>> wanted_metrics(["accuracy", "rating:lower:1..5"])[1]
    Wanted(name='rating', lower_is_better=True, range=(1.0, 5.0))
    """
    wanted = list(map(_parsed, [given] if isinstance(given, str) else given or ()))
    names = [each.name for each in wanted]
    if len(set(names)) < len(names) or len(names) > _MOST:
        raise InputError(f"--metric takes up to {_MOST} names, each once; got {some(names)}.")
    return wanted or [Wanted(None)]


def _parsed(text: str) -> Wanted:
    if not (match := _SUFFIX.fullmatch(str(text))):
        return Wanted(str(text))
    rest = _parsed(match["name"])
    if match["way"]:
        return rest._replace(lower_is_better=match["way"] == "lower")
    return rest._replace(range=(float(match["low"]), float(match["high"])))
