"""The passes of the adjustment identification distances. A lane is a treatment with its set.

A plane has a word for each node: `adjusted[v]` is the lanes whose set holds v, and so on.
"""

from typing import Annotated, TypeAlias

from fastsep.kernels.distances.graphs import Ordered, children
from fastsep.kernels.lanes.block import set_lane
from fastsep.kernels.runtime.bundle import I32, Bundle
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised
from fastsep.kernels.runtime.word import Word, WordType, any_lane, no_lanes

LANES = 256
Plane: TypeAlias = Annotated[Span, WordType(LANES)]


class Planes(Bundle):
    """One thread's memory. Each pass clears what it writes."""

    truth: Ordered
    guess: Ordered
    treated: Plane
    adjusted: Plane
    claimed: Plane  # the outcomes for which the lane's set has to be tested
    # Possible descendants of the treatment, and those of them for which it is not amenable.
    guessed_effect: Plane
    guessed_unclear: Plane
    true_effect: Plane
    true_unclear: Plane
    # The ends of walks from the treatment: see `find_failures`.
    causal: Plane
    cut: Plane
    upward: Plane
    downward: Plane
    spare: Plane
    outcome: I32  # of each lane, where a lane is a pair


PLANES = tuple(name for name, hint in Planes.__annotations__.items() if hint is Plane)


@step
def clear(plane: Span) -> None:
    """Empty all lanes."""
    for v in range(len(plane)):
        plane[v] = no_lanes(plane)


@step
def find_effects(g: Ordered, p: Planes, effect: Span, unclear: Span) -> None:
    """Mark the possible descendants, and those that a path reaches which starts with `--`.

    The nodes of a CPDAG's chain component share their parents, so arrows enter it everywhere. Only
    in the treatment's own component does a path need `--` edges.
    """
    in_component = p.spare
    for v in range(len(effect)):
        effect[v] = unclear[v] = in_component[v] = no_lanes(effect)
    for v in range(len(effect)):
        in_component[g.component[v]] |= p.treated[v]
    for v in g.order:
        own = in_component[g.component[v]]
        effect[v] = reached = effect[v] | own
        unclear[v] = by_line = (unclear[v] | own) & ~p.treated[v]
        for child in children(g, v):
            effect[child] |= reached
            unclear[child] |= by_line


@step
def _of_children(g: Ordered, plane: Span, v: int) -> Word:
    lanes = no_lanes(plane)
    for child in children(g, v):
        lanes |= plane[child]
    return lanes


@step
def adjust_for_parents(g: Ordered, p: Planes) -> None:
    """Each lane's set is its treatment's parents."""
    for v in range(len(g.order)):
        p.adjusted[v] = _of_children(g, p.treated, v)


@step
def adjust_for_ancestors(g: Ordered, p: Planes) -> None:
    """Each lane's set is its treatment's ancestors."""
    for i in range(len(g.order) - 1, -1, -1):
        v = g.order[i]
        p.adjusted[v] = _of_children(g, p.spare, v)
        p.spare[v] = p.adjusted[v] | p.treated[v]


@step
def adjust_optimally(g: Ordered, p: Planes, lanes: int) -> None:
    """Each lane's set is the parents of its causal paths, less the treatment's descendants."""
    below, on_path = p.guessed_effect, p.spare
    for v in range(len(below)):
        below[v], on_path[v] = p.treated[v], no_lanes(below)
    for v in g.order:
        for child in children(g, v):
            below[child] |= below[v]
    for lane in range(lanes):
        set_lane(on_path, p.outcome[lane], lane)
    for i in range(len(g.order) - 1, -1, -1):
        v = g.order[i]
        is_parent = _of_children(g, on_path, v)
        p.adjusted[v] = is_parent & ~below[v]
        on_path[v] = (on_path[v] | is_parent) & below[v] & ~p.treated[v]


@step
def find_failures(g: Ordered, p: Planes, stop: Span) -> None:
    """Follow the walks that leave the treatment for good, in the true DAG.

    A set fails for the outcomes that a causal walk reaches through it (`cut`), and those that an
    open walk reaches which is not causal: against an arrow (`upward`) or along one (`downward`).
    No forbidden set is needed. A walk turns round at an adjusted descendant of a mediator, and
    comes back as one that is not causal.
    """
    for v in range(len(p.cut)):
        p.causal[v] = p.cut[v] = p.upward[v] = p.downward[v] = no_lanes(p.cut)
    for v in g.order:
        causal = p.treated[v] | p.causal[v] & ~p.adjusted[v]
        cut = p.cut[v] | p.causal[v] & p.adjusted[v]
        for child in children(g, v):
            p.causal[child] |= causal
            p.cut[child] |= cut
    while _walk_up(g, p) and not is_raised(stop):
        for v in g.order:
            onward = (p.upward[v] | p.downward[v]) & ~p.adjusted[v] & ~p.treated[v]
            for child in children(g, v):
                p.downward[child] |= onward


@step
def _walk_up(g: Ordered, p: Planes) -> bool:
    """Whether any walk has got further."""
    onward, new = p.spare, no_lanes(p.spare)
    for i in range(len(g.order) - 1, -1, -1):
        v = g.order[i]
        arrived = _of_children(g, onward, v)
        new |= arrived & ~p.upward[v]
        p.upward[v] = arrived
        turning = (p.causal[v] | p.downward[v]) & p.adjusted[v]
        onward[v] = p.treated[v] | arrived & ~p.adjusted[v] | turning
    return any_lane(new)


@step
def failures(p: Planes, y: int) -> Word:
    """The lanes whose set is no adjustment set for the outcome y."""
    return p.adjusted[y] | p.cut[y] | p.upward[y] | p.downward[y]
