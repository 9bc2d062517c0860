"""Freeze the test, then prove that B beats A.

Each name is imported when it is first used, so that `compare` never pays for what `freeze` needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nightproof import plots
    from nightproof.api.comparing import compare, power, rank
    from nightproof.api.detecting import detect
    from nightproof.api.evaluating import bundle, report, score, verify
    from nightproof.api.freezing import demo, freeze, run
    from nightproof.api.results import Bundle, Nights, Run, Summary, Verification
    from nightproof.api.steps import audit, ingest, simulate, split
    from nightproof.api.stopping import plan, trial
    from nightproof.api.study import Report, Study
    from nightproof.api.verdicts import Comparison, Outlook, Plan, Ranking
    from nightproof.errors import InputError
    from nightproof.sleep.detectors.protocol import Detection, Detector, Event
    from nightproof.sleep.features import Normaliser, five_features
    from nightproof.sleep.series import Series
    from nightproof.study.dataset import Dataset, Example

__version__ = "0.2.0"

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
    "Outlook",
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
    "plan",
    "plots",
    "power",
    "rank",
    "report",
    "run",
    "score",
    "simulate",
    "split",
    "trial",
    "verify",
]

_NAMES_BY_MODULE = {
    "api.comparing": ("compare", "power", "rank"),
    "api.detecting": ("detect",),
    "api.evaluating": ("bundle", "report", "score", "verify"),
    "api.freezing": ("demo", "freeze", "run"),
    "api.results": ("Bundle", "Nights", "Run", "Summary", "Verification"),
    "api.steps": ("audit", "ingest", "simulate", "split"),
    "api.study": ("Report", "Study"),
    "api.verdicts": ("Comparison", "Outlook", "Plan", "Ranking"),
    "api.stopping": ("plan", "trial"),
    "errors": ("InputError",),
    "sleep.detectors.protocol": ("Detection", "Detector", "Event"),
    "sleep.features": ("Normaliser", "five_features"),
    "sleep.series": ("Series",),
    "study.dataset": ("Dataset", "Example"),
}


def __getattr__(name: str) -> object:
    if name == "plots":
        return import_module("nightproof.plots")
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"nightproof.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
