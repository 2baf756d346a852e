"""Listing all minimal separators with polynomial delay (Takata 2010).

Each separator but the closest has some node of the closest on X's side. So branch on its nodes in
turn: first each one is kept in the separator, and then it is moved to X's side. A branch is one
search for the closest separator that respects the choices so far, and is dropped if that misses a
kept node. The choices are the whole state, so a listing can pause anywhere.

If Y reaches a node without passing any that may be chosen, no separator has that node on X's side.
Once a branch has failed for that reason, one search finds all such nodes, and their branches are
skipped.
"""

from fastsep.kernels.answers import NO, YES, AnswerBuffer, has_room
from fastsep.kernels.flags import FOUND
from fastsep.kernels.local.climb import X_NEAREST, find_boundary
from fastsep.kernels.local.rows import write_found
from fastsep.kernels.local.separators import closest, finish, prepare
from fastsep.kernels.questions import UNLIMITED, Question, Questions, question_at
from fastsep.kernels.runtime.bundle import I32, Bundle
from fastsep.kernels.runtime.jit import kernel, step
from fastsep.kernels.runtime.span import is_raised, window
from fastsep.kernels.scratch import Scratch, found, no_nodes
from fastsep.kernels.snapshot import Snapshot


class ListingState(Bundle):
    """How far a listing has come."""

    row: int
    kept: I32  # ranks, oldest choice first
    kept_size: int
    moved_before: I32  # how many nodes had been moved when each of them was kept
    moved: I32  # positions
    moved_size: int
    next_to_y: I32  # for each node, one more than the last row in which it was found next to Y
    rows_searched: int  # one more than the last row that was searched for such nodes
    row_of: I32  # for each set among the answers, the row that it belongs to


@step
def _keep_all(s: Scratch, state: ListingState) -> bool:
    """Keep every node in `found`. False, with nothing changed, if it misses a kept node."""
    kept = window(state.kept, 0, state.kept_size)
    for v in kept:
        if not s.flags[v] & FOUND:
            return False
    for v in kept:
        s.flags[v] &= ~FOUND
    for v in found(s):
        if s.flags[v] & FOUND:
            state.kept[state.kept_size], state.moved_before[state.kept_size] = v, state.moved_size
            state.kept_size += 1
    return True


@step
def _find_next_to_y(g: Snapshot, s: Scratch, q: Question, state: ListingState) -> None:
    prepare(g, s, q, UNLIMITED)
    find_boundary(g, s, q.y, no_nodes(s), q.x, X_NEAREST, 0, UNLIMITED)
    state.rows_searched = state.row + 1
    for v in found(s):
        state.next_to_y[v] = state.row + 1
    finish(g, s, q)


@step
def _next_branch(g: Snapshot, state: ListingState) -> None:
    """Move the node that was kept last, undoing later choices; or else go on to the next row."""
    last = state.kept_size - 1
    while last >= 0 and state.next_to_y[state.kept[last]] > state.row:
        last -= 1
    if last < 0:
        state.row, state.kept_size, state.moved_size = state.row + 1, 0, 0
    else:
        state.moved[state.moved_before[last]] = g.position[state.kept[last]]
        state.kept_size, state.moved_size = last, state.moved_before[last] + 1


@kernel
def list_minimal(
    g: Snapshot,
    s: Scratch,
    q: Questions,
    state: ListingState,
    out: AnswerBuffer,
    rows: int,
    budget: int,
) -> int:
    """Write further sets of the rows, until the buffer or the budget ends. Returns how many."""
    written = s.work = 0
    while state.row < rows and written < len(out.size) and s.work < budget:
        if is_raised(q.stop) or not has_room(out, len(g.rank)):
            break
        question, moved = question_at(q, state.row), window(state.moved, 0, state.moved_size)
        s.found_size = 0
        verdict = closest(g, s, question, moved, UNLIMITED)
        has_set = verdict == YES and _keep_all(s, state)
        finish(g, s, question)
        if has_set:
            write_found(g, s, out, written)
            state.row_of[written] = state.row
            written += 1
        elif verdict == NO and state.kept_size > 1 and state.rows_searched <= state.row:
            # This costs what a branch does, so it cannot pay with only one kept node left to move.
            _find_next_to_y(g, s, question, state)
        _next_branch(g, state)
    return written
