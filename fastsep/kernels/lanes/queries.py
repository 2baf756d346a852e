"""Each query on one block. They return False if the pool has no room for the block's sets.

The long ones also do when cancelled, as each pass takes some milliseconds on a million nodes.
"""

from fastsep.kernels.answers import HARD, AnswerBuffer
from fastsep.kernels.lanes.block import (
    Block,
    active,
    erase,
    load,
    meets,
    unload,
    write_sets,
    write_verdicts,
)
from fastsep.kernels.lanes.sweeps import (
    apply_cut,
    close_upward,
    flood,
    reach_boundary,
    reach_descendants,
    start_past_cut,
)
from fastsep.kernels.questions import (
    BACK_DOOR,
    CANONICAL,
    NO_CUT,
    TOTAL,
    Questions,
    SetColumn,
    members,
)
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised
from fastsep.kernels.runtime.word import Word, no_lanes
from fastsep.kernels.snapshot import LATENT, Snapshot


@step
def _fill(g: Snapshot, b: Block, column: SetColumn, plane: Span) -> None:
    erase(b, plane)
    load(g, b, column, plane)


@step
def _start(g: Snapshot, b: Block, q: Questions, blocked: SetColumn) -> None:
    """Load the blocked nodes, start from X, and find the ancestors of those and of Y."""
    load(g, b, blocked, b.blocked)
    load(g, b, q.x, b.reached)
    load(g, b, q.y, b.ancestral)
    close_upward(g, b, 0)


@step
def _cut(g: Snapshot, b: Block, q: Questions, chosen: SetColumn) -> Word:
    """`apply_cut`. Returns the lanes that it rules out, as it forbids a chosen node or X."""
    erase(b, b.reached)
    apply_cut(g, b, q)
    failed = meets(g, b, chosen, b.reached)
    return failed | meets(g, b, q.x, b.reached) if q.cut == TOTAL else failed


@step
def _blocks_a_latent(g: Snapshot, b: Block) -> Word:
    lanes = no_lanes(b.blocked)
    for v in active(b):
        if g.marks[v] & LATENT:
            lanes |= b.blocked[v]
    return lanes


@step
def separation(g: Snapshot, b: Block, q: Questions, answers: AnswerBuffer) -> bool:
    """Whether the given nodes separate X from Y."""
    _start(g, b, q, q.given)
    unfinished = flood(g, b, q, q.y, ~no_lanes(b.reached))
    write_verdicts(b, answers, meets(g, b, q.y, b.reached), unfinished)
    return True


@step
def adjustment(g: Snapshot, b: Block, q: Questions, answers: AnswerBuffer) -> bool:
    """Whether Z is observed, is not forbidden, and separates X from Y after the cut."""
    _start(g, b, q, q.z)
    if is_raised(q.stop):
        return False
    failed = _blocks_a_latent(g, b) | _cut(g, b, q, q.z)
    if is_raised(q.stop):
        return False
    start_past_cut(b)
    unfinished = flood(g, b, q, q.y, ~failed)
    write_verdicts(b, answers, failed | meets(g, b, q.y, b.reached), unfinished)
    if q.cut == BACK_DOOR:
        # Pearl's criterion has a cut for each treatment, and a lane holds only one.
        for lane in range(b.loaded):
            if len(members(q.x, b.row[lane])) > 1:
                answers.verdict[b.row[lane]] = HARD
    return True


@step
def _keep_boundary(g: Snapshot, b: Block, q: Questions) -> None:
    """Keep blocked only the flood's boundary and the included nodes, and erase the flood."""
    reach_boundary(b)
    for v in active(b):
        b.blocked[v], b.reached[v] = b.blocked[v] & b.reached[v], no_lanes(b.reached)
    load(g, b, q.include, b.blocked)


@step
def _cuts_off_x(g: Snapshot, q: Questions) -> bool:
    """Whether the cut deletes every edge from X to an ancestral node, so that it needs no planes.

    That holds for the total effect of one treatment, unless further nodes count as ancestral.
    """
    further = len(q.include.indices) + len(g.selected) + len(g.component_start)
    has_one_x_a_row = len(q.x.offsets) == 0
    return q.cut == TOTAL and has_one_x_a_row and further == 0


@step
def search(g: Snapshot, b: Block, q: Questions, answers: AnswerBuffer) -> bool:
    """Block all that may be chosen, and keep what both X and then Y can reach."""
    _start(g, b, q, q.include)
    failed = no_lanes(b.reached)
    if _cuts_off_x(g, q):
        reach_descendants(b)
    elif q.cut != NO_CUT and not is_raised(q.stop):
        failed = _cut(g, b, q, q.include)
    if is_raised(q.stop):
        return False
    # Either way, `reached` now holds nodes that may not be chosen: X, or the forbidden ones.
    for v in active(b):
        b.blocked[v] = no_lanes(b.blocked) if g.marks[v] else b.ancestral[v] & ~b.reached[v]
    unload(g, b, q.y, b.blocked)
    unload(g, b, q.exclude, b.blocked)
    if _cuts_off_x(g, q):
        _fill(g, b, q.x, b.reached)
        load(g, b, q.x, b.blocked)
    elif q.cut != NO_CUT:
        start_past_cut(b)
    unfinished = flood(g, b, q, q.y, ~failed)
    if is_raised(q.stop):
        return False
    failed |= meets(g, b, q.y, b.reached)
    if q.goal != CANONICAL:
        _keep_boundary(g, b, q)
        load(g, b, q.y, b.reached)
        # X is separated already, so this flood has no goal to reach; a search's Z is empty.
        unfinished |= flood(g, b, q, q.z, ~(failed | unfinished))
        if is_raised(q.stop):
            return False
        _keep_boundary(g, b, q)
    if q.cut != NO_CUT:
        unload(g, b, q.x, b.blocked)
    return write_sets(g, b, q, answers, b.blocked, failed, unfinished)


@step
def _misses_a_blocked_node(b: Block) -> Word:
    lanes = no_lanes(b.blocked)
    for v in active(b):
        lanes |= b.blocked[v] & ~b.reached[v]
    return lanes


@step
def is_minimal(g: Snapshot, b: Block, q: Questions, answers: AnswerBuffer) -> bool:
    """Whether Z is a minimal separator: then it is the whole boundary of both X and Y."""
    # Z must be active, but its ancestors do not count.
    load(g, b, q.z, b.reached)
    unload(g, b, q.z, b.reached)
    _start(g, b, q, q.include)
    _fill(g, b, q.z, b.reached)
    failed = _misses_a_blocked_node(b) | meets(g, b, q.exclude, b.reached)
    load(g, b, q.z, b.blocked)
    failed |= _blocks_a_latent(g, b)
    unfinished = no_lanes(b.reached)
    for side, goal in ((q.x, q.y), (q.y, q.x)):
        _fill(g, b, side, b.reached)
        unfinished |= flood(g, b, q, goal, ~(failed | unfinished))
        if is_raised(q.stop):
            return False
        failed |= meets(g, b, goal, b.reached)
        reach_boundary(b)
        load(g, b, q.include, b.reached)
        failed |= _misses_a_blocked_node(b) & ~unfinished
    write_verdicts(b, answers, failed, unfinished)
    return True
