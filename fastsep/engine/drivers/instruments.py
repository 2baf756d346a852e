"""Listing instruments: one search finds the candidates, and each is tried with its best set."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastsep.backend.job import Job
from fastsep.core.arrays import Int32s, frozen
from fastsep.core.sets import Chunk, NodeSets
from fastsep.core.structure import Structure
from fastsep.engine.batches import Batch
from fastsep.engine.engine import Engine
from fastsep.kernels.criteria.instruments import CANDIDATES, FIND_GIVEN

_FIRST_ROWS, _GROWTH = 4, 4
# Small enough that the sets of a chunk fit in memory even if each is the whole graph.
_VISITS_A_CHUNK = 1 << 26


def instruments(job: Job[Engine]) -> Iterator[Chunk]:
    """The instruments for a question's x and y."""
    if len(exclude := job.nodes("exclude")):  # so that they narrow the candidates too
        job = job.on(_with_latent(job.graph, exclude))
    compiled, asked = job.engine.prepare(), job.request.columns
    shared = {"x": asked["x"], "y": asked["y"], "given": asked["include"]}
    left = Batch(compiled, CANDIDATES, shared, 1, job.control).sets().sets.indices
    most = max(1, _VISITS_A_CHUNK // compiled.size)
    rows = min(_FIRST_ROWS, most)
    while len(left):
        tried, left = left[:rows], left[rows:]
        columns = {**shared, "z": NodeSets.adopt(tried)}
        answers = Batch(compiled, FIND_GIVEN, columns, job.threads, job.control).sets()
        if answers.found.any():
            yield Chunk(z=NodeSets.adopt(tried[answers.found]), given=answers.found_sets())
        rows = min(_GROWTH * rows, most)


def _with_latent(graph: Structure, nodes: Int32s) -> Structure:
    latent = frozen(np.union1d(graph.marks["latent"], nodes))
    return replace(graph, marks={**graph.marks, "latent": latent})
