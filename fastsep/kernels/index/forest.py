"""A spanning forest of the snapshot, numbered in preorder, for `common_ancestors.py`."""

from fastsep.kernels.index.workspace import Workspace
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import Snapshot, children, parents

# The fields of a node's entry in `Snapshot.forest`.
ROOT, ENTER, LEAVE, FOREST_FIELDS = 0, 1, 2, 3
MAIN = -1  # the ROOT of the main tree, which gets every node that `Snapshot.main_root` can reach


@step
def tree_entry(g: Snapshot, v: int) -> Span:
    """The `ROOT`, `ENTER` and `LEAVE` of v. Its subtree has the numbers ENTER <= i < LEAVE."""
    return window(g.forest, FOREST_FIELDS * v, FOREST_FIELDS * (v + 1))


@step
def root_of(g: Snapshot, v: int) -> int:
    """The root of the tree that v is in."""
    root: int = tree_entry(g, v)[ROOT]
    return g.main_root if root == MAIN else root


@step
def _attach(g: Snapshot, w: Workspace, v: int) -> None:
    """Attach v to the parent with the lowest ROOT, so that most nodes share one tree."""
    w.above[v], w.size[v], root = v, 1, MAIN if v == g.main_root else v
    for u in parents(g, v):
        if tree_entry(g, u)[ROOT] < root:
            w.above[v], root = u, tree_entry(g, u)[ROOT]
    tree_entry(g, v)[ROOT] = root


@step
def _number_trees(g: Snapshot, w: Workspace) -> None:
    """Fill in ENTER and LEAVE."""
    for i in range(len(g.position) - 1, -1, -1):
        v = w.order[i]
        if w.above[v] != v:
            w.size[w.above[v]] += w.size[v]
    numbered = 0
    for v in window(w.order, 0, len(g.position)):
        # Until all its children have their ranges, a node's LEAVE is its next free number.
        if w.above[v] == v:
            enter, numbered = numbered, numbered + w.size[v]
        else:
            enter = tree_entry(g, w.above[v])[LEAVE]
            tree_entry(g, w.above[v])[LEAVE] += w.size[v]
        tree_entry(g, v)[ENTER], tree_entry(g, v)[LEAVE] = enter, enter + 1


@step
def _spread_in_component(g: Snapshot, w: Workspace, start: int, tail: int, root: int) -> int:
    """Search a component breadth first, from `w.order[start:tail]`. Returns the new tail."""
    head = start
    while head < tail:
        u = w.order[head]
        head += 1
        for link in children(g, u):
            if link < g.component_stop[start]:  # the hidden child that stands for a `--` edge
                for v in parents(g, link):
                    if not w.is_attached[v]:
                        w.above[v], tree_entry(g, v)[ROOT] = u, root
                        w.is_attached[v], w.order[tail] = 1, v
                        tail += 1
    return tail


@step
def _attach_component(g: Snapshot, w: Workspace, start: int) -> None:
    """Give all of a chain component the lowest ROOT that any of its nodes has through a parent."""
    stop, lowest, tail = g.component_stop[start], len(g.position), start
    for v in range(start, stop):
        _attach(g, w, v)
        lowest = min(lowest, tree_entry(g, v)[ROOT])
    for v in range(start, stop):
        w.is_attached[v] = g.position[v] < len(g.rank) and tree_entry(g, v)[ROOT] == lowest
        if w.is_attached[v]:
            w.order[tail] = v
            tail += 1
    tail = _spread_in_component(g, w, start, tail, lowest)
    # What is left are the hidden nodes, whose parents have just changed trees.
    for v in range(start, stop):
        if not w.is_attached[v]:
            _attach(g, w, v)
            w.order[tail] = v
            tail += 1


@step
def build_forest(g: Snapshot, w: Workspace) -> None:
    """Build the forest along the arrows and the `--` edges. `w.order` has parents first."""
    v = 0
    while v < len(g.position):
        if len(g.component_start) > 0:
            _attach_component(g, w, v)
            v = g.component_stop[v]
        else:
            _attach(g, w, v)
            w.order[v] = v
            v += 1
    _number_trees(g, w)
