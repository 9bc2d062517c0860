"""Per-task outcomes, with one small reader per format."""

from nightproof.outcomes.manifest import read_manifest
from nightproof.outcomes.record import Choices, Outcomes
from nightproof.outcomes.sources import FORMATS, Source, read_outcomes

__all__ = ["FORMATS", "Choices", "Outcomes", "Source", "read_manifest", "read_outcomes"]
