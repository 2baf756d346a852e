"""Graphs as other tools hold them: their objects, matrices, attributes and time series.

A reader here, or in `fastsep.formats`, fills a `GraphBuilder` with what its source says, and knows
no rule of any kind of graph. `fastsep.graph.building.finish` then checks the result.
"""
