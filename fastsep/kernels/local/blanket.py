"""The Markov blanket: the border of X in the moral graph, where all observed nodes are walls."""

from fastsep.kernels.local.scratch import (
    ALL_FLAGS,
    JOINED,
    PROPER,
    SPENT,
    WALKED,
    Scratch,
    clear,
    enter,
    take,
)
from fastsep.kernels.questions import YES, Question, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.snapshot import BARREN, Snapshot, children, parents, run_of

_SPREAD = PROPER  # the flood has been through this node's family


@step
def _pass(s: Scratch, v: int) -> None:
    if not s.flags[v] & JOINED:
        enter(s, v)
        s.flags[v] |= JOINED
        s.trail[s.count[WALKED]] = v
        s.count[WALKED] += 1


@step
def _touch(g: Snapshot, s: Scratch, v: int) -> None:
    if g.latent[v]:
        _pass(s, v)
    elif not s.flags[v] & JOINED:
        enter(s, v)
        take(s, v)


@step
def _spread(g: Snapshot, s: Scratch, v: int) -> None:
    if not s.flags[v] & _SPREAD:
        _touch(g, s, v)
        s.flags[v] |= _SPREAD
        s.count[SPENT] += 1 + len(parents(g, v))
        for u in parents(g, v):
            _touch(g, s, u)


@step
def markov_blanket(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """The observed nodes that X shares a family with, or reaches through latent ones.

    A barren node's family counts only if the node is anterior to X, and the flood then gets to
    it from below or from within its component.
    """
    s.count[WALKED] = done = 0
    for position in question.x:
        _pass(s, g.rank[position])
    while done < s.count[WALKED]:
        v = s.trail[done]
        done += 1
        _spread(g, s, v)
        for child in children(g, v):
            if g.latent[child] != BARREN or run_of(g, child)[0] == run_of(g, v)[0]:
                _spread(g, s, child)
    clear(s, ALL_FLAGS)
    return YES
