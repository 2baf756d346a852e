"""The glue to numba: compiling, caching, and the few types that kernels are written in."""
