"""One separation test from Python, with as little in between as there can be."""

from fastsep.kernels.checks import is_good_pair
from fastsep.kernels.local.scratch import SPENT, Scratch
from fastsep.kernels.local.shortcuts import shortcut
from fastsep.kernels.local.tests import by_climbing
from fastsep.kernels.questions import OPEN, UNLIMITED, Question
from fastsep.kernels.runtime.bundle import I32, I64, Bundle
from fastsep.kernels.runtime.jit import kernel
from fastsep.kernels.runtime.span import window
from fastsep.kernels.snapshot import Snapshot


class Slip(Bundle):
    """Everything that one test needs, so that it is the only argument."""

    g: Snapshot
    s: Scratch
    task: I64
    nodes: I32  # the size of Z; then x, y and Z as positions


@kernel
def separate_pair(slip: Slip) -> int:
    """Whether Z separates x from y; or OPEN if the question is bad."""
    x, y = window(slip.nodes, 1, 2), window(slip.nodes, 2, 3)
    z, nothing = window(slip.nodes, 3, 3 + slip.nodes[0]), window(slip.nodes, 0, 0)
    if not is_good_pair(slip.g, x[0], y[0], z):
        return OPEN
    slip.s.count[SPENT] = 0
    question = Question(x, y, z, nothing, nothing)
    verdict = shortcut(slip.g, question, slip.task, UNLIMITED)
    return by_climbing(slip.g, slip.s, question, UNLIMITED) if verdict == OPEN else verdict
