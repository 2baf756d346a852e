"""Every pair of a treatment and an outcome, in parts that fit in memory."""

from collections.abc import Iterator

import numpy as np

from fastsep.core.arrays import Int32s
from fastsep.core.structure import Structure

_ROWS_AT_ONCE = 1 << 16


def observed_nodes(graph: Structure) -> Int32s:
    """The positions of the nodes that are neither latent nor selected."""
    return np.setdiff1d(np.arange(len(graph.names), dtype=np.int32), graph.hidden)


def pairs(treatments: Int32s, outcomes: Int32s) -> Iterator[tuple[Int32s, Int32s]]:
    """Each treatment with each other node of `outcomes`, as two columns. There is always a part."""
    count = len(treatments) * len(outcomes)
    for start in range(0, max(count, 1), _ROWS_AT_ONCE):
        numbers = np.arange(start, min(start + _ROWS_AT_ONCE, count))
        i, j = np.divmod(numbers, max(len(outcomes), 1))
        differ = treatments[i] != outcomes[j]
        yield treatments[i[differ]], outcomes[j[differ]]
