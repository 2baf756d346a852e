"""A proof of connection that needs no search.

If two nodes hang in the same tree of the spanning forest, and no node of Z lies between either of
them and the root, then the root is a common ancestor along paths that Z leaves open. Preorder
numbers tell that with one comparison for each node of Z. In a large graph most connected pairs
have such a proof, however far apart they are.
"""

from fastsep.kernels.local.scratch import NONE
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import ENTER, LEAVE, ROOT, Snapshot, parents, tree_entry

# Where a node's own way up is blocked, this many parents and nodes of Z are tried for a way round.
_DETOURS = 6


@step
def _is_clear_above(g: Snapshot, v: int, z: Span) -> bool:
    number, blocked = tree_entry(g, v)[ENTER], False
    for position in z:
        wall = tree_entry(g, g.rank[position])
        blocked |= (wall[ENTER] <= number) & (number < wall[LEAVE])
    return not blocked


@step
def _few_parents(g: Snapshot, v: int) -> Span:
    return window(parents(g, v), 0, min(len(parents(g, v)), _DETOURS))


@step
def _root_above_parents(g: Snapshot, v: int, z: Span) -> int:
    for u in _few_parents(g, v):
        if _is_clear_above(g, u, z):
            return int(tree_entry(g, u)[ROOT])
    return NONE


@step
def _open_root(g: Snapshot, v: int, z: Span) -> int:
    """A root that an open path joins to v, or NONE if none is in sight.

    The path runs down from the root to v, to a parent of v, or to a child of v that is in Z.
    """
    if _is_clear_above(g, v, z):
        return int(tree_entry(g, v)[ROOT])
    root = _root_above_parents(g, v, z)
    for position in window(z, 0, min(len(z), _DETOURS)):
        for u in _few_parents(g, g.rank[position]):
            if u == v and root == NONE:
                root = _root_above_parents(g, g.rank[position], z)
    return root


@step
def has_witness(g: Snapshot, x: int, y: int, z: Span) -> bool:
    """True if the nodes at positions x and y are surely connected given Z. False says nothing."""
    root = _open_root(g, g.rank[x], z)
    return root != NONE and root == _open_root(g, g.rank[y], z)
