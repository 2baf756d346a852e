"""The rules of do-calculus (Pearl 1995), and Lauritzen's two conditions as cases of them."""

from fastsep.kernels.causal.surgery import (
    AREA,
    NO_IN,
    NO_OUT,
    WALL,
    any_latent,
    close_area,
    reaches,
)
from fastsep.kernels.local.scratch import ALL_FLAGS, Scratch, clear, mark
from fastsep.kernels.questions import GOAL, NO, YES, Question, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, window
from fastsep.kernels.snapshot import Snapshot

# A goal is a rule's number, or any of these together.
BD1, BD2 = 4, 8


@step
def _applies(g: Snapshot, s: Scratch, rule: int, x: Span, y: Span, given: Span, do: Span) -> bool:
    mark(g, s, do, AREA | WALL | NO_IN)
    mark(g, s, given, AREA | WALL)
    if rule == 2:
        mark(g, s, x, NO_OUT)
    elif rule == 3:
        close_area(g, s)
        for position in x:
            if not s.flags[g.rank[position]] & AREA:
                s.flags[g.rank[position]] |= NO_IN
    mark(g, s, x, AREA)
    mark(g, s, y, AREA)
    close_area(g, s)
    separated = not reaches(g, s, x, y)
    clear(s, ALL_FLAGS)
    return separated


@step
def do_calculus(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """Whether the goal's rule or conditions hold. `exclude` has the interventions that stay."""
    goal, x, z = q.task[GOAL], question.x, question.z
    if goal & (BD1 | BD2) and any_latent(g, z):
        return NO
    nothing = window(x, 0, 0)
    if goal & BD1 and not _applies(g, s, 3, x, z, nothing, nothing):
        return NO
    rule = 2 if goal & BD2 else goal & 3
    return YES if rule == 0 or _applies(g, s, rule, x, question.y, z, question.exclude) else NO
