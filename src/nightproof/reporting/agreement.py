"""Agreement on measures and on stages, as tables and sentences."""

from collections.abc import Iterator

from nightproof.reporting.blocks import TextTable
from nightproof.sleep.metrics.agreement import Agreement, MeanAndSD
from nightproof.sleep.metrics.estimates import Estimate
from nightproof.sleep.metrics.measures import MEASURES
from nightproof.sleep.metrics.stages import Figure, StageMetrics
from nightproof.sleep.metrics.trends import Line
from nightproof.sleep.stages import written

_OF_A_STAGE = {
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "precision": "precision",
    "negative_predictive_value": "NPV",
    "f1": "F1",
}


def cells(estimate: Estimate, digits: int = 3) -> tuple[str, str]:
    """A value and its interval."""
    return _number(estimate.value, digits), _between(estimate.low, estimate.high, digits)


def agreement_table(agreement: Agreement, *, with_means: bool = False) -> TextTable:
    """Each measure's bias and limits, as constants."""
    means = ("reference (SD)", "observed (SD)") if with_means else ()
    header = ("observed minus reference", "n", *means, "bias", "95% interval", "limits of agreement")
    rows = [
        (
            f"{MEASURES[name]} ({limits.unit})",
            f"{limits.n:,}",
            *(map(_mean_and_sd, (limits.reference, limits.observed)) if with_means else ()),
            *cells(limits.bias, 1),
            _between(limits.loa_low.value, limits.loa_high.value, 1),
        )
        for name, limits in agreement.measures.items()
    ]
    return TextTable("<".ljust(len(header), ">"), header, rows)


def trends(agreement: Agreement) -> Iterator[str]:
    """The measures whose bias or limits are no constants."""
    for name, limits in agreement.measures.items():
        if limits.trend and limits.trend.bias and limits.trend.half_width:
            bias, half_width = _line(limits.trend.bias), _line(limits.trend.half_width)
            unit = "minutes after noon" if name in ("onset", "wakeup") else limits.unit
            yield (
                f"Where the reference's {MEASURES[name]} is x {unit}, the bias is {bias}, with limits of "
                f"± ({half_width}). These lines hold only over the range of x that was seen."
            )


def stage_table(stages: StageMetrics) -> TextTable:
    """Each stage against all the others: pooled, and then by person."""
    rows = [
        (written(stage), *(_figure(figures[name]) for name in _OF_A_STAGE))
        for stage, figures in stages.by_stage.items()
    ]
    return TextTable("<>>>>>", ("stage", *_OF_A_STAGE.values()), rows)


def by_person(mean: float | None, sd: float | None) -> str:
    """A mean over people, with its standard deviation."""
    return f"{_number(mean, 2)} ± {_number(sd, 2)}"


def _figure(figure: Figure) -> str:
    return f"{_number(figure.pooled.value, 2)} ({by_person(figure.mean, figure.sd)})"


def _mean_and_sd(found: MeanAndSD | None) -> str:
    return "n/a" if found is None else f"{found.mean:z.1f} ({_number(found.sd, 1)})"


def _line(line: Line) -> str:
    slope = f" {'−' if line.slope < 0 else '+'} {abs(line.slope):.3f}x" if line.slope else ""
    return f"{line.intercept:z.1f}{slope}"


def _number(value: float | None, digits: int) -> str:
    return "n/a" if value is None else f"{value:z.{digits}f}"


def _between(low: float | None, high: float | None, digits: int) -> str:
    return "n/a" if low is None or high is None else f"{low:z.{digits}f} to {high:z.{digits}f}"
