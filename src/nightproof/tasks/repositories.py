"""The repository that a SWE-bench id names."""

import re
from collections.abc import Iterable

_INSTANCE = re.compile(r"([\w.-]{1,100}?)__([\w.-]{1,100})-\d+")


def repositories(tasks: Iterable[str]) -> dict[str, str]:
    """The repository of each task whose id has SWE-bench's form.

    >>> repositories(["pytest-dev__pytest-11148", "HumanEval/0"])
    {'pytest-dev__pytest-11148': 'pytest-dev/pytest'}
    """
    return {task: f"{match[1]}/{match[2]}" for task in tasks if (match := _INSTANCE.fullmatch(task))}
