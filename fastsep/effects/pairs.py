"""Every pair of a treatment and an outcome, in parts that fit in memory."""

from collections.abc import Iterator

import numpy as np

from fastsep.core.arrays import Int32s, Int64s
from fastsep.core.structure import Structure

_ROWS_AT_ONCE = 1 << 16


def observed_nodes(graph: Structure) -> Int32s:
    """The positions of the nodes that are neither latent nor selected."""
    return np.setdiff1d(np.arange(len(graph.names), dtype=np.int32), graph.hidden)


def pairs(treatments: Int32s, outcomes: Int32s) -> Iterator[tuple[Int32s, Int32s]]:
    """Each treatment with each other node of `outcomes`, as two columns. There is always a part."""
    count = len(treatments) * len(outcomes)
    for start in range(0, max(count, 1), _ROWS_AT_ONCE):
        yield numbered_pairs(treatments, outcomes, start, min(start + _ROWS_AT_ONCE, count))[1:]


def numbered_pairs(
    treatments: Int32s, outcomes: Int32s, start: int, stop: int
) -> tuple[Int64s, Int32s, Int32s]:
    """The pairs with the numbers from `start` to `stop`, except those of a node with itself."""
    numbers = np.arange(start, stop, dtype=np.int64)
    i, j = np.divmod(numbers, max(len(outcomes), 1))
    differ = treatments[i] != outcomes[j]
    return numbers[differ], treatments[i[differ]], outcomes[j[differ]]
