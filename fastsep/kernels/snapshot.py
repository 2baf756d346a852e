"""The graph as kernels see it."""

from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window

# A node's marks. One that has any cannot be chosen for a set.
LATENT = 1
SELECTED = 2
HIDDEN = 4  # latent, and added to stand for a `<->` or `--` edge
BARREN = 8  # latent, and anterior to no node that is observed or selected

NONE = -1  # in place of a node, a row or an edge


class Digraph(Bundle):
    """Adjacency lists in both directions. Only `rank` is indexed by position."""

    rank: I32
    marks: U8
    parent_start: I32
    parent: I32
    child_start: I32
    child: I32
    component_start: I32  # empty if the graph has no `--` edge
    component_stop: I32


class Snapshot(Digraph):
    """A DAG in topological order. The hidden nodes have the positions from `len(rank)` on."""

    position: I32
    selected: I32  # positions
    largest_component: int
    main_root: int
    forest: I32  # see `index/forest.py`
    labels: I32  # see `index/reachability.py`


@step
def has_indexes(g: Snapshot) -> bool:
    """Whether `forest` and `labels` are there. A bare snapshot lacks them."""
    return len(g.labels) > 0


@step
def parents(g: Digraph, v: int) -> Span:
    """The parents of v. A snapshot has them in ascending order."""
    return window(g.parent, g.parent_start[v], g.parent_start[v + 1])


@step
def children(g: Digraph, v: int) -> Span:
    """The children of v."""
    return window(g.child, g.child_start[v], g.child_start[v + 1])


@step
def component_of(g: Digraph, v: int) -> tuple[int, int]:
    """The first rank of v's chain component, and the one after its last."""
    if len(g.component_start) == 0:
        return int(v), v + 1
    return int(g.component_start[v]), int(g.component_stop[v])


@step
def first_of(g: Digraph, v: int) -> int:
    """The first node of v's chain component, which stands for all of it."""
    return component_of(g, v)[0]
