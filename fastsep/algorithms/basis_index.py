"""The nodes or pairs that a basis covers, numbered so that its listing can be cut into parts."""

import numpy as np

from fastsep.core.arrays import Int32s, Int64s, offsets_of
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure


class BasisIndex:
    """What the statements are about, in order: each observed node, or each pair of them."""

    def __init__(self, graph: Structure, basis: str) -> None:
        self.observed: Int32s = np.delete(np.arange(len(graph.names), dtype=np.int32), graph.hidden)
        self.are_pairs = basis != "local"
        # The number of each node's first pair with a later node.
        self._firsts = offsets_of(np.arange(len(self.observed) - 1, -1, -1))

    def __len__(self) -> int:
        return int(self._firsts[-1]) if self.are_pairs else len(self.observed)

    def pairs(self, numbers: range) -> tuple[Int32s, Int32s]:
        """The two columns of a run of pairs."""
        start, stop, firsts = numbers.start, numbers.stop, self._firsts
        low, high = np.searchsorted(firsts, (start, stop - 1), side="right") - 1
        counts = np.diff(firsts[low : high + 2].clip(start, stop))
        i = np.arange(low, high + 1)
        j = np.arange(start, stop) + (i + 1 - firsts[i]).repeat(counts)
        return self.observed[i].repeat(counts), self.observed[j]

    def numbers(self, x: NodeSets, y: NodeSets) -> Int64s:
        """The number of the node or pair that each statement is about."""
        i = np.searchsorted(self.observed, x.indices)
        if not self.are_pairs:
            return i
        return self._firsts[i] + np.searchsorted(self.observed, y.indices) - i - 1
