"""Loops over the members of an ensemble, for work that is too brief to pay for a snapshot.

A member's edges are threaded into linked lists in one pass, with no sorting and no order of the
nodes. The members are DAGs or ADMGs.
"""

from fastsep.kernels.questions import TOTAL, Question, Questions, SetColumn, members, question_at
from fastsep.kernels.runtime.bundle import I32, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.snapshot import NONE


class Lists(Bundle):
    """For each node, a linked list of the edges that have one of their ends there."""

    first: I32  # by node
    next: I32  # by edge


class Peeling(Bundle):
    """The `->` edges of all members, with room to check one member at a time."""

    sources: SetColumn
    targets: SetColumn
    next: I32  # the edge after each edge in a list; then the heads of the queue and of each list
    waiting: I32  # the parents that each node has left
    last: I32  # the entry of `next` that ends each node's list


@step
def link(lists: Lists, ends: Span) -> None:
    """Put each edge in the list of its end."""
    for v in range(len(lists.first)):
        lists.first[v] = NONE
    for edge in range(len(ends)):
        v = ends[edge]
        lists.next[edge], lists.first[v] = lists.first[v], edge


@step
def _enqueue_if_free(p: Peeling, v: int, tail: int, edges: int) -> int:
    """Join v's list to the queue, to count only if v has no parent left. Returns the tail."""
    last: int = p.last[v]
    p.next[tail] = p.next[edges + 1 + v]
    return tail + ((last - tail) & -int((p.waiting[v] == 0) & (last < edges)))


@step
def _is_acyclic(p: Peeling, sources: Span, targets: Span) -> bool:
    """Kahn's algorithm with a queue of edges, whose one loop has no branch to mispredict."""
    edges = len(sources)
    for v in range(len(p.waiting)):
        p.waiting[v], p.last[v] = 0, edges + 1 + v
    for edge in range(edges):
        source = sources[edge]
        p.next[p.last[source]], p.last[source] = edge, edge
        p.waiting[targets[edge]] += 1
    edge, tail, dropped = edges, edges, 0
    for v in range(len(p.waiting)):
        tail = _enqueue_if_free(p, v, tail, edges)
    while edge != tail:
        edge, dropped = p.next[edge], dropped + 1
        target = targets[edge]
        p.waiting[target] -= 1
        tail = _enqueue_if_free(p, target, tail, edges)
    return dropped == edges


@kernel
def all_acyclic(p: Peeling, start: int, stop: int) -> bool:
    """Whether none of a run of members has a cycle."""
    acyclic = True
    for member in range(start, stop):
        acyclic &= _is_acyclic(p, members(p.sources, member), members(p.targets, member))
    return acyclic


class MemberTests(Bundle):
    """Rows for the members, and room to answer one at a time. Flags are clear between rows."""

    sources: SetColumn
    targets: SetColumn
    left: SetColumn  # the ends of the `<->` edges
    right: SetColumn
    latent: SetColumn
    rows: SetColumn  # those that each member is asked
    stride: int  # the verdict of a row is at `stride * member + row`
    verdict: U8
    into: Lists
    flags: U8
    leader: I32  # union-find over families
    reached: I32  # the nodes that have a flag
    reached_size: int
    stack: I32


# A node's flags. _CAUSAL: a directed path leads from it to Y with no node of X on it. _AFTER_X: it
# is that, and a child of X. _ABOVE: it is an ancestor of X or Z. _WITH_X: it leads a part of X.
_REACHED, _BLOCKED, _TREATED, _CAUSAL, _AFTER_X, _ABOVE, _WITH_X = 1, 2, 4, 8, 16, 32, 64


@step
def _flag(t: MemberTests, v: int, flags: int) -> None:
    if not t.flags[v]:
        t.reached[t.reached_size], t.leader[v] = v, v
        t.reached_size += 1
    t.flags[v] |= flags | _REACHED


@step
def _flag_all(t: MemberTests, nodes: Span, flags: int) -> None:
    for v in nodes:
        _flag(t, v, flags)


@step
def _find(t: MemberTests, v: int) -> int:
    while t.leader[v] != v:
        t.leader[v] = t.leader[t.leader[v]]
        v = t.leader[v]
    return v


@step
def _unite(t: MemberTests, u: int, v: int) -> None:
    t.leader[_find(t, u)] = _find(t, v)


@step
def _are_apart(t: MemberTests, member: int, x: Span, y: Span) -> bool:
    """Whether X and Y are apart in the moral graph of the ancestors of the flagged nodes.

    Each node stands for its family. Unless it is blocked, it joins that to its children's.
    """
    sources, head = members(t.sources, member), 0
    while head < t.reached_size:
        v, head = t.reached[head], head + 1
        deleted, edge = _TREATED if t.flags[v] & _CAUSAL else 0, t.into.first[v]
        while edge != NONE:
            u, edge = sources[edge], t.into.next[edge]
            if not t.flags[u]:  # a node that is new has no family yet, and is not blocked
                _flag(t, u, 0)
                t.leader[u] = t.leader[v]
            elif not t.flags[u] & (_BLOCKED | deleted):
                _unite(t, u, v)
    left, right = members(t.left, member), members(t.right, member)
    for edge in range(len(left)):
        if t.flags[left[edge]] and t.flags[right[edge]]:
            _unite(t, left[edge], right[edge])
    for v in x:
        t.flags[_find(t, v)] |= _WITH_X
    apart = True
    for v in y:
        apart &= not t.flags[_find(t, v)] & _WITH_X
    return apart


@step
def _spread_up(t: MemberTests, sources: Span, start: int, flag: int, stop: int) -> int:
    """Give `flag` to a node and its ancestors, short of those with `stop`. Returns all flags met.

    A node just below one with `stop` is flagged _AFTER_X.
    """
    size, met = 0, 0
    if not t.flags[start] & flag:
        _flag(t, start, flag)
        t.stack[0], size = start, 1
    while size:
        size -= 1
        v = t.stack[size]
        met, edge = met | t.flags[v], t.into.first[v]
        while edge != NONE:
            u, edge = sources[edge], t.into.next[edge]
            if t.flags[u] & stop:
                t.flags[v] |= _AFTER_X
            elif not t.flags[u] & flag:
                _flag(t, u, flag)
                t.stack[size], size = u, size + 1
    return met


@step
def _is_permitted(t: MemberTests, member: int, q: Question) -> bool:
    """Flag the proper causal paths. False if Z is latent, or Z or X descends from one of them."""
    sources, met = members(t.sources, member), 0
    _flag_all(t, q.x, _TREATED)
    for v in q.y:
        _spread_up(t, sources, v, _CAUSAL, _TREATED)
    for nodes in (q.x, q.z):
        for v in nodes:
            met |= _spread_up(t, sources, v, _ABOVE, 0)
    is_observed = True
    for v in members(t.latent, member):
        is_observed &= not t.flags[v] & _BLOCKED
    return is_observed and not met & _AFTER_X


@kernel
def answer_tests(t: MemberTests, batch: Questions, start: int, stop: int) -> None:
    """Test separation, or with the cut TOTAL adjustment, in a run of members."""
    for member in range(start, stop):
        if len(members(t.rows, member)):
            link(t.into, members(t.targets, member))
        for row in members(t.rows, member):
            if is_raised(batch.stop):
                return
            q = question_at(batch, row)
            _flag_all(t, q.z if batch.cut == TOTAL else q.given, _BLOCKED)
            _flag_all(t, q.x, 0)
            _flag_all(t, q.y, 0)
            holds = batch.cut != TOTAL or _is_permitted(t, member, q)
            t.verdict[t.stride * member + row] = holds and _are_apart(t, member, q.x, q.y)
            for v in window(t.reached, 0, t.reached_size):
                t.flags[v] = 0
            t.reached_size = 0
