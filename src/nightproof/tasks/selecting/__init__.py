"""The only step that chooses, or asks: which files, sheets, columns and rows are a condition's outcomes."""

from nightproof.tasks.selecting.choices import Choices
from nightproof.tasks.selecting.opening import OpenSources
from nightproof.tasks.selecting.selector import Selector

__all__ = ["Choices", "OpenSources", "Selector"]
