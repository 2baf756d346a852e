"""A proof of connection that needs no search.

If two nodes hang in the same tree of the spanning forest, and no node of Z lies between either of
them and the root, then the root is a common ancestor along paths that Z leaves open. Preorder
numbers tell that with one comparison for each node of Z. In a large graph most connected pairs
have such a proof, however far apart they are. The ways down from a root may follow `--` edges too.
"""

from fastsep.kernels.forest import ENTER, LEAVE, MAIN, ROOT, tree_entry
from fastsep.kernels.questions import NO, SHORTCUTS, UNLIMITED, Question, Questions, Sheet, members
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.snapshot import Snapshot, children, parents

# Where a node's own way up is blocked, this many parents and nodes of Z are tried for a way round.
_DETOURS = 6
NO_ROOT = 1 << 31
# What looking for a witness costs in visits, beside one for each node of Z.
WITNESS_COST = 4
_PILOT_ROWS = 32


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
    return root if root == MAIN else _lowest_root(g, _few_parents(g, v), z, root)


@step
def _is_touched(g: Snapshot, collider: int, v: int) -> bool:
    """Whether v is a parent of the collider, or shares a hidden parent with it."""
    touched = False
    for u in _few_parents(g, collider):
        touched |= u == v
        if g.position[u] >= len(g.rank) and len(parents(g, u)) == 0:
            for child in children(g, u):
                touched |= child == v
    return touched


@step
def _open_root(g: Snapshot, v: int, z: Span) -> int:
    """The lowest root in sight that an open path joins to v, or NO_ROOT.

    The path runs down from the root to v, to a parent of v, or to a collider in Z next to v.
    """
    root = root_of_family(g, v, z, NO_ROOT)
    for position in window(z, 0, min(len(z), _DETOURS)):
        if root == MAIN:
            break
        if _is_touched(g, g.rank[position], v):
            root = _lowest_root(g, _few_parents(g, g.rank[position]), z, root)
    return int(root)


@step
def _are_joined(g: Snapshot, x: int, y: int, z: Span) -> bool:
    """True if the nodes at positions x and y are surely connected given Z. False says nothing."""
    root = _open_root(g, g.rank[x], z)
    return root != NO_ROOT and root == _open_root(g, g.rank[y], z)


@step
def has_witness(g: Snapshot, question: Question, task: Span, budget: int) -> bool:
    """A search's first try. One with a budget skips it, as it comes after `take_witnesses`."""
    if budget < UNLIMITED or not task[SHORTCUTS]:
        return False
    return _are_joined(g, question.x[0], question.y[0], question.z)


@kernel
def take_witnesses(
    g: Snapshot, q: Questions, sheet: Sheet, start: int, stop: int, price: int
) -> int:
    """Answer no in the rows that have a witness, for as long as that pays. Returns how many.

    Each one saves the `price` of a lane.
    """
    settled, credit = 0, _PILOT_ROWS * price
    for row in range(start, stop):
        z = members(q.z, row)
        credit -= WITNESS_COST + len(z)
        if credit < 0 or is_raised(q.stop):
            break
        if _are_joined(g, members(q.x, row)[0], members(q.y, row)[0], z):
            sheet.verdict[row] = NO
            settled, credit = settled + 1, credit + price
    return settled
