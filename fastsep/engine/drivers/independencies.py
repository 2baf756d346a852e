"""Listing the independencies that a graph implies: lazily, in chunks of bounded size."""

from collections.abc import Iterator

from fastsep.algorithms.basis_index import BasisIndex
from fastsep.backend.job import Job
from fastsep.core.arrays import Bools, Int32s, offsets_of
from fastsep.core.sets import Chunk, Independencies, NodeSets
from fastsep.engine.batches import Batch
from fastsep.engine.drivers.minimal_sets import CHUNK_MEMBERS, CHUNK_ROWS, GROWTH, minimal_sets
from fastsep.engine.engine import Engine
from fastsep.kernels.criteria.closures import LOCAL_MARKOV
from fastsep.kernels.separation import SEPARATOR

_FIRST_ROWS = 16


def independencies(job: Job[Engine]) -> Iterator[Chunk]:
    """The statements of a basis, or of a stretch of it, by the positions of x and y."""
    index, stretch = BasisIndex(job.graph, job.request.options["basis"]), job.request.stretch
    stretch = range(len(index)) if stretch is None else stretch
    if index.are_pairs:
        yield from filter(len, _by_pair(job, index, stretch))
    else:
        yield from filter(len, _local(job, index.observed[stretch.start : stretch.stop]))


def _by_pair(job: Job[Engine], index: BasisIndex, left: range) -> Iterator[Chunk]:
    rows, one_each = _FIRST_ROWS, job.request.options["basis"] == "pairwise"
    while left:
        (x, y), left = index.pairs(left[:rows]), left[rows:]
        columns, members = {"x": NodeSets.adopt(x), "y": NodeSets.adopt(y)}, 0
        batch = Batch(job.engine.prepare(), SEPARATOR["minimal"], columns, job.threads, job.control)
        for at, given in [_found(batch)] if one_each else minimal_sets(batch):
            yield Independencies(x=NodeSets.adopt(x[at]), y=NodeSets.adopt(y[at]), given=given)
            members = len(given.indices) if one_each else 0
        rows = max(1, min(GROWTH * rows, CHUNK_ROWS, CHUNK_MEMBERS * rows // (members + 1)))


def _found(batch: Batch) -> tuple[Bools, NodeSets]:
    answers = batch.sets()
    return answers.found, answers.found_sets()


def _local(job: Job[Engine], observed: Int32s) -> Iterator[Chunk]:
    compiled = job.engine.prepare()
    rows = max(1, CHUNK_MEMBERS // (compiled.size + 1))
    for start in range(0, len(observed), rows):
        x = observed[start : start + rows]
        y, given = (
            Batch(compiled, side, {"x": NodeSets.adopt(x)}, job.threads, job.control).sets().sets
            for side in LOCAL_MARKOV
        )
        keep = y.sizes > 0  # the other rows say nothing
        yield Independencies(
            x=NodeSets.adopt(x[keep]), y=_where(y, keep), given=_where(given, keep)
        )


def _where(sets: NodeSets, keep: Bools) -> NodeSets:
    return NodeSets.adopt(sets.indices[keep.repeat(sets.sizes)], offsets_of(sets.sizes[keep]))
