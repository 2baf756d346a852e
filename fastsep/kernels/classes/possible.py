"""Possible descendants and ancestors in a class of graphs.

A path is possible in some member if each edge may point forward and the path is unshielded: no
edge joins two nodes that are two steps apart on it (Perković, Kalisch and Maathuis 2017). So the
search runs over edges, and not over nodes. For ancestors it is given the edges reversed.
"""

from fastsep.kernels.classes.lists import Lists, listed
from fastsep.kernels.classes.marked import MarkedGraph, are_apart
from fastsep.kernels.primitives import enqueue
from fastsep.kernels.questions import SetColumn, members
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window


class UnshieldedSearch(Bundle):
    """The graph, a batch of sources, and room for what they reach."""

    skeleton: MarkedGraph
    steps: Lists  # where a path may go on. The search moves the steps that it takes to the front
    sources: SetColumn
    stop: U8
    taken: I32  # how many steps of each node
    is_reached: U8
    came_from: I32  # the queue of steps
    came_to: I32
    found: I32  # the nodes that the rows reach, end to end
    found_size: int
    row_size: I64


@step
def _go_on(s: UnshieldedSearch, previous: int, v: int, size: int) -> int:
    """Queue the steps from v that are new and unshielded. A source is its own `previous`."""
    steps = listed(s.steps, v)
    for i in range(s.taken[v], len(steps)):
        w = steps[i]
        if previous == v or are_apart(s.skeleton, previous, w):
            steps[i] = steps[s.taken[v]]
            steps[s.taken[v]] = w
            s.taken[v] += 1
            s.came_from[size] = v
            s.came_to[size] = w
            size += 1
    return size


@step
def _search(s: UnshieldedSearch, sources: Span, reached: Span) -> int:
    """List what the sources reach, and leave the memory clear. Returns the number of nodes."""
    count, size = 0, 0
    for v in sources:
        count = enqueue(reached, count, s.is_reached, 1, v)
        size = _go_on(s, v, v, size)
    done = 0
    while done < size and not is_raised(s.stop):
        count = enqueue(reached, count, s.is_reached, 1, s.came_to[done])
        size = _go_on(s, s.came_from[done], s.came_to[done], size)
        done += 1
    for v in window(reached, 0, count):
        s.is_reached[v] = 0
        s.taken[v] = 0
    return count


@kernel
def search_rows(s: UnshieldedSearch, first: int, stop: int) -> int:
    """Search from each row, until `found` might not hold another. Returns where it stopped."""
    s.found_size = 0
    for row in range(first, stop):
        room = window(s.found, s.found_size, len(s.found))
        if len(room) < len(s.taken) or is_raised(s.stop):
            return row
        s.row_size[row] = _search(s, members(s.sources, row), room)
        s.found_size += s.row_size[row]
    return stop
