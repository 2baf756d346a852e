"""Listing instruments: each node that may be one is tried with its best conditioning set."""

from collections.abc import Generator
from dataclasses import replace
from typing import cast

import numpy as np

from fastsep import catalog
from fastsep.algorithms.links import Links
from fastsep.catalog import Shape
from fastsep.core.arrays import Bools, Int32s
from fastsep.core.edges import Ends, both_ways, flipped, joined, mask_of, where
from fastsep.core.sets import Instruments, NodeSets, SetAnswers
from fastsep.engine.batches import Batch
from fastsep.engine.plan import method_of
from fastsep.request import Request

# No public query, since its "no" does not mean that no conditioning set would do.
_ATTEMPT = replace(catalog.IS_INSTRUMENT, shape=Shape.SEARCH)
_FIRST_ROWS, _GROWTH = 64, 4
# Small enough that the sets of a chunk fit in memory even if each is the whole graph.
_VISITS_A_CHUNK = 1 << 26


def instruments(batch: Batch, threads: int | None) -> Generator[Instruments, None, None]:
    """The instruments for the x and y of a checked batch of one row, by position."""
    compiled, ends = batch.compiled, batch.request.columns
    candidates = _candidates(batch)
    most = max(1, _VISITS_A_CHUNK // compiled.size)
    rows = min(_FIRST_ROWS, most)
    while len(candidates):
        tried, candidates = candidates[:rows], candidates[rows:]
        request = Request.of(_ATTEMPT, len(tried), {**ends, "z": NodeSets.adopt(tried)}, {})
        attempt = Batch(compiled, request, batch.method, threads, batch.control)
        answers = cast(SetAnswers, attempt.answer())
        if answers.found.any():
            offsets = answers.sets.offsets[np.r_[True, answers.found]]
            given = NodeSets.adopt(answers.sets.indices, offsets)
            yield Instruments(NodeSets.adopt(tried[answers.found]), given)
        rows = min(_GROWTH * rows, most)


def _candidates(batch: Batch) -> Int32s:
    """The observed nodes that are worth a search, of which a graph with no instrument has few.

    An instrument has an open walk to x. That walk holds no forbidden node, and has nowhere to turn
    off to y along nodes that cannot be given. One search back from x finds all such walks.
    """
    graph, ends = batch.compiled.graph, batch.request.columns
    n, x, y = len(graph.names), int(ends["x"].indices[0]), int(ends["y"].indices[0])
    request = Request.of(catalog.FORBIDDEN_NODES, 1, ends, {})
    method = method_of(request.query, request.options)
    forbidden = cast(NodeSets, Batch(batch.compiled, request, method, 1, batch.control).answer())
    barred, latent = mask_of(n, np.r_[forbidden.indices, y]), mask_of(n, graph.marks["latent"])
    down, across = graph.edges["->"], both_ways(graph.edges["<->"])

    def reach(size: int, start: list[int], *edges: Ends) -> Bools:
        batch.control.check()
        return mask_of(size, Links(size, *edges).reach(start))

    # The nodes whose path to y cannot be blocked, by the mark at their own end of it.
    hidden, up = barred | latent, flipped(where(down, down[0] != x))
    by_tail = reach(n, [y], where(up, hidden[up[0]]))
    heads = joined(down, across)
    entered = heads[1][(by_tail & hidden)[heads[0]]]
    by_head = reach(n, entered.tolist(), where(down, latent[down[0]]))

    # The search is at v if the walk goes on to x by a tail at v, and at n + v if by an arrowhead.
    def steps(edges: Ends, passable: Bools, here: int, there: int) -> Ends:
        v, u = where(edges, passable[edges[0]] & ~barred[edges[1]])
        return v + here, u + there

    clear, collider = ~by_tail & ~by_head, ~latent & ~by_head
    reached = reach(
        2 * n,
        [x],
        *(steps(down, clear, here, n) for here in (0, n)),
        *(
            steps(edges, passable, here, there)
            for edges, there in ((flipped(down), 0), (across, n))
            for passable, here in ((~by_tail, 0), (collider, n))
        ),
    )
    is_fit = reached.reshape(2, n).any(axis=0) & clear & ~latent
    is_fit[x] = False
    return np.flatnonzero(is_fit).astype(np.int32)
