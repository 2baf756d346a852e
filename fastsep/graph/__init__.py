"""`Graph`, `Ensemble` and `LaggedGraph`: their kinds, and how to build and compare them.

Importing this package loads no compiled code. Work that needs the engine goes through `seam.py`.
"""
