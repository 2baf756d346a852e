"""Closures: the nodes that stand in some relation to X."""

from fastsep.kernels.criteria.operations import Rows, Runner, add, mark, search
from fastsep.kernels.criteria.rules import (
    ALWAYS,
    ANY,
    IN_SELECTION,
    MARK_SHIFT,
    NEVER_LISTED,
    REACHED,
    UNOBSERVED,
    Rules,
    Where,
)
from fastsep.kernels.criteria.runners import method_of, on_rows
from fastsep.kernels.criteria.surgery import MORAL_GRAPH, close_ancestors
from fastsep.kernels.flags import ANCESTRAL, BLOCKED, FIXED, FOUND
from fastsep.kernels.method import Method
from fastsep.kernels.questions import BLANKET, SEPARATED
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.snapshot import BARREN

_UP = Rules(chain_up=ALWAYS, component=ALWAYS)
_DOWN = Rules(fork=ALWAYS, chain_down=ALWAYS, component=ALWAYS)
_OPEN = Where(outside=BLOCKED)
# The moral graph of the ancestors. An open path that leaves them only descends. A chain component
# that is not ancestral holds no blocked node, so all of it is reached at once.
_OPEN_PATHS = Rules(
    chain_up=_OPEN,
    fork=_OPEN,
    collider=Where(ANCESTRAL),
    chain_down=_OPEN,
    component=Where(outside=ANCESTRAL),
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
_UNCHOOSABLE = UNOBSERVED | IN_SELECTION
_PASSABLE = Where(_UNCHOOSABLE | FIXED)
# The moral graph of the ancestors, with all nodes blocked that may be chosen.
_TO_THE_BOUNDARY = MORAL_GRAPH._replace(chain_up=_PASSABLE, fork=_PASSABLE, chain_down=_PASSABLE)


@step
def ancestors(r: Runner, q: Rows) -> None:
    """X and all that is anterior to it."""
    search(r, _UP, q.x)
    add(r, Where(REACHED, NEVER_LISTED), FOUND)


@step
def descendants(r: Runner, q: Rows) -> None:
    """X and its descendants."""
    search(r, _DOWN, q.x)
    add(r, Where(REACHED, NEVER_LISTED), FOUND)


@step
def _add_all_ancestors(r: Runner) -> None:
    """`close_ancestors`, with the selection nodes, which every question is given."""
    if len(r.g.selected) > 0:
        add(r, Where(IN_SELECTION, 0), ANCESTRAL)
    close_ancestors(r)


@step
def connected(r: Runner, q: Rows) -> None:
    """The nodes connected to X."""
    mark(r, q.given, BLOCKED | ANCESTRAL)
    mark(r, q.x, FIXED | ANCESTRAL)
    _add_all_ancestors(r)
    search(r, _OPEN_PATHS, q.x)
    add(r, Where(REACHED, BLOCKED | FIXED | NEVER_LISTED), FOUND)


@step
def markov_blanket(r: Runner, q: Rows) -> None:
    """The observed nodes that X shares a family with, or reaches through latent ones."""
    mark(r, q.x, FIXED)
    search(r, _THROUGH_LATENTS, q.x)
    add(r, Where(REACHED, FIXED | UNOBSERVED | NEVER_LISTED), FOUND)


@step
def local_markov(r: Runner, q: Rows) -> None:
    """One side of the statement that a blanket separates X from its other non-descendants.

    The blanket is the boundary of X in the moral graph of X and its observed non-descendants.
    """
    search(r, _DOWN, q.x)
    add(r, Where(ANY, REACHED | _UNCHOOSABLE), ANCESTRAL)
    mark(r, q.x, FIXED | ANCESTRAL)
    _add_all_ancestors(r)
    search(r, _TO_THE_BOUNDARY, q.x)
    if r.goal == BLANKET:
        add(r, Where(REACHED, FIXED | _UNCHOOSABLE), FOUND)
    else:
        add(r, Where(ANCESTRAL, REACHED | _UNCHOOSABLE), FOUND)


ANCESTORS = method_of(ancestors, weight=1.0, follows=("->",))
ANTERIOR = method_of(ancestors, weight=1.0, follows=("->", "--"))
DESCENDANTS = method_of(descendants, weight=1.0, descends=True, follows=("->",))
CONNECTED = method_of(connected, weight=3.0, descends=True)
# Blankets hardly overlap, so lanes would share no work.
MARKOV_BLANKET = Method(on_rows(markov_blanket), weight=1.0)
LOCAL_MARKOV = [Method(on_rows(local_markov), side, descends=True) for side in (SEPARATED, BLANKET)]
