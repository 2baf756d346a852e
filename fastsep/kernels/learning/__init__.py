"""Kernels for structure learning: listing a search's independence tests, and their statistics.

Tests travel as a *table*: rows of `size + 2` nodes, end to end. A row has x, y, and then the `size`
nodes that are given. Rows with the same x and given set follow each other where they can, and the
statistics do the work that such rows share only once.

Each call does a bounded amount of work, so these kernels need no stop flag.
"""
