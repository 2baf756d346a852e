"""The graph algorithms that all kernels share: adjacency lists, order, closure and union-find.

Each works on spans that the caller owns, so it serves a whole graph or one member of an ensemble
inside a compiled loop. The lengths of the spans give the sizes: cut a larger array with `window`.

Adjacency lists are two spans. For n nodes, `start` has n + 1 entries, and the list of node v is
`items[start[v]:start[v + 1]]`.
"""

from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.runtime.word import choose


@step
def fill(span: Span, value: int) -> None:
    """Set every entry to `value`."""
    for i in range(len(span)):
        span[i] = value


@step
def copy(source: Span, into: Span) -> None:
    """Copy all of `source` to the beginning of `into`."""
    for i in range(len(source)):
        into[i] = source[i]


@step
def list_of(start: Span, items: Span, v: int) -> Span:
    """The adjacency list of v."""
    return window(items, start[v], start[v + 1])


@step
def index_of(ascending: Span, value: int) -> int:
    """Where a value is, by binary search, or -1."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low if low < len(ascending) and ascending[low] == value else -1


@step
def build_adjacency(keys: Span, values: Span, start: Span, items: Span) -> None:
    """Put `values[i]` in the list of node `keys[i]`, for each i. Each list keeps their order.

    With the sources of some edges as keys and their targets as values, the lists are the children.
    It is a stable counting sort, so the lists ascend if the values do.
    """
    fill(start, 0)
    for i in range(len(keys)):
        start[keys[i]] += 1
    total = 0
    for v in range(len(start)):
        total += start[v]
        start[v] = total
    # Each list fills from its end, which leaves `start` at its beginning.
    for i in range(len(keys) - 1, -1, -1):
        key = keys[i]
        at = start[key] - 1
        start[key] = at
        items[at] = values[i]


@step
def list_keys(start: Span, keys: Span) -> None:
    """Give each entry of some adjacency lists the node whose list it is in.

    `build_adjacency(items, keys, ...)` then reverses the edges, and its lists ascend.
    """
    size = start[len(start) - 1]
    # One loop over each short list would mispredict its end, so this counts the ends instead.
    fill(window(keys, 0, size), 0)
    for v in range(1, len(start) - 1):
        if start[v] < size:
            keys[start[v]] += 1
    node = 0
    for i in range(size):
        node += keys[i]
        keys[i] = node


# For each node, `topological_order` keeps its first and last edge out, and its unlisted parents.
_FIRST, _LAST, _WAITING, _FIELDS = 0, 1, 2, 3


def room_for_order(nodes: int, edges: int) -> int:
    """How many entries the `spare` of `topological_order` needs."""
    return _FIELDS * nodes + edges + 1


@step
def _list_if_ready(order: Span, size: int, spare: Span, tail: int, v: int) -> tuple[int, int]:
    """If v has no unlisted parent, list it and queue its edges. Returns the new size and tail.

    Both are written in any case and only then counted, since a branch could not be predicted.
    """
    at = _FIELDS * v
    is_ready = spare[at + _WAITING] == 0
    last = spare[at + _LAST]
    order[size] = v
    spare[tail] = spare[at + _FIRST]
    has_edges = last != at + _FIRST
    return size + is_ready, choose(is_ready & has_edges, last, tail)


@step
def topological_order(sources: Span, targets: Span, order: Span, spare: Span) -> int:
    """Kahn's algorithm: the roots in ascending order, then each node once its parents are listed.

    `order` has an entry for each node. Returns how many it listed: all, unless there is a cycle.

    Its queue is a linked list of edges, so that one loop does all the work. With a loop over each
    node's children it takes nearly three times as long. In `spare`, the nodes' fields are followed
    by an entry for each edge and one for the head of the queue, each of which names the next.
    """
    nodes = len(order)
    first_edge = _FIELDS * nodes
    for v in range(nodes):
        spare[_FIELDS * v + _LAST] = _FIELDS * v + _FIRST
        spare[_FIELDS * v + _WAITING] = 0
    for i in range(len(sources)):
        last = _FIELDS * sources[i] + _LAST
        spare[spare[last]] = first_edge + i
        spare[last] = first_edge + i
        spare[_FIELDS * targets[i] + _WAITING] += 1
    size = 0
    edge = tail = first_edge + len(sources)
    for v in range(nodes):
        size, tail = _list_if_ready(order, size, spare, tail, v)
    while edge != tail:
        edge = spare[edge]
        v = targets[edge - first_edge]
        spare[_FIELDS * v + _WAITING] -= 1
        size, tail = _list_if_ready(order, size, spare, tail, v)
    return size


@step
def enqueue(queue: Span, size: int, flags: Span, flag: int, v: int) -> int:
    """Give v the flag and add it to the queue, unless it has the flag. Returns the queue's size."""
    if flags[v] & flag:
        return size
    flags[v] |= flag
    queue[size] = v
    return size + 1


@step
def closure(
    start: Span, items: Span, queue: Span, size: int, flags: Span, flag: int, barrier: int
) -> int:
    """`enqueue` all that the lists lead to from `queue[:size]`, breadth first.

    It enters no node that has one of the flags in `barrier`. Returns the queue's size, so that the
    caller can read the closure, and can clear the flags without a pass over the whole graph.
    """
    done = 0
    while done < size:
        for v in list_of(start, items, queue[done]):
            if not flags[v] & barrier:
                size = enqueue(queue, size, flags, flag, v)
        done += 1
    return size


@step
def find(leader: Span, v: int) -> int:
    """The node that stands for the set of v in a union-find, in which such a node leads itself."""
    while leader[v] != v:
        leader[v] = leader[leader[v]]  # path halving
        v = leader[v]
    return v


@step
def unite(leader: Span, u: int, v: int) -> None:
    """Merge the sets of u and v, under the lower of their two leaders."""
    first = find(leader, u)
    second = find(leader, v)
    leader[max(first, second)] = min(first, second)


@step
def connected_components(left: Span, right: Span, leader: Span) -> None:
    """Give each node the lowest node that the edges `left[i] -- right[i]` connect it with."""
    for v in range(len(leader)):
        leader[v] = v
    for i in range(len(left)):
        unite(leader, left[i], right[i])
    for v in range(len(leader)):
        leader[v] = leader[leader[v]]  # a lower node, whose own entry is final already
