"""Labels that tell, for most nodes that are far apart, whether one is an ancestor of the other.

The nodes of one longest directed path are numbered from the top. Each node of the graph is labelled
with the last number among its ancestors, and the first among its descendants.
A chain component counts as one node, so a path may follow `--` edges too.

Each root also has one of a few bits, which its descendants inherit. Two nodes that share no bit
have no common ancestor.
"""

from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import Snapshot, component_of, first_of, parents

# The fields of a label in `Snapshot.labels`. On the longest path the first two are equal.
ABOVE, BELOW, ROOTS, LABEL_FIELDS = 0, 1, 2, 3
_ROOT_BITS = 31


@step
def _label(g: Snapshot, v: int) -> Span:
    at = LABEL_FIELDS * first_of(g, v)
    return window(g.labels, at, at + LABEL_FIELDS)


@step
def _measure_depths(g: Snapshot, depth: Span) -> int:
    """The length of the longest path down to each component. Returns a deepest one."""
    deepest = 0
    for v in range(len(g.position)):
        depth[v], first = 0, first_of(g, v)
        for u in parents(g, v):
            if u < first:
                depth[first] = max(depth[first], depth[first_of(g, u)] + 1)
        if depth[first] > depth[deepest]:
            deepest = first
    return deepest


@step
def _number_path(g: Snapshot, depth: Span, last: int) -> None:
    for number in range(depth[last], -1, -1):
        _label(g, last)[ABOVE] = _label(g, last)[BELOW] = number
        start, stop = component_of(g, last)
        for v in range(start, stop):
            for u in parents(g, v):
                if depth[first_of(g, u)] == number - 1:
                    last = u


@step
def build_labels(g: Snapshot, spare: Span) -> None:
    """Fill in `g.labels`. `spare` has room for a number a node."""
    nodes, roots = len(g.position), 0
    for v in range(nodes):
        _label(g, v)[ABOVE], _label(g, v)[BELOW] = -1, nodes
        if len(parents(g, v)) == 0:
            _label(g, v)[ROOTS] |= 1 << roots % _ROOT_BITS
            roots += 1
    if nodes > 0:
        _number_path(g, spare, _measure_depths(g, spare))
    for v in range(nodes):
        for u in parents(g, v):
            _label(g, v)[ABOVE] = max(_label(g, v)[ABOVE], _label(g, u)[ABOVE])
            _label(g, v)[ROOTS] |= _label(g, u)[ROOTS]
    for v in range(nodes - 1, -1, -1):
        for u in parents(g, v):
            _label(g, u)[BELOW] = min(_label(g, u)[BELOW], _label(g, v)[BELOW])


@step
def roots_above(g: Snapshot, v: int) -> int:
    """The bits of the roots among the ancestors of v."""
    return int(_label(g, v)[ROOTS])


@step
def may_reach(g: Snapshot, u: int, v: int) -> bool:
    """False only if u is neither v nor an ancestor of it."""
    if first_of(g, u) > v:
        return False
    first, second = _label(g, u), _label(g, v)
    return bool((first[ABOVE] <= second[ABOVE]) & (first[BELOW] <= second[BELOW]))


@step
def _may_be_on_the_way(g: Snapshot, u: int, v: int, blocked: int) -> bool:
    """The way from u to v is down to the longest path, along it, and down from it."""
    if not first_of(g, u) <= first_of(g, blocked) <= v:
        return False
    above, below = _label(g, blocked)[ABOVE], _label(g, blocked)[BELOW]
    return bool((below == _label(g, u)[BELOW]) | (above == below) | (above == _label(g, v)[ABOVE]))


@step
def surely_reaches(g: Snapshot, u: int, v: int, z: Span) -> bool:
    """True only if a directed path leads from u to v, with no given or selected node on it."""
    if _label(g, u)[BELOW] > _label(g, v)[ABOVE]:
        return False
    for positions in (z, g.selected):
        for position in positions:
            if _may_be_on_the_way(g, u, v, g.rank[position]):
                return False
    return True
