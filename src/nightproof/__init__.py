"""Freeze the test, then prove that B beats A.

Each name is imported when it is first used, so that `compare` never pays for what `freeze` needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nightproof.api import plots
    from nightproof.api.comparing import Comparison, Plan, Ranking, compare, power, rank
    from nightproof.api.evaluating import bundle, demo, detect, report, run, score, verify
    from nightproof.api.freezing import audit, freeze, ingest, split
    from nightproof.api.results import Bundle, Nights, Run, Summary, Verification
    from nightproof.api.study import Report, Study
    from nightproof.errors import InputError
    from nightproof.sleep.detectors.protocol import Detection, Detector, Event
    from nightproof.sleep.features import Normaliser, five_features
    from nightproof.sleep.series import Series
    from nightproof.study.dataset import Dataset, Example

__version__ = "0.1.0"

__all__ = [
    "Bundle",
    "Comparison",
    "Dataset",
    "Detection",
    "Detector",
    "Event",
    "Example",
    "InputError",
    "Nights",
    "Normaliser",
    "Plan",
    "Ranking",
    "Report",
    "Run",
    "Series",
    "Study",
    "Summary",
    "Verification",
    "audit",
    "bundle",
    "compare",
    "demo",
    "detect",
    "five_features",
    "freeze",
    "ingest",
    "plots",
    "power",
    "rank",
    "report",
    "run",
    "score",
    "split",
    "verify",
]

# From the lightest to import to the heaviest.
_HOMES = (
    "errors",
    "api.comparing",
    "api.evaluating",
    "api.freezing",
    "api.study",
    "study.dataset",
    "sleep.detectors.protocol",
)


def __getattr__(name: str) -> object:
    if name == "plots":
        return import_module("nightproof.api.plots")
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f"nightproof.{home}") for home in _HOMES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__
