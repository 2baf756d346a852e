"""Separation in a graph with `--` edges: flood from X and from Y in turn, until they meet.

A climb would visit the whole of every chain component in the area, and one of them may be most of
the graph. These floods never work out the area. A family is *lit* when a flood is in it and it is
known to be in the area. A flood also *falls* into the families of children of which that is not
known; if it lands in a component of the query, the light climbs back over all that it passed.
"""

from fastsep.kernels.local.scratch import (
    ALL_FLAGS,
    QUEUE_HEAD,
    QUEUE_TAIL,
    SPENT,
    WALL,
    Scratch,
    clear,
    enter,
)
from fastsep.kernels.local.shortcuts import shortcut
from fastsep.kernels.local.tests import by_climbing
from fastsep.kernels.local.witness import NO_ROOT, root_of_family
from fastsep.kernels.questions import NO, OPEN, SHORTCUTS, YES, Question, Questions
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised
from fastsep.kernels.snapshot import Snapshot, children, parents
from fastsep.kernels.spine import surely_reaches

# There are four queues: LIT and FALLEN, plus the side, which is 0 for X and 1 for Y.
_LIT, _FALLEN = 0, 2
_ASKED = 8  # on the first node of a component that holds a node of the query
_QUEUED = 16  # shifted by the queue's number
_ANY_LIT = 3 * _QUEUED
# A side looks for a shortcut in this many of the first families of each queue.
_LOOKS = 32
# In visits, the lead that a side gets while only the other one has found a root.
_HEAD_START = 256
# In visits, what floods and a climb may each spend in their first turn.
_FIRST_ALLOWANCE = 128
_GROWTH = 4


@step
def _queue(s: Scratch, number: int) -> Span:
    if number < _FALLEN:
        return s.trail if number & 1 else s.found
    return s.leader if number & 1 else s.lowest


@step
def _push(s: Scratch, number: int, v: int) -> None:
    if not s.flags[v] & (_QUEUED << number):
        enter(s, v)
        s.flags[v] |= _QUEUED << number
        _queue(s, number)[s.count[QUEUE_TAIL + number]] = v
        s.count[QUEUE_TAIL + number] += 1


@step
def _peek(s: Scratch, number: int) -> int:
    """The next node of a queue, or -1."""
    head = s.count[QUEUE_HEAD + number]
    return int(_queue(s, number)[head]) if head < s.count[QUEUE_TAIL + number] else -1


@step
def _light(s: Scratch, side: int, v: int) -> bool:
    """Returns whether both floods are now in the family."""
    _push(s, _LIT + side, v)
    return bool(s.flags[v] & _ANY_LIT == _ANY_LIT)


@step
def _ask(g: Snapshot, s: Scratch, positions: Span, flags: int, last: int) -> int:
    """Flag some nodes of the query, and their components. Returns where the last one starts."""
    for position in positions:
        v = g.rank[position]
        enter(s, v)
        enter(s, g.run_start[v])
        s.flags[v] |= flags
        s.flags[g.run_start[v]] |= _ASKED
        last = max(last, g.run_start[v])
    return last


@step
def _advance(g: Snapshot, s: Scratch, number: int, last: int) -> bool:
    """Spread from the next node of a queue. Returns whether the floods met."""
    v, side, is_lit, met = _peek(s, number), number & 1, number < _FALLEN, False
    s.count[QUEUE_HEAD + number] += 1
    for u in parents(g, v):
        if is_lit and not s.flags[u] & WALL:
            met |= _light(s, side, u)
        elif not is_lit and u >= g.run_start[v]:
            _push(s, number, u)
    s.count[SPENT] += 1 + len(parents(g, v))
    if not s.flags[v] & WALL:
        s.count[SPENT] += len(children(g, v))
        for child in children(g, v):
            start = g.run_start[child]
            if start > last:
                continue
            if (is_lit and start <= v) or s.flags[start] & _ASKED or s.flags[child] & _ANY_LIT:
                met |= _light(s, side, child)
            else:
                _push(s, _FALLEN + side, child)
    return met


@step
def _flood(
    g: Snapshot, s: Scratch, question: Question, q: Questions, last: int, budget: int
) -> int:
    """Advance the side that has done less, until the floods meet or one of them ends."""
    z, looks = question.z, _LOOKS * q.task[SHORTCUTS]
    x_root = y_root = NO_ROOT
    lead = 0  # how many more visits X has had
    while s.count[SPENT] <= budget:
        side = int(lead + _HEAD_START * (int(x_root < y_root) - int(y_root < x_root)) > 0)
        number = _LIT + side if _peek(s, _LIT + side) >= 0 else _FALLEN + side
        if _peek(s, number) < 0:
            return YES
        is_looking = s.count[QUEUE_HEAD + number] < looks
        if is_looking and is_raised(q.stop):  # each look is a pass over Z
            break
        if is_looking and number >= _FALLEN:
            goal = question.x[0] if side else question.y[0]
            if surely_reaches(g, _peek(s, number), g.rank[goal], z):
                return NO
        elif is_looking:
            known = y_root if side else x_root
            root = root_of_family(g, _peek(s, number), z, known)
            x_root, y_root = (x_root, root) if side else (root, y_root)
            if root < known:
                if x_root == y_root:
                    return NO
                continue
        before = s.count[SPENT]
        if _advance(g, s, number, last):
            return NO
        lead += (s.count[SPENT] - before) * (1 - 2 * side)
    return OPEN


@step
def _meet(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    for number in range(4):
        s.count[QUEUE_HEAD + number] = s.count[QUEUE_TAIL + number] = 0
    last = _ask(g, s, question.z, WALL, _ask(g, s, g.selected, 0, 0))
    for side, positions in ((0, question.x), (1, question.y)):
        last = _ask(g, s, positions, 0, last)
        for position in positions:
            _light(s, side, g.rank[position])
    verdict = _flood(g, s, question, q, last, budget)
    clear(s, ALL_FLAGS)
    return verdict


@step
def meeting(g: Snapshot, s: Scratch, question: Question, q: Questions, budget: int) -> int:
    """Whether Z separates X from Y.

    Floods are slow where a side has many descendants, and a climb where it has many ancestors. So
    the two take turns, with an allowance that grows until one of them finishes.
    """
    verdict = shortcut(g, question, q.task, budget)
    allowance = _FIRST_ALLOWANCE if q.task[SHORTCUTS] else budget
    while verdict == OPEN and s.count[SPENT] <= budget and not is_raised(q.stop):
        limit = min(budget, s.count[SPENT] + allowance)
        verdict = _meet(g, s, question, q, limit)
        # A climb takes a component in whole before it counts the cost.
        if verdict == OPEN and s.count[SPENT] <= budget and g.longest_run[0] <= allowance:
            verdict = by_climbing(g, s, question, min(budget, s.count[SPENT] + allowance))
        allowance *= _GROWTH
    return verdict
