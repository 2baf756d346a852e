"""Listing instruments: each node that may be one is tried with its best conditioning set."""

from collections.abc import Generator
from dataclasses import replace
from typing import cast

import numpy as np

from fastsep import catalog
from fastsep.catalog import Shape
from fastsep.core.arrays import Int32s
from fastsep.core.sets import Instruments, NodeSets, SetAnswers
from fastsep.engine.batches import Batch
from fastsep.kernels.criteria.instruments import candidates
from fastsep.request import Request

# No public query, since its "no" does not mean that no conditioning set would do.
_ATTEMPT = replace(catalog.IS_INSTRUMENT, shape=Shape.SEARCH)
_FIRST_ROWS, _GROWTH = 64, 4
# Small enough that the sets of a chunk fit in memory even if each is the whole graph.
_VISITS_A_CHUNK = 1 << 26


def instruments(batch: Batch, threads: int | None) -> Generator[Instruments, None, None]:
    """The instruments for the x and y of a checked batch of one row, by position."""
    compiled, ends = batch.compiled, batch.request.columns
    left = _candidates(batch)
    most = max(1, _VISITS_A_CHUNK // compiled.size)
    rows = min(_FIRST_ROWS, most)
    while len(left):
        tried, left = left[:rows], left[rows:]
        request = Request.of(_ATTEMPT, len(tried), {**ends, "z": NodeSets.adopt(tried)}, {})
        attempt = Batch(compiled, request, batch.method, threads, batch.control)
        answers = cast(SetAnswers, attempt.answer())
        if answers.found.any():
            offsets = answers.sets.offsets[np.r_[True, answers.found]]
            given = NodeSets.adopt(answers.sets.indices, offsets)
            yield Instruments(NodeSets.adopt(tried[answers.found]), given)
        rows = min(_GROWTH * rows, most)


def _candidates(batch: Batch) -> Int32s:
    """One search finds the nodes that are worth a search of their own."""
    # They are a set for x and y, so the request of any such set describes them.
    request = Request.of(catalog.FORBIDDEN_NODES, 1, batch.request.columns, {})
    method = replace(batch.method, local=candidates)
    return cast(NodeSets, Batch(batch.compiled, request, method, 1, batch.control).answer()).indices
