"""Possible descendants and ancestors, for each row of a batch."""

import numpy as np

from fastsep.backend.job import Job
from fastsep.core.arrays import offsets_of
from fastsep.core.edges import Ends, both_ways, distinct, flipped, joined
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure
from fastsep.engine.classes.marked import adjacency, marked
from fastsep.kernels.classes.possible import UnshieldedSearch, search_rows
from fastsep.kernels.questions import SetColumn

# One call of the kernel stops at about this many nodes, so that the answer's limit is seen in time.
_NODES_A_CALL = 1 << 20


def descendants(job: Job) -> NodeSets:
    """See `fastsep.possible_descendants`."""
    return _reached(job, _possible_arrows(job.graph))


def ancestors(job: Job) -> NodeSets:
    """See `fastsep.possible_ancestors`."""
    return _reached(job, flipped(_possible_arrows(job.graph)))


def _possible_arrows(graph: Structure) -> Ends:
    edges = graph.edges
    return joined(edges["->"], edges["o->"], both_ways(edges["--"]), both_ways(edges["o-o"]))


def _reached(job: Job, steps: Ends) -> NodeSets:
    n, rows, control = len(job.graph.names), job.request.rows, job.control
    x = job.request.columns["x"]
    # Unlike in a MAG, a `<->` edge in an ADMG may join a node with its descendant.
    shields = steps if job.graph.kind == "admg" else job.graph.skeleton
    search = UnshieldedSearch(
        skeleton=marked(n, {"--": shields}),
        steps=adjacency(n, steps),
        sources=SetColumn(
            indices=x.indices, offsets=x.offsets if len(x) == rows else x.offsets[:1]
        ),
        stop=control.flag,
        taken=np.zeros(n, np.int32),
        is_reached=np.zeros(n, np.uint8),
        came_from=np.empty_like(steps[0]),
        came_to=np.empty_like(steps[0]),
        found=np.empty(n + min(rows * n, _NODES_A_CALL), np.int32),
        row_size=np.zeros(rows, np.int64),
    )
    parts, first, size = [x.indices[:0]], 0, 0
    while first < rows:
        stop = search_rows(search, first, rows)
        control.check()
        size += search.found_size
        control.admit(size)
        row = np.arange(first, stop, dtype=np.int32).repeat(search.row_size[first:stop])
        parts.append(distinct((row, search.found[: search.found_size]))[1])  # in ascending order
        first = stop
    return NodeSets.adopt(np.concatenate(parts), offsets_of(search.row_size))
