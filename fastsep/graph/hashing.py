"""A graph's hash, which agrees with `Structure.is_same` whatever the order of the nodes."""

import numpy as np
from numpy.typing import NDArray

from fastsep.core.structure import SYMMETRIC, Structure


def hash_of(graph: Structure) -> int:
    """Hash each node, edge and mark by its names, and add those up, as a sum has no order."""
    nodes = graph.names.nodes
    keys = _mixed(np.fromiter(map(hash, nodes), np.int64, len(nodes)).view(np.uint64))
    sums = {"nodes": keys.sum()}
    for type, (u, v) in graph.edges.items():
        if len(u):
            sums[type] = _mixed(keys[u] + keys[v] * np.uint64(1 if type in SYMMETRIC else 3)).sum()
    sums |= {mark: keys[at].sum() for mark, at in graph.marks.items() if len(at)}
    return hash((graph.kind, frozenset(sums.items())))


def _mixed(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's scrambling, after which no sum of a few words is likely to equal another."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    return words
