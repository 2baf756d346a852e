"""One separation test from Python, with the least possible overhead."""

from fastsep.kernels.answers import OPEN
from fastsep.kernels.checks import is_good_pair
from fastsep.kernels.index.shortcuts import prove
from fastsep.kernels.local.separation import by_climbing
from fastsep.kernels.questions import UNLIMITED
from fastsep.kernels.runtime.jit import kernel
from fastsep.kernels.runtime.positions import Positions
from fastsep.kernels.runtime.span import window
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import Snapshot, has_indexes


@kernel
def separate_pair(g: Snapshot, s: Scratch, nodes: Positions) -> int:
    """Whether the rest of the nodes separate the first two, or OPEN for a bad question."""
    if len(nodes) < 2:
        return OPEN
    x, y, given = window(nodes, 0, 1), window(nodes, 1, 2), window(nodes, 2, len(nodes))
    if not is_good_pair(g, x[0], y[0], given):
        return OPEN
    s.work = 0
    verdict = prove(g, x, y, given) if has_indexes(g) else OPEN
    return by_climbing(g, s, x, y, given, UNLIMITED) if verdict == OPEN else verdict
