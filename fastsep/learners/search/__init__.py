"""PC and FCI: from tests of independence to an equivalence class.

- `asking.py` sends the tests in batches, and counts them.
- `skeleton.py` finds the edges, and `possible_dsep.py` is FCI's second stage of that.
- `colliders.py` decides which unshielded triples are colliders.
- `direct.py` does the work of those three for an oracle, without trying subsets.
- `orienting.py` applies the knowledge and the orientation rules, and finds the conflicts.
- `learners.py` has the public functions, and `result.py` what they return.

Nodes are positions in `tests.nodes`. A *table* has a row for each test: x, y and the given nodes.
A *matrix* has a row and a column for each node, and stands for the pairs that are set in it.
"""
