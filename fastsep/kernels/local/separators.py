"""Finding a set that separates X from Y, perhaps after a cut.

Block the nodes nearest to X that may be chosen; then keep those of them that Y can reach. What is
left is the minimal separator closest to X (van der Zander and Liśkiewicz 2020).
"""

from fastsep.kernels.answers import NO, OPEN, YES
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED, FIXED, FOUND, JOINED
from fastsep.kernels.index.parent_sets import prove_parent_set
from fastsep.kernels.local.climb import (
    X_BOUNDARY,
    X_NEAREST,
    Y_BOUNDARY,
    climb,
    find_boundary,
    is_blocked,
    visit_all,
)
from fastsep.kernels.local.cuts import apply_cut
from fastsep.kernels.questions import NO_CUT, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.scratch import Scratch, add_found, clear, found, mark, no_nodes, visited
from fastsep.kernels.snapshot import Snapshot


@step
def _flag_bounds(g: Snapshot, s: Scratch, q: Question) -> None:
    mark(g, s, q.include, BLOCKED | FIXED)
    # Their ancestors do not count, so excluded nodes stay inactive, and `finish` clears them.
    for position in q.exclude:
        s.flags[g.rank[position]] |= FIXED


@step
def prepare(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Flag a search's bounds and its cut. NO if they already rule out every set."""
    _flag_bounds(g, s, q)
    if q.batch.cut == NO_CUT:
        return YES
    return apply_cut(g, s, q.x, q.y, q.include, q.batch.cut, budget)


@step
def finish(g: Snapshot, s: Scratch, q: Question) -> None:
    """Add the included nodes to `found`, and leave the flags clear."""
    for position in q.include:
        add_found(s, g.rank[position])
    for position in q.exclude:
        s.flags[g.rank[position]] = 0
    clear(s, ALL_FLAGS)


@step
def _keep_next_to_y(g: Snapshot, s: Scratch, q: Question, more_x: Span, budget: int) -> int:
    """Block the nodes in `found`, which separate, and keep those that are on Y's boundary."""
    floor = len(g.position)
    for v in found(s):
        s.flags[v] |= BLOCKED
        floor = min(floor, v)
    clear(s, JOINED | FOUND)
    return find_boundary(g, s, q.x, more_x, q.y, Y_BOUNDARY, floor, budget)


@step
def closest(g: Snapshot, s: Scratch, q: Question, more_x: Span, budget: int) -> int:
    """Leave in `found` the minimal separator closest to X and `more_x`, less the included nodes."""
    verdict = prepare(g, s, q, budget)
    if verdict == YES:
        verdict = find_boundary(g, s, q.x, more_x, q.y, X_NEAREST, 0, budget)
    if verdict == YES and s.found_size > 0:
        verdict = _keep_next_to_y(g, s, q, more_x, budget)
    return verdict


@step
def minimal(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Find the minimal set closest to X. With no budget at all, only shortcuts are tried."""
    verdict = prove_parent_set(g, s, q)
    if verdict != OPEN or budget == 0:
        return verdict
    verdict = closest(g, s, q, no_nodes(s), budget)
    finish(g, s, q)
    return verdict


@step
def canonical(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Find the set of all permitted ancestors, which separates if any set does."""
    verdict = prepare(g, s, q, budget)
    if verdict == YES:
        verdict = climb(g, s, q.x, no_nodes(s), q.y, X_NEAREST, 0, budget)
    if verdict == YES:
        verdict = visit_all(g, s, budget)
    if verdict == YES:
        for v in visited(s):
            if is_blocked(g, s, v, X_NEAREST):
                add_found(s, v)
    finish(g, s, q)
    return verdict


@step
def _block_z(g: Snapshot, s: Scratch, q: Question) -> int:
    """Returns how many nodes of Z are not included, or -1 if Z is outside the bounds."""
    free = 0
    for position in q.z:
        v = g.rank[position]
        if g.marks[v] or s.flags[v] & (FIXED | BLOCKED) == FIXED:
            return -1
        free += not s.flags[v] & (BLOCKED | FOUND)
        s.flags[v] |= FOUND
    for position in q.include:
        if not s.flags[g.rank[position]] & FOUND:
            return -1
    for position in q.z:
        s.flags[g.rank[position]] = s.flags[g.rank[position]] & ~FOUND | BLOCKED
    return free


@step
def is_minimal(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Whether Z is a minimal separator: then it is the whole boundary of both X and Y."""
    _flag_bounds(g, s, q)
    free = _block_z(g, s, q)
    verdict = NO
    if free >= 0:
        verdict = find_boundary(g, s, q.x, no_nodes(s), q.y, X_BOUNDARY, 0, budget)
    if verdict == YES and s.found_size == free:
        verdict = _keep_next_to_y(g, s, q, no_nodes(s), budget)
    if verdict == YES and s.found_size != free:
        verdict = NO
    # Like the excluded nodes, Z was flagged without being made active.
    for position in q.z:
        s.flags[g.rank[position]] = 0
    finish(g, s, q)
    s.found_size = 0
    return verdict
