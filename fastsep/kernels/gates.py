"""What must hold of X and Y before any set can adjust, in a class of graphs or under selection.

Neither condition depends on the set, so the rows that fail are settled before any search. Both
ask what lies on the way up from Y, where that way may not pass through X.
"""

from fastsep.kernels.local.scratch import Scratch
from fastsep.kernels.questions import NO, Questions, Sheet, members
from fastsep.kernels.runtime.bundle import I32, I64, U8, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import Span, is_raised, window

# What is known of an edge into a node.
POSSIBLE = 0  # it may be an arrow into the node, or may be confounded
DIRECTED = 1  # it is an arrow into the node
VISIBLE = 2  # it is an arrow into the node, and no latent cause hides behind it

# What is known of a node.
DOUBTFUL = 1  # an edge that may leave it is not visible
BIASED = 2  # it is an ancestor of a selection node

_IN_X, _SEEN = 1, 2
_VISITS_A_CALL = 4_000_000


class Gate(Bundle):
    """The edges that may point into each node. All is by position."""

    start: I64
    source: I32
    certainty: U8
    trait: U8
    level: I32  # never falls along an edge; in a graph with selection it is unused
    has_bias: U8  # one flag: whether the condition is the one of selection


@step
def _visit(s: Scratch, v: int, size: int) -> int:
    """Queue v, unless it is in X or was seen. Returns the size of the queue."""
    if s.flags[v]:
        return size
    s.flags[v], s.trail[size] = _SEEN, v
    return size + 1


@step
def _forget(s: Scratch, size: int) -> None:
    for v in window(s.trail, 0, size):
        s.flags[v] = 0


@step
def _meets_bias(gate: Gate, s: Scratch, y: Span) -> tuple[bool, int]:
    """Whether Y is connected to a selection node once the causal paths from X are cut."""
    size = done = 0
    for v in y:
        size = _visit(s, v, size)
    while done < size and not gate.trait[s.trail[done]] & BIASED:
        for u in window(gate.source, gate.start[s.trail[done]], gate.start[s.trail[done] + 1]):
            size = _visit(s, u, size)
        done += 1
    _forget(s, size)
    return done < size, size


@step
def _starts_in_doubt(gate: Gate, s: Scratch, x: int, y: Span) -> tuple[bool, int]:
    """Whether a proper, possibly directed path from x to Y starts with an edge that is not visible.

    In an MPDAG no later node of such a path may point at an earlier one. A shortest path has that
    property as soon as it avoids the parents of x.
    """
    size = 0
    for edge in range(gate.start[x], gate.start[x + 1]):
        if gate.certainty[edge] != POSSIBLE:
            size = _visit(s, gate.source[edge], size)
    done, found = size, False
    for v in y:
        size = _visit(s, v, size)
    while done < size and not found:
        for edge in range(gate.start[s.trail[done]], gate.start[s.trail[done] + 1]):
            u = gate.source[edge]
            found |= u == x and gate.certainty[edge] != VISIBLE
            if gate.level[u] >= gate.level[x]:
                size = _visit(s, u, size)
        done += 1
    _forget(s, size)
    return found, size


@kernel
def close_gate(gate: Gate, s: Scratch, q: Questions, sheet: Sheet, start: int, stop: int) -> int:
    """Answer NO in the rows of a range that no set can serve. Returns where it stopped."""
    visits = 0
    for row in range(start, stop):
        if visits > _VISITS_A_CALL or is_raised(q.stop):
            return row
        x, y, failed = members(q.x, row), members(q.y, row), False
        for v in x:
            s.flags[v] = _IN_X
        if gate.has_bias[0]:
            failed, size = _meets_bias(gate, s, y)
            visits += size
        for v in x:
            if gate.trait[v] & DOUBTFUL and not (failed or is_raised(q.stop)):
                failed, size = _starts_in_doubt(gate, s, v, y)
                visits += size
        for v in x:
            s.flags[v] = 0
        if failed:
            sheet.verdict[row] = NO
    return stop
