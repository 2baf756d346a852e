"""Conditional instruments (Henckel, Buttenschoen and Maathuis 2024), for one x and one y.

Z has the instrument. It is valid given W if neither is forbidden, W separates it from y once the
first edges of the causal paths are deleted, and W leaves it connected to x.
"""

from fastsep.kernels.causal.surgery import (
    AREA,
    BARRED,
    NO_OUT,
    SPARED,
    WALL,
    any_latent,
    bar_descendants,
    close_area,
    flag,
    reaches,
    wall_off,
)
from fastsep.kernels.local.cuts import any_flagged
from fastsep.kernels.local.scratch import ALL_FLAGS, Scratch, clear, mark, taken
from fastsep.kernels.questions import GOAL, NO, YES, Question, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.snapshot import Snapshot, children

# The goals. To test, `exclude` has W. To find, W is the minimal separator closest to y.
TEST, FIND = 0, 1


@step
def _cut_causal_paths(g: Snapshot, s: Scratch, x: int, y: Span) -> None:
    """Delete the edges from x to the ancestors of y, and bar the nodes that they led to."""
    mark(g, s, y, AREA)
    close_area(g, s)
    for v in children(g, x):
        flag(s, v, BARRED if s.flags[v] & AREA else SPARED)
    clear(s, AREA)
    flag(s, x, NO_OUT)


@step
def _is_exogenous(g: Snapshot, s: Scratch, question: Question, goal: int) -> bool:
    _cut_causal_paths(g, s, g.rank[question.x[0]], question.y)
    mark(g, s, question.y, AREA)
    mark(g, s, question.z, AREA)
    mark(g, s, question.exclude, AREA | WALL)
    close_area(g, s)
    bar_descendants(g, s)
    if any_flagged(g, s, question.z, BARRED) or any_flagged(g, s, question.exclude, BARRED):
        return False
    if goal == TEST:
        return not reaches(g, s, question.z, question.y)
    mark(g, s, question.x, BARRED)
    return wall_off(g, s, question.y, question.z)


@step
def _is_relevant(g: Snapshot, s: Scratch, question: Question) -> bool:
    for v in taken(s):
        flag(s, v, AREA | WALL)
    mark(g, s, question.exclude, AREA | WALL)
    mark(g, s, question.x, AREA)
    mark(g, s, question.z, AREA)
    close_area(g, s)
    return reaches(g, s, question.z, question.x)


@step
def instrument(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """Whether Z is an instrument given W, which is given or else left in `found`."""
    if any_latent(g, question.z) or any_latent(g, question.exclude):
        return NO
    valid = _is_exogenous(g, s, question, q.task[GOAL])
    clear(s, ALL_FLAGS)
    valid = valid and _is_relevant(g, s, question)
    clear(s, ALL_FLAGS)
    return YES if valid else NO
