"""Listing instruments: one search finds the candidates, and each is tried with its best set."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from fastsep.backend.job import Job
from fastsep.core.arrays import Int32s, frozen
from fastsep.core.edges import mask_of
from fastsep.core.sets import Chunk, NodeSets
from fastsep.core.structure import Structure
from fastsep.engine.batches import Batch
from fastsep.engine.engine import Engine
from fastsep.kernels.criteria.instruments import CANDIDATES, FIND_GIVEN
from fastsep.kernels.snapshot import Snapshot

_FIRST_ROWS, _GROWTH = 4, 4
# Small enough that the sets of a chunk fit in memory even if each is the whole graph.
_VISITS_A_CHUNK = 1 << 26


def instruments(job: Job[Engine]) -> Iterator[Chunk]:
    """The instruments for a question's x and y."""
    if len(exclude := job.nodes("exclude")):  # so that they narrow the candidates too
        job = job.on(_with_latent(job.graph, exclude))
    compiled, asked = job.engine.prepare(), job.request.columns
    shared = {"x": asked["x"], "y": asked["y"], "given": asked["include"]}
    candidates = Batch(compiled, CANDIDATES, shared, 1, job.control).sets().sets.indices
    nearest_first = _by_distance(compiled.snapshot, int(job.nodes("x")[0]), candidates)
    most = max(1, _VISITS_A_CHUNK // compiled.size)
    rows = min(_FIRST_ROWS, most)
    while len(tried := np.fromiter(islice(nearest_first, rows), np.int32)):
        columns = {**shared, "z": NodeSets.adopt(tried)}
        answers = Batch(compiled, FIND_GIVEN, columns, job.threads, job.control).sets()
        if answers.found.any():
            yield Chunk(z=NodeSets.adopt(tried[answers.found]), given=answers.found_sets())
        rows = min(_GROWTH * rows, most)


def _by_distance(g: Snapshot, x: int, positions: Int32s) -> Iterator[int]:
    """Some nodes, lazily: by the fewest edges between them and x, and then by position."""
    lists = (g.parent_start, g.parent), (g.child_start, g.child)
    adjacent = [NodeSets.adopt(nodes[:], starts.astype(np.int64)) for starts, nodes in lists]
    is_wanted = mask_of(len(g.position), g.rank[positions])
    layer = g.rank[[x]]
    is_seen = mask_of(len(g.position), layer)

    def unseen_neighbours(nodes: Int32s) -> Int32s:
        near: Int32s = np.unique(np.concatenate([each.take(nodes).indices for each in adjacent]))
        near = near[~is_seen[near]]
        is_seen[near] = True
        return near

    left = len(positions)
    while left and len(layer):
        layer = unseen_neighbours(layer)
        # A `<->` edge is one step, though it is compiled as a hidden node with two edges.
        is_hidden = g.position[layer] >= len(g.rank)
        layer = np.concatenate([layer[~is_hidden], unseen_neighbours(layer[is_hidden])])
        found = np.sort(g.position[layer[is_wanted[layer]]])
        left -= len(found)
        yield from found.tolist()


def _with_latent(graph: Structure, nodes: Int32s) -> Structure:
    latent = frozen(np.union1d(graph.marks["latent"], nodes))
    return replace(graph, marks={**graph.marks, "latent": latent})
