"""Searches for 512 rows at a time, with one bit for each.

A *lane* is one row's bit in every word. A *plane* is a set of nodes for each lane, stored as one
word per node. A *block* is the rows in the lanes, with their planes. A *sweep* is one pass over the
edges, and a *flood* is a flood fill by repeated sweeps.
"""
