"""The local search: climb the area from its last node to its first, uniting each family.

The nodes that are no walls fall into *parts*: the components of the moral graph so far. Families
are visited in descending order, and every member of a family is at or below its child. So once
the climb has passed a part's lowest node, the part is *closed*: nothing can join it any more.
That lets most climbs stop long before the area ends.
"""

from fastsep.kernels.local.scratch import (
    FIXED,
    FORBIDDEN,
    JOINED,
    NONE,
    PROPER,
    SPENT,
    TREATED,
    WALKED,
    WALL,
    Scratch,
    admit,
    mark,
    next_below,
    take,
    walked,
)
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.snapshot import Snapshot, parents

# The parts that a climb starts with. The lower number leads a union, so these two keep theirs.
X_PART, Y_PART = 0, 1

# What a climb is for, which says when it may stop.
DECIDE = 0  # whether X meets Y
FENCE_X = 1  # also the border of X, where every node that a search may choose is a wall
BORDER_X = 2  # also the border of X
BORDER_Y = 3  # the border of Y, when X is known to be fenced in

# How a climb ends.
MET, APART, OVER_BUDGET = 0, 1, 2


@step
def start_parts(g: Snapshot, s: Scratch) -> None:
    """Make the parts of X and Y empty. An empty part counts as closed.

    Every climb starts here, so this is where the selection nodes come into the area.
    """
    mark(g, s, g.selected, 0)
    s.leader[X_PART], s.leader[Y_PART] = X_PART, Y_PART
    s.lowest[X_PART] = s.lowest[Y_PART] = len(g.position)


@step
def seed(g: Snapshot, s: Scratch, positions: Span, part: int) -> None:
    """Put nodes into the area, and into the part of X or Y."""
    for position in positions:
        v = g.rank[position]
        admit(g, s, v)
        s.flags[v] |= JOINED | FIXED
        s.part[v] = part
        s.lowest[part] = min(s.lowest[part], v)


@step
def leader_of(s: Scratch, part: int) -> int:
    """Union-find's find, with path halving."""
    while s.leader[part] != part:
        s.leader[part] = s.leader[s.leader[part]]
        part = s.leader[part]
    return part


@step
def is_wall(g: Snapshot, s: Scratch, v: int, purpose: int) -> bool:
    """Whether floods stop at v."""
    if purpose == FENCE_X and (s.flags[v] & (FIXED | FORBIDDEN)) | g.latent[v] == 0:
        return True
    return bool(s.flags[v] & WALL)


@step
def _cut_flag(s: Scratch, child: int) -> int:
    """The flag of those parents whose edge into `child` is deleted."""
    return TREATED if s.flags[child] & PROPER else 0


@step
def climb(g: Snapshot, s: Scratch, purpose: int, floor: int, budget: int) -> int:
    """Unite families until the purpose is served, and leave their children in the trail.

    For BORDER_Y, `floor` is the lowest wall.
    """
    parts = open_parts = 2
    steps, spent, outcome = 0, s.count[SPENT], APART
    v = next_below(s, len(g.position))
    while v != NONE:
        spent += 1 + len(parents(g, v))
        if spent > budget:
            outcome = OVER_BUDGET
            break
        family = leader_of(s, s.part[v]) if s.flags[v] & JOINED else NONE
        cut = _cut_flag(s, v)
        for u in parents(g, v):
            if s.flags[u] & cut:
                continue
            if not s.flags[u] & JOINED:
                admit(g, s, u)
                if is_wall(g, s, u, purpose):
                    continue
                if family == NONE:
                    family, parts, open_parts = parts, parts + 1, open_parts + 1
                    s.leader[family], s.lowest[family] = family, u
                s.flags[u] |= JOINED
                s.part[u] = family
                s.lowest[family] = min(s.lowest[family], u)
                continue
            other = leader_of(s, s.part[u])
            if family == NONE:
                family = other
            elif other != family:
                family, other = min(family, other), max(family, other)
                if other == Y_PART:
                    s.count[SPENT] = spent
                    return MET
                s.leader[other] = family
                s.lowest[family] = min(s.lowest[family], s.lowest[other])
                open_parts -= 1
        s.part[v], s.trail[steps] = family, v
        steps += 1
        if family != NONE and s.lowest[family] == v:
            open_parts -= 1
            if family <= Y_PART and (purpose == DECIDE or family == _side(purpose)):
                break
        if purpose == BORDER_Y and v <= floor and open_parts == 1:
            break  # no wall is left for Y to touch, and no other part for it to gain
        v = next_below(s, v)
    s.count[WALKED], s.count[SPENT] = steps, spent
    return outcome


@step
def _side(purpose: int) -> int:
    return Y_PART if purpose == BORDER_Y else X_PART


@step
def is_in(s: Scratch, v: int, part: int) -> bool:
    """Whether the family of v, a node on the trail, ended up in `part`."""
    return s.part[v] != NONE and leader_of(s, s.part[v]) == part


@step
def take_border(g: Snapshot, s: Scratch, purpose: int) -> None:
    """After a climb, take the walls that its side touched, but for those that are fixed."""
    s.count[SPENT] += s.count[WALKED]
    for v in walked(s):
        if is_in(s, v, _side(purpose)):
            # A hidden or selected node that has no child was never joined, and yet is no wall.
            if not (s.flags[v] & (JOINED | FIXED) or g.latent[v]):
                take(s, v)
            for u in parents(g, v):
                if not s.flags[u] & (JOINED | FIXED):
                    take(s, u)
