"""Listing all minimal separators with polynomial delay (Takata 2010).

Each separator but the closest has some node of the closest on X's side. So branch on its nodes in
turn: first each one is *kept* in the separator, and then it is *passed* to X's side. A branch is
one search for the closest separator that respects the choices so far, and is dropped if that
misses a kept node. The choices are the whole state, so a listing can pause anywhere.
"""

from fastsep.kernels.local.rows import write_found
from fastsep.kernels.local.scratch import FOUND, SPENT, TAKEN, Scratch, taken
from fastsep.kernels.local.searches import closest, finish, prepare, take_included
from fastsep.kernels.questions import (
    CUT,
    WORK,
    YES,
    Question,
    Questions,
    Sheet,
    has_room,
    question_at,
)
from fastsep.kernels.runtime.bundle import I32, I64, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import is_raised, window
from fastsep.kernels.snapshot import Snapshot

# The fields of `Walk.state`.
ROW, KEPT, PASSED, STATE_FIELDS = 0, 1, 2, 3


class Walk(Bundle):
    """How far a listing has come. It starts with a state of zeros."""

    kept: I32  # ranks, oldest choice first
    passed_before: I32  # how many nodes had been passed when each of them was kept
    passed: I32  # positions
    state: I64
    row_of: I32  # for each set on the sheet, the row that it answers


@step
def _keep_all(s: Scratch, walk: Walk) -> bool:
    """Keep every node in `found`. False, with nothing changed, if it misses a kept node."""
    kept = window(walk.kept, 0, walk.state[KEPT])
    for v in kept:
        if not s.flags[v] & TAKEN:
            return False
    for v in kept:
        s.flags[v] &= ~TAKEN
    for v in taken(s):
        if s.flags[v] & TAKEN:
            walk.kept[walk.state[KEPT]] = v
            walk.passed_before[walk.state[KEPT]] = walk.state[PASSED]
            walk.state[KEPT] += 1
    return True


@step
def _explore(g: Snapshot, s: Scratch, question: Question, cut: int, walk: Walk) -> bool:
    """Whether the present branch has a separator, which is then in `found`."""
    unlimited = 1 << 62
    side = window(walk.passed, 0, walk.state[PASSED])
    s.count[FOUND] = s.count[SPENT] = 0
    has_set = (
        prepare(g, s, question, cut, unlimited) == YES
        and closest(g, s, question, side, unlimited) == YES
        and _keep_all(s, walk)
    )
    if has_set:
        take_included(g, s, question)
    finish(g, s, question)
    return has_set


@step
def _next_branch(g: Snapshot, walk: Walk) -> None:
    """Pass the node that was kept last, undoing later choices; or else go on to the next row."""
    last = walk.state[KEPT] - 1
    if last < 0:
        walk.state[ROW] += 1
        walk.state[PASSED] = 0
    else:
        walk.passed[walk.passed_before[last]] = g.position[walk.kept[last]]
        walk.state[KEPT], walk.state[PASSED] = last, walk.passed_before[last] + 1


@kernel
def list_minimal(
    g: Snapshot, s: Scratch, q: Questions, walk: Walk, sheet: Sheet, rows: int, budget: int
) -> int:
    """Write further sets of the rows, until the sheet or the budget ends. Returns how many."""
    written = 0
    while walk.state[ROW] < rows and written < len(sheet.size) and sheet.tally[WORK] < budget:
        if is_raised(q.stop) or not has_room(sheet, len(g.rank)):
            break
        if _explore(g, s, question_at(q, walk.state[ROW]), q.task[CUT], walk):
            write_found(g, s, sheet, written)
            walk.row_of[written] = walk.state[ROW]
            written += 1
        sheet.tally[WORK] += s.count[SPENT]
        _next_branch(g, walk)
    return written
