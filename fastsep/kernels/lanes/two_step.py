"""Separation and adjustment in two steps: lanes find the ancestors, and a search does the rest.

A row that goes over its budget stays open, and so do all once the credit is gone.
"""

import functools
from collections.abc import Callable
from typing import TypeAlias

from fastsep.kernels.answers import NO, OPEN, YES, AnswerBuffer, has_room
from fastsep.kernels.lanes.bidirectional import (
    FAR,
    FIXED,
    NEAR,
    alternate,
    begin,
    block,
    end,
    index_blocked,
    is_ancestral,
    is_far,
    next_of,
    reach,
    spread,
)
from fastsep.kernels.lanes.block import Block, has_lane, load
from fastsep.kernels.lanes.rows import Sweep
from fastsep.kernels.lanes.sweeps import apply_cut, close_upward
from fastsep.kernels.local.rows import cost_of_marking, write_found
from fastsep.kernels.questions import (
    BACK_DOOR,
    NO_CUT,
    TOTAL,
    Question,
    Questions,
    members,
    question_at,
)
from fastsep.kernels.runtime.jit import step
from fastsep.kernels.runtime.span import Span, is_raised
from fastsep.kernels.scratch import Scratch
from fastsep.kernels.snapshot import LATENT, NONE, Snapshot, children, has_indexes, parents

LaneSearch: TypeAlias = Callable[[Snapshot, Block, Scratch, Question, int], int]

# What floods would cost in a search's visits, for each active node and edge.
_FLOOD_COST = 3


@step
def _lowest_rank(g: Snapshot, b: Block, q: Questions) -> int:
    """Of all treatments and outcomes in the block. A cut changes nothing before it."""
    lowest = len(g.position)
    for lane in range(b.loaded):
        for column in (q.x, q.y):
            for position in members(column, b.row[lane]):
                lowest = min(lowest, g.rank[position])
    return lowest


@step
def _sweep(g: Snapshot, b: Block, q: Questions) -> None:
    """Fill `ancestral`. With a cut, also fill `proper`, and put what it forbids in `reached`."""
    for column in (q.x, q.y, q.z, q.given, q.include):
        load(g, b, column, b.ancestral)
    close_upward(g, b, len(g.position) if q.cut == NO_CUT else _lowest_rank(g, b, q))
    if q.cut != NO_CUT and not is_raised(q.stop):
        apply_cut(g, b, q)


@step
def _any_forbidden(g: Snapshot, b: Block, positions: Span, lane: int) -> bool:
    forbidden = False
    for position in positions:
        forbidden |= has_lane(b.reached, g.rank[position], lane)
    return forbidden


@step
def _start(g: Snapshot, b: Block, s: Scratch, q: Question, chosen: Span, lane: int) -> bool:
    """Start from X and Y, and block the chosen nodes. False if that rules out every set."""
    cut, possible = q.batch.cut, True
    for position in q.y:
        reach(s, FAR, g.rank[position])
    for position in chosen:
        block(s, g.rank[position], True)
    for position in q.x:
        reach(s, NEAR, g.rank[position])
    if cut != NO_CUT:
        # X is blocked, and the search starts from the families that X is still in.
        for position in q.x:
            x = g.rank[position]
            block(s, x, True)
            s.work += len(children(g, x))
            for child in children(g, x):
                if is_ancestral(b, child, lane) and not has_lane(b.proper, child, lane):
                    possible &= not reach(s, NEAR, child)
        possible &= not _any_forbidden(g, b, chosen, lane)
        possible &= cut != TOTAL or not _any_forbidden(g, b, q.x, lane)
    return possible


@step
def _separates(g: Snapshot, b: Block, s: Scratch, q: Question, z: Span, lane: int) -> int:
    verdict = NO
    if _start(g, b, s, q, z, lane):
        index_blocked(g, s)
        verdict = alternate(g, b, s, lane, has_indexes(g), b.budget)
    end(s)
    s.found_size = 0
    return verdict


@step
def test(g: Snapshot, b: Block, s: Scratch, q: Question, lane: int) -> int:
    """Whether the set separates X from Y. With a cut it must be observed, and not forbidden."""
    if q.batch.cut == BACK_DOOR and len(q.x) > 1:  # that takes a cut for each treatment
        return OPEN
    for position in q.z:
        if g.marks[g.rank[position]] & LATENT:
            return NO
    return _separates(g, b, s, q, q.given if q.batch.cut == NO_CUT else q.z, lane)


@step
def _block_if_allowed(g: Snapshot, b: Block, s: Scratch, q: Question, v: int, lane: int) -> None:
    is_forbidden = q.batch.cut != NO_CUT and has_lane(b.reached, v, lane)
    block(s, v, ((s.sides[v] & FIXED) | g.marks[v] == 0) & (not is_forbidden))


@step
def _enclose_x(g: Snapshot, b: Block, s: Scratch, q: Question, lane: int) -> int:
    """Block all that X reaches and that may be chosen. Returns whether that separates."""
    while next_of(s, NEAR) != NONE:
        v = next_of(s, NEAR)
        _block_if_allowed(g, b, s, q, v, lane)
        for u in parents(g, v):
            _block_if_allowed(g, b, s, q, u, lane)
        if spread(g, b, s, lane, NEAR):
            return NO
        if s.work > b.budget:
            return OPEN
    return YES


@step
def _touches_y(g: Snapshot, b: Block, s: Scratch, q: Question, v: int, lane: int) -> int:
    """Whether a blocked node is in any family that Y reaches: its own, or a child's."""
    jumps = has_indexes(g)
    verdict = is_far(g, b, s, lane, v, jumps, b.budget)
    for child in children(g, v):
        if verdict != NO:
            break
        s.work += 1
        if is_ancestral(b, child, lane):
            verdict = is_far(g, b, s, lane, child, jumps, b.budget)
    return verdict


@step
def _fix(g: Snapshot, s: Scratch, q: Question, bits: int) -> None:
    for positions in (q.x, q.y, q.exclude):
        for position in positions:
            s.sides[g.rank[position]] = bits


@step
def minimal(g: Snapshot, b: Block, s: Scratch, q: Question, lane: int) -> int:
    """Leave in `found` the minimal set closest to X."""
    _fix(g, s, q, FIXED)
    verdict = YES if _start(g, b, s, q, q.include, lane) else NO
    boundary, kept = s.found_size, 0
    if verdict == YES:
        verdict = _enclose_x(g, b, s, q, lane)
    if verdict == YES:
        index_blocked(g, s)
    for i in range(s.found_size):
        if verdict == YES:
            v = s.found[i]
            keeps = int(not s.sides[v] & FIXED) if i < boundary else _touches_y(g, b, s, q, v, lane)
            verdict = OPEN if keeps == OPEN else YES
            s.visited[kept] = v
            kept += keeps == YES
    end(s)
    _fix(g, s, q, 0)
    for i in range(kept):
        s.found[i] = s.visited[i]
    s.found_size = kept
    return verdict


@functools.cache
def in_two_steps(search: LaneSearch) -> Sweep:
    """The function that answers a block with a search for each lane.

    Each settled row adds to the credit its share of what the floods would have cost.
    """

    def run(g: Snapshot, b: Block, q: Questions, answers: AnswerBuffer) -> bool:
        _sweep(g, b, q)
        price = _FLOOD_COST * b.swept // b.loaded
        for lane in range(b.loaded):
            row, s = b.row[lane], b.s
            if answers.credit < 0 or is_raised(q.stop):
                return False
            if answers.verdict[row] != OPEN:  # before the pool had to grow
                continue
            begin(s)
            question = question_at(q, row)
            verdict = search(g, b, s, question, lane)
            if verdict == YES and s.found_size > 0:
                if not has_room(answers, s.found_size):
                    return False
                write_found(g, s, answers, row)
            answers.verdict[row] = verdict
            answers.credit += price * (verdict != OPEN) - s.work - cost_of_marking(question)
        return True

    run.__name__ = run.__qualname__ = f"two_step_{search.__name__}"
    return step(run)
