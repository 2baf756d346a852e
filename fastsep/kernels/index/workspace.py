"""The working memory of the kernels that sort edges and build snapshots."""

from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle


class Workspace(Bundle):
    """Edges by position, and arrays that hold nothing between calls.

    It may have room for a larger graph than the one in it, so kernels are told the sizes.
    """

    spare: I32  # with room for `topological_order`; each step names it for its own use
    # An entry for each edge.
    given_source: I64  # a caller's edges, not yet checked
    given_target: I64
    source: I32
    target: I32
    item: I32  # with `start`: adjacency lists
    key: I32
    # An entry for each node, and one more.
    start: I32
    order: I32
    place: I32  # of each node in an order
    marks: U8
    samples: I64
    # For `forest.py`.
    above: I32  # each node's parent in its tree; a root is its own
    size: I32  # of each subtree
    is_attached: U8
    # For `feedback.py`.
    component: I32
    next_edge: I32
    low: I32  # the earliest place on `stack`, from 1, that the node is known to reach
    stack: I32  # the nodes that were entered, and have no component yet
    path: I32


PER_EDGE = ("given_source", "given_target", "source", "target", "item", "key")
