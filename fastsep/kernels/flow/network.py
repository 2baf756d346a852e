"""The flow network of a question's ancestors.

Each ancestor v is three vertices. Flow passes from IN to OUT, up to the cost of v. HUB stands for
the clique of v's family: flow goes from the OUT of any member to it, and from it to the IN of any
member, without limit. So the network is no larger than the graph.

An arc is a vertex and a number. A hub's arcs lead to the IN and the OUT of each member in turn. The
arc 0 of an IN or an OUT leads to the node's other half, and each further arc is a *membership*: the
number of the node's place in one of its families.
"""

from fastsep.kernels.flags import BLOCKED, PROPER, TREATED
from fastsep.kernels.local.climb import X_NEAREST, is_blocked
from fastsep.kernels.runtime.bundle import I32, I64, U8
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import NONE, Snapshot, parents

IN, OUT, HUB, VERTICES_A_NODE = 0, 1, 2, 3
# The capacity of an arc with no limit. All the costs together must be less than half of this.
UNBOUNDED = 1 << 62
# Memberships are numbered from 1, so that this can end a node's list of them.
NO_MEMBERSHIP = 0


class FlowScratch(Scratch):
    """With room for a flow.

    Between questions, `first_membership`, `flow`, `excess` and `level` are zeros.
    """

    cost: I64  # by position; if it is empty, every node costs 1
    floor: int  # the network has the families of the ancestors from this rank up
    first_membership: I32  # of each node, the start of a linked list
    next_membership: I32
    family_of: I32  # each membership's family, or NONE if the query deletes its edge
    flow: I64  # through each node; then, for each membership, to its IN and from its OUT
    # For `push_relabel.py`.
    excess: I64  # what has entered each vertex and not left it
    level: I32  # at most one more than a vertex's distance to the sinks
    rises: U8  # of each vertex, in this round
    cursor: I32  # the first arc of each vertex that may still lead down
    by_level: I32  # the vertices that have a level
    first_waiting: I32  # for each level, a linked list of the vertices with excess to push
    next_waiting: I32
    stop: U8


@step
def family_size(g: Snapshot, family: int) -> int:
    """A family is a node and its parents."""
    return 1 + len(parents(g, family))


@step
def member(g: Snapshot, family: int, i: int) -> int:
    """The child for i = 0, and then each parent."""
    return family if i == 0 else int(parents(g, family)[i - 1])


@step
def membership(g: Snapshot, family: int, i: int) -> int:
    """The number of the place that `member` has in the family."""
    return 1 + int(g.parent_start[family]) + family + i


@step
def slot_to_in(g: Snapshot, membership: int) -> int:
    """Where the flow from a hub to a member's IN is kept. That from its OUT is in the next slot."""
    return len(g.position) + 2 * (membership - 1)


@step
def add_family(g: Snapshot, s: FlowScratch, family: int) -> None:
    """Put a family into the network, without the edges that the query deletes."""
    deleted = TREATED if s.flags[family] & PROPER else 0
    for i in range(family_size(g, family)):
        v, place = member(g, family, i), membership(g, family, i)
        if i > 0 and s.flags[v] & deleted:
            s.family_of[place] = NONE
        else:
            s.family_of[place] = family
            s.next_membership[place] = s.first_membership[v]
            s.first_membership[v] = place


@step
def next_arc(g: Snapshot, s: FlowScratch, vertex: int, arc: int) -> int:
    """The arc after this one, or NONE. Every vertex has an arc 0."""
    v, kind = divmod(vertex, VERTICES_A_NODE)
    if kind == HUB:
        return arc + 1 if arc + 1 < 2 * family_size(g, v) else NONE
    following = s.first_membership[v] if arc == 0 else s.next_membership[arc]
    return NONE if following == NO_MEMBERSHIP else int(following)


@step
def head_of(g: Snapshot, s: FlowScratch, vertex: int, arc: int) -> int:
    """Where an arc leads, or NONE if its edge is deleted."""
    v, kind = divmod(vertex, VERTICES_A_NODE)
    if kind == HUB:
        i, half = divmod(arc, 2)
        is_deleted = s.family_of[membership(g, v, i)] == NONE
        return NONE if is_deleted else VERTICES_A_NODE * member(g, v, i) + half
    if arc == 0:
        return vertex + 1 if kind == IN else vertex - 1
    return VERTICES_A_NODE * int(s.family_of[arc]) + HUB


@step
def slot_of(g: Snapshot, vertex: int, arc: int) -> int:
    """Where an arc's flow is kept; as ~slot if the arc runs against that flow."""
    v, kind = divmod(vertex, VERTICES_A_NODE)
    if kind == HUB:
        slot = slot_to_in(g, membership(g, v, 0)) + arc
        return ~slot if arc & 1 else slot
    if arc == 0:
        return v if kind == IN else ~v
    return ~slot_to_in(g, arc) if kind == IN else slot_to_in(g, arc) + 1


@step
def room(g: Snapshot, s: FlowScratch, slot: int) -> int:
    """How much more an arc can carry."""
    if slot < 0:
        return int(s.flow[~slot])
    capacity = UNBOUNDED
    if slot < len(g.position) and s.flags[slot] & BLOCKED:
        capacity = 0
    elif slot < len(g.position) and is_blocked(g, s, slot, X_NEAREST):
        capacity = s.cost[g.position[slot]] if len(s.cost) else 1
    return int(capacity - s.flow[slot])
