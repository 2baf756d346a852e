"""Listings: all minimal sets, and the implied independencies. Lazy, in chunks of bounded size."""

from collections.abc import Generator, Iterator
from typing import cast

import numpy as np

from fastsep import catalog
from fastsep.arrays import Bools, Int32s, Int64s, offsets_of
from fastsep.engine import memory, plan
from fastsep.engine.batches import Batch
from fastsep.engine.compiled import Compiled
from fastsep.engine.control import Control
from fastsep.kernels.collect import collect
from fastsep.kernels.local import listing
from fastsep.kernels.local.rows import VISITS_A_CALL
from fastsep.kernels.questions import Column
from fastsep.request import Request
from fastsep.sets import Independencies, NodeSets, SetAnswers

_CHUNK_ROWS = 65_536
_CHUNK_MEMBERS = 1 << 20
# Chunks start small and grow, so that whoever wants only the first few does not wait for many.
_FIRST_VISITS = 2_000
_FIRST_ROWS = 16
_GROWTH = 4


def minimal_sets(batch: Batch) -> Generator[tuple[Int32s, NodeSets], None, None]:
    """All the minimal sets of each row of a checked batch, each chunk with the rows of its sets."""
    compiled, rows = batch.compiled, batch.request.rows
    g, nodes = compiled.snapshot, len(compiled.graph.names)
    walk = listing.Walk(
        kept=memory.int32s(nodes),
        passed_before=memory.int32s(nodes),
        passed=memory.int32s(nodes),
        state=np.zeros(listing.STATE_FIELDS, np.int64),
        row_of=memory.int32s(_CHUNK_ROWS),
    )
    budget = _FIRST_VISITS
    while walk.state[listing.ROW] < rows:
        sheet = memory.new_sheet(min(budget, _CHUNK_ROWS), nodes + min(budget, _CHUNK_MEMBERS))
        with compiled.scratch() as scratch:
            count = listing.list_minimal(g, scratch, batch.q, walk, sheet, rows, budget)
            batch.control.check()
            offsets = offsets_of(sheet.size[:count])
            out = Column(indices=np.empty(offsets[-1], np.int32), offsets=offsets)
            collect(g, scratch, sheet, out, 0, count)
        if count:
            yield walk.row_of[:count].copy(), NodeSets.adopt(out.indices, out.offsets)
        budget = min(_GROWTH * budget, VISITS_A_CALL)


def independencies(
    compiled: Compiled, basis: str, threads: int | None, control: Control
) -> Generator[Independencies, None, None]:
    """The statements of a basis, by the positions of x and then of y."""
    graph = compiled.graph
    observed = np.delete(np.arange(len(graph.names), dtype=np.int32), graph.marks["latent"])
    if basis == "local":
        chunks = _local(compiled, observed, threads, control)
    else:
        chunks = _by_pair(compiled, observed, basis == "pairwise", threads, control)
    yield from filter(len, chunks)


def _by_pair(
    compiled: Compiled, observed: Int32s, one_each: bool, threads: int | None, control: Control
) -> Iterator[Independencies]:
    # Pairs are numbered in order; these are the numbers of each node's first pair.
    firsts = offsets_of(np.arange(len(observed) - 1, -1, -1))
    done, rows = 0, _FIRST_ROWS
    while done < firsts[-1]:
        left, right = _pairs(firsts, done, min(done + rows, int(firsts[-1])))
        x, y = observed[left], observed[right]
        columns = {"x": NodeSets.adopt(x), "y": NodeSets.adopt(y)}
        request = Request.of(catalog.FIND_SEPARATOR, len(x), columns, {})
        batch = Batch(compiled, request, plan.SEPARATOR, threads, control)
        members = 0
        for at, given in [_found(batch)] if one_each else minimal_sets(batch):
            yield Independencies(NodeSets.adopt(x[at]), NodeSets.adopt(y[at]), given)
            members = len(given.indices) if one_each else 0
        done += len(x)
        rows = max(1, min(_GROWTH * rows, _CHUNK_ROWS, _CHUNK_MEMBERS * rows // (members + 1)))


def _pairs(firsts: Int64s, start: int, stop: int) -> tuple[Int64s, Int64s]:
    """The pairs i < j that are numbered from `start` up to `stop`."""
    low, high = np.searchsorted(firsts, (start, stop - 1), side="right") - 1
    counts = np.diff(firsts[low : high + 2].clip(start, stop))
    i = np.arange(low, high + 1)
    return i.repeat(counts), np.arange(start, stop) + (i + 1 - firsts[i]).repeat(counts)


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
            for side in (plan.SHIELDED, plan.BLANKET)
        )
        says_something = y.sizes > 0
        yield Independencies(
            NodeSets.adopt(x[says_something]),
            _where(y, says_something),
            _where(given, says_something),
        )


def _where(sets: NodeSets, keep: Bools) -> NodeSets:
    return NodeSets.adopt(sets.indices[keep.repeat(sets.sizes)], offsets_of(sets.sizes[keep]))
