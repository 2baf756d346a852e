"""Listing instruments: one search finds the candidates, and each is tried with its best set."""

from collections.abc import Iterator

from fastsep.core.job import Job
from fastsep.core.sets import NodeSets, Table
from fastsep.engine.batches import Batch
from fastsep.kernels.criteria.instruments import CANDIDATES, FIND_GIVEN

_FIRST_ROWS, _GROWTH = 64, 4
# Small enough that the sets of a chunk fit in memory even if each is the whole graph.
_VISITS_A_CHUNK = 1 << 26


def instruments(job: Job) -> Iterator[Table]:
    """The instruments for a question's x and y."""
    compiled, ends = job.engine.prepare(), job.request.columns
    left = Batch(compiled, CANDIDATES, ends, 1, job.control).sets().sets.indices
    most = max(1, _VISITS_A_CHUNK // compiled.size)
    rows = min(_FIRST_ROWS, most)
    while len(left):
        tried, left = left[:rows], left[rows:]
        columns = {**ends, "z": NodeSets.adopt(tried)}
        answers = Batch(compiled, FIND_GIVEN, columns, job.threads, job.control).sets()
        if answers.found.any():
            yield Table(z=NodeSets.adopt(tried[answers.found]), given=answers.found_sets())
        rows = min(_GROWTH * rows, most)
