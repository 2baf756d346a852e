"""The graph as kernels see it."""

from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window

# The values of `Snapshot.latent` but 0. No search may choose any of these nodes.
LATENT = 1
SELECTED = 2
BARREN = 3  # latent, and anterior to no node that is observed or selected


class Snapshot(Bundle):
    """A DAG in rank order. Only `rank` is indexed by position.

    Positions from `len(rank)` on are the hidden nodes that stand for `<->` and `--` edges.
    """

    rank: I32
    position: I32
    latent: U8
    parent_start: I32
    parent: I32
    child_start: I32
    child: I32
    forest: I32  # see `forest.py`
    spine: I32  # see `spine.py`
    run_start: I32  # empty if the graph has no `--` edge
    run_stop: I32
    longest_run: I32  # one entry
    selected: I32  # positions


@step
def parents(g: Snapshot, v: int) -> Span:
    """The parents of v, in ascending order."""
    return window(g.parent, g.parent_start[v], g.parent_start[v + 1])


@step
def children(g: Snapshot, v: int) -> Span:
    """The children of v."""
    return window(g.child, g.child_start[v], g.child_start[v + 1])


@step
def is_unobserved(g: Snapshot, v: int) -> bool:
    """Whether v cannot be conditioned on. A selection node can: it always is."""
    return bool(g.latent[v] != 0 and g.latent[v] != SELECTED)


@step
def run_of(g: Snapshot, v: int) -> tuple[int, int]:
    """The first rank of v's chain component, and the one after its last."""
    if len(g.run_start) == 0:
        return int(v), v + 1
    return int(g.run_start[v]), int(g.run_stop[v])


@step
def head_of(g: Snapshot, v: int) -> int:
    """The node that stands for v's chain component."""
    return run_of(g, v)[0]
