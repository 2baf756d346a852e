"""Loops over the members of an ensemble, for work that is too brief to pay for a snapshot.

The members are DAGs or ADMGs. Each gets adjacency lists by position, and no order or index.
"""

from fastsep.kernels.primitives import (
    build_adjacency,
    closure,
    enqueue,
    find,
    list_of,
    topological_order,
    unite,
)
from fastsep.kernels.questions import TOTAL, Question, Questions, SetColumn, members, question_at
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window

# A node's flags.
_ANCESTRAL, _BLOCKED, _TREATED = 1, 2, 4
_CAUSAL = 8  # a directed path leads from it to Y, with no treated node on it
_ABOVE = 16  # it is an ancestor of X or Z
_WITH_X = 32  # it leads a part of the moral graph that holds a node of X


class MemberArrows(Bundle):
    """The `->` edges of all members, with room to work on one member at a time."""

    sources: SetColumn
    targets: SetColumn
    nodes: int
    start: I32  # with `item`: adjacency lists
    item: I32
    queue: I32
    spare: I32


class MemberTests(Bundle):
    """Rows for the members. The flags are clear between rows."""

    arrows: MemberArrows
    left: SetColumn  # the ends of the `<->` edges
    right: SetColumn
    latent: SetColumn
    rows: SetColumn  # those that each member is asked
    stride: int  # the verdict of a row is at `stride * member + row`
    verdict: U8
    flags: U8


@kernel
def all_acyclic(a: MemberArrows, first: int, stop: int) -> bool:
    """Whether none of a run of members has a cycle."""
    order = window(a.queue, 0, a.nodes)
    acyclic = True
    for member in range(first, stop):
        sources, targets = members(a.sources, member), members(a.targets, member)
        acyclic &= topological_order(sources, targets, order, a.spare) == a.nodes
    return acyclic


@step
def _flag(t: MemberTests, nodes: Span, flag: int) -> None:
    for v in nodes:
        t.flags[v] |= flag


@step
def _enqueue_all(t: MemberTests, size: int, nodes: Span, flag: int) -> int:
    for v in nodes:
        size = enqueue(t.arrows.queue, size, t.flags, flag, v)
    return size


@step
def _is_cut(t: MemberTests, u: int, v: int) -> bool:
    """Whether u -> v is the first edge of a proper causal path."""
    return bool(t.flags[v] & _CAUSAL and t.flags[u] & _TREATED)


@step
def _is_permitted(t: MemberTests, member: int, q: Question) -> bool:
    """Flag the proper causal paths. False if Z is latent, or Z or X descends from one of them."""
    a = t.arrows
    _flag(t, q.x, _TREATED)
    size = _enqueue_all(t, 0, q.y, _CAUSAL)
    closure(a.start, a.item, a.queue, size, t.flags, _CAUSAL, _TREATED)
    size = _enqueue_all(t, _enqueue_all(t, 0, q.x, _ABOVE), q.z, _ABOVE)
    size = closure(a.start, a.item, a.queue, size, t.flags, _ABOVE, 0)
    permitted = True
    for v in window(a.queue, 0, size):
        for u in list_of(a.start, a.item, v):
            permitted &= not _is_cut(t, u, v)
    for v in members(t.latent, member):
        permitted &= not t.flags[v] & _BLOCKED
    return permitted


@step
def _unite_families(t: MemberTests, member: int, size: int) -> Span:
    """Find the parts of the moral graph of the queue's ancestors, and return those ancestors.

    Each node stands for its family. Unless it is blocked, it joins that to its children's.
    """
    a, leader = t.arrows, t.arrows.spare
    for v in window(a.queue, 0, size):
        leader[v] = v
    done = 0
    while done < size:
        v = a.queue[done]
        done += 1
        for u in list_of(a.start, a.item, v):
            if not t.flags[u] & _ANCESTRAL:  # so it is neither blocked nor treated
                size = enqueue(a.queue, size, t.flags, _ANCESTRAL, u)
                leader[u] = leader[v]
            elif not (t.flags[u] & _BLOCKED or _is_cut(t, u, v)):
                unite(leader, u, v)
    left, right = members(t.left, member), members(t.right, member)
    for edge in range(len(left)):
        if t.flags[left[edge]] & t.flags[right[edge]] & _ANCESTRAL:
            unite(leader, left[edge], right[edge])
    return window(a.queue, 0, size)


@step
def _test(t: MemberTests, member: int, q: Question) -> bool:
    is_adjustment = q.batch.cut == TOTAL
    z = q.z if is_adjustment else q.given
    _flag(t, z, _BLOCKED)
    holds = not is_adjustment or _is_permitted(t, member, q)
    size = 0
    for nodes in (q.x, q.y, z):
        size = _enqueue_all(t, size, nodes, _ANCESTRAL)
    ancestors = _unite_families(t, member, size)
    for v in q.x:
        t.flags[find(t.arrows.spare, v)] |= _WITH_X
    for v in q.y:
        holds &= not t.flags[find(t.arrows.spare, v)] & _WITH_X
    for v in ancestors:
        t.flags[v] = 0
    return holds


@kernel
def answer_tests(t: MemberTests, batch: Questions, first: int, stop: int) -> None:
    """Test separation, or with the cut TOTAL adjustment, in a run of members."""
    a = t.arrows
    start = window(a.start, 0, a.nodes + 1)
    for member in range(first, stop):
        if len(members(t.rows, member)):
            build_adjacency(members(a.targets, member), members(a.sources, member), start, a.item)
        for row in members(t.rows, member):
            if is_raised(batch.stop):
                return
            t.verdict[t.stride * member + row] = _test(t, member, question_at(batch, row))
