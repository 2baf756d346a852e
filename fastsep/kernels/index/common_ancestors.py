"""A proof of connection that needs no search.

If two nodes are in the same tree of the spanning forest, and no node of Z lies between either of
them and the root, then the root is a common ancestor along paths that Z leaves open. Preorder
numbers tell that with one comparison for each node of Z. In a large graph most connected pairs
have such a proof, however far apart they are. The ways down from a root may follow `--` edges too.
"""

from fastsep.kernels.index.forest import ENTER, LEAVE, MAIN, ROOT, tree_entry
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import Snapshot, children, parents

# Where a node's own way up is blocked, this many parents and nodes of Z are tried for a way round.
_DETOURS = 6
NO_ROOT = 1 << 31


@step
def _is_clear_above(g: Snapshot, v: int, z: Span) -> bool:
    number, blocked = tree_entry(g, v)[ENTER], False
    for position in z:
        entry = tree_entry(g, g.rank[position])
        blocked |= (entry[ENTER] <= number) & (number < entry[LEAVE])
    return not blocked


@step
def few_parents(g: Snapshot, v: int) -> Span:
    """As many of the parents of v as a shortcut tries."""
    return window(parents(g, v), 0, min(len(parents(g, v)), _DETOURS))


@step
def _lowest_root(g: Snapshot, nodes: Span, z: Span, root: int) -> int:
    """The lowest of `root` and the roots that the nodes have a clear way up to."""
    for v in nodes:
        if tree_entry(g, v)[ROOT] < root and _is_clear_above(g, v, z):
            root = tree_entry(g, v)[ROOT]
        if root == MAIN:
            break
    return root


@step
def root_of_family(g: Snapshot, v: int, z: Span, root: int) -> int:
    """The lowest of `root` and the roots that v or one of its first parents has a clear way to."""
    if tree_entry(g, v)[ROOT] < root and _is_clear_above(g, v, z):
        root = tree_entry(g, v)[ROOT]
    return root if root == MAIN else _lowest_root(g, few_parents(g, v), z, root)


@step
def _is_touched(g: Snapshot, collider: int, v: int) -> bool:
    """Whether v is a parent of the collider, or shares a hidden parent with it."""
    touched = False
    for u in few_parents(g, collider):
        touched |= u == v
        if g.position[u] >= len(g.rank) and len(parents(g, u)) == 0:
            for child in children(g, u):
                touched |= child == v
    return touched


@step
def _open_root(g: Snapshot, v: int, z: Span) -> int:
    """The lowest root that a few look-ups show to have an open path to v, or NO_ROOT.

    The path runs down from the root to v, to a parent of v, or to a collider in Z next to v.
    """
    root = root_of_family(g, v, z, NO_ROOT)
    for position in window(z, 0, min(len(z), _DETOURS)):
        if root == MAIN:
            break
        if _is_touched(g, g.rank[position], v):
            root = _lowest_root(g, few_parents(g, g.rank[position]), z, root)
    return int(root)


@step
def have_common_root(g: Snapshot, x: int, y: int, z: Span) -> bool:
    """True if x and y are surely connected given Z. False says nothing."""
    root = _open_root(g, x, z)
    return root != NO_ROOT and root == _open_root(g, y, z)
