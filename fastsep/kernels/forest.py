"""A spanning forest of the snapshot, numbered in preorder. `local/witness.py` is what it is for."""

from fastsep.kernels.runtime.bundle import I32, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.runtime.word import bit_count
from fastsep.kernels.snapshot import Snapshot, children, head_of, parents

# The fields of a node's entry in `Snapshot.forest`.
ROOT, ENTER, LEAVE, FOREST_FIELDS = 0, 1, 2, 3
MAIN = -1  # the ROOT of the tree that was given every node it could reach


class Nursery(Bundle):
    """Working arrays, with an entry for each node."""

    above: I32  # the node that each one hangs from; a root hangs from itself
    size: I32  # of each subtree
    order: I32  # each node after the one above it
    is_hung: I32


@step
def tree_entry(g: Snapshot, v: int) -> Span:
    """The `ROOT`, `ENTER` and `LEAVE` of v. Its subtree has the numbers ENTER <= i < LEAVE."""
    return window(g.forest, FOREST_FIELDS * v, FOREST_FIELDS * (v + 1))


@step
def _widest_root(g: Snapshot, below: Span) -> int:
    """The earliest node among those that are ancestors of most of 31 evenly spread nodes."""
    widest = most = 0
    for v in range(len(below)):
        below[v] = 0
    for i in range(31 if len(below) else 0):
        head = head_of(g, len(below) - 1 - i * len(below) // 31)
        below[head] |= 1 << i
    for v in range(len(below) - 1, -1, -1):
        reached = below[head_of(g, v)]
        if reached:
            for u in parents(g, v):
                head = head_of(g, u)
                below[head] |= reached
            if bit_count(reached) >= most:
                widest, most = v, bit_count(reached)
    return widest


@step
def _hang(g: Snapshot, n: Nursery, v: int, main: int) -> None:
    """Hang v from the parent with the lowest ROOT, so that most nodes share one tree."""
    n.above[v], n.size[v], root = v, 1, MAIN if v == main else v
    for u in parents(g, v):
        if tree_entry(g, u)[ROOT] < root:
            n.above[v], root = u, tree_entry(g, u)[ROOT]
    tree_entry(g, v)[ROOT] = root


@step
def _number_trees(g: Snapshot, n: Nursery) -> None:
    """Fill in ENTER and LEAVE."""
    for i in range(len(n.order) - 1, -1, -1):
        v = n.order[i]
        if n.above[v] != v:
            n.size[n.above[v]] += n.size[v]
    numbered = 0
    for v in n.order:
        # Until all its children have their ranges, a node's LEAVE is its next free number.
        if n.above[v] == v:
            enter, numbered = numbered, numbered + n.size[v]
        else:
            enter = tree_entry(g, n.above[v])[LEAVE]
            tree_entry(g, n.above[v])[LEAVE] += n.size[v]
        tree_entry(g, v)[ENTER], tree_entry(g, v)[LEAVE] = enter, enter + 1


@step
def plant(g: Snapshot, n: Nursery) -> None:
    """Grow the forest along the arrows."""
    main = _widest_root(g, n.size)
    for v in range(len(g.position)):
        _hang(g, n, v, main)
        n.order[v] = v
    _number_trees(g, n)


@step
def _spread_along_lines(g: Snapshot, n: Nursery, start: int, tail: int, root: int) -> int:
    """Search a component breadth first, from `n.order[start:tail]`. Returns the new tail."""
    head = start
    while head < tail:
        u = n.order[head]
        head += 1
        for link in children(g, u):
            if link < g.run_stop[start]:  # the hidden child that stands for a `--` edge
                for v in parents(g, link):
                    if not n.is_hung[v]:
                        n.above[v], tree_entry(g, v)[ROOT] = u, root
                        n.is_hung[v], n.order[tail] = 1, v
                        tail += 1
    return tail


@step
def _hang_component(g: Snapshot, n: Nursery, start: int, main: int) -> None:
    """Give all of a chain component the lowest ROOT that any of its nodes has through a parent."""
    stop, lowest, tail = g.run_stop[start], len(g.position), start
    for v in range(start, stop):
        _hang(g, n, v, main)
        lowest = min(lowest, tree_entry(g, v)[ROOT])
    for v in range(start, stop):
        n.is_hung[v] = g.position[v] < len(g.rank) and tree_entry(g, v)[ROOT] == lowest
        if n.is_hung[v]:
            n.order[tail] = v
            tail += 1
    tail = _spread_along_lines(g, n, start, tail, lowest)
    # What is left are the hidden nodes, whose parents have just changed trees.
    for v in range(start, stop):
        if not n.is_hung[v]:
            _hang(g, n, v, main)
            n.order[tail] = v
            tail += 1


@kernel
def replant(g: Snapshot, n: Nursery) -> None:
    """Grow the forest of a graph with `--` edges anew, along those too."""
    main, start = _widest_root(g, n.size), 0
    while start < len(g.position):
        _hang_component(g, n, start, main)
        start = g.run_stop[start]
    _number_trees(g, n)
