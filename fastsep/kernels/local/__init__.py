"""Searches for one row at a time, which visit only the part of the graph that decides it.

Costs and budgets are counted in *visits*: the nodes and edges that a search touches.
"""
