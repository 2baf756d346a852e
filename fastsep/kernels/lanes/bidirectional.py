"""One lane at a time: search from both ends, with the ancestors that the block has found.

A flood sweeps all the ancestors many times, though one side of a separator is mostly small. A
search could stay on that side if it knew which children are ancestors of the question. One sweep
tells that for all lanes. The search then ends when either side has no more to reach, or the two
meet, and the spanning forest lets them meet across any distance.

As in `sweeps.py`, it reaches families: an edge joins two unless its parent is blocked.
"""

from fastsep.kernels.answers import NO, OPEN, YES
from fastsep.kernels.index.forest import ENTER, LEAVE, root_of, tree_entry
from fastsep.kernels.lanes.block import Block, has_lane
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, prefetch, window
from fastsep.kernels.scratch import Scratch, found
from fastsep.kernels.snapshot import NONE, Snapshot, children, has_indexes, parents

NEAR, FAR = 0, 1  # the sides, of which Y is on the far one
# The bits of `Scratch.sides`. The lowest two say which side has reached the node's family.
REACHED, BLOCKED, FIXED = 3, 4, 8

# A side that has reached the main root is most likely the larger, and gets this much less time.
_HANDICAP = 16
# A look-up in the forest costs this many visits, and one more for so many blocked nodes.
_LOOKUP_COST, _BLOCKED_A_VISIT = 4, 8
_SPARED = 32  # about the visits that a look-up saves if it makes the sides meet


@step
def _queue_start(s: Scratch, side: int) -> int:
    return side * (len(s.queue) // 2)


@step
def begin(s: Scratch) -> None:
    """Start a row, with nothing reached or blocked."""
    s.found_size = s.work = s.lead = 0
    for side in (NEAR, FAR):
        s.frontier_head[side] = s.frontier_tail[side] = _queue_start(s, side)
        s.lookup_credit[side] = 0


@step
def end(s: Scratch) -> None:
    """Clear the nodes that were reached or blocked."""
    for side in (NEAR, FAR):
        for v in window(s.queue, _queue_start(s, side), s.frontier_tail[side]):
            s.sides[v] = 0
    for v in found(s):
        s.sides[v] = 0


@step
def block(s: Scratch, v: int, wanted: bool) -> None:
    """Block v if that is wanted. `found` lists the blocked nodes."""
    is_new = wanted & (s.sides[v] & BLOCKED == 0)
    s.sides[v] |= BLOCKED * is_new
    s.found[s.found_size] = v
    s.found_size += is_new


@step
def _push(s: Scratch, side: int, tail: int, v: int, is_joined: bool) -> tuple[int, int]:
    """Reach v if it is joined, with no branch. Gives the new tail, and which side had v before."""
    before = s.sides[v] & REACHED * is_joined
    is_new = is_joined & (before == 0)
    s.sides[v] |= int(is_new) << side
    s.queue[tail] = v
    return tail + is_new, before


@step
def reach(s: Scratch, side: int, v: int) -> bool:
    """Reach the family of v. Returns whether the other side has it."""
    s.frontier_tail[side], before = _push(s, side, s.frontier_tail[side], v, True)
    return before & 1 << (1 - side) != 0


@step
def next_of(s: Scratch, side: int) -> int:
    """The family that a side spreads from next, or NONE if it has reached all that it can."""
    head = s.frontier_head[side]
    return int(s.queue[head]) if head < s.frontier_tail[side] else NONE


@step
def is_ancestral(b: Block, v: int, lane: int) -> bool:
    """Whether v is among the ancestors of a lane's question."""
    # In a shallow graph most children are not active, and their words are far from any cache.
    return bool(b.is_active[v] & has_lane(b.ancestral, v * b.is_active[v], lane))


@step
def _prefetch_lists(g: Snapshot, s: Scratch, side: int) -> None:
    """For the next nodes in a queue: where their lists are, and one step later the lists."""
    head, last = s.frontier_head[side], s.frontier_tail[side] - 1
    later, sooner = s.queue[min(head + 3, last)], s.queue[min(head + 1, last)]
    prefetch(g.parent_start, later)
    prefetch(g.child_start, later)
    prefetch(g.parent, g.parent_start[sooner])
    prefetch(g.child, g.child_start[sooner])


@step
def spread(g: Snapshot, b: Block, s: Scratch, lane: int, side: int) -> bool:
    """Reach the families that are joined to a side's next one. Returns whether the sides met."""
    v, tail, seen = s.queue[s.frontier_head[side]], s.frontier_tail[side], 0
    s.frontier_head[side] += 1
    _prefetch_lists(g, s, side)
    for u in parents(g, v):
        tail, before = _push(s, side, tail, u, s.sides[u] & BLOCKED == 0)
        seen |= before
    s.work += 1 + len(parents(g, v))
    if not s.sides[v] & BLOCKED:
        for child in children(g, v):
            tail, before = _push(s, side, tail, child, is_ancestral(b, child, lane))
            seen |= before
        s.work += len(children(g, v))
    s.frontier_tail[side] = tail
    return seen & 1 << (1 - side) != 0


@step
def index_blocked(g: Snapshot, s: Scratch) -> None:
    """Copy the subtree of each blocked node, so that a look-up reads them in a row."""
    for i in range(s.found_size if has_indexes(g) else 0):
        entry = tree_entry(g, s.found[i])
        s.subtree_start[i], s.subtree_stop[i] = entry[ENTER], entry[LEAVE]


@step
def _highest_open(g: Snapshot, s: Scratch, v: int) -> int:
    """The last node on the way up from v in the forest, before any that is blocked."""
    number, nearest = tree_entry(g, v)[ENTER], NONE
    # A blocked node's family holds its parents, but not its neighbours along `--` edges.
    last = number - (len(g.component_start) == 0)
    for i in range(s.found_size):  # a counted loop, which is vectorized
        is_above = (s.subtree_start[i] <= last) & (number < s.subtree_stop[i])
        nearest = max(nearest, s.subtree_start[i] << 32 | i if is_above else NONE)
    if nearest == NONE:
        return root_of(g, v)
    below: Span = children(g, s.found[nearest & 0xFFFFFFFF])
    s.work += len(below)
    for child in below:
        entry = tree_entry(g, child)
        v = child if (entry[ENTER] <= number) & (number < entry[LEAVE]) else v
    return v


@step
def _jump(g: Snapshot, s: Scratch, side: int) -> bool:
    """Reach the top of the way up from a side's next family. Returns whether the sides met."""
    cost = _LOOKUP_COST + s.found_size // _BLOCKED_A_VISIT
    s.work += cost
    s.lookup_credit[side] -= cost
    return reach(s, side, _highest_open(g, s, next_of(s, side)))


@step
def alternate(g: Snapshot, b: Block, s: Scratch, lane: int, may_jump: bool, budget: int) -> int:
    """Whether the two sides stay apart, or OPEN if that is over budget."""
    while s.work <= budget:
        if next_of(s, NEAR) == NONE or next_of(s, FAR) == NONE:
            return YES
        side, before = int(s.lead >= 0), s.work
        is_rooted = may_jump and s.sides[g.main_root] & 1 << side != 0
        # Look-ups are limited in proportion to the visits, so a large set cannot make them
        # quadratic.
        looks_up = may_jump and not is_rooted and s.lookup_credit[side] >= 0
        if looks_up and _jump(g, s, side):
            s.lookup_credit[side] += _SPARED
            return NO
        spreading = s.work
        if spread(g, b, s, lane, side):
            return NO
        s.lookup_credit[side] += s.work - spreading
        s.lead += (s.work - before) * (_HANDICAP if is_rooted else 1) * (1 - 2 * side)
    return OPEN


@step
def is_far(g: Snapshot, b: Block, s: Scratch, lane: int, v: int, jumps: bool, budget: int) -> int:
    """Whether the family of v is on the far side, once the near side is complete.

    It makes v the near side. All that it reaches is then known to be far, or not to be.
    """
    if not s.sides[v] & REACHED:
        first = s.frontier_head[NEAR] = s.frontier_tail[NEAR]
        reach(s, NEAR, v)
        verdict = alternate(g, b, s, lane, jumps, budget)
        if verdict == OPEN:
            return OPEN
        if verdict == NO:
            for u in window(s.queue, first, s.frontier_tail[NEAR]):
                s.sides[u] &= ~REACHED
                reach(s, FAR, u)
            s.frontier_tail[NEAR] = first
    return YES if s.sides[v] & 1 << FAR else NO
