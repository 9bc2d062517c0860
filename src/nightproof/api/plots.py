"""Each plot as a function that returns a Matplotlib figure."""
