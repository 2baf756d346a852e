"""Sharing out the adjustment identification distances, and giving their kernel its memory."""

from typing import NamedTuple

import numpy as np

from fastsep.answers.distance import EdgeLists
from fastsep.backend.job import Job
from fastsep.core.arrays import Int32s, Int64s
from fastsep.core.members import Members
from fastsep.core.structure import Structure
from fastsep.engine.blocks import LANE_BUDGET
from fastsep.engine.classes.transformations import TO_MEMBER, member_of
from fastsep.engine.threads import cores, run_all
from fastsep.kernels.distances.adjustment import ANCESTORS, OPTIMAL, PARENTS, Grading, grade
from fastsep.kernels.distances.graphs import Edges, Ordered
from fastsep.kernels.distances.sweeps import LANES, PLANES, Planes
from fastsep.kernels.primitives import room_for_order

STRATEGIES = {"parent_aid": PARENTS, "ancestor_aid": ANCESTORS, "oset_aid": OPTIMAL}
# The nodes and edges that the blocks of one call sweep: some milliseconds, so Ctrl-C works.
_WORK = 1 << 19
_WORD_BYTES, _ALIGNMENT = LANES // 8, 64
# Setting up takes longer than grading a pair of graphs of this size, so a few set-ups are kept.
_SMALL_NODES, _SMALL_EDGES, _KEPT = 256, 4096, 8
_GRADED = ("dag", "cpdag")


class _Part(NamedTuple):
    first: int
    last: int
    treatments: Int32s


class _SmallPair:
    """The kernel's arguments for any two small graphs of n nodes, to be written over."""

    def __init__(self, n: int) -> None:
        def room() -> EdgeLists:
            return EdgeLists(np.zeros(2, np.int64), *np.empty((2, _SMALL_EDGES), np.int32))

        self.n, self.planes, self.lists = n, _planes(n, _SMALL_EDGES), [room() for _ in range(4)]
        nodes = np.arange(n, dtype=np.int32)
        self.grading = Grading(
            truth=_edges(self.lists[0], self.lists[1], 0, 1),
            guesses=_edges(self.lists[2], self.lists[3], 0, 1),
            treatments=nodes,
            outcomes=nodes,
            wrong=np.zeros(1, np.int64),
            stop=np.zeros(1, np.uint8),
        )


_idle: list[_SmallPair] = []


def of_small_pair(truth: Structure, guess: Structure, metric: str) -> int | None:
    """A shorter way to the count over all pairs. None for whatever is large, unusual or wrong."""
    nodes = truth.names.nodes
    if (n := len(nodes)) > _SMALL_NODES or nodes != guess.names.nodes:
        return None
    for graph in truth, guess:
        if graph.kind not in _GRADED or len(graph.marks["latent"]) or len(graph.marks["selected"]):
            return None
        if len(graph.edges["->"][0]) + len(graph.edges["--"][0]) > _SMALL_EDGES:
            return None
    member = truth if truth.kind == "dag" else member_of(truth)
    try:
        pair = _idle.pop()
    except IndexError:
        pair = _SmallPair(n)
    if pair.n != n:
        pair = _SmallPair(n)
    edges = member.edges["->"], truth.edges["--"], guess.edges["->"], guess.edges["--"]
    for (start, source, target), (u, v) in zip(pair.lists, edges, strict=True):
        start[1] = count = len(u)
        source[:count], target[:count] = u, v
    grade(pair.grading, pair.planes, STRATEGIES[metric])
    wrong: int = pair.grading.wrong.item()
    if len(_idle) < _KEPT:
        _idle.append(pair)
    return wrong


def false_claims(
    job: Job,
    truths: Members | None,
    arrows: EdgeLists,
    lines: EdgeLists,
    treatments: Int32s,
    outcomes: Int32s,
) -> Int64s:
    """The distance of each guess from the job's graph, or else from its own one of `truths`.

    The guesses' edges are on the positions of the truth.
    """
    n, strategy = len(job.graph.names), STRATEGIES[job.request.options["metric"]]
    dags = (
        TO_MEMBER.of_members(truths, job.threads, job.control) if truths else member_of(job.graph)
    )
    true_arrows, true_lines = EdgeLists.of(dags, "->"), EdgeLists.of(truths or job.graph, "--")
    guesses = len(arrows.start) - 1
    most = max(int(np.diff(each.start).max()) for each in (arrows, true_arrows))

    def count(part: _Part) -> Int64s:
        first, last = (part.first, part.last) if truths else (0, 1)
        grading = Grading(
            truth=_edges(true_arrows, true_lines, first, last),
            guesses=_edges(arrows, lines, part.first, part.last),
            treatments=part.treatments,
            outcomes=outcomes,
            wrong=np.zeros(part.last - part.first, np.int64),
            stop=job.control.flag,
        )
        grade(grading, _planes(n, most), strategy)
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
    return Edges(
        arrow_start=arrows.start[first : last + 1],
        tail=arrows.source,
        head=arrows.target,
        line_start=lines.start[first : last + 1],
        left=lines.source,
        right=lines.target,
    )


def _planes(n: int, edges: int) -> Planes:
    """Memory for graphs of n nodes and up to that many arrows, which need not be clear."""
    size = len(PLANES) * n * _WORD_BYTES
    buffer = np.empty(size + _ALIGNMENT, np.uint8)
    skip = -buffer.ctypes.data % _ALIGNMENT
    planes = buffer[skip : skip + size].view(np.int64).reshape(len(PLANES), n, LANES // 64)
    return Planes(
        truth=_ordered(n, edges),
        guess=_ordered(n, edges),
        **dict(zip(PLANES, planes, strict=True)),
        outcome=np.empty(LANES, np.int32),
    )


def _ordered(n: int, edges: int) -> Ordered:
    return Ordered(
        **{name: np.empty(n, np.int32) for name in ("order", "component")},
        spare=np.empty(room_for_order(n, edges), np.int32),
        child_start=np.empty(n + 1, np.int32),
        child=np.empty(edges, np.int32),
    )
