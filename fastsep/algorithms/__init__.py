"""Graph algorithms in numpy and Python, by subject. They take a `Structure`, and load no numba."""
