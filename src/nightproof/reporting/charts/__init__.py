"""Plots. Each is described once, as a `model.Chart`; `svg` draws it for a page and `figures` for Matplotlib."""
