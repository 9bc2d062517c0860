"""Per-task outcomes, with one small reader per format."""
