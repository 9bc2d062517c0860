"""The options of a comparison, checked once."""

import math
from dataclasses import dataclass

from nightproof.errors import InputError, check_choice, check_whole
from nightproof.stats.bootstrap import MAX_RESAMPLES


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the flag of that name."""

    alpha: float = 0.05
    boot: int | None = None
    seed: int = 42
    margin: float | None = None
    require: str | None = None
    fail_if: str | None = None
    average: str | None = None

    def __post_init__(self) -> None:
        check_between("--alpha", self.alpha, 0, 1)
        check_whole("--seed", self.seed, 0)
        if self.boot is not None:
            check_whole("--boot", self.boot, 1, MAX_RESAMPLES)
        if self.margin is not None:
            check_between("--margin", self.margin, 0, math.inf)
        if self.require is not None:
            check_choice("--require", self.require, ("better", "no-worse"))
        if self.fail_if is not None:
            check_choice("--fail-if", self.fail_if, ("worse",))
        if self.average is not None:
            check_choice("--average", self.average, ("macro", "pooled"))
        if self.require and self.fail_if:
            raise InputError("give one gate: --require asks for proof that B is good, and --fail-if that it is bad.")
        if self.require == "no-worse" and self.margin is None:
            raise InputError("--require no-worse needs --margin, the loss that you would accept, such as 0.02.")


def check_between(option: str, value: object, low: float, high: float) -> None:
    """Refuse anything but a number strictly between low and high."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not low < value < high:
        allowed = f"above {low:g}" if math.isinf(high) else f"above {low:g} and below {high:g}"
        raise InputError(f"{option} must be a number {allowed}; got {value!r}.")
