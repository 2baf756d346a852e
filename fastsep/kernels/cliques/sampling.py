"""Uniform samples of the DAGs of a class, from its clique tree and the weights of its flowers.

A sample is an order of the nodes. Each flower picks the clique that comes first in it, and puts
that clique's new nodes in a random order. The links out of the clique lead to the next flowers.
"""

from fastsep.kernels.cliques.tree import CliqueTree, nodes_of
from fastsep.kernels.primitives import copy, fill, list_of
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.snapshot import NONE

# Random numbers and thresholds have this many bits, so that one times a clique's size fits in 63.
RANDOM_BITS = 48


class Choices(Bundle):
    """The tables that all samples share. A number picks the first threshold that exceeds it."""

    threshold: I64  # for each entry of a flower
    # Where arrows constrain the order of an entry's nodes: see `LinearExtensions`.
    first_state: I32  # for each entry
    step_start: I32
    step_threshold: I64
    step_node: I32
    step_state: I32
    # The class's own arrows, by position.
    tail: I32
    head: I32


class Sampler(Bundle):
    """One thread's memory. Each sample takes one row of `tail` and `head`."""

    random: I64
    drawn: int  # how many of those numbers are used
    placed: int
    place: I32  # of each node in the order, from 1, and 0 until it has one
    is_crossed: U8  # for each tree edge
    pending: I32  # a stack of flowers
    new: I32  # the nodes that the picked clique adds
    constrained: I32  # those of them that an arrow touches
    is_constrained: U8
    tail: I32
    head: I32


@step
def _draw(s: Sampler) -> int:
    """The next random number. Past the last it is 0, and the sample will be dropped."""
    s.drawn += 1
    return int(s.random[s.drawn - 1]) if s.drawn <= len(s.random) else 0


@step
def _pick(s: Sampler, threshold: Span, first: int, stop: int) -> int:
    """One of the options from `first` up to `stop`."""
    last = stop - 1
    number = _draw(s) if first < last else 0
    while first < last:
        middle = (first + last) >> 1
        if threshold[middle] <= number:
            first = middle + 1
        else:
            last = middle
    return first


@step
def _shuffle(s: Sampler, nodes: Span) -> None:
    for i in range(1, len(nodes)):
        j = _draw(s) * (i + 1) >> RANDOM_BITS
        nodes[i], nodes[j] = nodes[j], nodes[i]


@step
def _follow_arrows(c: Choices, s: Sampler, state: int, nodes: Span) -> None:
    """Reorder the constrained nodes among their own places, uniformly over the allowed orders."""
    size = 0
    while state:
        chosen = _pick(s, c.step_threshold, c.step_start[state], c.step_start[state + 1])
        s.constrained[size] = c.step_node[chosen]
        s.is_constrained[c.step_node[chosen]] = 1
        state = c.step_state[chosen]
        size += 1
    size = 0
    for i in range(len(nodes)):
        if s.is_constrained[nodes[i]]:
            s.is_constrained[nodes[i]] = 0
            nodes[i] = s.constrained[size]
            size += 1


@step
def _starts_with_separator(t: CliqueTree, clique: int, new: Span, latest: int) -> bool:
    """Whether the order reaches a separator above the clique, where `latest` was placed before.

    Then a clique nearer the root yields the same members, and must be the only one that does.
    """
    at = t.set_start[clique] + t.set_size[clique] - len(new)
    for i in range(len(new) - 1):
        latest = max(latest, new[i])
        if t.ends_separator[at + i] and t.family[at + i] == latest:
            return True
    return False


@step
def _try_clique(t: CliqueTree, c: Choices, s: Sampler, flower: int) -> int:
    """Pick a clique and place its new nodes. Returns the clique, or NONE if it is rejected."""
    entry = _pick(s, c.threshold, t.entry_start[flower], t.entry_start[flower + 1])
    clique = int(t.entry[entry])
    size, latest = 0, NONE
    for v in nodes_of(t, clique):
        if s.place[v]:
            latest = v
        else:
            s.new[size] = v
            size += 1
    new = window(s.new, 0, size)
    _shuffle(s, new)
    if c.first_state[entry]:
        _follow_arrows(c, s, c.first_state[entry], new)
    if _starts_with_separator(t, clique, new, latest):
        return NONE
    for v in new:
        s.placed += 1
        s.place[v] = s.placed
    return clique


@step
def _order_nodes(t: CliqueTree, c: Choices, s: Sampler) -> None:
    """Fill in `place`, unless the random numbers run out."""
    fill(s.place, 0)
    fill(s.is_crossed, 0)
    s.placed = 0
    size = 0
    for root in range(t.cliques):
        if t.parent[root] == NONE:
            s.pending[size] = t.flower_of[2 * root]
            size += 1
    while size and s.drawn <= len(s.random):
        clique = _try_clique(t, c, s, s.pending[size - 1])
        if clique == NONE:
            continue
        size -= 1
        for link in list_of(t.link_start, t.link, clique):
            if not s.is_crossed[link >> 1]:
                s.is_crossed[link >> 1] = 1
                s.pending[size] = t.flower_of[link]
                size += 1


@step
def _write_arrows(t: CliqueTree, c: Choices, s: Sampler, row: int) -> None:
    start = row * len(t.tail)
    tail = window(s.tail, start, start + len(t.tail))
    head = window(s.head, start, start + len(t.tail))
    for i in range(len(t.left)):
        u, v = t.left[i], t.right[i]
        first = u if s.place[t.rank[u]] < s.place[t.rank[v]] else v
        tail[i] = first
        head[i] = u + v - first
    copy(c.tail, window(tail, len(t.left), len(tail)))
    copy(c.head, window(head, len(t.left), len(head)))


@kernel
def sample(t: CliqueTree, c: Choices, s: Sampler, first: int, stop: int) -> int:
    """Write the rows from `first` up to `stop`. Returns the row at which it stopped.

    If the random numbers run out, `drawn` goes back to the start of that row. The caller must offer
    those numbers again, or samples that take few numbers would be favoured.
    """
    for row in range(first, stop):
        before = s.drawn
        _order_nodes(t, c, s)
        if s.drawn > len(s.random) or is_raised(t.stop):
            s.drawn = before
            return row
        _write_arrows(t, c, s, row)
    return stop
