"""What Meek's rules and FCI's have in common: marks that follow from other marks, in rounds.

Within a round the rules only read the graph, and *demand* marks. Those are put in together, and the
next round looks only at the edges that changed. So even where the input contradicts itself, the
result does not depend on the order in which the edges were looked at. An end changes at most once,
so the rounds always come to an end.
"""

from fastsep.kernels.classes.lists import Lists
from fastsep.kernels.classes.marked import HEAD, TAIL, MarkedGraph, put_mark
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window


class Deductions(Bundle):
    """The state of the rules. The queue starts with the ends whose marks were given."""

    demanded: U8  # for each end, the marks that rules have demanded there
    queue: I32  # of ends
    queued: int
    done: int
    # The ends at each node that the rules may yet decide. Each list shrinks to `open_stop`.
    open: Lists
    open_stop: I32
    stop: U8  # raised by another thread to cancel


@step
def demand(d: Deductions, end: int, mark: int) -> None:
    """Have the next round put a mark at an end that is still open."""
    if not d.demanded[end]:
        d.queue[d.queued] = end
        d.queued += 1
    d.demanded[end] |= mark


@step
def next_round(g: MarkedGraph, d: Deductions) -> Span:
    """Put in the marks that were demanded, and return their ends. A head wins over a tail."""
    ends = window(d.queue, d.done, d.queued)
    d.done = d.queued
    for end in ends:
        if d.demanded[end]:
            put_mark(g, end, HEAD if d.demanded[end] & HEAD else TAIL)
    return ends


@step
def drop_open_end(d: Deductions, v: int, at: int) -> None:
    """Take an entry out of v's list. A loop over the list must run backward to allow for this.

    This is what keeps a node with many arrows in and many open ends from costing their product.
    """
    d.open_stop[v] -= 1
    d.open.items[at] = d.open.items[d.open_stop[v]]
