"""From users' recordings to checked series."""
