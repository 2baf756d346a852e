"""Listings: all minimal sets, and the implied independencies. Lazy, in chunks of bounded size."""

from collections.abc import Generator, Iterator
from typing import cast

import numpy as np

from fastsep import catalog
from fastsep.core.arrays import Bools, Int32s, offsets_of
from fastsep.core.sets import Independencies, NodeSets, SetAnswers
from fastsep.engine import memory, plan
from fastsep.engine.batches import Batch
from fastsep.engine.compiled import Compiled
from fastsep.engine.control import Control
from fastsep.kernels.collect import collect
from fastsep.kernels.local import listing
from fastsep.kernels.local.rows import VISITS_A_CALL
from fastsep.kernels.questions import NO, Column
from fastsep.request import Request
from fastsep.subjects import Subjects

_CHUNK_ROWS = 65_536
_CHUNK_MEMBERS = 1 << 20
# Chunks start small and grow, so that whoever wants only the first few does not wait for many.
_FIRST_VISITS = 2_000
_FIRST_ROWS = 16
_GROWTH = 4


def sets_of_row(batch: Batch) -> Generator[NodeSets, None, None]:
    """All the minimal sets of a checked batch of one row."""
    batch.rule_out(answers := memory.new_answers(1, 0), range(1))
    if answers.verdict[0] != NO:
        yield from (sets for _, sets in minimal_sets(batch))


def minimal_sets(batch: Batch) -> Generator[tuple[Int32s, NodeSets], None, None]:
    """All the minimal sets of each row of a checked batch, each chunk with the rows of its sets."""
    compiled, rows = batch.compiled, batch.request.rows
    g, nodes = compiled.snapshot, len(compiled.graph.names)
    state = listing.Listing(
        kept=memory.int32s(nodes),
        moved_before=memory.int32s(nodes),
        moved=memory.int32s(nodes),
        row_of=memory.int32s(_CHUNK_ROWS),
    )
    budget = _FIRST_VISITS
    while state.row < rows:
        answers = memory.new_answers(min(budget, _CHUNK_ROWS), nodes + min(budget, _CHUNK_MEMBERS))
        with compiled.scratch() as scratch:
            count = listing.list_minimal(g, scratch, batch.q, state, answers, rows, budget)
            offsets = offsets_of(answers.size[:count])
            out = Column(indices=np.empty(offsets[-1], np.int32), offsets=offsets)
            collect(g, scratch, batch.q, answers, out, 0, count)
        batch.control.check()
        if count:
            yield state.row_of[:count].copy(), NodeSets.adopt(out.indices, out.offsets)
        budget = min(_GROWTH * budget, VISITS_A_CALL)


def independencies(
    compiled: Compiled, basis: str, part: range | None, threads: int | None, control: Control
) -> Generator[Independencies, None, None]:
    """The statements of a basis, or of a part of its subjects, by the positions of x and y."""
    subjects = Subjects(compiled.graph, basis)
    part = range(len(subjects)) if part is None else part
    if subjects.are_pairs:
        chunks = _by_pair(compiled, subjects, part, basis == "pairwise", threads, control)
    else:
        chunks = _local(compiled, subjects.observed[part.start : part.stop], threads, control)
    yield from filter(len, chunks)


def _by_pair(
    compiled: Compiled,
    subjects: Subjects,
    left: range,
    one_each: bool,
    threads: int | None,
    control: Control,
) -> Iterator[Independencies]:
    rows = _FIRST_ROWS
    while left:
        (x, y), left = subjects.pairs(left[:rows]), left[rows:]
        columns = {"x": NodeSets.adopt(x), "y": NodeSets.adopt(y)}
        request = Request.of(catalog.FIND_SEPARATOR, len(x), columns, {})
        batch = Batch(compiled, request, plan.SEPARATOR, threads, control)
        members = 0
        for at, given in [_found(batch)] if one_each else minimal_sets(batch):
            yield Independencies(NodeSets.adopt(x[at]), NodeSets.adopt(y[at]), given)
            members = len(given.indices) if one_each else 0
        rows = max(1, min(_GROWTH * rows, _CHUNK_ROWS, _CHUNK_MEMBERS * rows // (members + 1)))


def _found(batch: Batch) -> tuple[Bools, NodeSets]:
    answers = cast(SetAnswers, batch.answer())
    ends = answers.sets.offsets[np.r_[True, answers.found]]
    return answers.found, NodeSets.adopt(answers.sets.indices, ends)


def _local(
    compiled: Compiled, observed: Int32s, threads: int | None, control: Control
) -> Iterator[Independencies]:
    rows = max(1, _CHUNK_MEMBERS // (compiled.size + 1))
    for start in range(0, len(observed), rows):
        x = observed[start : start + rows]
        # Each side is a closure of x, so the request of any closure describes it.
        request = Request.of(catalog.ANCESTORS, len(x), {"x": NodeSets.adopt(x)}, {})
        y, given = (
            cast(NodeSets, Batch(compiled, request, side, threads, control).answer())
            for side in (plan.SEPARATED, plan.BLANKET)
        )
        says_something = y.sizes > 0
        yield Independencies(
            NodeSets.adopt(x[says_something]),
            _where(y, says_something),
            _where(given, says_something),
        )


def _where(sets: NodeSets, keep: Bools) -> NodeSets:
    return NodeSets.adopt(sets.indices[keep.repeat(sets.sizes)], offsets_of(sets.sizes[keep]))
