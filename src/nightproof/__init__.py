"""Freeze the test, then prove that B beats A."""

__version__ = "0.1.0"
