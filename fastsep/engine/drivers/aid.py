"""Sharing out the adjustment identification distances, and giving their kernel its memory."""

from typing import NamedTuple

import numpy as np

from fastsep.algorithms.equivalence.classes import member_of
from fastsep.core.arrays import Int32s, Int64s
from fastsep.core.distance import EdgeLists
from fastsep.core.job import Job
from fastsep.engine.memory import LANE_BUDGET
from fastsep.engine.threads import cores, run_all
from fastsep.kernels.distances.adjustment import ANCESTORS, OPTIMAL, PARENTS, Grading, grade
from fastsep.kernels.distances.graphs import Edges, Ordered
from fastsep.kernels.distances.sweeps import LANES, PLANES, Planes

STRATEGIES = {"parent_aid": PARENTS, "ancestor_aid": ANCESTORS, "oset_aid": OPTIMAL}
# The nodes and edges that the blocks of one call sweep: some milliseconds, so Ctrl-C works.
_WORK = 1 << 19
_WORD_BYTES, _ALIGNMENT = LANES // 8, 64
# Making planes takes longer than grading a small graph, so a few are kept for the next call.
_KEPT, _KEPT_SIZE = 8, 20_000
_idle: list[Planes] = []


class _Part(NamedTuple):
    first: int
    last: int
    treatments: Int32s


def false_claims(
    job: Job, arrows: EdgeLists, lines: EdgeLists, treatments: Int32s, outcomes: Int32s
) -> Int64s:
    """The distance of each guess, whose edges are on the positions of the truth."""
    n, strategy = len(job.graph.names), STRATEGIES[job.request.options["metric"]]
    true_arrows, true_lines = (
        EdgeLists.of(member_of(job.graph), "->"),
        EdgeLists.of(job.graph, "--"),
    )
    truth, guesses = _edges(true_arrows, true_lines, 0, 1), len(arrows.start) - 1
    most = len(arrows.source) if guesses == 1 else int(np.diff(arrows.start).max())
    most = max(most, len(true_arrows.source))

    def count(part: _Part) -> Int64s:
        grading = Grading(
            truth=truth,
            guesses=_edges(arrows, lines, part.first, part.last),
            treatments=part.treatments,
            outcomes=outcomes,
            wrong=np.zeros(part.last - part.first, np.int64),
            stop=job.control.flag,
        )
        grade(grading, planes := _planes(n, most), strategy)
        if n + most <= _KEPT_SIZE and len(_idle) < _KEPT:
            _idle.append(planes)
        job.control.check()
        return grading.wrong

    parts = _parts(guesses, treatments, n + 2 * most, len(outcomes) if strategy == OPTIMAL else 1)
    if len(parts) == 1:
        return count(parts[0])
    fitting = max(1, LANE_BUDGET // (len(PLANES) * _WORD_BYTES * max(n, 1)))
    counts = run_all(count, parts, min(job.threads or cores(), fitting), job.control.cancel)
    wrong = np.zeros(guesses, np.int64)
    for part, each in zip(parts, counts, strict=True):
        wrong[part.first : part.last] += each
    return wrong


def _parts(guesses: int, treatments: Int32s, size: int, lanes_each: int) -> list[_Part]:
    """Several guesses at a time, or else some of one guess's treatments."""
    blocks = max(1, _WORK // max(size, 1))
    # Few pairs claim a set unless the graphs are dense, and then a part is a little longer.
    step = max(1, blocks * LANES // (lanes_each // 8 + 1))
    together = max(1, step // max(len(treatments), LANES))
    return [
        _Part(first, min(first + together, guesses), treatments[at : at + step])
        for first in range(0, guesses, together)
        for at in range(0, len(treatments), step)
    ]


def _edges(arrows: EdgeLists, lines: EdgeLists, first: int, last: int) -> Edges:
    is_all = last - first == len(arrows.start) - 1
    return Edges(
        arrow_start=arrows.start if is_all else arrows.start[first : last + 1],
        tail=arrows.source,
        head=arrows.target,
        line_start=lines.start if is_all else lines.start[first : last + 1],
        left=lines.source,
        right=lines.target,
    )


def _planes(n: int, edges: int) -> Planes:
    """Memory for graphs of n nodes and up to that many arrows, which need not be clear."""
    try:
        idle = _idle.pop()
        if len(idle.truth.order) == n and len(idle.truth.child) >= edges:
            return idle
    except IndexError:
        pass
    size = len(PLANES) * n * _WORD_BYTES
    buffer = np.empty(size + _ALIGNMENT, np.uint8)
    skip = -buffer.ctypes.data % _ALIGNMENT
    planes = buffer[skip : skip + size].view(np.int64).reshape(len(PLANES), n, LANES // 64)
    room = edges + edges // 4  # the next graphs may have a few more
    return Planes(
        truth=_ordered(n, room),
        guess=_ordered(n, room),
        **dict(zip(PLANES, planes, strict=True)),
        outcome=np.empty(LANES, np.int32),
    )


def _ordered(n: int, edges: int) -> Ordered:
    return Ordered(
        **{name: np.empty(n, np.int32) for name in ("order", "component", "waiting")},
        child_start=np.empty(n + 1, np.int32),
        child=np.empty(edges, np.int32),
    )
