"""Numbers and names as a reader expects them."""

import math
from dataclasses import dataclass, replace
from typing import Self

from nightproof.comparison.results import Comparison, Scale
from nightproof.errors import counted

METHODS = {
    "exact_mcnemar": "exact McNemar",
    "gaffke": "Gaffke's test",
    "group_jackknife": "jackknife",
}
TOO_FEW = "too little evidence for an interval"
HELD_OUT = "A run is held out if it learned nothing from the people on whom it is scored."
SIMULATED = "The data is simulated: these numbers say nothing about accuracy on people."


@dataclass(frozen=True)
class Numbers:
    """Writes the scores on one scale. Those from 0 to 1 are percentages, but for amounts and named metrics."""

    percent: bool
    digits: int
    unit: str = ""

    @classmethod
    def on(cls, scale: Scale, *limits: float) -> Self:
        """Use enough digits that none of these limits passes for zero."""
        percent = scale.metric is None and scale.unit is None and (scale.low, scale.high) == (0, 1)
        width = 1.0
        if scale.metric is None:
            whole = math.inf if scale.high is None else scale.high - scale.low
            width = min(whole, 10 * max(map(abs, limits), default=0) or math.inf)
        usual = 1 if percent else min(9, max(0, 3 - math.floor(math.log10(1 if math.isinf(width) else width) + 0.1)))
        smallest = min((abs(limit) * (100 if percent else 1) for limit in limits if limit), default=1)
        return cls(percent, max(usual, min(usual + 6, -math.floor(math.log10(2 * smallest)))), scale.unit or "")

    def telling_apart(self, first: float, second: float) -> "Numbers":
        """With as many more digits as two values need to look different."""
        finer = (replace(self, digits=self.digits + more) for more in range(5))
        return next((numbers for numbers in finer if numbers.bare(first) != numbers.bare(second)), self)

    def bare(self, value: float | None, sign: str = "") -> str:
        """A score or difference without its unit."""
        return "n/a" if value is None else f"{round(value * (100 if self.percent else 1), 12):{sign}z,.{self.digits}f}"

    def score(self, value: float | None) -> str:
        """A score, such as 70.6%."""
        return "n/a" if value is None else self._with_unit(self.bare(value), "%")

    def difference(self, value: float, sign: str = "") -> str:
        """A difference, such as 3.8 points."""
        return self._with_unit(self.bare(value, sign), " points")

    def between(self, low: float | None, high: float | None) -> str:
        """The limits of an interval."""
        return "n/a" if low is None else f"{self.bare(low)} to {self.bare(high)}"

    def _with_unit(self, number: str, if_percent: str) -> str:
        if self.percent:
            return number + if_percent
        if self.unit in ("$", "€", "£", "¥"):
            sign = number[0] if number[0] in "+-" else ""
            return sign + self.unit + number.removeprefix(sign)
        return f"{number} {self.unit}".rstrip()


def numbers_of(result: Comparison) -> Numbers:
    """How to write the numbers of a comparison."""
    limits = result.interval.low, result.interval.high
    with_margin = Numbers.on(result.scale, *limits, result.decision.margin or 0)
    return max(Numbers.on(result.scale, *limits), with_margin, key=lambda numbers: numbers.digits)


def sides(result: Comparison) -> tuple[str, str]:
    """What to call the two in a sentence: runs have short names, and files seldom do."""
    return (result.a.name, result.b.name) if result.units == "people" and result.a.name != result.b.name else ("A", "B")


def independent_units(result: Comparison) -> str:
    """What the evidence is counted in: people, tasks, or groups of tasks."""
    return "groups" if result.units == "tasks" and result.n_groups else result.units


def people(n: int) -> str:
    """So many people."""
    return counted(n, "person", "people")


def recordings(n: int) -> str:
    """So many recordings."""
    return counted(n, "recording")


def leak(seen: int | None, of: int | None) -> str | None:
    """What is known of a run's leakage, if anything is.

    >>> leak(30, 43)
    '30 of these 43 people were in its training'
    """
    if not seen or not of:
        return None
    if of == 1:
        return "this person was in its training"
    return f"{seen:,} of these {of:,} people {'was' if seen == 1 else 'were'} in its training"


def p_text(p: float, alpha: float) -> str:
    """A p-value to two digits, or to as many as keep it on its side of alpha.

    >>> p_text(0.0248, 0.05), p_text(0.04996, 0.05), p_text(0.0, 0.05)
    ('= 0.025', '= 0.04996', '< 1e-300')
    """
    if p < 1e-300:
        return "< 1e-300"
    return "= " + next(text for digits in range(2, 18) if (float(text := f"{p:.{digits}g}") < alpha) == (p < alpha))


def confidence(alpha: float) -> str:
    """A confidence level, such as 95%."""
    missed = float(f"{100 * alpha:.3g}")
    return f"{100 - missed:.12g}%"


def listed(names: list[str] | tuple[str, ...], most: int = 3) -> str:
    """A few names in a phrase.

    >>> listed(["a", "b", "c"]), listed(["a", "b", "c"], 2)
    ('a, b and c', 'a, b and 1 more')
    """
    shown = [*names[:most], *([f"{len(names) - most:,} more"] if len(names) > most else [])]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
