"""A spanning forest of the snapshot, numbered in preorder, for `common_ancestors.py`."""

from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import Snapshot, children, parents

# The fields of a node's entry in `Snapshot.forest`.
ROOT, ENTER, LEAVE, FOREST_FIELDS = 0, 1, 2, 3
MAIN = -1  # the ROOT of the main tree, which gets every node that `Snapshot.main_root` can reach


class ForestScratch(Bundle):
    """Working arrays, with an entry for each node."""

    above: I32  # each node's parent in its tree; a root is its own
    size: I32  # of each subtree
    order: I32  # each node after the one above it
    is_attached: U8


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
def _attach(g: Snapshot, f: ForestScratch, v: int) -> None:
    """Attach v to the parent with the lowest ROOT, so that most nodes share one tree."""
    f.above[v], f.size[v], root = v, 1, MAIN if v == g.main_root else v
    for u in parents(g, v):
        if tree_entry(g, u)[ROOT] < root:
            f.above[v], root = u, tree_entry(g, u)[ROOT]
    tree_entry(g, v)[ROOT] = root


@step
def _number_trees(g: Snapshot, f: ForestScratch) -> None:
    """Fill in ENTER and LEAVE."""
    for i in range(len(f.order) - 1, -1, -1):
        v = f.order[i]
        if f.above[v] != v:
            f.size[f.above[v]] += f.size[v]
    numbered = 0
    for v in f.order:
        # Until all its children have their ranges, a node's LEAVE is its next free number.
        if f.above[v] == v:
            enter, numbered = numbered, numbered + f.size[v]
        else:
            enter = tree_entry(g, f.above[v])[LEAVE]
            tree_entry(g, f.above[v])[LEAVE] += f.size[v]
        tree_entry(g, v)[ENTER], tree_entry(g, v)[LEAVE] = enter, enter + 1


@step
def build_forest(g: Snapshot, f: ForestScratch) -> None:
    """Build the forest along the arrows."""
    for v in range(len(g.position)):
        _attach(g, f, v)
        f.order[v] = v
    _number_trees(g, f)


@step
def _spread_in_component(g: Snapshot, f: ForestScratch, start: int, tail: int, root: int) -> int:
    """Search a component breadth first, from `f.order[start:tail]`. Returns the new tail."""
    head = start
    while head < tail:
        u = f.order[head]
        head += 1
        for link in children(g, u):
            if link < g.component_stop[start]:  # the hidden child that stands for a `--` edge
                for v in parents(g, link):
                    if not f.is_attached[v]:
                        f.above[v], tree_entry(g, v)[ROOT] = u, root
                        f.is_attached[v], f.order[tail] = 1, v
                        tail += 1
    return tail


@step
def _attach_component(g: Snapshot, f: ForestScratch, start: int) -> None:
    """Give all of a chain component the lowest ROOT that any of its nodes has through a parent."""
    stop, lowest, tail = g.component_stop[start], len(g.position), start
    for v in range(start, stop):
        _attach(g, f, v)
        lowest = min(lowest, tree_entry(g, v)[ROOT])
    for v in range(start, stop):
        f.is_attached[v] = g.position[v] < len(g.rank) and tree_entry(g, v)[ROOT] == lowest
        if f.is_attached[v]:
            f.order[tail] = v
            tail += 1
    tail = _spread_in_component(g, f, start, tail, lowest)
    # What is left are the hidden nodes, whose parents have just changed trees.
    for v in range(start, stop):
        if not f.is_attached[v]:
            _attach(g, f, v)
            f.order[tail] = v
            tail += 1


@kernel
def rebuild_forest(g: Snapshot, f: ForestScratch) -> None:
    """Build the forest of a graph with `--` edges anew, along those too."""
    start = 0
    while start < len(g.position):
        _attach_component(g, f, start)
        start = g.component_stop[start]
    _number_trees(g, f)
