"""Listing instruments: each observed node in turn is tried with its best conditioning set."""

from collections.abc import Generator
from dataclasses import replace
from typing import cast

import numpy as np

from fastsep import catalog
from fastsep.catalog import Shape
from fastsep.engine.batches import Batch
from fastsep.request import Request
from fastsep.sets import Instruments, NodeSets, SetAnswers

# No public query, since its "no" does not mean that no conditioning set would do.
_ATTEMPT = replace(catalog.IS_INSTRUMENT, shape=Shape.SEARCH)
_FIRST_ROWS, _GROWTH = 64, 4
# Small enough that the sets of a chunk fit in memory even if each is the whole graph.
_VISITS_A_CHUNK = 1 << 26


def instruments(batch: Batch, threads: int | None) -> Generator[Instruments, None, None]:
    """The instruments for the x and y of a checked batch of one row, by position."""
    compiled, ends = batch.compiled, batch.request.columns
    unfit = np.concatenate((compiled.graph.marks["latent"], ends["x"].indices, ends["y"].indices))
    candidates = np.delete(np.arange(len(compiled.graph.names), dtype=np.int32), unfit)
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
