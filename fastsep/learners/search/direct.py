"""The skeleton from an oracle, which can find a pair's separator without trying subsets.

One separator settles every triple of its pair, since an oracle never errs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np

from fastsep.core.arrays import Bools
from fastsep.core.edges import Ends, where
from fastsep.learners.oracle import Oracle
from fastsep.learners.search.asking import MOST_BATCH_ROWS
from fastsep.learners.search.colliders import Votes
from fastsep.learners.search.pairs import Triples, matrix_of, pairs_in
from fastsep.learners.search.skeleton import Skeleton


def search_directly(
    skeleton: Skeleton, oracle: Oracle, triples_for: Callable[[Bools], Triples]
) -> Votes:
    """Remove every edge that has a separator, and give the votes on the triples that are left."""
    skeleton.asker.stage = "separators"
    _separate(skeleton, oracle, skeleton.is_open)
    triples = triples_for(skeleton.adjacent())
    _separate(skeleton, oracle, skeleton.lacks_separator & matrix_of(skeleton.n, triples.ends))

    votes = Votes(skeleton.n, triples)
    for table in skeleton.separators:
        votes.add(table)
    # The empty sets are in no table.
    pairs = votes.pairs_without(skeleton.adjacent())
    votes.add(np.column_stack(where(pairs, ~skeleton.lacks_separator[pairs])))
    return votes


def _separate(skeleton: Skeleton, oracle: Oracle, wanted: Bools) -> None:
    # Only a separator of the fewest nodes shows whether any is within `max_given`.
    is_limited = skeleton.max_given < skeleton.n - 2
    method: Literal["minimal", "minimum"] = "minimum" if is_limited else "minimal"
    for x, y in _in_batches(wanted):
        answers = oracle.separators((x, y), method, skeleton.asker.threads)
        skeleton.asker.count(len(answers))
        sizes = answers.sets.sizes
        for size in np.unique(sizes[answers.found]).tolist():
            if skeleton.allows(size, room=size):
                rows = np.flatnonzero(answers.found & (sizes == size))
                given = answers.sets.take(rows).indices.reshape(len(rows), size)
                skeleton.remove(np.column_stack([x[rows], y[rows], given]))


def _in_batches(matrix: Bools) -> Iterator[Ends]:
    """The pairs (x, y) of a matrix with x < y."""
    rows = max(MOST_BATCH_ROWS // max(len(matrix), 1), 1)
    for start in range(0, len(matrix), rows):
        x, y = pairs_in(np.triu(matrix[start : start + rows], start + 1))
        if len(x):
            yield x + np.int32(start), y
