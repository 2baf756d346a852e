"""Listing all minimal sets: lazily, in chunks of bounded size."""

from collections.abc import Iterator

import numpy as np

from fastsep.backend.job import Job
from fastsep.core.arrays import Int32s, offsets_of
from fastsep.core.sets import Chunk, NodeSets
from fastsep.engine import memory
from fastsep.engine.batches import Batch
from fastsep.engine.engine import Engine
from fastsep.kernels.answers import NO
from fastsep.kernels.collect import collect
from fastsep.kernels.local import listing
from fastsep.kernels.local.rows import VISITS_A_CALL
from fastsep.kernels.method import Method
from fastsep.kernels.questions import SetColumn
from fastsep.kernels.separation import ADJUSTMENT_SET, SEPARATOR

CHUNK_ROWS = 65_536
CHUNK_MEMBERS = 1 << 20
# Chunks start small and grow, so that whoever wants only the first few does not wait for many.
_FIRST_VISITS = 2_000
GROWTH = 4


def separators(job: Job[Engine]) -> Iterator[Chunk]:
    """The minimal separators of a question."""
    return _of_one_row(job, SEPARATOR["minimal"])


def adjustment_sets(job: Job[Engine]) -> Iterator[Chunk]:
    """The minimal adjustment sets of a question."""
    return _of_one_row(job, ADJUSTMENT_SET["minimal"][job.request.options["effect"]])


def _of_one_row(job: Job[Engine], method: Method) -> Iterator[Chunk]:
    batch = Batch(job.engine.prepare(), method, job.request.columns, 1, job.control)
    batch.rule_out(answers := memory.new_answers(1, 0), range(1))
    if answers.verdict[0] != NO:
        yield from (Chunk(sets=sets) for _, sets in minimal_sets(batch))


def minimal_sets(batch: Batch) -> Iterator[tuple[Int32s, NodeSets]]:
    """All the minimal sets of each row of a batch, each chunk with the rows of its sets."""
    compiled, rows = batch.compiled, batch.rows
    g, nodes = compiled.snapshot, len(compiled.graph.names)
    state = listing.ListingState(
        kept=memory.int32s(nodes),
        moved_before=memory.int32s(nodes),
        moved=memory.int32s(nodes),
        next_to_y=memory.int32s(compiled.nodes),
        row_of=memory.int32s(CHUNK_ROWS),
    )
    budget = _FIRST_VISITS
    while state.row < rows:
        answers = memory.new_answers(min(budget, CHUNK_ROWS), nodes + min(budget, CHUNK_MEMBERS))
        with compiled.scratch() as scratch:
            count = listing.list_minimal(g, scratch, batch.q, state, answers, rows, budget)
            offsets = offsets_of(answers.size[:count])
            out = SetColumn(indices=np.empty(offsets[-1], np.int32), offsets=offsets)
            collect(g, scratch, batch.q, answers, out, 0, count)
        batch.control.check()
        if count:
            yield state.row_of[:count].copy(), NodeSets.adopt(out.indices, out.offsets)
        budget = min(GROWTH * budget, VISITS_A_CALL)
