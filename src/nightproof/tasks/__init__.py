"""Per-task outcomes: read each file into a long table, select a condition from it, and pair the conditions."""
