"""Whether an effect is identifiable: the ID algorithm on sets alone (Tian and Pearl 2002).

The nodes that reach Y while avoiding X fall into districts. For each, the algorithm narrows a set
in turn to the ancestors of that district and to the district that holds it. The effect is
identifiable unless some such set stops shrinking while it still holds a node of X: a hedge.

Latent nodes are not projected out. A set holds those that lie above its observed members with only
latent nodes between, so a district is what the edges out of latent nodes connect.

The districts take turns, which differ from row to row, so this criterion has no lanes. It keeps its
sets as lists, so that a turn costs only what its district holds.
"""

from fastsep.kernels.criteria.by_row import RowRunner, put, reached, sets_of, start_at_ranks
from fastsep.kernels.criteria.operations import (
    add,
    any_of,
    follow,
    lowest_rank,
    mark,
    reject,
    search,
    start_at,
)
from fastsep.kernels.criteria.rules import ALWAYS, REACHED, UNOBSERVED, Rules, Where
from fastsep.kernels.criteria.runners import on_rows
from fastsep.kernels.flags import (
    ANCESTRAL,
    BLOCKED,
    FIXED,
    FORBIDDEN,
    FOUND,
    INTERVENED,
    PROPER,
    TREATED,
)
from fastsep.kernels.method import Method
from fastsep.kernels.questions import Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised, window
from fastsep.kernels.scratch import forget_found, found, visited
from fastsep.kernels.snapshot import NONE

# What the flags stand for here. PROPER is a node that reaches Y while avoiding X.
_NEAR_X = FORBIDDEN  # in a district with a node of X, among the ancestors of Y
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
_DISTRICT_OF_ANCESTORS = _district_within(ANCESTRAL)
_DISTRICT_OF_PROPER = _district_within(PROPER)
_DISTRICT_OF_CANDIDATES = _district_within(_CANDIDATE)


@step
def _flag_above_y(r: RowRunner, q: Question, rules: Rules, floor: int, flag: int) -> None:
    start_at(r, q.y)
    follow(r, rules, floor)
    add(r, Where(REACHED, 0), flag)


@step
def _search_from(r: RowRunner, rules: Rules, ranks: Span) -> Span:
    start_at_ranks(r, ranks)
    follow(r, rules, 0)
    return reached(r.s)


@step
def _flag_districts_of_x(r: RowRunner, q: Question) -> int:
    """Flag them, and return a rank below which they have no node.

    Districts are mostly small, so the ancestors of Y are found only down to a floor, which is
    lowered until the districts end above it.
    """
    top = 0
    for position in q.y:
        top = max(top, r.g.rank[position])
    search(r, _DISTRICT_OF_ANCESTORS, q.x)  # only the latent nodes above X, so far
    floor = lowest_rank(r, Where(REACHED, 0))
    while True:
        _flag_above_y(r, q, _UP, floor, ANCESTRAL)
        search(r, _DISTRICT_OF_ANCESTORS, q.x)
        lowest = lowest_rank(r, Where(REACHED, 0))
        if lowest >= floor:
            break
        floor = min(lowest, 2 * floor - top)
    add(r, Where(REACHED, 0), _NEAR_X)
    return lowest


@step
def _find_goal(r: RowRunner, member: Span) -> int:
    """Put in `found` the district of a proper node. Returns its first observed position."""
    forget_found(r.s)
    first = len(r.g.rank)
    for v in _search_from(r, _DISTRICT_OF_PROPER, member):
        put(r.s, v, FOUND | _TRIED)
        if not sets_of(r, v) & _LATENT:
            first = min(first, r.g.position[v])
    return first


@step
def _keep_candidates(r: RowRunner, sets: int) -> None:
    """Narrow the candidates, which `visited` lists, to those that are in any of the sets."""
    s, kept = r.s, 0
    for v in visited(s):
        if sets_of(r, v) & sets:
            s.visited[kept] = v
            kept += 1
        else:
            s.flags[v] &= ~_CANDIDATE
    s.visited_size = kept


@step
def _is_stuck(r: RowRunner, q: Question) -> bool:
    """Narrow a set towards the district in `found`. If X stays in it, `visited` is a hedge."""
    s = r.s
    _keep_candidates(r, 0)  # the last set is emptied
    for v in _search_from(r, _UP_NEAR_X, found(s)):
        put(s, v, _CANDIDATE)
        s.visited[s.visited_size] = v
        s.visited_size += 1
    size_before = NONE
    while any_of(r, q.x, _CANDIDATE) and not is_raised(q.batch.stop):
        if s.visited_size == size_before:
            return True
        size_before = s.visited_size
        _search_from(r, _DISTRICT_OF_CANDIDATES, found(s))
        _keep_candidates(r, REACHED)
        _search_from(r, _UP_AMONG_CANDIDATES, found(s))
        _keep_candidates(r, REACHED)
    return False


@step
def _list_effects_near_x(r: RowRunner, q: Question) -> Span:
    """The proper nodes below X within its districts. Only their districts can lead to a hedge."""
    count = 0
    search(r, _DOWN_NEAR_X, q.x)
    for v in reached(r.s):
        if r.s.flags[v] & PROPER:
            r.s.latest[count] = v
            count += 1
    return window(r.s.latest, 0, count)


@step
def hedge(r: RowRunner, q: Question) -> None:
    """Find the larger set of a hedge, if there is one.

    Of several it is the one whose smaller set starts first in the graph's order of nodes, so that
    the answer does not depend on the topological order.
    """
    s = r.s
    mark(r, q.exclude, FIXED)
    mark(r, q.x, TREATED)
    floor = _flag_districts_of_x(r, q)
    _flag_above_y(r, q, _UP_AROUND_X, floor, PROPER)
    effects = _list_effects_near_x(r, q)
    best, best_start = NONE, len(r.g.rank)
    s.visited_size = 0
    for i in range(len(effects)):
        if s.flags[effects[i]] & _TRIED or is_raised(q.batch.stop):
            continue
        first = _find_goal(r, window(effects, i, i + 1))
        if first < best_start and _is_stuck(r, q):
            best, best_start = i, first
    reject(r, best == NONE)
    if best != NONE:  # again, as later districts have used the same memory
        _find_goal(r, window(effects, best, best + 1))
        _is_stuck(r, q)
        forget_found(s)
        for v in visited(s):
            if not sets_of(r, v) & _LATENT:
                put(s, v, FOUND)


FIND_HEDGE = Method(on_rows(hedge), is_superlinear=True)
