"""Loops over the members of an ensemble, for work that is too brief to pay for a snapshot.

A member's edges are threaded into linked lists in one pass, with no sorting and no order of the
nodes. The members are DAGs or ADMGs.
"""

from fastsep.kernels.questions import Column, members
from fastsep.kernels.runtime.bundle import I32, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.snapshot import NONE


class Lists(Bundle):
    """For each node, a linked list of the edges that have one of their ends there."""

    first: I32  # by node
    next: I32  # by edge


class Peeling(Bundle):
    """The `->` edges of all members, with room to check one member at a time."""

    sources: Column
    targets: Column
    out: Lists
    waiting: I32  # the parents that each node has left
    queue: I32  # one longer than there are nodes


@step
def link(lists: Lists, ends: Span) -> None:
    """Put each edge in the list of its end."""
    for v in range(len(lists.first)):
        lists.first[v] = NONE
    for edge in range(len(ends)):
        v = ends[edge]
        lists.next[edge], lists.first[v] = lists.first[v], edge


@step
def _is_acyclic(p: Peeling, sources: Span, targets: Span) -> bool:
    """Kahn's algorithm. Each node is written to the queue, and stays if it is free: no branch."""
    link(p.out, sources)
    for v in range(len(p.waiting)):
        p.waiting[v] = 0
    for edge in range(len(targets)):
        p.waiting[targets[edge]] += 1
    head = tail = 0
    for v in range(len(p.waiting)):
        p.queue[tail] = v
        tail += p.waiting[v] == 0
    while head < tail:
        edge = p.out.first[p.queue[head]]
        head += 1
        while edge != NONE:
            v = targets[edge]
            p.waiting[v] -= 1
            p.queue[tail] = v
            tail += p.waiting[v] == 0
            edge = p.out.next[edge]
    return tail == len(p.waiting)


@kernel
def all_acyclic(p: Peeling, start: int, stop: int) -> bool:
    """Whether none of a run of members has a cycle."""
    acyclic = True
    for member in range(start, stop):
        acyclic &= _is_acyclic(p, members(p.sources, member), members(p.targets, member))
    return acyclic
