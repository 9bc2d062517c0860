"""Recordings, annotations, frames, detectors and metrics."""
