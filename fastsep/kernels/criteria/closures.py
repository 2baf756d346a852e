"""Closures: the nodes that stand in some relation to X. Each leaves them in `found`."""

from fastsep.kernels.answers import OPEN, YES
from fastsep.kernels.criteria.rules import (
    ACTIVE,
    ALWAYS,
    ANY,
    MARK_SHIFT,
    REACHED,
    UNOBSERVED,
    Rules,
    Where,
    sets_of,
)
from fastsep.kernels.criteria.search import reached, run, search, start
from fastsep.kernels.criteria.sets import add, answer_with_reached, select
from fastsep.kernels.flags import ALL_FLAGS, BLOCKED, FIXED, FOUND, JOINED
from fastsep.kernels.lanes import queries as lanes
from fastsep.kernels.local.climb import X_BOUNDARY, X_NEAREST, X_PART, climb, find_boundary, is_in
from fastsep.kernels.method import Method
from fastsep.kernels.questions import BLANKET, SEPARATED, UNLIMITED, Question
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.scratch import (
    Scratch,
    activate_component,
    add_found,
    clear,
    found,
    mark,
    no_nodes,
    visited,
)
from fastsep.kernels.snapshot import BARREN, LATENT, SELECTED, Snapshot

_UP = Rules(chain_up=ALWAYS, component=ALWAYS)
# A chain component that is not active holds no blocked node, so all of it is reached at once.
_DOWN = Rules(
    child=Where(outside=BLOCKED), fork=ALWAYS, chain_down=ALWAYS, component=Where(outside=ACTIVE)
)
# The moral graph, with all observed nodes blocked but X. The family of a barren node counts only if
# the node is anterior to X, and it is then reached from a child or from within its component.
_THROUGH_LATENTS = Rules(
    child=Where(outside=BARREN << MARK_SHIFT),
    chain_up=Where(UNOBSERVED | FIXED),
    fork=Where(UNOBSERVED | FIXED),
    collider=ALWAYS,
    chain_down=Where(UNOBSERVED),
    component=Where(BARREN << MARK_SHIFT),
)
_UNCHOOSABLE = (LATENT | SELECTED) << MARK_SHIFT


@step
def _close(g: Snapshot, s: Scratch, rules: Rules, outside: int, budget: int) -> int:
    """Answer with what can be reached from the sources, less the sets `outside`."""
    if run(g, s, rules, 0, budget) == OPEN:
        return OPEN
    answer_with_reached(g, s, outside)
    return YES


@step
def ancestors(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """X and all that is anterior to it."""
    start(g, s, q.x, no_nodes(s))
    return _close(g, s, _UP, 0, budget)


@step
def descendants(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """X and its descendants."""
    start(g, s, q.x, no_nodes(s))
    return _close(g, s, _DOWN, 0, budget)


@step
def connected(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """The nodes connected to X. An open path that leaves the ancestors only descends."""
    mark(g, s, q.given, BLOCKED)
    verdict = climb(g, s, q.x, no_nodes(s), no_nodes(s), X_BOUNDARY, 0, budget)
    if verdict == YES:
        for v in visited(s):
            if s.flags[v] & JOINED and is_in(s, v, X_PART):
                add_found(s, v)
        start(g, s, no_nodes(s), found(s))
        verdict = _close(g, s, _DOWN, FIXED, budget)
    clear(s, ALL_FLAGS)
    return verdict


@step
def markov_blanket(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """The observed nodes that X shares a family with, or reaches through latent ones."""
    start(g, s, q.x, no_nodes(s))
    add(s, reached(s), FIXED)
    verdict = _close(g, s, _THROUGH_LATENTS, UNOBSERVED | FIXED, budget)
    clear(s, ALL_FLAGS)
    return verdict


@step
def local_markov(g: Snapshot, s: Scratch, q: Question, budget: int) -> int:
    """One side of the statement that a blanket separates X from its other non-descendants.

    The blanket is the boundary of X in the moral graph of X and its observed non-descendants.
    """
    search(g, s, _DOWN, q.x)
    for v in range(len(g.position)):
        if not sets_of(g, s, v) & (REACHED | _UNCHOOSABLE):
            activate_component(g, s, v)
    s.work += len(g.position)
    find_boundary(g, s, q.x, no_nodes(s), no_nodes(s), X_NEAREST, 0, UNLIMITED)
    if q.batch.goal == SEPARATED:
        s.found_size = 0
        for v in select(g, s, ANY, FOUND | FIXED | _UNCHOOSABLE):
            add_found(s, v)
    clear(s, ALL_FLAGS)
    return YES


ANCESTORS = Method(ancestors, lanes=lanes.ancestors, weight=0.5, follows=("->",))
ANTERIOR = Method(ancestors, lanes=lanes.ancestors, weight=0.5, follows=("->", "--"))
DESCENDANTS = Method(
    descendants, lanes=lanes.descendants, weight=0.5, descends=True, follows=("->",)
)
CONNECTED = Method(connected, lanes=lanes.connected, weight=1.5, descends=True)
MARKOV_BLANKET = Method(markov_blanket, weight=1.0)
LOCAL_MARKOV = [Method(local_markov, side, descends=True) for side in (SEPARATED, BLANKET)]
