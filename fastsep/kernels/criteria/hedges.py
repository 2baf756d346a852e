"""Whether an effect is identifiable: the ID algorithm on sets alone (Tian and Pearl 2002).

The nodes that reach Y while avoiding X fall into districts. For each, the algorithm narrows a set
in turn to the ancestors of that district and to the district that holds it. The effect is
identifiable unless some such set stops shrinking while it still holds a node of X: a hedge.

Latent nodes are not projected out. A set holds those that lie above its observed members with only
latent nodes between, so a district is what the edges out of latent nodes connect.
"""

from fastsep.kernels.answers import NO, YES
from fastsep.kernels.criteria.rules import ALWAYS, REACHED, UNOBSERVED, Rules, Where, sets_of
from fastsep.kernels.criteria.search import reached, run, search, search_from, start
from fastsep.kernels.criteria.sets import add, any_in, keep_blocked
from fastsep.kernels.flags import (
    ALL_FLAGS,
    BLOCKED,
    FIXED,
    FORBIDDEN,
    FOUND,
    INTERVENED,
    JOINED,
    PROPER,
    TREATED,
)
from fastsep.kernels.method import Method
from fastsep.kernels.questions import UNLIMITED, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.scratch import Scratch, add_found, clear, found, mark, no_nodes, visited
from fastsep.kernels.snapshot import NONE, Snapshot

# What the flags stand for here. PROPER is a node that reaches Y while avoiding X.
_ANCESTOR = FORBIDDEN  # of Y
_NEAR_X = JOINED  # in a district with a node of X, among the ancestors of Y
_CANDIDATE = BLOCKED  # in the set that is being narrowed
_TRIED = INTERVENED  # its district has had its turn
_LATENT = UNOBSERVED | FIXED  # the excluded nodes are FIXED


def _district_within(nodes: int) -> Rules:
    latent = Where(_LATENT)
    return Rules(
        parent=latent,
        child=Where(nodes),
        chain_up=ALWAYS,
        collider=ALWAYS,
        fork=latent,
        chain_down=latent,
    )


_UP = Rules(chain_up=ALWAYS)
_UP_AROUND_X = Rules(parent=Where(outside=TREATED), chain_up=ALWAYS)
_UP_NEAR_X = Rules(parent=Where(_NEAR_X), chain_up=ALWAYS)
_UP_AMONG_CANDIDATES = Rules(parent=Where(_CANDIDATE), chain_up=ALWAYS)
_DOWN_NEAR_X = Rules(child=Where(_NEAR_X), fork=ALWAYS, chain_down=ALWAYS)
_DISTRICT_OF_ANCESTORS = _district_within(_ANCESTOR)
_DISTRICT_OF_PROPER = _district_within(PROPER)
_DISTRICT_OF_CANDIDATES = _district_within(_CANDIDATE)


@step
def _flag_above_y(
    g: Snapshot, s: Scratch, q: Question, rules: Rules, floor: int, flag: int
) -> None:
    start(g, s, q.y, no_nodes(s))
    run(g, s, rules, floor, UNLIMITED)
    add(s, reached(s), flag)


@step
def _flag_districts_of_x(g: Snapshot, s: Scratch, q: Question) -> int:
    """Flag them, and return a rank below which they have no node.

    Districts are mostly small, so the ancestors of Y are found only down to a floor, which is
    lowered until the districts end above it.
    """
    top, lowest = 0, len(g.position)
    for position in q.y:
        top = max(top, g.rank[position])
    for v in search(g, s, _DISTRICT_OF_ANCESTORS, q.x):  # only the latent nodes above X, so far
        lowest = min(lowest, v)
    floor = lowest
    while True:
        _flag_above_y(g, s, q, _UP, floor, _ANCESTOR)
        for v in search(g, s, _DISTRICT_OF_ANCESTORS, q.x):
            lowest = min(lowest, v)
        if lowest >= floor:
            break
        floor = min(lowest, 2 * floor - top)
    add(s, reached(s), _NEAR_X)
    return lowest


@step
def _forget_found(s: Scratch) -> None:
    for v in found(s):
        s.flags[v] &= ~FOUND
    s.found_size = 0


@step
def _find_goal(g: Snapshot, s: Scratch, member: Span) -> int:
    """Put in `found` the district of a proper node. Returns its first observed position."""
    _forget_found(s)
    first = len(g.rank)
    for v in search_from(g, s, _DISTRICT_OF_PROPER, member):
        add_found(s, v)
        if not sets_of(g, s, v) & _LATENT:
            first = min(first, g.position[v])
    return first


@step
def _is_stuck(g: Snapshot, s: Scratch, q: Question) -> bool:
    """Narrow a set towards the district in `found`. If X stays in it, `visited` is a hedge."""
    keep_blocked(g, s, 0, 0)  # the last set is emptied
    for v in search_from(g, s, _UP_NEAR_X, found(s)):
        s.visited[s.visited_size] = v
        s.visited_size += 1
    add(s, visited(s), _CANDIDATE)
    size_before = NONE
    while any_in(g, s, q.x, _CANDIDATE) and not is_raised(q.batch.stop):
        if s.visited_size == size_before:
            return True
        size_before = s.visited_size
        search_from(g, s, _DISTRICT_OF_CANDIDATES, found(s))
        keep_blocked(g, s, REACHED, 0)
        search_from(g, s, _UP_AMONG_CANDIDATES, found(s))
        keep_blocked(g, s, REACHED, 0)
    return False


@step
def _list_effects_near_x(g: Snapshot, s: Scratch, q: Question) -> Span:
    """The proper nodes below X within its districts. Only their districts can lead to a hedge."""
    count = 0
    for v in search(g, s, _DOWN_NEAR_X, q.x):
        if s.flags[v] & PROPER:
            s.latest[count] = v
            count += 1
    return window(s.latest, 0, count)


@step
def hedge(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """Leave in `found` the larger set of a hedge, if there is one.

    Of several it is the one whose smaller set starts first in the graph's order of nodes, so that
    the answer does not depend on the topological order.
    """
    mark(g, s, q.exclude, FIXED)
    mark(g, s, q.x, TREATED)
    floor = _flag_districts_of_x(g, s, q)
    _flag_above_y(g, s, q, _UP_AROUND_X, floor, PROPER)
    effects = _list_effects_near_x(g, s, q)
    best, best_start = NONE, len(g.rank)
    s.visited_size = 0
    for i in range(len(effects)):
        if s.flags[effects[i]] & _TRIED or is_raised(q.batch.stop):
            continue
        first = _find_goal(g, s, window(effects, i, i + 1))
        add(s, found(s), _TRIED)
        if first < best_start and _is_stuck(g, s, q):
            best, best_start = i, first
    if best != NONE:  # again, as later districts have used the same memory
        _find_goal(g, s, window(effects, best, best + 1))
        _is_stuck(g, s, q)
    _forget_found(s)
    for v in visited(s):
        if best != NONE and not sets_of(g, s, v) & _LATENT:
            add_found(s, v)
    clear(s, ALL_FLAGS)
    return NO if best == NONE else YES


FIND_HEDGE = Method(hedge)
