"""Edges as two columns of positions, and vectorized operations on them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from fastsep.core.arrays import Bools, Int32s, Int64s, frozen, offsets_of

Ends: TypeAlias = tuple[Int32s, Int32s]
Pair: TypeAlias = tuple[int, int]
# Edges, whether they make a directed cycle, and maybe a topological order of the nodes.
SortedEdges: TypeAlias = tuple[Ends, bool, Int32s | None]

NO_EDGES: Ends = frozen(np.empty(0, np.int32)), frozen(np.empty(0, np.int32))


def joined(*edges: Ends) -> Ends:
    """Several lists of edges as one."""
    return np.concatenate([u for u, _ in edges]), np.concatenate([v for _, v in edges])


def flipped(edges: Ends) -> Ends:
    """The edges with their ends swapped."""
    return edges[1], edges[0]


def both_ways(edges: Ends) -> Ends:
    """Each edge, and its reverse."""
    return joined(edges, flipped(edges))


def where(edges: Ends, keep: Bools) -> Ends:
    """Some of the edges."""
    return edges[0][keep], edges[1][keep]


def ends_of(pairs: Iterable[tuple[int, int]]) -> Ends:
    """Pairs as two columns."""
    table = np.array(list(pairs), np.int32).reshape(-1, 2)
    return table[:, 0], table[:, 1]


def pairs_of(edges: Ends) -> Iterator[tuple[int, int]]:
    """Two columns as pairs."""
    return zip(edges[0].tolist(), edges[1].tolist(), strict=True)


def first_of(edges: Ends, holds: Bools) -> tuple[int, int] | None:
    """The first edge of which `holds` is true, if there is one."""
    return (int(edges[0][at := holds.argmax()]), int(edges[1][at])) if holds.any() else None


def keys_of(edges: Ends) -> Int64s:
    """A number for each edge, which sorts by the first end and then by the second."""
    keys = edges[0].astype(np.int64)
    keys <<= 32
    keys |= edges[1]
    return keys


def distinct(edges: Ends) -> Ends:
    """The edges in order, once each."""
    keys = keys_of(edges)
    keys.sort()
    if (repeats := keys[1:] == keys[:-1]).any():
        keys = keys[np.r_[True, ~repeats]]
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def among(edges: Ends, others: Ends) -> Bools:
    """Whether each edge is one of `others`."""
    known, keys = np.append(np.sort(keys_of(others)), np.iinfo(np.int64).max), keys_of(edges)
    order = np.argsort(keys)  # searches in order stay in the cache, and are three times as quick
    found = np.empty(len(keys), np.bool_)
    found[order] = known[np.searchsorted(known, keys := keys[order])] == keys
    return found


def list_starts(n: int, keys: Int32s) -> Int64s:
    """Where the list of each of n nodes starts, once some edges are sorted by their end `keys`."""
    return offsets_of(np.bincount(keys, minlength=n))


def mask_of(n: int, nodes: Int32s | Sequence[int]) -> Bools:
    """Whether each of n nodes is one of `nodes`."""
    mask = np.zeros(n, np.bool_)
    mask[np.asarray(nodes, np.int32)] = True
    return mask
