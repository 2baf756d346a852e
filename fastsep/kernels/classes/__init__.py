"""Equivalence classes and latent nodes: the kernels that turn one graph into another.

These work on the edges as they are drawn, by position, and need no snapshot. Each takes one graph.
An ensemble comes as the disjoint union of some members, so the result for a connected part must
never depend on the other parts. `fastsep.engine.classes` allocates the arrays, calls the kernels in
turn and words the errors.

- `marked.py`: a graph with a mark at each end of each edge, and its triangles.
- `deductions.py`: the rounds in which Meek's rules (`meek.py`) and FCI's (`fci.py`, `tails.py`)
  orient edges. `separators.py` is what FCI's rules know of the true graph or of the tests.
- `cpdag.py`: from a DAG to its class, and from a class to a member. `repair.py`: from a graph that
  stands for no DAG to one that does.
- `visibility.py`: the arrows that can hide no latent cause. `latents.py` and `districts.py`: the
  edges of a latent projection and of a MAG.

No table has an entry for each two nodes of the graph. Most work is on triangles, and those on an
edge are found from the end with fewer neighbours, so a hub costs no more than its edges.
"""
