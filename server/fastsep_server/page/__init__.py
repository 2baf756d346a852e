"""The page for exploring a graph: its files in `static/`, and the RPCs that were made for it."""
