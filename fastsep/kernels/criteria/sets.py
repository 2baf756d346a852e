"""Set algebra on the scratch, for the steps between searches."""

from fastsep.kernels.criteria.rules import MARK_SHIFT, REACHED, Where, matches, sets_of
from fastsep.kernels.criteria.search import reached
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.scratch import Scratch, activate, next_below, visited
from fastsep.kernels.snapshot import HIDDEN, NONE, SELECTED, Snapshot


@step
def select(g: Snapshot, s: Scratch, inside: int, outside: int) -> Span:
    """The active nodes of `Where(inside, outside)`, in descending order."""
    size = 0
    v = next_below(s, len(g.position))
    while v != NONE:
        s.visited[size] = v
        size += matches(sets_of(g, s, v), Where(inside, outside))
        v = next_below(s, v)
    s.visited_size = size
    return visited(s)


@step
def add(s: Scratch, nodes: Span, flags: int) -> None:
    """Activate the nodes, and give them flags."""
    for v in nodes:
        activate(s, v)
        s.flags[v] |= flags


@step
def keep_blocked(g: Snapshot, s: Scratch, inside: int, outside: int) -> None:
    """Narrow the last selection to `Where(inside, outside)`, and unblock what leaves it."""
    size = 0
    for v in visited(s):
        stays = matches(sets_of(g, s, v), Where(inside, outside))
        s.visited[size], size = v, size + stays
        s.flags[v] &= ALL_FLAGS if stays else ~BLOCKED
    s.visited_size = size


@step
def any_in(g: Snapshot, s: Scratch, positions: Span, sets: int) -> bool:
    """Whether any of some of a question's nodes is in one of the sets."""
    seen = 0
    for position in positions:
        seen |= sets_of(g, s, g.rank[position])
    return seen & sets != 0


@step
def answer_with_reached(g: Snapshot, s: Scratch, outside: int) -> None:
    """Make `found` what the search reached, less hidden and selected nodes and some sets."""
    size, wanted = 0, Where(REACHED, outside | (HIDDEN | SELECTED) << MARK_SHIFT)
    for v in reached(s):
        if matches(sets_of(g, s, v), wanted):
            s.found[size] = v
            size += 1
        s.states[v] = 0
    s.found_size, s.queue_size = size, 0
