"""Inducing paths: which nodes no set can separate, though they may share no edge.

Such a path has only colliders inside, and each is an ancestor of one of its ends or of a selection
node. All its inner edges are `<->`, so it stays in one district. Whether one node is an ancestor of
another has no known linear test for many pairs, so the relation is held as bit masks: Python
integers with a bit for each node of a few districts at a time.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_

import numpy as np

from fastsep.algorithms.cycles import ranks
from fastsep.algorithms.links import Links, components
from fastsep.core.edges import Ends, both_ways, pairs_of
from fastsep.core.errors import LimitExceeded
from fastsep.core.structure import Structure

# The most that the number of nodes times the size of the largest district may be: 1 GiB of masks.
MAX_MASK_BITS = 1 << 33
_USUAL_WIDTH = 4096


def bits_of(mask: int) -> Iterator[int]:
    """The numbers of the bits that are set, from the highest down."""
    while mask:
        yield (bit := mask.bit_length() - 1)
        mask ^= 1 << bit


class Districts:
    """Some whole districts. Bit i of a mask, and item i of a list, belong to `nodes[i]`."""

    def __init__(self, groups: list[list[int]], spouses: Links, n: int, arrows: Ends) -> None:
        self.nodes = [v for group in groups for v in group]
        self._bit = {v: i for i, v in enumerate(self.nodes)}
        self._n, self._arrows = n, arrows
        self._district = [mask for group in groups for mask in [self.mask(group)] * len(group)]
        self.spouses = [self.mask(spouses.row(v)) for v in self.nodes]
        self.above = self._hand_on((1 << i for i in range(len(self.nodes))), arrows)

    def mask(self, nodes: Iterable[int]) -> int:
        """The mask of those of the nodes that are in these districts."""
        return sum(1 << self._bit[v] for v in nodes if v in self._bit)

    def _hand_on(self, own: Iterable[int], steps: Ends) -> list[int]:
        """Each node's own mask, with those of all the nodes from which the steps lead to it."""
        masks = [0] * self._n
        for v, mask in zip(self.nodes, own, strict=True):
            masks[v] = mask
        for u, v in pairs_of(steps):
            if masks[u]:
                masks[v] = masks[v] | masks[u] if masks[v] else masks[u]
        return [masks[v] for v in self.nodes]

    def _beside(self, mask: int) -> int:
        return reduce(or_, map(self.spouses.__getitem__, bits_of(mask)), 0)

    def _within(self, i: int, area: int) -> int:
        """The district of node i among the nodes of `area`."""
        reached = news = 1 << i
        while news := self._beside(news) & area & ~reached:
            reached |= news
        return reached

    def among_ancestors(self, always: int) -> dict[int, tuple[int, int]]:
        """Each node's district among its ancestors and `always`, and the spouses of that district.

        It holds the district of any ancestor that it reaches, so that one is taken over whole.
        """
        known: dict[int, tuple[int, int]] = {}
        for i in sorted(range(len(self.nodes)), key=lambda i: self.above[i].bit_count()):
            area, inside, beside = self.above[i] | always, 1 << i, self.spouses[i]
            while news := beside & area & ~inside:
                j = news.bit_length() - 1
                more_inside, more_beside = known.get(j) or (1 << j, self.spouses[j])
                inside, beside = inside | more_inside, beside | more_beside
            known[i] = inside, beside
        return known

    def unrelated_pairs(self, always: int = 0) -> Iterator[tuple[int, int]]:
        """The pairs with an inducing path but no `<->` edge, of which neither is above the other.

        `always` holds the ancestors of the selection nodes, which are in no pair.
        """
        count = len(self.nodes)
        upward = self._arrows[1][::-1], self._arrows[0][::-1]
        below = self._hand_on((1 << i for i in range(count)), upward)
        # A path leaves a's district at a spouse of it, its exit, which must be an ancestor of b.
        below_exit, exit_of = [0] * count, [0] * count
        for a, (inside, beside) in self.among_ancestors(always).items():
            for c in bits_of(beside & ~inside):
                below_exit[a] |= below[c]
                exit_of[c] |= 1 << a
        for a, exit_above in enumerate(self._hand_on(exit_of, self._arrows)):
            if not always >> a & 1:
                related = self.above[a] | below[a] | self.spouses[a] | always
                candidates = below_exit[a] & exit_above & self._district[a] & ~related
                for b in bits_of(candidates & ((1 << a) - 1)):
                    if self._within(a, self.above[a] | self.above[b] | always) >> b & 1:
                        yield a, b


def districts_of(graph: Structure) -> Iterator[Districts]:
    """All the districts that have more than one node, a few at a time."""
    n, directed, bidirected = len(graph.names), graph.edges["->"], graph.edges["<->"]
    if not len(bidirected[0]):
        return
    label, members = components(n, bidirected), dict[int, list[int]]()
    for v in np.unique(np.concatenate(bidirected)).tolist():
        members.setdefault(int(label[v]), []).append(v)
    if (largest := max(map(len, members.values()))) * n > MAX_MASK_BITS:
        raise LimitExceeded(
            f"{largest:,} nodes are connected by '<->' edges, past the limit of "
            f"{MAX_MASK_BITS // n:,} for a graph of {n:,} nodes"
        )
    order = np.argsort(ranks(n, *directed)[directed[0]], kind="stable")
    arrows, spouses = (directed[0][order], directed[1][order]), Links(n, both_ways(bidirected))
    groups, width = list[list[int]](), 0
    for group in members.values():
        if groups and width + len(group) > min(_USUAL_WIDTH, MAX_MASK_BITS // n):
            yield Districts(groups, spouses, n, arrows)
            groups, width = [], 0
        groups.append(group)
        width += len(group)
    yield Districts(groups, spouses, n, arrows)
