"""Paired units in, a verdict out."""
