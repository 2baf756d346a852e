"""Closures: the nodes that stand in some relation to X. Each leaves them in `found`."""

from fastsep.kernels.local.climb import (
    APART,
    BORDER_X,
    FENCE_X,
    X_PART,
    climb,
    is_in,
    seed,
    start_parts,
    take_border,
)
from fastsep.kernels.local.scratch import (
    ALL_FLAGS,
    FIXED,
    FOUND,
    JOINED,
    NONE,
    SPENT,
    TAKEN,
    WALL,
    Scratch,
    admit,
    clear,
    enter,
    in_area,
    mark,
    next_below,
    take,
    taken,
    walked,
)
from fastsep.kernels.questions import GOAL, OPEN, SHIELDED, YES, Question, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span
from fastsep.kernels.snapshot import SELECTED, Snapshot, children, parents, run_of


@step
def take_area(g: Snapshot, s: Scratch, budget: int) -> int:
    """Complete the area, and make it the whole of `found`."""
    size = 0
    v = next_below(s, len(g.position))
    while v != NONE:
        s.count[SPENT] += 1 + len(parents(g, v))
        if s.count[SPENT] > budget:
            return OPEN
        for u in parents(g, v):
            admit(g, s, u)
        s.found[size] = v
        size += 1
        s.count[FOUND] = size
        v = next_below(s, v)
    return YES


@step
def _take_component(g: Snapshot, s: Scratch, v: int) -> None:
    start, stop = run_of(g, v)
    for member in range(start, stop):
        enter(s, member)
        take(s, member)


@step
def _take_descendants(g: Snapshot, s: Scratch, budget: int) -> int:
    """Add to `found` whatever its nodes lead to without entering a wall.

    A chain component outside the area holds no wall, so all of it is reached at once.
    """
    done = 0
    while done < s.count[FOUND]:
        s.count[SPENT] += 1 + len(children(g, s.found[done]))
        if s.count[SPENT] > budget:
            return OPEN
        for v in children(g, s.found[done]):
            if len(g.run_start) > 0 and not in_area(s, v):
                _take_component(g, s, v)
            elif not s.flags[v] & WALL:
                enter(s, v)
                take(s, v)
        done += 1
    return YES


@step
def _take_all(g: Snapshot, s: Scratch, positions: Span) -> None:
    for position in positions:
        _take_component(g, s, g.rank[position])


@step
def _finish(g: Snapshot, s: Scratch, unwanted: int) -> None:
    """Drop from `found` the hidden, the selected and those with `unwanted` flags; then clear."""
    kept = 0
    for v in taken(s):
        s.found[kept] = v
        is_selected = len(g.selected) > 0 and g.latent[v] == SELECTED
        kept += g.position[v] < len(g.rank) and not (s.flags[v] & unwanted or is_selected)
    s.count[FOUND] = kept
    clear(s, ALL_FLAGS)


@step
def ancestors(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """X and its ancestors."""
    mark(g, s, question.x, 0)
    verdict = take_area(g, s, budget)
    _finish(g, s, 0)
    return verdict


@step
def descendants(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """X and its descendants."""
    _take_all(g, s, question.x)
    verdict = _take_descendants(g, s, budget)
    _finish(g, s, 0)
    return verdict


@step
def connected(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """The nodes connected to X given Z. An open path that leaves the area only descends."""
    mark(g, s, question.z, WALL)
    start_parts(g, s)
    seed(g, s, question.x, X_PART)
    verdict = OPEN
    if climb(g, s, BORDER_X, 0, budget) == APART:
        for v in walked(s):
            if s.flags[v] & JOINED and is_in(s, v, X_PART):
                take(s, v)
        verdict = _take_descendants(g, s, budget)
    _finish(g, s, FIXED)
    return verdict


@step
def local_markov(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """One side of the statement that X's blanket shields it from its other non-descendants.

    The blanket is the border of X in the moral graph of X and its observed non-descendants. It
    takes a pass over all nodes, so this ignores the budget.
    """
    unlimited = 1 << 62
    _take_all(g, s, question.x)
    _take_descendants(g, s, unlimited)
    others = 0
    for v in range(len(g.position)):
        s.trail[others] = v
        others += not (s.flags[v] & TAKEN or g.latent[v])
    clear(s, ALL_FLAGS)
    for i in range(others):
        admit(g, s, s.trail[i])
    start_parts(g, s)
    seed(g, s, question.x, X_PART)
    climb(g, s, FENCE_X, 0, unlimited)
    s.count[FOUND] = 0
    take_border(g, s, FENCE_X)
    if q.task[GOAL] == SHIELDED:
        s.count[FOUND] = 0
        v = next_below(s, len(g.position))
        while v != NONE:
            if not (s.flags[v] & (TAKEN | FIXED) or g.latent[v]):
                take(s, v)
            v = next_below(s, v)
    s.count[SPENT] += len(g.position)
    _finish(g, s, 0)
    return YES
