"""The detector protocol and the built-in detectors."""
