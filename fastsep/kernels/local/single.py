"""One separation test from Python, with as little in between as there can be."""

from fastsep.kernels.answers import OPEN
from fastsep.kernels.checks import is_good_pair
from fastsep.kernels.index.shortcuts import prove
from fastsep.kernels.local.separation import by_climbing
from fastsep.kernels.questions import UNLIMITED
from fastsep.kernels.runtime.bundle import I32, Bundle
from fastsep.kernels.runtime.jit import kernel
from fastsep.kernels.runtime.span import window
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Snapshot

# Added to the verdict if a position is 0 or 1. Python packs a bool as those, and looking for one in
# every call would cost more than the search.
MAY_BE_BOOL = 4


class PairArguments(Bundle):
    """All that one test needs but the graph, as each argument of a kernel costs time."""

    s: Scratch
    nodes: I32  # how many nodes are given; then x, y and those nodes as positions


@kernel
def separate_pair(g: Snapshot, a: PairArguments) -> int:
    """Whether the given nodes separate x from y, with MAY_BE_BOOL; or OPEN for a bad question."""
    x, y = window(a.nodes, 1, 2), window(a.nodes, 2, 3)
    given = window(a.nodes, 3, 3 + a.nodes[0])
    if not is_good_pair(g, x[0], y[0], given):
        return OPEN
    verdict = prove(g, x, y, given) if len(g.labels) > 0 else OPEN
    a.s.work, lowest = 0, min(x[0], y[0])
    if verdict == OPEN:
        verdict = by_climbing(g, a.s, x, y, given, UNLIMITED)
    for position in given:
        lowest = min(lowest, position)
    return verdict + (MAY_BE_BOOL if lowest <= 1 else 0)
