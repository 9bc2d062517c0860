"""Per-series tallies, and the metrics that pool them."""
